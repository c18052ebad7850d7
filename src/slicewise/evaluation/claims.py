"""Testing a config's claims, such as a paper's, on the results."""

from typing import Any

from slicewise.decompositions.mapping import leaves
from slicewise.evaluation.results import Field


def check_claim(field: Field, claim: dict[str, Any]) -> dict[str, str]:
    if not all(name in field.results for name in (claim["model"], claim["than"]) if name):
        holds, measured = None, "A model failed."
    else:
        holds, measured = _KINDS[claim["kind"]](field, claim)
    outcome = "undecided" if holds is None else "holds" if holds else "does not hold"
    return {"claim": claim["text"], "outcome": outcome, "measured": measured}


def _decided(holds: bool, fails: bool) -> bool | None:
    return True if holds else False if fails else None


def _scores(field: Field, claim: dict[str, Any]) -> str:
    shown = [
        field.metric.show(field.metric.value(field.losses(claim[key]).mean()))
        for key in ("model", "than")
    ]
    return f"{claim['model']} {shown[0]}, {claim['than']} {shown[1]}"


def _fewer_errors(field: Field, claim: dict[str, Any]) -> tuple[bool | None, str]:
    own, other = field.losses(claim["model"]), field.losses(claim["than"])
    if not other.mean():
        return False, f"{claim['than']} makes no errors."
    ratio = own.mean() / other.mean()
    # The ratio's influence function, so that the baseline's own noise is in the interval.
    spread = field.estimate(ratio * other - own)
    low, high = (1 - ratio + end / other.mean() for end in (spread.low, spread.high))
    interval = f"95% interval {-high:+.1%} to {-low:+.1%}"
    measured = f"{_scores(field, claim)}: errors change by {ratio - 1:+.1%} ({interval})."
    return _decided(low > 0 and 1 - ratio >= claim["by"], high < claim["by"]), measured


def _no_gain(field: Field, claim: dict[str, Any]) -> tuple[bool | None, str]:
    gain, show = field.gain(claim["model"], claim["than"]), field.metric.show_gain
    measured = (
        f"{_scores(field, claim)}: a gain of {show(gain.mean)}{field.metric.gain_unit} (95% interval "
        f"{show(gain.low)} to {show(gain.high)}), against a margin of {show(claim['by'])}."
    )
    return _decided(gain.high < claim["by"], gain.low > 0 and gain.mean >= claim["by"]), measured


def _root_split(field: Field, claim: dict[str, Any]) -> tuple[bool | None, str]:
    trees = [fold.tree for fold in field.results[claim["model"]].folds.values() if fold.tree]
    if not trees:
        return None, f"{claim['model']} is no class tree."

    def matches(node: Any) -> bool:
        return set(map(str, leaves(node))) == set(claim["classes"])

    def contains(node: Any) -> bool:
        return matches(node) or (isinstance(node, list) and any(map(contains, node)))

    smaller: list[Any] = min((leaves(side) for side in trees[0]), key=len)
    at_root = sum(any(map(matches, tree)) for tree in trees)
    measured = (
        f"At the root in {at_root} of {len(trees)} trees, and a subtree in {sum(map(contains, trees))}. "
        f"The first tree's root sets apart {sorted(smaller)}."
    )
    return _decided(at_root == len(trees), not at_root), measured


_KINDS = {"fewer_errors": _fewer_errors, "no_gain": _no_gain, "root_split": _root_split}
