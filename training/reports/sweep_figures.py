"""A sweep's figures, at the sizes of a paper's column and page."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from gamenight.envs.support.errors import printable
from gamenight.training.reports.charts import COLOURS, Chart, as_bytes, inlined, styled
from gamenight.training.sweeps.results import SweepResult
from gamenight.training.sweeps.statistics import Band, band

_COLUMN, _PAGE = 3.4, 7.0  # inches
_DASHES = ("solid", (0, (5, 1.5)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)), (0, (2.5, 1.5)), (0, (8, 1.5)))
_SHORT_NAME = 16  # two of these fit side by side in a legend
_AXES = {"steps": ("steps", "Training steps"), "time": ("training_seconds", "Training time (s)")}


class Drawing(NamedTuple):
    name: str  # of its files
    chart: Chart
    svg: bytes
    pdf: bytes


def drawings(result: SweepResult, against: str) -> Iterator[Drawing]:
    for kind, (column, label) in _AXES.items():
        if bands := _bands(result, against, column):
            chart = Chart(f"Against {against}, by {kind}")
            with styled(chart):
                if len(bands) <= len(COLOURS):
                    figure = _together(bands, label, against)
                else:
                    figure = _side_by_side(bands, label, against, _columns(result))
                drawing = _saved(f"{against}-by-{kind}", chart, figure)
            yield drawing
    chart = Chart(f"Against {against}, at the end")
    with styled(chart):
        drawing = _saved(f"{against}-final", chart, _finals(result, against))
    yield drawing


def _saved(name: str, chart: Chart, figure: Figure) -> Drawing:
    svg = as_bytes(figure, "svg")
    chart.svg = inlined(svg, chart)
    return Drawing(name, chart, svg, as_bytes(figure, "pdf"))


def _bands(result: SweepResult, against: str, column: str) -> dict[str, Band]:
    curves = defaultdict(list)
    for run in result.runs:
        if points := [point for point in run.curve if point.against == against]:
            curves[run.setting].append(
                ([getattr(one, column) for one in points], [one.win_share for one in points])
            )
    return {setting: band(seeds) for setting, seeds in curves.items()}


def _together(bands: dict[str, Band], label: str, against: str) -> Figure:
    names = [_wrapped(name, 48) for name in bands]
    columns = 2 if max(map(len, names)) <= _SHORT_NAME else 1
    lines = math.ceil(sum(1 + name.count("\n") for name in names) / columns)
    figure = Figure((_COLUMN, 2.3 + 0.17 * lines), layout="constrained")
    axes = figure.subplots()
    for one, colour, dashes in zip(bands.values(), COLOURS, _DASHES, strict=False):
        _draw_band(axes, one, colour, dashes)
    _finish(axes)
    axes.set(xlabel=label, ylabel=f"Win share against {against}")
    figure.legend(
        axes.get_lines(),
        names,
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        handlelength=3,
        fontsize=8,
    )
    return figure


def _columns(result: SweepResult) -> int:
    """One for each value of the grid's last key, if those fill a page's width."""
    count = len({repr(list(values.values())[-1]) for values in result.settings.values()})
    return count if 3 <= count <= 5 else 4


def _side_by_side(bands: dict[str, Band], label: str, against: str, columns: int) -> Figure:
    """So many bands would hide each other. Each gets a panel, over the others' means in grey."""
    rows = math.ceil(len(bands) / columns)
    names = [_wrapped(name, 104 // columns) for name in bands]
    height = 1.15 + 0.13 * max(1 + name.count("\n") for name in names)
    figure = Figure((_PAGE, 0.4 + rows * height), layout="constrained")
    panels = figure.subplots(rows, columns, sharex=True, sharey=True).ravel()
    for axes, name, one in zip(panels, names, bands.values(), strict=False):
        for other in bands.values():
            axes.plot(other.x, other.mean, color="#c3c8cf", linewidth=0.5)
        _draw_band(axes, one, COLOURS[0], "solid")
        axes.set_title(name, fontsize=7.5)
        axes.tick_params(labelsize=7.5)
    for axes in panels[: len(bands)]:
        _finish(axes, ticks=3)
    for index in range(len(bands), len(panels)):
        panels[index].set_visible(False)
        panels[index - columns].tick_params(labelbottom=True)
    figure.supxlabel(label, fontsize=9)
    figure.supylabel(f"Win share against {against}", fontsize=9)
    return figure


def _draw_band(axes: Axes, one: Band, colour: str, dashes: object) -> None:
    marker = "o" if len(one.x) == 1 else ""
    axes.fill_between(one.x, one.low, one.high, color=colour, alpha=0.18, linewidth=0)
    axes.plot(one.x, one.mean, color=colour, linestyle=dashes, linewidth=1.4, marker=marker, markersize=3)


def _finish(axes: Axes, ticks: int = 5) -> None:
    axes.grid(color="#e6e9ee", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.set_xlim(0, None)
    low, high = axes.get_ylim()
    axes.set_ylim(max(low, -0.01), min(high, 1.01))
    axes.xaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_locator(MaxNLocator(ticks + 1, steps=[1, 2, 5, 10]))
    if axes.get_xlim()[1] >= 1000:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(_percent)


def _finals(result: SweepResult, against: str) -> Figure:
    """Each setting's mean and interval, and a tick for each seed."""
    shares = [share for share in result.shares if share.against == against]
    names = [_wrapped(share.setting, 40) for share in shares]
    longest = max(len(line) for name in names for line in name.splitlines())
    row = 0.1 + 0.14 * max(1 + name.count("\n") for name in names)
    figure = Figure((max(_COLUMN, 2.3 + 0.065 * longest), 0.75 + row * len(shares)), layout="constrained")
    axes = figure.subplots()
    for y, share in enumerate(shares):
        matches = [match for run in result.runs if run.setting == share.setting for match in run.matches]
        seeds = [match["win_share"] for match in matches if match["against"] == against]
        axes.plot(share.ci95 or [], [y, y] if share.ci95 else [], color=COLOURS[0], linewidth=1.6)
        axes.plot(seeds, [y] * len(seeds), "|", color="black", markersize=8, markeredgewidth=0.7)
        axes.plot(share.win_share, y, "o", color=COLOURS[0], markersize=5)
    axes.set_yticks(range(len(shares)), names, fontsize=8)
    axes.set(xlabel=f"Final win share against {against}", ylim=(len(shares) - 0.5, -0.5), axisbelow=True)
    axes.grid(color="#e6e9ee", linewidth=0.6)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(_percent)
    return figure


def _percent(share: float, _: object) -> str:
    return f"{round(100 * share, 6) + 0:g}%"


def _wrapped(name: str, width: int) -> str:
    return textwrap.fill(printable(name), width, max_lines=4, placeholder="…", break_on_hyphens=False)
