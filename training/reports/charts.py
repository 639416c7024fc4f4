"""Charts, drawn by Matplotlib as SVG to put inside a page."""

import io
import math
import threading
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from xml.dom import minidom

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from gamenight.envs.support.errors import printable

# Okabe and Ito's colours, which stay apart under colour blindness. Dashes tell lines apart without them.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_DASHES = ("solid", "dashed", "dotted")  # CSS has the same names
_MOST_BARS = 40
_MOST_POINTS = 400
_LONGEST_LABEL = 30
_STYLE = {
    "svg.fonttype": "none",  # text stays text, in the reader's fonts
    "pdf.fonttype": 42,  # TrueType, which publishers ask for
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_DRAWING = threading.Lock()  # Matplotlib's settings belong to the whole process

Estimate = tuple[str, float, tuple[float, float]]  # a label, a value and its interval
Mark = tuple[int, int, str]  # a move, a seat and a tooltip


@dataclass
class Chart:
    caption: str
    svg: str = ""
    tooltips: dict[str, str] = field(default_factory=dict)  # by the `gid` of what is drawn
    legend: list[tuple[str, str, str]] = field(default_factory=list)  # each line's name, colour and dashes


@contextmanager
def styled(chart: Chart) -> Iterator[None]:
    """The caller's Matplotlib settings do not affect what is drawn and saved within."""
    style = _STYLE | {"svg.hashsalt": printable(chart.caption)}  # without a salt, ids are random
    with _DRAWING, matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


def as_bytes(figure: Figure, kind: str, trimmed: bool = False) -> bytes:
    """As SVG or PDF, without the time."""
    file, undated = io.BytesIO(), {"Date" if kind == "svg" else "CreationDate": None}
    figure.savefig(file, format=kind, metadata=undated, bbox_inches="tight" if trimmed else None)
    return file.getvalue()


@contextmanager
def _drawing(chart: Chart, width: float, height: float) -> Iterator[Axes]:
    """Fills in `chart.svg`. Sizes are in inches."""
    with styled(chart):
        figure = Figure((width, height))
        axes = figure.add_axes((0, 0, 1, 1), axisbelow=True)
        axes.grid(color="#e6e9ee")
        yield axes
        chart.svg = inlined(as_bytes(figure, "svg", trimmed=True), chart)


def inlined(file: bytes, chart: Chart) -> str:
    """An SVG file as an element for a page, with the chart's tooltips."""
    document = minidom.parseString(file)
    (svg,) = document.getElementsByTagName("svg")
    svg.removeChild(*svg.getElementsByTagName("metadata"))
    for group in svg.getElementsByTagName("g"):
        if tooltip := chart.tooltips.get(group.getAttribute("id")):
            group.appendChild(document.createElement("title")).appendChild(document.createTextNode(tooltip))
        if group.hasAttribute("id"):
            group.removeAttribute("id")  # every chart has the same ones
    return svg.toxml()


def intervals(caption: str, rows: Sequence[Estimate], mark: float, shares: bool) -> Chart:
    """A dot and a bar for each row, and a dashed line at `mark`."""
    chart = Chart(caption)
    spell = "{:.1%}".format if shares else round
    with _drawing(chart, 5, 0.25 * len(rows)) as axes:
        axes.axvline(mark, color="black", linestyle="dashed")
        for y, (_, value, (low, high)) in enumerate(rows):
            axes.plot([low, high], [y, y], color=COLOURS[0], linewidth=2)
            axes.plot(value, y, "o", color=COLOURS[0], gid=str(y))
            chart.tooltips[str(y)] = f"{spell(value)} ({spell(low)} to {spell(high)})"
        labels = [name if len(name) <= _LONGEST_LABEL else f"…{name[-_LONGEST_LABEL:]}" for name, *_ in rows]
        axes.set_yticks(range(len(rows)), map(printable, labels))
        axes.set_ylim(len(rows) - 0.5, -0.5)
        if shares:
            axes.xaxis.set_major_formatter(PercentFormatter(1))
    return chart


def histogram(name: str, counts: Mapping[int, int], span: tuple[int, int], x_label: str) -> Chart:
    """Histograms with the same `span`, which is the least value and the greatest, have the same bins."""
    least, most = span
    width = math.ceil((most - least + 1) / _MOST_BARS)
    bins = Counter[int]()
    for value, count in counts.items():
        bins[value - (value - least) % width] += count
    chart = Chart(f"{name}: mean {sum(value * count for value, count in counts.items()) / bins.total():.1f}")
    with _drawing(chart, 2.6, 1.2) as axes:
        for first, count in sorted(bins.items()):
            share = count / bins.total()
            axes.bar(first + (width - 1) / 2, share, 0.9 * width, color=COLOURS[0], gid=str(first))
            values = f"{first} to {first + width - 1}" if width > 1 else first
            chart.tooltips[str(first)] = f"{values}: {share:.1%}"
        axes.set(xlabel=x_label, xlim=(least - 0.5, most + width - 0.5))
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return chart


def chances(
    caption: str, names: Sequence[str], rows: Sequence[Sequence[float]], marks: Sequence[Mark]
) -> Chart:
    """Each seat's chance of winning after each move. `rows` is by [move, seat]."""
    chart = Chart(caption)
    with _drawing(chart, 8.5, 2) as axes:
        for seat, name in enumerate(names):
            colour, dashes = COLOURS[seat % len(COLOURS)], _DASHES[seat % len(_DASHES)]
            axes.plot([row[seat] for row in rows], color=colour, linestyle=dashes)
            chart.legend.append((name, colour, dashes))
        for move, seat, tooltip in marks:
            axes.plot(move, rows[move][seat], "v", color=COLOURS[seat % len(COLOURS)], gid=f"mark{move}")
            chart.tooltips[f"mark{move}"] = tooltip
        axes.set(xlabel="moves played", xlim=(0, max(1, len(rows) - 1)), ylim=(-0.02, 1.02))
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return chart


def lines(caption: str, series: Mapping[str, Sequence[tuple[float, float]]], shares: bool) -> Chart:
    """Against training steps. `shares` draws the whole range from 0 to 100%."""
    chart = Chart(caption)
    with _drawing(chart, 2.6, 1.5) as axes:
        for index, (name, points) in enumerate(series.items()):
            lap, place = divmod(index, len(COLOURS))
            dashes = _DASHES[(lap + place) % len(_DASHES)]
            thinned = [*points[: -1 : math.ceil(len(points) / _MOST_POINTS)], points[-1]]
            axes.plot(*zip(*thinned, strict=True), color=COLOURS[place], linestyle=dashes)
            axes.plot(*points[-1], ".", color=COLOURS[place], clip_on=False)
            chart.legend.append((name, COLOURS[place], dashes))
        axes.set(xlabel="steps", xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        if shares:
            axes.set_ylim(-0.02, 1.02)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    return chart
