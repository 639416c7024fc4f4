"""Choosing what to measure, and gathering the figures into one report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from gamenight.envs import Game, GamenightError
from gamenight.envs.core import registry
from gamenight.envs.core.game import variants
from gamenight.envs.support.errors import one_of, whole_number
from gamenight.training.benchmark import batches, learners, machine, one_game, start_up
from gamenight.training.benchmark.targets import Target, targets
from gamenight.training.benchmark.timing import Bench, Row

# In the order in which they run: the learners' threads may go on spinning, so they come late.
SECTIONS: dict[str, Callable[[Bench], list[Row]]] = {
    "aec": one_game.aec,
    "state": one_game.state,
    "batch": batches.batch,
    "features": batches.features,
    "search": batches.search,
    "memory": batches.memory,
    "warm": start_up.warm,
    "cold": start_up.cold,
    "training": learners.training,
    "learning": learners.learning,
}
_DEFAULT = "default"  # all but `learning`, which takes ten minutes
_FORMAT = 1


@dataclass(frozen=True)
class Report:
    hardware: dict[str, Any]
    versions: dict[str, str]
    settings: dict[str, float]
    sections: dict[str, list[Row]]
    targets: list[Target]
    skipped: list[str]

    def to_dict(self) -> dict[str, Any]:
        rows = [
            {"section": section, "median": row.median, "cores": row.cores}
            | {key: value for key, value in vars(row).items() if key != "busy"}
            for section, rows in self.sections.items()
            for row in rows
        ]
        return {
            "format": _FORMAT,
            **{key: getattr(self, key) for key in ("hardware", "versions", "settings", "skipped")},
            "rows": rows,
            "targets": [target._asdict() | {"met": target.met} for target in self.targets],
        }


def _chosen_games(names: Sequence[str]) -> list[Game]:
    """Each name is a game's or a variant's. With none, all."""
    games = [game.with_options(players=game.players) for name in registry.names() for game in variants(name)]
    choices = dict.fromkeys(name for game in games for name in (game.name, game.variant))
    wanted = {one_of("game or variant", name, choices) for name in names}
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
) -> Report:
    games, chosen, runs = _chosen_games(names), _chosen_sections(sections), whole_number("runs", runs, 1, 100)
    for what, value, most in (("seconds", seconds, 60), ("minutes", minutes, 1440)):
        if not 0 < value <= most:
            raise GamenightError(f"{what} must be above 0 and at most {most:,}, not {value:g}")

    def show(index: int, share: float) -> None:
        progress((index + share) / len(chosen), chosen[index])

    measured, skipped = {}, list[str]()
    for index, name in enumerate(chosen):
        show(index, 0)
        measured[name] = SECTIONS[name](
            Bench(games, runs, seconds, minutes, partial(show, index), skipped.append)
        )
    progress(1, "")
    judged = targets([row for rows in measured.values() for row in rows], games)
    settings = {"runs": runs, "seconds": seconds, "minutes": minutes}
    return Report(machine.hardware(), machine.versions(), settings, measured, judged, skipped)
