"""Errors from Ray's processes, as one line for the user."""

import textwrap

from gamenight.envs import GamenightError

_LONGEST_MESSAGE = 200


class WorkerLostError(ChildProcessError):
    """A worker died, or could not start. Others may be able to take its place."""


def as_own_error(error: BaseException) -> GamenightError | WorkerLostError:
    """Bad input would only recur, so it stays what it is."""
    cause = getattr(error, "cause", None) or error  # what a task raised
    if isinstance(cause, GamenightError):
        return GamenightError(str(cause))
    gist = str(cause).strip().rpartition("\n")[2]  # Ray's errors begin with a traceback
    return WorkerLostError(
        textwrap.shorten(f"{type(cause).__name__}: {gist}", _LONGEST_MESSAGE, placeholder="...")
    )
