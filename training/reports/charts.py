"""Three kinds of chart, as inline SVG. Every label is escaped here."""

import math
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import NamedTuple

# Okabe and Ito's colours, which stay apart under colour blindness. Dashes tell lines apart without them.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_DASHES = ("none", "7 3", "2 3", "9 3 2 3")
_MOST_BARS, _MOST_POINTS, _LONGEST_LABEL = 40, 400, 30

Spell = Callable[[float], str]


def number(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= max(size, 1e4):
            return f"{value / size:.4g}{suffix}"
    return f"{value:.4g}"


def percent(share: float) -> str:
    return f"{100 * share:.4g}%"


class _Axis(NamedTuple):
    low: float
    high: float
    start: float  # in pixels
    end: float

    @classmethod
    def over(cls, values: Sequence[float], start: float, end: float) -> "_Axis":
        low, high = min(values), max(values)
        margin = 0 if high - low > 1e-9 * max(1, abs(high)) else max(1, abs(high) / 10)
        return cls(low - margin, high + margin, start, end)

    def at(self, value: float) -> float:
        return round(self.start + (self.end - self.start) * (value - self.low) / (self.high - self.low), 1)

    def ticks(self, most: int = 6, least_step: float = 0) -> list[float]:
        rough = max((self.high - self.low) / most, least_step)
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        return [n * step for n in range(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1)]


def _text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, kind: str) -> str:
    return f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" class="{kind}"/>'


def _figure(title: str, width: int, height: int, parts: Sequence[str], legend: str = "") -> str:
    box = f'width="{width}" viewBox="0 0 {width} {height}" role="img" aria-label="{escape(title)}"'
    drawing = f"<svg {box}>{''.join(parts)}</svg>"
    return (
        f'<figure style="width:{width}px"><figcaption>{escape(title)}</figcaption>{drawing}{legend}</figure>'
    )


def _grid(x: _Axis, y: _Axis, x_label: str, spell_y: Spell) -> list[str]:
    parts = [_text((x.start + x.end) / 2, y.start + 32, x_label)]
    for tick in y.ticks(5):
        parts += [_line(x.start, y.at(tick), x.end, y.at(tick), "grid")]
        parts += [_text(x.start - 6, y.at(tick) + 4, spell_y(tick), "end")]
    for tick in x.ticks(least_step=1):
        parts += [_line(x.at(tick), y.start, x.at(tick), y.start + 4, "axis")]
        parts += [_text(x.at(tick), y.start + 16, number(tick))]
    return [*parts, _line(x.start, y.start, x.end, y.start, "axis")]


def intervals(title: str, rows: Sequence[tuple[str, float, float, float]], mark: float, spell: Spell) -> str:
    """A dot and a bar for each (label, value, low, high), and a dashed line at `mark`."""
    labels = [row[0] if len(row[0]) <= _LONGEST_LABEL else "…" + row[0][1 - _LONGEST_LABEL :] for row in rows]
    left, bottom = 8 * max(map(len, labels)) + 12, 24 * len(rows) + 8
    x = _Axis.over([mark, *(value for row in rows for value in row[1:])], left + 20, 650)
    parts = [_line(x.at(mark), 0, x.at(mark), bottom, "mark")]
    for tick in x.ticks(8):
        parts += [
            _line(x.at(tick), 0, x.at(tick), bottom, "grid"),
            _text(x.at(tick), bottom + 14, spell(tick)),
        ]
    for index, (label, (_, value, low, high)) in enumerate(zip(labels, rows, strict=True)):
        y, hint = 24 * index + 16, f"<title>{spell(value)} ({spell(low)} to {spell(high)})</title>"
        parts += [_text(left, y + 4, label, "end"), _line(x.at(low), y, x.at(high), y, "span")]
        parts += [f'<circle cx="{x.at(value)}" cy="{y}" r="4.5" fill="{COLOURS[0]}">{hint}</circle>']
    return _figure(title, 680, bottom + 20, parts)


def histograms(counts: Sequence[tuple[str, Mapping[int, int]]], x_label: str) -> str:
    """One for each (title, counts by value), all with the same bins."""
    least, most = min(min(part) for _, part in counts), max(max(part) for _, part in counts)
    if least == most:
        return f"<p><b>Always {least}.</b></p>"
    width = -(-(most - least + 1) // _MOST_BARS)
    bars = (most - least) // width + 1
    x, figures = _Axis(least - 0.5, least + bars * width - 0.5, 46, 305), []
    for title, part in counts:
        shares, total = [0.0] * bars, sum(part.values())
        for value, count in part.items():
            shares[(value - least) // width] += count / total
        y = _Axis(0, max(shares), 125, 8)
        parts = _grid(x, y, x_label, percent)
        for start, share in zip(range(least, most + 1, width), shares, strict=True):
            if share:
                size = f'width="{0.9 * (x.end - x.start) / bars:.1f}" height="{y.start - y.at(share):.1f}"'
                values = f"{start} to {start + width - 1}" if width > 1 else start
                place = f'x="{x.at(start - 0.5 + width / 20)}" y="{y.at(share)}" fill="{COLOURS[0]}"'
                parts.append(f"<rect {place} {size}><title>{values}: {share:.1%}</title></rect>")
        mean = sum(value * count for value, count in part.items()) / total
        figures.append(_figure(f"{title}: mean {mean:.1f}", 320, 162, parts))
    return "".join(figures)


def lines(title: str, series: Mapping[str, Sequence[tuple[float, float]]], shares: bool) -> str:
    """Against training steps. `shares` draws the whole range from 0 to 100%."""
    points = [point for line in series.values() for point in line]
    x = _Axis.over([0, *(steps for steps, _ in points)], 46, 300)
    y = _Axis.over([*(value for _, value in points), *([0, 1] if shares else [])], 155, 8)
    parts, keys = _grid(x, y, "steps", percent if shares else number), []
    for index, (name, line) in enumerate(series.items()):
        colour = COLOURS[index % len(COLOURS)]
        pen = f'stroke="{colour}" stroke-width="2" stroke-dasharray="{_DASHES[index % len(_DASHES)]}"'
        thinned = [*line[: -1 : -(-len(line) // _MOST_POINTS)], line[-1]]
        path = " ".join(f"{x.at(steps)},{y.at(value)}" for steps, value in thinned)
        parts.append(f'<polyline points="{path}" fill="none" {pen}/>')
        parts.append(f'<circle cx="{x.at(line[-1][0])}" cy="{y.at(line[-1][1])}" r="3" fill="{colour}"/>')
        keys.append(f'<p><svg width="26" height="8"><path d="M0 4H26" {pen}/></svg> {escape(name)}</p>')
    return _figure(title, 320, 192, parts, "".join(keys))
