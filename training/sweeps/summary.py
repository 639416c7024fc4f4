"""From the folders of a sweep's runs to its result."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gamenight.training.evaluation.stats import package_version
from gamenight.training.run.metrics import read_metrics
from gamenight.training.sweeps.grid import Cell
from gamenight.training.sweeps.results import CurvePoint, SweepDifference, SweepResult, SweepRun, SweepShare
from gamenight.training.sweeps.statistics import Sample, contrasts
from gamenight.training.sweeps.task import Task


def summary(
    cells: Sequence[Cell], seeds: Sequence[int], root: Path, errors: Mapping[Path, str]
) -> SweepResult:
    """`errors` is by the run's folder."""
    runs = [_run(cell, seed, root, errors) for cell in cells for seed in seeds]
    shares, differences = compared(runs)
    game = cells[0].job.plan.games[0]
    return SweepResult(
        *(game.name, game.version, tuple(seeds), package_version()),
        settings={cell.name: cell.values for cell in cells},
        configs={
            cell.name: {key: value for key, value in cell.config.items() if key != "seed"} for cell in cells
        },
        runs=tuple(runs),
        shares=shares,
        differences=differences,
        folder=root,
    )


def compared(runs: Sequence[SweepRun]) -> tuple[tuple[SweepShare, ...], tuple[SweepDifference, ...]]:
    matches: dict[str, dict[str, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        for match in run.matches:
            matches[match["against"]][run.setting].append(match)
    shares, samples, pairs = [], {}, []
    for against, by_setting in matches.items():
        for setting, found in by_setting.items():
            sample = Sample.of([one["win_share"] for one in found], [one["ci95"] for one in found])
            samples[setting, against] = sample
            figures = (sample.seeds, found[0]["games"], sample.mean, sample.ci95(), found[0]["fair_share"])
            shares.append(SweepShare(setting, against, *figures, found[0]["met_in_training"]))
        # A share at one player count says nothing of a share at another.
        fair = {setting: found[0]["fair_share"] for setting, found in by_setting.items()}
        pairs += [
            (one, other, against)
            for one, other in itertools.combinations(fair, 2)
            if fair[one] == fair[other]
        ]
    tests = contrasts(
        [(samples[first, against], samples[second, against]) for first, second, against in pairs]
    )
    differences = []
    for (first, second, against), test in zip(pairs, tests, strict=True):
        lead = samples[first, against].mean - samples[second, against].mean
        better = (first if lead > 0 else second) if test.is_clear else None
        differences.append(SweepDifference(first, second, against, lead, *test, better))
    return tuple(shares), tuple(differences)


def _run(cell: Cell, seed: int, root: Path, errors: Mapping[Path, str]) -> SweepRun:
    task = Task.of(cell, seed, root)
    named = (cell.name, seed, cell.folder(seed).as_posix())
    if (final := task.final()) is None:
        return SweepRun(*named, errors.get(task.folder, "its final matches cannot be read"))
    return SweepRun(*named, None, final["steps"], tuple(final["matches"]), tuple(_curve(task.folder)))


def _curve(folder: Path) -> Iterator[CurvePoint]:
    for row in read_metrics(folder):
        for key in row:
            if (name := key.removeprefix("ci95_low/")) != key and "training_seconds" in row:
                interval = row[key], row[f"ci95_high/{name}"]
                yield CurvePoint(
                    name, int(row["steps"]), row["training_seconds"], row[f"win_share/{name}"], interval
                )
