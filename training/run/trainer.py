"""Driving an algorithm to its budget: the clock, live matches, saves and Ctrl-C."""

import signal
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from gamenight.agents.baseline import baselines_of
from gamenight.agents.checkpoint import is_own_algo
from gamenight.agents.dispatch import Player
from gamenight.agents.entrant import Entrant
from gamenight.agents.loading import built_in
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.arrays import Tensors
from gamenight.envs.support.errors import WriteError
from gamenight.envs.support.interrupts import signals_held
from gamenight.training.algorithms.base import Algorithm, copied
from gamenight.training.evaluation.matches import play_match
from gamenight.training.run.folder import RunFolder
from gamenight.training.run.iteration import iterated, rehearse
from gamenight.training.run.results import Progress

_MATCH_SHARE = 0.05  # of the run's time
_LOG_SECONDS = 1.0


@dataclass
class Trainer:
    algorithm: Algorithm[Any]
    folder: RunFolder | None
    progress: Callable[[Progress], None] | None
    opponents: Sequence[Entrant]
    seconds: float = 0.0  # trained so far

    def restore(self, state: Tensors, stored: dict[str, Any]) -> None:
        for opponent in self.opponents:
            opponent.resume(stored.get("opponent_traits", {}).get(opponent.source.name))
        self.algorithm.load_state_dict(state)
        self.algorithm.steps = stored["steps"]
        self.seconds = stored["seconds"]

    def warm_up(self) -> None:
        if is_own_algo(self.algorithm.config.algo):
            rehearse(self.algorithm)
        else:
            self.algorithm.warm_up()
        self._live_matches(min(2, self.algorithm.config.check_games))

    def run(self) -> list[dict[str, float]]:
        """Returns what it logged. After Ctrl-C it ends the iteration and saves before it raises."""
        algorithm, config = self.algorithm, self.algorithm.config
        log: list[dict[str, float]] = []
        shares: dict[str, float] = {}
        with signals_held(signal.SIGINT, signal.SIGTERM) as interrupted:
            self._save()
            if self.folder:
                self.folder.begin(algorithm.steps)
            zero = time.monotonic() - self.seconds
            last_logged = {"steps": algorithm.steps, "seconds": self.seconds}
            next_save = self.seconds + config.save_seconds
            next_match = self.seconds + config.check_seconds / 2
            while self._fraction() < 1 and not interrupted.is_set():
                row = iterated(algorithm)
                self.seconds = time.monotonic() - zero
                is_last = self._fraction() >= 1 or interrupted.is_set()
                plays_match = (self.seconds >= next_match or is_last) and not interrupted.is_set()
                if plays_match:
                    shares = self._live_matches(config.check_games)
                    row |= {f"win_share/{name}": share for name, share in shares.items()}
                    took = time.monotonic() - zero - self.seconds
                    next_match = self.seconds + max(config.check_seconds, took / _MATCH_SHARE)
                if plays_match or is_last or self.seconds >= last_logged["seconds"] + _LOG_SECONDS:
                    last_logged = self._log(row, last_logged)
                    log.append(last_logged)
                if self.seconds >= next_save and not is_last:
                    self._save()
                    next_save = self.seconds + config.save_seconds
                if self.progress:
                    self.progress(Progress(algorithm.steps, self.seconds, min(1.0, self._fraction()), shares))
            self._save()
        if interrupted.is_set():
            raise KeyboardInterrupt
        return log

    def _fraction(self) -> float:
        config = self.algorithm.config
        return float(
            self.algorithm.steps / config.steps if config.steps else self.seconds / (60 * config.minutes)
        )

    def _save(self) -> None:
        if self.folder:
            for opponent in self.opponents:
                opponent.after_playing()
            traits = {opponent.source.name: opponent.traits for opponent in self.opponents}
            more = {"seconds": self.seconds, "opponent_traits": traits}
            state = copied("state_dict", self.algorithm.state_dict())
            self.folder.save(self.algorithm.checkpoint(), state, more)

    def _log(self, row: dict[str, float], before: dict[str, float]) -> dict[str, float]:
        steps = self.algorithm.steps
        speed = (steps - before["steps"]) / max(self.seconds - before["seconds"], 1e-9)
        row = {"steps": steps, "seconds": self.seconds, "steps_per_second": speed} | row
        try:
            if self.folder:
                self.folder.log(row)
        except WriteError as error:
            self._save()
            raise WriteError(f"{error}; the run is saved, and can be resumed") from error
        return row

    def _live_matches(self, games: int) -> dict[str, float]:
        """At the smallest table trained. They use no generator of the algorithm's, and pick no checkpoint."""
        game = self.algorithm.plan.report_games[0]
        seed = derive_seed(self.algorithm.config.seed, f"live {self.algorithm.steps}")
        rivals: list[str] = [name for name in ("greedy", "expert") if name in baselines_of(game)]
        shares = {}
        for name in (rivals or ["random"]) if games else ():
            policy = Player("policy", self.algorithm.agent(game, seed))
            rival = built_in(name, game).player(game, derive_seed(seed, "opponents"))
            shares[name] = play_match(game, policy, rival, games, seed).win_share
        return shares
