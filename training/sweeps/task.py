"""One run of a sweep, from its start or its last save to its final matches, in whichever process."""

import json
import sys
import traceback
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gamenight.agents.dispatch import Player
from gamenight.agents.entrant import Entrant
from gamenight.agents.loading import built_in
from gamenight.envs import GamenightError
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.errors import quote
from gamenight.envs.support.files import write_atomically
from gamenight.training.config.settings import BUDGET
from gamenight.training.evaluation.matches import play_match
from gamenight.training.run.folder import RunFolder
from gamenight.training.run.launch import Job
from gamenight.training.run.live_matches import rivals_at
from gamenight.training.run.metrics import latest_row
from gamenight.training.run.results import Progress
from gamenight.training.sweeps.grid import Cell, differing_key

FINAL_FILE = "final.json"
FORMAT = 1
_KEPT = ("against", "games", "win_share", "ci95", "fair_share", "cap_share", "met_in_training")


class Outcome(NamedTuple):
    error: str | None = None  # in one line
    details: str = ""  # its traceback
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Task:
    job: Job
    opponents: list[Entrant]
    folder: Path

    @classmethod
    def of(cls, cell: Cell, seed: int, root: Path) -> "Task":
        plan = cell.job.plan
        seeded = replace(plan, config=plan.config.model_copy(update={"seed": seed}))
        return cls(replace(cell.job, plan=seeded), cell.opponents, root / cell.folder(seed))

    def final(self) -> dict[str, Any] | None:
        """What its final matches showed, if it has had its whole budget and played them."""
        with suppress(OSError, ValueError, TypeError, KeyError):
            found: dict[str, Any] = json.loads((self.folder / FINAL_FILE).read_bytes())
            is_current = found["steps"] == latest_row(self.folder).get("steps", found["steps"])
            if found["format"] == FORMAT and found["asked"] == self._asked() and is_current:
                return found
        return None

    def fraction(self) -> float:
        config, row = self.job.plan.config, latest_row(self.folder)
        done = (
            row.get("steps", 0) / config.steps
            if config.steps
            else row.get("seconds", 0) / 60 / config.minutes
        )
        return min(1.0, float(done))

    def perform(self, progress: Callable[[Progress], None] | None = None) -> Outcome:
        """Whatever goes wrong is returned, and not raised."""
        with warnings.catch_warnings(record=True) as caught, redirect_stdout(sys.stderr):
            try:
                self._train_and_play(progress)
                outcome = Outcome()
            except (Exception, SystemExit) as error:
                kind = "" if isinstance(error, GamenightError) else f"{type(error).__name__}: "
                outcome = Outcome(" ".join(f"{kind}{error}".split())[:500], traceback.format_exc())
        return outcome._replace(warnings=tuple(str(one.message) for one in caught))

    def _train_and_play(self, progress: Callable[[Progress], None] | None) -> None:
        folder, plan = RunFolder(self.folder), self.job.plan
        resume = folder.has_save()
        if resume:
            saved, config = folder.last_save()[1]["config"], plan.description(0).config
            beyond = (key for key in BUDGET if (saved[key] or 0) > (config[key] or 0))
            if key := differing_key(saved, config) or next(beyond, None):
                raise GamenightError(
                    f"its folder holds a run with {key} = {quote(saved[key])}; move that away"
                )
        # A kill may have left a log without a save.
        job = replace(self.job, folder=folder, overwrite=True)
        job = replace(job, resume=True, start=None) if resume else job
        run = job.run_here(self.opponents, progress)
        game, seed = plan.report_games[0], derive_seed(plan.config.seed, "report")
        policy, matches = Player("policy", run.agent), []
        for name in rivals_at(game):
            policy.reseed(np.random.default_rng(derive_seed(seed, "agent")))
            rival = built_in(name, game).player(game, derive_seed(seed, "opponents"))
            match = play_match(game, policy, rival, plan.config.report_games, seed).to_dict()
            matches.append({key: match[key] for key in _KEPT})
        final = {"format": FORMAT, "asked": self._asked(), "steps": run.steps, "matches": matches}
        write_atomically(self.folder / FINAL_FILE, json.dumps(final).encode() + b"\n")

    def _asked(self) -> dict[str, Any]:
        return {key: getattr(self.job.plan.config, key) for key in (*BUDGET, "report_games")}


# What a scheduler yields now and then: the tasks under way, and those that have just ended.
Tick = tuple[list[Task], list[tuple[Task, Outcome]]]
