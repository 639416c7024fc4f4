"""`sweep`: trains a grid of settings times seeds, and reports how the settings compare."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from gamenight.envs import Game
from gamenight.envs.support.extras import require_train_extra
from gamenight.envs.support.files import Location
from gamenight.training.config.merge import ConfigSource
from gamenight.training.sweeps.results import SweepResult


def sweep(
    game: Game | str,
    grid: Mapping[str, Iterable[Any]] | None = None,
    config: ConfigSource = None,
    *,
    out: Location,
    seeds: int | None = None,
    algo: str | type | None = None,
    init: Location | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    device: str | None = None,
    workers: int | None = None,
    ray_address: str | None = None,
    resume: bool = False,
    progress: Callable[[float, int, int], None] | None = None,
) -> SweepResult:
    """Trains each combination of the grid's values with `seeds` seeds, 3 by default, and writes a report.

    The grid's keys are a config's, dotted ones too. The seeds count up from `seed`, and the other arguments
    are those of `train`. `workers` runs train at once, by default one a core. A run that fails is named in
    the result's `failures`. `progress` is told the fraction done, the runs ended, and their total.
    """
    require_train_extra()
    from gamenight.training.api.sweep_runner import Sweep

    flags = {"algo": algo, "init": init and os.fspath(init), "minutes": minutes, "steps": steps}
    flags |= {"seed": seed, "device": device}
    planned = Sweep.planned(game, {} if grid is None else grid, config, flags, seeds, Path(out), resume)
    return planned.carry_out(workers, ray_address, progress)
