"""From a grid of values to the runs of a sweep, each of which has passed every check."""

import itertools
import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gamenight.agents.checkpoint import own_algo_name
from gamenight.agents.entrant import Entrant
from gamenight.envs import GamenightError
from gamenight.envs.core.settings import spell
from gamenight.envs.support.errors import quote
from gamenight.training.algorithms.torch_algorithm import checked_device
from gamenight.training.config.origins import tidy_key
from gamenight.training.config.settings import FREE_ON_RESUME
from gamenight.training.run.launch import Job

MAX_SETTINGS, MAX_SEEDS, MAX_RUNS = 64, 100, 1000
RUNS = "runs"
_CHECKS = 10  # the fewest live matches in a long enough run, unless check_steps is given
_LONGEST_NAME = 60  # of a folder

Grid = dict[str, list[Any]]


def checked_grid(grid: object) -> Grid:
    if not isinstance(grid, Mapping):
        raise GamenightError(f'the grid must be a dict, like {{"entropy": [0, 0.05]}}, not {quote(grid)}')
    checked: Grid = {}
    for key, values in grid.items():
        if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
            raise GamenightError(f"the grid's {key} must be a list of values, not {quote(values)}")
        listed = [_plain(key, value) for value in itertools.islice(values, MAX_SETTINGS + 1)]
        if not listed or checked.setdefault(tidy_key(key), listed) is not listed:
            raise GamenightError(f"the grid must have {key} once, with at least one value")
    return checked


def _plain(key: str, value: object) -> Any:
    """As it will be read back from the sweep's file."""
    if isinstance(value, type):
        return own_algo_name(value)
    try:
        return json.loads(json.dumps(value, default=_as_json))
    except (TypeError, ValueError):
        raise GamenightError(f"the grid's {key} cannot be {quote(value)}, which no config holds") from None


def _as_json(value: Any) -> Any:
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError


def points_of(grid: Grid, seeds: int) -> list[dict[str, Any]]:
    """Each combination of the grid's values. The last key changes fastest."""
    count = math.prod(map(len, grid.values()))
    if count > MAX_SETTINGS or count * seeds > MAX_RUNS:
        raise GamenightError(
            f"a sweep has at most {MAX_SETTINGS} settings and {MAX_RUNS:,} runs; "
            f"this has at least {count:,} and {count * seeds:,}"
        )
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


@dataclass(frozen=True)
class Cell:
    """One setting. Its `job` is that of the first seed."""

    number: int  # from 1
    values: dict[str, Any]  # of the keys that vary
    job: Job
    opponents: list[Entrant]

    @property
    def name(self) -> str:
        return name_of(self.values)

    @property
    def config(self) -> dict[str, Any]:
        config: dict[str, Any] = self.job.plan.config.model_dump(mode="json")
        return config

    def folder(self, seed: int) -> Path:
        """Within the sweep's."""
        words = re.sub(r"[^A-Za-z0-9_.=-]+", "_", self.name)[:_LONGEST_NAME].rstrip(".")
        return Path(RUNS, f"{self.number}-{words}", f"seed-{seed}")


def name_of(values: Mapping[str, Any]) -> str:
    return spell(values) or "default"


def for_sweep(job: Job, by_the_clock: bool, earlier_check_steps: int | None) -> Job:
    """One thread a run, and live matches at the same steps for every seed, unless the config differs.

    A sweep that is extended spaces them by a multiple of what it had.
    """
    config = job.plan.config
    checked_device(config.device)
    if config.workers > 1:
        raise GamenightError("a sweep's run cannot have workers of its own; leave that key out")
    if not config.report_games:
        raise GamenightError("a sweep compares its runs by their report_games, which cannot be 0")
    unit = earlier_check_steps or config.num_envs * config.horizon
    usual = None if by_the_clock or not config.steps else unit * max(1, config.steps // (_CHECKS * unit))
    update = {"threads": config.threads or 1, "check_steps": config.check_steps or usual}
    return replace(job, plan=replace(job.plan, config=config.model_copy(update=update)))


def require_distinct(cells: Iterable[Cell]) -> None:
    for first, second in itertools.combinations(cells, 2):
        if first.job.plan.config == second.job.plan.config:
            raise GamenightError(f"{first.name} and {second.name} are the same setting; leave one out")


def differing_key(before: Mapping[str, Any], now: Mapping[str, Any]) -> str | None:
    """The first that keeps a run from being resumed. One that a later release has added does not count."""
    return next((key for key in before if key not in FREE_ON_RESUME and before[key] != now.get(key)), None)
