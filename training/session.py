"""Driving a learner to its budget: the clock, live matches, saves and Ctrl-C."""

import signal
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from gamenight.agents.baselines import baselines_of
from gamenight.agents.checkpoint import Checkpoint
from gamenight.agents.dispatch import Player
from gamenight.agents.entrant import Entrant
from gamenight.agents.loading import built_in
from gamenight.agents.policy import PolicyAgent
from gamenight.envs import Game
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.arrays import Tensors
from gamenight.envs.support.errors import WriteError
from gamenight.envs.support.interrupts import signals_held
from gamenight.training.api import Progress
from gamenight.training.evaluation.matches import play_match
from gamenight.training.learner import Learner
from gamenight.training.plan import Plan
from gamenight.training.run_folder import RunFolder

_MATCH_SHARE = 0.05  # of the run's time
_LOG_SECONDS = 1.0


@dataclass
class Session:
    plan: Plan
    learner: Learner
    folder: RunFolder | None
    progress: Callable[[Progress], None] | None
    opponents: Sequence[Entrant]
    seconds: float = 0.0  # trained so far

    def restore(self, state: Tensors, stored: dict[str, Any]) -> None:
        for opponent in self.opponents:
            opponent.resume(stored.get("opponent_traits", {}).get(opponent.source.name))
        self.learner.restore(state)
        self.seconds = stored["seconds"]

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.plan.description(self.learner.steps), self.learner.policy.exported())

    def agent(self, game: Game, seed: int) -> PolicyAgent:
        forward = None if self.plan.network is None else self.learner.policy.appraise
        return PolicyAgent("policy", game, seed, self.checkpoint(), forward, self.plan.encoder)

    def fraction(self) -> float:
        config = self.plan.config
        return (
            self.learner.steps / config.steps if config.steps else self.seconds / (60 * (config.minutes or 0))
        )

    def warm_up(self) -> None:
        self.learner.warm_up()
        self._matches(min(2, self.plan.config.check_games))

    def run(self) -> list[dict[str, float]]:
        """Returns what it logged. After Ctrl-C it ends the iteration and saves before it raises."""
        config, log, shares = self.plan.config, [], {}
        with signals_held(signal.SIGINT, signal.SIGTERM) as interrupted:
            self._save()
            if self.folder:
                self.folder.begin(self.learner.steps)
            zero = time.monotonic() - self.seconds
            saved = logged = self.seconds
            next_match, logged_steps = self.seconds + config.check_seconds / 2, self.learner.steps
            while self.fraction() < 1 and not interrupted.is_set():
                row = self.learner.iterate()
                self.seconds = time.monotonic() - zero
                last = self.fraction() >= 1 or interrupted.is_set()
                matched = (self.seconds >= next_match or last) and not interrupted.is_set()
                if matched:
                    shares = self._matches(config.check_games)
                    row |= {f"win_share/{name}": share for name, share in shares.items()}
                    took = time.monotonic() - zero - self.seconds
                    next_match = self.seconds + max(config.check_seconds, took / _MATCH_SHARE)
                if matched or last or self.seconds >= logged + _LOG_SECONDS:
                    speed = (self.learner.steps - logged_steps) / max(self.seconds - logged, 1e-9)
                    log.append(
                        {"steps": self.learner.steps, "seconds": self.seconds, "steps_per_second": speed}
                        | row
                    )
                    logged, logged_steps = self.seconds, self.learner.steps
                    self._log(log[-1])
                if self.seconds >= saved + config.save_seconds and not last:
                    self._save()
                    saved = self.seconds
                if self.progress:
                    self.progress(
                        Progress(self.learner.steps, self.seconds, min(1.0, self.fraction()), shares)
                    )
            self._save()
        if interrupted.is_set():
            raise KeyboardInterrupt
        return log

    def _save(self) -> None:
        if self.folder:
            for opponent in self.opponents:
                opponent.after_playing()
            traits = {opponent.source.name: opponent.traits for opponent in self.opponents}
            more = {"seconds": self.seconds, "opponent_traits": traits}
            self.folder.save(self.checkpoint(), self.learner.state(), more)

    def _log(self, row: dict[str, float]) -> None:
        try:
            if self.folder:
                self.folder.log(row)
        except WriteError as error:
            self._save()
            raise WriteError(f"{error}; the run is saved, and can be resumed") from error

    def _matches(self, games: int) -> dict[str, float]:
        """At the smallest table trained. They use no generator of the learner's, and pick no checkpoint."""
        game, seed = (
            self.plan.report_games[0],
            derive_seed(self.plan.config.seed, f"live {self.learner.steps}"),
        )
        rivals: list[str] = [name for name in ("greedy", "expert") if name in baselines_of(game.name)] or [
            "random"
        ]
        shares = {}
        for name in rivals if games else ():
            rival = built_in(name, game).player(game, derive_seed(seed, "opponents"))
            shares[name] = play_match(
                game, Player("policy", self.agent(game, seed)), rival, games, seed
            ).win_share
        return shares
