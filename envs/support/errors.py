"""The errors that bad input raises, and the checks that several entry points share."""

import operator
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

_MOST_CHOICES_LISTED = 24
_LONGEST_QUOTE = 60


class GamenightError(ValueError):
    """Bad input. The message is one line that names the cause."""

    def __init__(self, message: str) -> None:
        super().__init__(printable(message.replace("\n", " ")))  # names come from users and their files


class WriteError(GamenightError):
    """The system refused a write, as it does when a disk is full. `result` has any games played till then."""

    result: Any = None


class ServiceError(GamenightError):
    """A language model's server failed, or refused. No position is to blame."""


class IllegalMoveError(GamenightError):
    """A move that the position does not allow. The game is left as it was."""


def printable(text: object) -> str:
    """Someone else's text, as one line that cannot send a terminal commands."""
    return "".join(letter if letter.isprintable() else "?" for letter in str(text))


def quote(value: object) -> str:
    """A user's value, short enough for a one-line message."""
    try:
        text = " ".join(repr(value).split())
    except ValueError:  # Python does not spell an integer of thousands of digits
        return "a number that long"
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."


def listing(choices: Iterable[object]) -> str:
    names = [str(choice) for choice in choices]
    more = len(names) - _MOST_CHOICES_LISTED
    return ", ".join(names[:_MOST_CHOICES_LISTED]) + (f" and {more} more" if more > 0 else "")


def unknown(what: str, value: object, choices: Iterable[str]) -> GamenightError:
    names = list(choices)
    close = get_close_matches(str(value).lower(), names, n=1)
    hint = f" (did you mean {close[0]}?)" if close else ""
    return GamenightError(f"unknown {what} {quote(value)}{hint}; choose from {listing(names)}")


def one_of(what: str, value: object, choices: Iterable[str]) -> str:
    """The choice that `value` names, in any letter case."""
    names = list(choices)
    if isinstance(value, str) and value.strip().lower() in names:
        return value.strip().lower()
    raise unknown(what, value, names)


def as_integer(value: Any) -> int | None:
    """`value` as a Python int if it is any kind of integer; floats and booleans are not."""
    if isinstance(value, bool):
        return None
    try:
        return operator.index(value)
    except TypeError:
        return None


def is_move(value: object) -> bool:
    """Whether it is an id or notation, legal or not. Anything else is a bug of the caller's, not a move."""
    return isinstance(value, str) or as_integer(value) is not None


def flag(what: str, value: object) -> bool:
    """The text "false" would otherwise count as true."""
    if value not in (True, False):
        raise GamenightError(f"{what} must be True or False, not {quote(value)}")
    return bool(value)


def whole_number(what: str, value: object, least: int, most: int) -> int:
    number = as_integer(value)
    if number is None or not least <= number <= most:
        raise GamenightError(f"{what} must be a whole number from {least} to {most}, not {quote(value)}")
    return number
