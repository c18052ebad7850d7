"""Errors that the user can mend, which are shown without a traceback."""

import difflib
import re
from collections.abc import Iterable

# On the web, a user name may be a token.
_WEB_LOGIN = re.compile(r"(https?://)[^/\s]*@", re.IGNORECASE)
_PASSWORD = re.compile(r"(?<=://)([^/\s:@]*):[^/\s]*@")
# Also after a bare path, which is how HTTP clients name a URL in their errors.
_QUERY = re.compile(r"""((?:://|(?<=[\s'"])/)[^\s?]*\?)\S+?(?=[.,:;)'"]*(?:\s|$))""")


class InputError(ValueError):
    """The message names the cause and the remedy."""


class DamagedFileError(InputError):
    """A result of an earlier stage is corrupt. That is no failure of its model."""


def redact(text: str) -> str:
    """Hide the login and the query of any URL in the text."""
    text = _PASSWORD.sub(r"\1:***@", _WEB_LOGIN.sub(r"\1***@", text))
    return _QUERY.sub(r"\1***", text)


def did_you_mean(name: object, choices: Iterable[object]) -> str:
    names = [str(choice) for choice in choices]
    lowered = {choice.lower(): choice for choice in names}
    if close := difflib.get_close_matches(str(name).lower(), lowered, 1):
        return f"Did you mean {lowered[close[0]]!r}?"
    shown = ", ".join(names[:25]) + (", ..." if len(names) > 25 else "")
    return f"Choose from: {shown}." if names else "There is none to choose from."
