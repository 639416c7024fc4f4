"""Driving a learner to its budget: the clock, live matches, saves and Ctrl-C."""

import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from gamenight.agents.baselines import baselines_of
from gamenight.agents.checkpoint import Checkpoint
from gamenight.agents.policy import PolicyAgent
from gamenight.envs import Game
from gamenight.envs.core.streams import derive_seed
from gamenight.training.api import Progress
from gamenight.training.evaluation.matches import evaluate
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
    seconds: float  # trained so far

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
        with _interrupts_held() as interrupted:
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
                    if self.folder:
                        self.folder.log(log[-1])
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
            self.folder.save(self.checkpoint(), self.learner.state(), self.seconds)

    def _matches(self, games: int) -> dict[str, float]:
        """At the smallest table trained. They use no generator of the learner's, and pick no checkpoint."""
        game, seed = (
            self.plan.report_games[0],
            derive_seed(self.plan.config.seed, f"live {self.learner.steps}"),
        )
        rivals: list[str] = [name for name in ("greedy", "expert") if name in baselines_of(game.name)] or [
            "random"
        ]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            return {
                name: evaluate(game, self.agent(game, seed), name, games, seed).win_share
                for name in rivals
                if games
            }


@contextmanager
def _interrupts_held() -> Iterator[threading.Event]:
    """The first Ctrl-C, or a request to terminate, only sets the event. The next acts as usual."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def put_back() -> None:
        for number, handler in usual.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def note(number: int, frame: object) -> None:
        interrupted.set()
        put_back()

    for number in usual:
        signal.signal(number, note)
    try:
        yield interrupted
    finally:
        put_back()
