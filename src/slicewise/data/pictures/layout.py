"""Which class a picture belongs to, and whether it is for testing, by its path."""

from collections.abc import Collection
from itertools import takewhile

_TRAINING = {"train", "training"}
_VALIDATION = {"val", "valid", "validation"}
_TESTING = {"test", "testing"}


def _folders(names: list[str]) -> list[list[str]]:
    """Each picture's folders, below those that all of them share."""
    folders = [name.split("/")[:-1] for name in names]
    levels = zip(*folders, strict=False)
    n_shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    return [own[n_shared:] for own in folders]


def classes_and_split(names: list[str]) -> tuple[list[str], list[bool]]:
    """Each picture's class, or "" for none, and whether a folder such as test/ holds it."""
    folders = _folders(names)
    tops = {own[0].lower() for own in folders if own}
    is_split = tops & _TRAINING and tops <= _TRAINING | _VALIDATION | _TESTING
    if not is_split or all(len(own) < 2 for own in folders):
        return [own[0] if own else "" for own in folders], [False] * len(names)
    labels = [own[1] if len(own) > 1 else "" for own in folders]
    parts = [own[0].lower() if label else "" for own, label in zip(folders, labels, strict=True)]
    testing = _TESTING if _TESTING.intersection(parts) else _VALIDATION
    return labels, [part in testing for part in parts]


def classes_among(names: list[str], known: Collection[str]) -> list[str]:
    """For new pictures, which may all be of one class: a folder of a `known` name is the class."""
    spellings = {name.casefold(): name for name in known}
    found = [
        next(filter(None, map(spellings.get, name.casefold().split("/")[:-1])), "")
        for name in names
    ]
    if not any(found):
        return found
    return [own or other for own, other in zip(found, classes_and_split(names)[0], strict=True)]
