"""A sweep's tables as text, which the page and the terminal both show."""

from collections.abc import Sequence
from typing import NamedTuple

from gamenight.envs.core.settings import spell
from gamenight.training.config.origins import flattened
from gamenight.training.evaluation.stats import MET_MARK
from gamenight.training.sweeps.results import CANNOT_TELL, SweepDifference, SweepResult

_MOST_PAIRS = 15  # beyond so many, only those that differ are listed


class Table(NamedTuple):
    heads: list[str]
    rows: list[list[str]]
    note: str = ""


def opponents(result: SweepResult) -> list[str]:
    return list(dict.fromkeys(share.against for share in result.shares))


def share_table(result: SweepResult, against: str) -> Table:
    rows = []
    for one in result.shares:
        if one.against == against:
            seeds = f"{one.seeds}" + f" of {len(result.seeds)}" * (one.seeds < len(result.seeds))
            figures = [seeds, f"{one.games:,}", f"{100 * one.win_share:.1f}", _interval(one.ci95, "")]
            rows.append(
                [one.setting + f" {MET_MARK}" * one.met_in_training, *figures, f"{100 * one.fair_share:.0f}"]
            )
    return Table(["Setting", "Seeds", "Games each", "Share %", "95% over seeds", "Fair %"], rows)


def side_effects(result: SweepResult) -> Table:
    """The keys that differ between settings without being in the grid, as another algorithm's defaults do."""
    configs = {name: flattened(config) for name, config in result.configs.items()}
    varied = next(iter(result.settings.values()))
    keys = dict.fromkeys(key for config in configs.values() for key in config)
    differing = [key for key in keys if len({repr(one[key]) for one in configs.values() if key in one}) > 1]
    rows = []
    for name, config in configs.items():
        given = flattened(result.settings[name])
        others = {key: config[key] for key in differing if key in config and given.get(key) != config[key]}
        if others := {key: value for key, value in others.items() if key not in varied or key == "algo"}:
            rows.append([name, spell(others)])
    return Table(["Setting", "Also has"], rows)


def difference_table(result: SweepResult, against: str, whole: bool = False) -> Table:
    pairs = [one for one in result.differences if one.against == against]
    shown = pairs if whole or len(pairs) <= _MOST_PAIRS else [one for one in pairs if one.better]
    note = ""
    if left := len(pairs) - len(shown):
        note = f"Of the {'other ' * bool(shown)}{left} pairs, {CANNOT_TELL}."
    if len({one.fair_share for one in result.shares}) > 1:
        note = f"{note} Settings at different player counts are not compared.".strip()
    heads = ["A", "B", "Verdict", "A - B, points", "95% interval", "Adjusted p"]
    return Table(heads, [_difference_row(one) for one in shown], note)


def _difference_row(one: SweepDifference) -> list[str]:
    verdict = CANNOT_TELL if one.better is None else f"{'A' if one.better == one.first else 'B'} is better"
    p_value = "" if one.adjusted_p_value is None else f"{one.adjusted_p_value:.2g}"
    return [one.first, one.second, verdict, f"{100 * one.difference:+.1f}", _interval(one.ci95, "+"), p_value]


def _interval(bounds: Sequence[float] | None, sign: str) -> str:
    return "needs 2 seeds" if bounds is None else " to ".join(f"{100 * bound:{sign}.1f}" for bound in bounds)


def table_sizes(result: SweepResult) -> str:
    """Of the matches, in words."""
    counts = sorted({round(1 / share.fair_share) for share in result.shares})
    return f"{' or '.join(map(str, counts))} players"
