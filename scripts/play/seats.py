"""Who sits where."""

from collections.abc import Sequence

from gamenight.agents.loading import runs_code
from gamenight.envs import GamenightError
from gamenight.envs.core.records import HUMAN
from gamenight.envs.support.errors import quote
from gamenight.scripts.play.game_log import is_human


def seated(names: Sequence[str | None], against: Sequence[str]) -> list[str]:
    """Fills the seats that have no name, with one opponent for all of them or one for each."""
    free = names.count(None)
    if len(against) not in (1, free) or not free:
        raise GamenightError(
            f"--against is given {len(against)} times for {free} of the {len(names)} seats; "
            "give it once for all of them, or once for each"
        )
    tidy = [HUMAN if is_human(name) else name.strip() for name in against]
    opponents = iter(tidy * free)
    return [next(opponents) if name is None else name for name in names]


def as_recorded(names: Sequence[str], against: Sequence[str]) -> list[str]:
    """The people keep their seats, and so do the agents unless others are given."""
    people = [HUMAN if is_human(name) else None for name in names]
    if against:
        return seated(people, against)
    # A record may come from anyone, so it cannot be allowed to name a function to call.
    if code := next(filter(runs_code, names), None):
        raise GamenightError(
            f"the record seats {quote(code)}, and a record may not run code or call a model; "
            "name the agents with --against"
        )
    return [person or name for person, name in zip(people, names, strict=True)]
