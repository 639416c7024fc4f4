"""The figures by which the library's speed is judged, worked out from a run's rows."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gamenight.envs import Game
from gamenight.training.benchmark.batches import BATCH, NO_COPY, SIZES, WRITE_LIMIT
from gamenight.training.benchmark.learners import GAVE_UP, OURS, REACHED, STOCK
from gamenight.training.benchmark.one_game import PETTINGZOO
from gamenight.training.benchmark.pgx_peer import PGX
from gamenight.training.benchmark.start_up import COLD, WARM
from gamenight.training.benchmark.timing import Row

_TIMES_PGX = {"super_hack_override": 1}  # 2 for the others


class Target(NamedTuple):
    subject: str
    name: str
    value: float
    bound: str  # "at least" or "under"
    goal: float

    @property
    def met(self) -> bool:
        return self.value >= self.goal if self.bound == "at least" else self.value < self.goal


def targets(rows: Sequence[Row], games: Sequence[Game]) -> list[Target]:
    """Those for which the rows hold both sides."""
    found = [target for game in games for target in _of_variant(rows, game)]
    if ours := _best(rows, subject=OURS, case=REACHED):
        found.append(Target(OURS, f"{REACHED}, s", ours.median, "under", 15))
        for case, note in ((REACHED, ""), (GAVE_UP, ", at most")):
            if stock := _best(rows, subject=STOCK, case=case):
                found.append(
                    Target(OURS, f"that / {STOCK}'s{note}", ours.median / stock.median, "under", 0.1)
                )
    return found


def _best(rows: Sequence[Row], **wanted: Any) -> Row | None:
    matching = (row for row in rows if wanted.items() <= vars(row).items())
    return max(matching, key=lambda row: row.median, default=None)


def _of_variant(rows: Sequence[Row], game: Game) -> Iterator[Target]:
    def ours(case: str, **wanted: Any) -> Row | None:
        return _best(rows, subject=game.variant, case=case, **wanted)

    fastest, times, small, large = ours(BATCH), _TIMES_PGX.get(game.name, 2), SIZES[0], SIZES[-1]
    usual_pgx = _best(rows, subject=PGX, case=BATCH, games=small)
    limit = fastest and ours(WRITE_LIMIT, games=fastest.games, threads=fastest.threads)
    one, two = (ours(BATCH, games=large, threads=threads) for threads in (1, 2))
    for name, above, below, goal in (
        (f"batch / Pgx, {small:,} games", ours(BATCH, games=small), usual_pgx, times),
        ("batch / Pgx, each at its best", fastest, _best(rows, subject=PGX), times),
        (f"batch / copy=False, {small:,} games", ours(BATCH, games=small), ours(NO_COPY), 0.85),
        ("batch / write limit", fastest, limit, 0.5),
        (f"two threads / one, {large:,} games", two, one, 1.6),
        ("AEC / PettingZoo", ours("AEC loop"), _best(rows, subject=PETTINGZOO), 5),
    ):
        if above and below:
            yield Target(game.variant, name, above.median / below.median, "at least", goal)
    for case, most in ((WARM, 1.5), (COLD, 30)):
        if row := ours(case):
            yield Target(game.variant, f"{case}, s", row.median, "under", most)
