"""A row of figures, and timing several cases in turn."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from gamenight.envs import Game

DECISIONS = "decisions/s"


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

    @property
    def cores(self) -> float | None:
        return statistics.median(self.busy) if self.busy else None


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

    def timed(self, cases: Sequence[Case]) -> list[Row]:
        """Each case runs once before any runs again, so that a slow spell falls on all alike."""
        for run in range(self.runs):
            for index, (row, work) in enumerate(cases):
                self.show((run + index / len(cases)) / self.runs)
                work()  # it compiles, and fills the processor's caches
                began, cpu, count = time.perf_counter(), time.process_time(), work()
                while (took := time.perf_counter() - began) < self.seconds:
                    count += work()
                row.runs.append(count / took)
                row.busy.append((time.process_time() - cpu) / took)
        return [row for row, _ in cases]
