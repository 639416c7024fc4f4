"""Which failures of a call are worth another try, and the pauses between tries."""

from collections.abc import Callable
from typing import TypeVar

from gamenight.envs import GamenightError

T = TypeVar("T")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 8.0  # seconds, as in OpenAI's client
_PASSING_STATUSES = (408, 409, 429)
_BUGS = (AssertionError, AttributeError, ImportError, LookupError, NameError, TypeError, GamenightError)


def may_pass(error: BaseException) -> bool:
    """Each client has exceptions of its own, so any may, but for bugs and refusals such as a bad key."""
    holders = (error, getattr(error, "response", None))
    statuses = (
        getattr(holder, name, None) for holder in holders for name in ("status_code", "status", "code")
    )
    status = next((one for one in statuses if isinstance(one, int) and 400 <= one < 600), None)
    if status is not None:
        return status in _PASSING_STATUSES or status >= 500
    return isinstance(error, Exception) and not isinstance(error, _BUGS)


def retried(
    call: Callable[[], T], retries: int, is_worth_it: Callable[[BaseException], bool] = may_pass
) -> T:
    import tenacity  # only a language model needs it

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception(is_worth_it),
        stop=tenacity.stop_after_attempt(1 + retries),
        wait=tenacity.wait_exponential(_FIRST_PAUSE, _LONGEST_PAUSE)
        + tenacity.wait_random(0, _FIRST_PAUSE / 2),
        reraise=True,
    )(call)
