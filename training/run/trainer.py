"""Driving an algorithm to its budget: the clock, live matches, snapshots, saves and Ctrl-C."""

import signal
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from gamenight.agents.checkpoint import Checkpoint, is_own_algo
from gamenight.agents.entrant import Entrant
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.arrays import Tensors
from gamenight.envs.support.errors import WriteError
from gamenight.envs.support.interrupts import signals_held
from gamenight.training.algorithms.base import Algorithm, copied
from gamenight.training.run.folder import RunFolder
from gamenight.training.run.iteration import iterated, rehearse
from gamenight.training.run.live_matches import as_row, live_matches
from gamenight.training.run.results import Progress

_MATCH_SHARE = 0.05  # of the run's time
_LOG_SECONDS = 1.0


@dataclass
class Trainer:
    algorithm: Algorithm[Any]
    folder: RunFolder | None
    progress: Callable[[Progress], None] | None
    opponents: Sequence[Entrant]
    seconds: float = 0.0  # so far
    training_seconds: float = 0.0  # of those, in iterations
    _log: list[dict[str, float]] = field(default_factory=list)
    _shares: dict[str, float] = field(default_factory=dict)  # in the latest live matches

    def restore(self, state: Tensors, stored: dict[str, Any]) -> None:
        for opponent in self.opponents:
            opponent.resume(stored.get("opponent_traits", {}).get(opponent.source.name))
        self.algorithm.load_state_dict(state)
        self.algorithm.steps = stored["steps"]
        self.seconds = stored["seconds"]
        self.training_seconds = stored.get("training_seconds", self.seconds)

    def warm_up(self) -> None:
        algorithm = self.algorithm
        if is_own_algo(algorithm.config.algo):
            rehearse(algorithm)
        else:
            algorithm.warm_up()
        live_matches(algorithm, algorithm.checkpoint(), 0, min(2, algorithm.config.check_games))

    def run(self) -> list[dict[str, float]]:
        """Returns what it logged. After Ctrl-C it ends the iteration and saves before it raises."""
        algorithm, config = self.algorithm, self.algorithm.config
        with signals_held(signal.SIGINT, signal.SIGTERM) as interrupted:
            self._save()
            if self.folder:
                self.folder.begin(algorithm.steps)
            zero = time.monotonic() - self.seconds
            last_logged = {"steps": algorithm.steps, "seconds": self.seconds}
            next_save = self.seconds + config.save_seconds
            next_match = self.seconds + config.check_seconds / 2
            while self._fraction() < 1 and not interrupted.is_set():
                row, is_at_check = self._iterate()
                self.seconds = time.monotonic() - zero
                is_last = self._fraction() >= 1 or interrupted.is_set()
                is_due = is_last or (self.seconds >= next_match and not config.check_steps)
                plays_match = is_at_check or (is_due and not interrupted.is_set())
                if plays_match:
                    row |= self._matches(algorithm.checkpoint(), algorithm.steps, self.training_seconds)
                    took = time.monotonic() - zero - self.seconds
                    next_match = self.seconds + max(config.check_seconds, took / _MATCH_SHARE)
                if plays_match or is_last or self.seconds >= last_logged["seconds"] + _LOG_SECONDS:
                    elapsed = max(self.seconds - last_logged["seconds"], 1e-9)
                    last_logged = self._write(
                        algorithm.steps, (algorithm.steps - last_logged["steps"]) / elapsed, row
                    )
                if self.seconds >= next_save and not is_last:
                    self._save()
                    next_save = self.seconds + config.save_seconds
                self._tell_progress()
            self._save()
        if interrupted.is_set():
            raise KeyboardInterrupt
        return self._log

    def _iterate(self) -> tuple[dict[str, float], bool]:
        """Returns what to log, and whether the iteration ended just at a multiple of `check_steps`.

        Weights change when an iteration ends. So the policy at a step inside it is the one from before it.
        """
        algorithm, config = self.algorithm, self.algorithm.config
        start, seconds_before = algorithm.steps, self.training_seconds
        periods = (config.check_steps, config.snapshot_steps if self.folder else None)
        end = start + algorithm.steps_an_iteration
        is_unforeseen = is_own_algo(config.algo) and any(periods)  # it may take any number of steps
        may_pass = any(_latest_multiple(period, start, end) not in (None, end) for period in periods)
        before = algorithm.checkpoint() if may_pass or is_unforeseen else None

        began = time.monotonic()
        row = iterated(algorithm)
        took = max(time.monotonic() - began, 1e-9)
        self.training_seconds += took

        check, snapshot = (_latest_multiple(period, start, algorithm.steps) for period in periods)
        if snapshot and self.folder:
            kept = before if before and snapshot < algorithm.steps else algorithm.checkpoint()
            self._or_save(lambda folder: folder.keep_snapshot(snapshot, kept))
        if check and before and check < algorithm.steps:
            speed = (algorithm.steps - start) / took
            inside = (check - start) / speed
            matches = self._matches(before, check, seconds_before + inside)
            self._write(check, speed, {"seconds": self.seconds + inside} | matches)
        return row, check == algorithm.steps

    def _matches(self, checkpoint: Checkpoint, steps: int, training_seconds: float) -> dict[str, float]:
        results = live_matches(self.algorithm, checkpoint, steps, self.algorithm.config.check_games)
        self._shares = {name: result.win_share for name, result in results.items()}
        return {"training_seconds": training_seconds} | as_row(results) if results else {}

    def _fraction(self) -> float:
        config = self.algorithm.config
        return float(
            self.algorithm.steps / config.steps if config.steps else self.seconds / (60 * config.minutes)
        )

    def _tell_progress(self) -> None:
        if self.progress:
            algorithm = self.algorithm
            now = Progress(algorithm.steps, self.seconds, min(1.0, self._fraction()), self._shares)
            seed = derive_seed(algorithm.config.seed, "agent")
            now._make_agent = lambda: algorithm.agent(algorithm.plan.games[0], seed)
            try:
                self.progress(now)
            finally:
                now._make_agent = None

    def _save(self) -> None:
        if self.folder:
            for opponent in self.opponents:
                opponent.after_playing()
            traits = {opponent.source.name: opponent.traits for opponent in self.opponents}
            more = {
                "seconds": self.seconds,
                "training_seconds": self.training_seconds,
                "opponent_traits": traits,
            }
            state = copied("state_dict", self.algorithm.state_dict())
            self.folder.save(self.algorithm.checkpoint(), state, more)

    def _write(self, steps: int, speed: float, row: dict[str, float]) -> dict[str, float]:
        row = {"steps": steps, "seconds": self.seconds, "steps_per_second": speed} | row
        self._or_save(lambda folder: folder.log(row))
        self._log.append(row)
        return row

    def _or_save(self, write: Callable[[RunFolder], None]) -> None:
        try:
            if self.folder:
                write(self.folder)
        except WriteError as error:
            self._save()
            raise WriteError(f"{error}; the run is saved, and can be resumed") from error


def _latest_multiple(period: int | None, after: int, up_to: int) -> int | None:
    return up_to - up_to % period if period and up_to - up_to % period > after else None
