"""A row of figures, and timing several cases in turn."""

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from gamenight.envs import Game

DECISIONS = "decisions/s"
T = TypeVar("T")


@dataclass
class Row:
    subject: str  # a variant, or a peer
    case: str
    unit: str
    games: int | None = None  # side by side
    threads: int | None = None
    runs: list[float] = field(default_factory=list)
    busy: list[float] = field(default_factory=list)  # each run's CPU time over its wall-clock time

    @property
    def median(self) -> float:
        return statistics.median(self.runs)

    def to_dict(self) -> dict[str, object]:
        cores = statistics.median(self.busy) if self.busy else None
        fields = {key: value for key, value in vars(self).items() if key != "busy"}
        return {"median": self.median, "cores": cores} | fields


# It does a little work, and returns how many of its row's units that was.
Work = Callable[[], int]
Case = tuple[Row, Work]


@dataclass(frozen=True)
class Bench:
    """What to measure, and for how long."""

    games: Sequence[Game]
    runs: int
    seconds: float  # of each timed run
    minutes: float  # for a learner to reach its mark
    show: Callable[[float], None]  # is told how much of the section is done
    skip: Callable[[str], None]  # is told what is left out, and why

    def in_turn(self, items: Sequence[T], runs: int = 1) -> Iterator[T]:
        """Each comes once before any comes again, so that a slow spell falls on all alike."""
        for index, item in enumerate([*items] * runs):
            self.show(index / (len(items) * runs))
            yield item

    def timed(self, cases: Sequence[Case]) -> list[Row]:
        for row, work in self.in_turn(cases, self.runs):
            work()  # it compiles, and fills the processor's caches
            began = time.perf_counter()
            cpu = time.process_time()
            count = work()
            while (took := time.perf_counter() - began) < self.seconds:
                count += work()
            row.runs.append(count / took)
            row.busy.append((time.process_time() - cpu) / took)
        return [row for row, _ in cases]

    def each_game(
        self, case: str, unit: str, measure: Callable[[Game, int], float], most_runs: int
    ) -> list[Row]:
        """For slow measurements. `measure` is given the game and the number of the run."""
        rows = [(Row(game.variant, case, unit), game) for game in self.games]
        for row, game in self.in_turn(rows, min(self.runs, most_runs)):
            row.runs.append(measure(game, len(row.runs)))
        return [row for row, _ in rows]
