"""Choosing what to measure, and gathering the figures into one report."""

import platform
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from gamenight.envs import Game, GamenightError
from gamenight.envs.compiler.threads import usable_cores
from gamenight.envs.core import registry
from gamenight.envs.core.game import variants
from gamenight.envs.support.errors import one_of, whole_number
from gamenight.envs.support.memory import memory_limit
from gamenight.training.benchmark import batches, learners, one_game, start_up
from gamenight.training.benchmark.ratios import ratios
from gamenight.training.benchmark.timing import Bench, Row

# In the order in which they run: the learners' threads may go on spinning, so they come late.
SECTIONS: dict[str, Callable[[Bench], list[Row]]] = {
    "aec": one_game.aec,
    "state": one_game.state,
    "clones": one_game.clones,
    "batch": batches.batch,
    "features": batches.features,
    "views": batches.views,
    "search": batches.search,
    "memory": batches.memory,
    "warm": start_up.warm,
    "cold": start_up.cold,
    "training": learners.training,
    "learning": learners.learning,
}
_DEFAULT = "default"  # all but `learning`, which takes ten minutes
_FORMAT = 2
_PACKAGES = ("gamenight", "numpy", "numba", "pettingzoo", "open-spiel", "pgx", "jax", "torch", "sb3-contrib")


def _hardware() -> dict[str, Any]:
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        processor = re.findall(r"(?m)^model name\s*: (.+)", Path("/proc/cpuinfo").read_text("utf-8"))[0]
    return {
        "processor": processor,
        "cores": usable_cores(),
        "memory_gib": round(memory_limit() / 2**30, 1),
        "system": f"{platform.system()} {platform.machine()}",
    }


def _versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found


def _chosen_games(names: Sequence[str]) -> list[Game]:
    """Each name is a game's or a variant's. An outside game is loaded only if it is named."""
    games = []
    for known in registry.names():
        if registry.is_built_in(known) or any(name.lower().startswith(known) for name in names):
            games += [game.with_options(players=game.players) for game in variants(known)]
    choices = dict.fromkeys([*registry.names(), *(game.variant for game in games)])
    wanted = {one_of("game or variant", name, choices) for name in names}
    # A table that is small enough to solve says little about speed, so it must be named itself.
    games = [game for game in games if game.variant != "super_hack_override_small" or game.variant in wanted]
    return [game for game in games if not wanted or wanted & {game.name, game.variant}]


def _chosen_sections(names: Sequence[str]) -> list[str]:
    wanted = {one_of("section", name, [*SECTIONS, _DEFAULT]) for name in names or [_DEFAULT]}
    return [name for name in SECTIONS if name in wanted or (_DEFAULT in wanted and name != "learning")]


def benchmark(
    names: Sequence[str],
    sections: Sequence[str],
    runs: int,
    seconds: float,
    minutes: float,
    progress: Callable[[float, str], None],
) -> dict[str, Any]:
    """The report, as `--json` prints it."""
    games = _chosen_games(names)
    chosen = _chosen_sections(sections)
    runs = whole_number("runs", runs, 1, 100)
    for what, value, most in (("seconds", seconds, 60), ("minutes", minutes, 1440)):
        if not 0 < value <= most:
            raise GamenightError(f"{what} must be above 0 and at most {most:,}, not {value:g}")

    def show(name: str, share: float) -> None:
        progress((chosen.index(name) + share) / len(chosen), name)

    measured: dict[str, list[Row]] = {}
    skipped: list[str] = []
    for name in chosen:
        show(name, 0)
        bench = Bench(games, runs, seconds, minutes, partial(show, name), skipped.append)
        measured[name] = SECTIONS[name](bench)
    progress(1, "")
    measured["ratios"] = ratios([row for rows in measured.values() for row in rows])
    return {
        "format": _FORMAT,
        "hardware": _hardware(),
        "versions": _versions(),
        "settings": {"runs": runs, "seconds": seconds, "minutes": minutes},
        "skipped": skipped,
        "rows": [{"section": name} | row.to_dict() for name in measured for row in measured[name]],
    }
