"""A sweep from its request to its report. It needs torch."""

import signal
import warnings
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gamenight.agents.checkpoint import own_algo_name
from gamenight.envs import Game, GamenightError
from gamenight.envs.compiler.threads import usable_cores
from gamenight.envs.core.game import as_stored
from gamenight.envs.core.streams import MAX_SEED
from gamenight.envs.support.errors import printable, whole_number
from gamenight.envs.support.files import claimed, write_atomically, writing
from gamenight.envs.support.interrupts import signals_held
from gamenight.envs.support.memory import memory_left
from gamenight.training.config.merge import ConfigSource, Request, merged, request_for
from gamenight.training.config.origins import nested
from gamenight.training.ray.address import checked_address
from gamenight.training.reports.sweep_files import write_sweep
from gamenight.training.run.launch import prepare
from gamenight.training.sweeps import grid as grids
from gamenight.training.sweeps.folder import SweepPlan, require_free, stored_plan
from gamenight.training.sweeps.processes import run_in_processes
from gamenight.training.sweeps.results import SweepResult
from gamenight.training.sweeps.summary import summary
from gamenight.training.sweeps.task import Outcome, Task, Tick

ERROR_FILE = "error.txt"
_SEEDS = 3
_PROCESS_BYTES = 600 * 2**20  # of one that has imported torch and loaded a game


@dataclass(frozen=True)
class Sweep:
    """One that has passed every check."""

    plan: SweepPlan
    cells: list[grids.Cell]
    folder: Path
    resume: bool

    @classmethod
    def planned(
        cls,
        game: Game | str,
        grid: Mapping[str, Any],
        config: ConfigSource,
        flags: Mapping[str, Any],
        seeds: int | None,
        folder: Path,
        resume: bool,
    ) -> "Sweep":
        classes = [one for one in (flags.get("algo"), *_listed(grid, "algo")) if isinstance(one, type)]
        grid = grids.checked_grid(grid)
        fixed = nested((key, values[0]) for key, values in grid.items() if len(values) == 1)
        varied = {key: values for key, values in grid.items() if len(values) > 1}
        if "seed" in varied:
            raise GamenightError("seed cannot be part of the grid; give the number of seeds, and the first")
        values = request_for(game, config, flags, fixed).values
        stored = stored_plan(folder) if resume else None
        if stored:
            stored.require_named(values, varied)
            game = as_stored(game, stored.game)
            varied = varied if grid.keys() & stored.grid.keys() else stored.grid | varied
        else:
            require_free(folder)
        count = whole_number(
            "seeds", (stored.seeds if stored else _SEEDS) if seeds is None else seeds, 1, grids.MAX_SEEDS
        )

        cells = []
        for index, point in enumerate(grids.points_of(varied, count)):
            try:
                request = request_for(game, config, flags, merged(fixed, nested(point.items())))
                request = _with_class(_over(request, stored), classes)
                earlier = (
                    stored.configs[index]["check_steps"] if stored and index < len(stored.configs) else None
                )
                job = grids.for_sweep(prepare(request), "check_seconds" in request.values, earlier)
                cells.append(grids.Cell(index + 1, point, job, job.opponents()))
            except GamenightError as error:
                raise GamenightError(
                    f"with {grids.name_of(point)}: {error}" if point else str(error)
                ) from None
        grids.require_distinct(cells)
        whole_number("the first seed", cells[0].job.plan.config.seed, 0, MAX_SEED - count + 1)
        plan = SweepPlan.of(merged(stored.values if stored else {}, values), varied, count, cells)
        if stored:
            stored.require_same(plan, cells)
        return cls(plan, cells, folder, resume)

    @property
    def seeds(self) -> range:
        first = self.cells[0].job.plan.config.seed
        return range(first, first + self.plan.seeds)

    def carry_out(
        self, workers: int | None, ray_address: str | None, progress: Callable[[float, int, int], None] | None
    ) -> SweepResult:
        workers = None if workers is None else whole_number("workers", workers, 1, grids.MAX_RUNS)
        address = None if ray_address is None else checked_address(ray_address)
        # Seed by seed, so that a sweep that is cut short has tried every setting.
        everything = [Task.of(cell, seed, self.folder) for seed in self.seeds for cell in self.cells]
        errors: dict[Path, str] = {}
        with ExitStack() as held:
            schedule = self._scheduler(workers, address, held)
            held.enter_context(claimed(self.folder))
            if not self.resume:
                require_free(self.folder)  # again, now that nobody else can be writing
            self.plan.write(self.folder)
            tasks = [task for task in everything if task.final() is None]
            done, total = len(everything) - len(tasks), len(everything)
            if tasks:
                with (
                    signals_held(signal.SIGINT, signal.SIGTERM) as stopped,
                    closing(schedule(tasks)) as ticks,
                ):
                    for under_way, ended in ticks:
                        if stopped.is_set():
                            raise KeyboardInterrupt
                        errors |= {
                            task.folder: error for task, outcome in ended if (error := _note(task, outcome))
                        }
                        done += len(ended)
                        if progress:
                            progress((done + sum(task.fraction() for task in under_way)) / total, done, total)
            result = summary(self.cells, self.seeds, self.folder, errors)
            write_sweep(result)
        return result

    def _scheduler(
        self, workers: int | None, address: str | None, cleanup: ExitStack
    ) -> Callable[[Sequence[Task]], Generator[Tick, None, None]]:
        if address is None:
            return lambda tasks: run_in_processes(tasks, workers or self._runs_that_fit())
        from gamenight.training.ray.connection import connected
        from gamenight.training.ray.sweep_tasks import run_on_ray

        if any(cell.job.plan.config.device.strip().lower() != "cpu" for cell in self.cells):
            raise GamenightError("a sweep on Ray trains on the cpu; leave out the device")
        cleanup.enter_context(connected(address, usable_cores()))
        return lambda tasks: run_on_ray(tasks, workers)

    def _runs_that_fit(self) -> int:
        jobs = [cell.job for cell in self.cells]
        threads = max(job.plan.threads for job in jobs)
        each = _PROCESS_BYTES + max(sum(job.kind.memory_needs(job.plan).values()) for job in jobs)
        return max(1, min(usable_cores() // threads, int(memory_left() // each)))


def _listed(grid: object, key: str) -> Sequence[Any]:
    values = grid.get(key) if isinstance(grid, Mapping) else None
    return values if isinstance(values, list | tuple) else ()


def _over(request: Request, stored: SweepPlan | None) -> Request:
    """What a resumed sweep was first given holds, unless it is given again."""
    if stored is None:
        return request
    layers = (("the saved sweep", stored.values), *request.layers)
    values = merged(stored.values, request.values)
    return replace(request, values=values, layers=layers, pretrained_version=stored.pretrained_version)


def _with_class(request: Request, classes: Sequence[type]) -> Request:
    named = {own_algo_name(kind): kind for kind in classes}
    return replace(request, algorithm=named.get(request.values.get("algo", "")))


def _note(task: Task, outcome: Outcome) -> str | None:
    """Passes on a run's warnings, keeps its traceback, and returns its error."""
    for message in outcome.warnings:
        warnings.warn(printable(message), stacklevel=1)
    path = task.folder / ERROR_FILE
    with writing(path):
        path.unlink(missing_ok=True)
        if outcome.error is not None:
            task.folder.mkdir(parents=True, exist_ok=True)
            write_atomically(path, (outcome.details or outcome.error).encode(errors="backslashreplace"))
    return outcome.error
