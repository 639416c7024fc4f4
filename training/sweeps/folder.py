"""A sweep's `sweep.json`, which says what was asked for, so that a resumed sweep is the same one."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from gamenight.agents.checkpoint import weights_digest
from gamenight.agents.entrant import Traits
from gamenight.agents.loading import runs_code
from gamenight.envs import GamenightError
from gamenight.envs.support.errors import quote
from gamenight.envs.support.files import read_text, write_atomically
from gamenight.training.config.settings import BUDGET
from gamenight.training.sweeps.grid import RUNS, Cell, Grid, differing_key

PLAN_FILE = "sweep.json"
# All that a sweep writes in its folder.
_NAMES = (
    RUNS,
    "figures",
    "report.html",
    "results.json",
    "curves.csv",
    "finals.csv",
    "shares.csv",
    "differences.csv",
)
_MOST_MIB = 64


class SweepPlan(BaseModel):
    format: Literal[1] = 1
    game: str  # with its version
    values: dict[str, Any]  # that all the settings share, as they were given
    grid: Grid
    seeds: int
    configs: list[dict[str, Any]]  # of each setting
    starts: list[str | None]  # a digest of the weights that each begins with
    opponents: list[dict[str, Traits]]  # of each, by name
    pretrained_version: int = 0  # of a bare `pretrained` in the configs

    @classmethod
    def of(cls, values: dict[str, Any], grid: Grid, seeds: int, cells: Sequence[Cell]) -> "SweepPlan":
        configs = [cell.config for cell in cells]
        starts = [weights_digest(cell.job.start.weights) if cell.job.start else None for cell in cells]
        game = cells[0].job.plan.games[0].id
        opponents = [{one.source.name: one.traits for one in cell.opponents} for cell in cells]
        version = max(cell.job.plan.pretrained_version for cell in cells)
        found = {"configs": configs, "starts": starts, "opponents": opponents, "pretrained_version": version}
        return cls.model_validate({"game": game, "values": values, "grid": grid, "seeds": seeds} | found)

    def write(self, folder: Path) -> None:
        write_atomically(folder / PLAN_FILE, self.model_dump_json(indent=1).encode() + b"\n")

    def require_named(self, values: dict[str, Any], grid: Grid) -> None:
        """A sweep's files never choose the code that runs."""
        if unnamed := sorted(_code_in(self.values, self.grid) - _code_in(values, grid)):
            raise GamenightError(f"the sweep to resume runs {unnamed[0]}; if you trust that, give it again")

    def require_same(self, now: "SweepPlan", cells: Sequence[Cell]) -> None:
        """It may get more seeds and a larger budget."""
        if (self.game, list(self.grid.items())) != (now.game, list(now.grid.items())):
            raise GamenightError(
                f"the sweep to resume has {self.game} and the grid {quote(self.grid)}; give the same or none"
            )
        if now.seeds < self.seeds:
            raise GamenightError(f"the sweep to resume has {self.seeds} seeds; give as many or more")
        if now.starts != self.starts:
            raise GamenightError(
                "the weights that the sweep starts from have changed, so it cannot be resumed"
            )
        # Finished runs are not played again, so these too would differ from run to run.
        watching = ["check_games", "check_seconds", "snapshot_steps"]
        watching += ["check_steps"] * ("check_steps" in now.values)
        for before, config in zip(self.configs, now.configs, strict=True):
            shrunk = (key for key in BUDGET if before[key] and (config[key] or 0) < before[key])
            moved = (key for key in watching if before[key] != config[key])
            if key := differing_key(before, config) or next(shrunk, None) or next(moved, None):
                raise GamenightError(
                    f"the sweep to resume has {key} = {quote(before[key])}, not {quote(config.get(key))}; "
                    "leave that out, or start a sweep in another folder"
                )
        for traits, cell in zip(self.opponents, cells, strict=True):
            for opponent in cell.opponents:
                opponent.resume(traits.get(opponent.source.name))


def stored_plan(folder: Path) -> SweepPlan:
    path = folder / PLAN_FILE
    if not path.exists():
        raise GamenightError(f"there is no sweep to resume in {folder}; leave out resume to start one")
    try:
        return SweepPlan.model_validate_json(read_text(path, "sweep's plan", _MOST_MIB))
    except ValidationError as error:
        fault = error.errors()[0]
        where = "".join(f"{part}: " for part in fault["loc"][:1])
        raise GamenightError(f"{path} is damaged, or of a later release ({where}{fault['msg']})") from None


def require_free(folder: Path) -> None:
    if os.path.lexists(folder / PLAN_FILE):
        raise GamenightError(f"{folder} already holds a sweep: resume it, or choose another folder")
    if taken := [name for name in _NAMES if os.path.lexists(folder / name)]:
        raise GamenightError(
            f"{folder} already has {taken[0]}, which a sweep would write; choose another folder"
        )


def _code_in(values: dict[str, Any], grid: Grid) -> set[str]:
    given = [one for key in ("algo", "opponents") for one in (values.get(key), *grid.get(key, ()))]
    names = [name for one in given if one for name in (one if isinstance(one, list | tuple) else [one])]
    words = [word.strip("[] ") for name in names for word in str(name).split(",")]
    return {word for word in words if runs_code(word)}
