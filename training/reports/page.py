"""A result as one HTML page that needs no other file, no script and no network."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from gamenight.envs import GamenightError
from gamenight.envs.core.settings import spell
from gamenight.envs.support.files import FileKind, Location
from gamenight.training.evaluation.stats import MET_NOTE, MatchResult
from gamenight.training.evaluation.tournaments import TournamentResult
from gamenight.training.reports import charts
from gamenight.training.reports.spreadsheet import Result, matches_of
from gamenight.training.run.metrics import METRICS_FILE, read_metrics

ONE_SIDED = (
    "No chain of wins runs both ways between this agent and the anchor, so the true gap may be far larger."
)
REPORT = FileKind(
    "a gamenight report",
    rb"<!doctype html>\n.{0,200}content=\"default-src 'none'; style-src 'unsafe-inline'\">\n<title>",
)
_MOST_POINTS = 2**16  # of a curve; beyond that, every other one is dropped
_WIN_SHARE = "win_share/"
_CURVES = {"mean_score": "Mean score in training", "entropy": "Entropy of the policy"}
_NOTHING_LOADS = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 1040px;
       margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h1 { margin-bottom: 0 } h2 { margin: 1.6em 0 .2em; border-bottom: 1px solid #d5dae1 }
p { margin: .4em 0 .8em; color: #4a5565 }
.scroll { overflow-x: auto } table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .3em .7em; text-align: right; border-bottom: 1px solid #e6e9ee; white-space: nowrap }
.name { text-align: left; white-space: normal; min-width: 6em } small { display: block; font-size: 11px }
figure { display: inline-block; vertical-align: top; margin: .8em 1em .4em 0; max-width: 100% }
figcaption { font-weight: 600; font-size: 14px } figure p { margin: 0 0 0 46px; font-size: 13px }
svg { max-width: 100%; font-size: 12px; fill: #4a5565 } .grid { stroke: #e6e9ee } .axis { stroke: #8a94a3 }
.mark { stroke: #1c2430; stroke-width: 2; stroke-dasharray: 4 3 } .span { stroke: #0072b2; stroke-width: 2.5 }
"""


class _Markup(str):
    """A cell that is already HTML. Any other is escaped."""

    __slots__ = ()


def _table(heads: Sequence[str], rows: Iterable[Sequence[object]], names: int = 1) -> str:
    def cells(tag: str, row: Sequence[object]) -> str:
        opening = [f'<{tag} class="name">'] * names + [f"<{tag}>"] * (len(row) - names)
        return "".join(
            cell if isinstance(cell, _Markup) else f"{start}{escape(str(cell))}</{tag}>"
            for start, cell in zip(opening, row, strict=True)
        )

    body = "".join(f"<tr>{cells('td', row)}</tr>\n" for row in rows)
    return f'<div class="scroll"><table><tr>{cells("th", heads)}</tr>\n{body}</table></div>'


def _section(title: str, note: str, *parts: str) -> str:
    return f"<h2>{title}</h2>\n<p>{escape(note)}</p>\n" + "\n".join(parts)


def _shares(bounds: Sequence[float]) -> str:
    return f"{bounds[0]:.1%} to {bounds[1]:.1%}"


def rating_rows(result: TournamentResult) -> tuple[list[str], list[list[str]]]:
    """The heads and rows of the table of ratings, which the terminal shows too."""

    def points(value: float | None, bounds: Sequence[float] | None) -> list[str]:
        if value is None or bounds is None:
            return ["", ""]
        return [str(round(value)), f"{round(bounds[0])} to {round(bounds[1])}"]

    rows = []
    for place, one in enumerate(result.ratings, 1):
        rating, bounds = ("0", "anchor") if one.agent == result.anchor else points(one.rating, one.ci95)
        marked = bounds + " *" * one.one_sided
        rows.append([str(place), one.agent, rating, marked, *points(one.lead, one.lead_ci95)])
    return ["#", "Agent", "Rating", "95% interval", "Lead on next", "95% interval"], rows


def _ratings(result: TournamentResult) -> str:
    rows = [(one.agent, one.rating, *one.ci95) for one in result.ratings]
    heads, cells = rating_rows(result)
    return _section(
        "Ratings",
        f"Bradley-Terry strengths on the Elo scale, with {result.anchor} at 0. To compare two agents, read "
        "the lead: their own intervals share the anchor's uncertainty.",
        _table(heads[1:], [row[1:] for row in cells]),
        f"<p>* {ONE_SIDED}</p>" * any(one.one_sided for one in result.ratings),
        charts.intervals("Ratings, with 95% intervals", rows, 0, charts.number),
    )


def ranked_names(result: TournamentResult) -> list[str]:
    return list(dict.fromkeys([*(one.agent for one in result.ratings), *result.agents]))


def _matrix(result: TournamentResult) -> str:
    def cell(match: MatchResult | None) -> str:
        if match is None:
            return ""
        edge, fair = match.win_share - match.fair_share, match.fair_share
        colour, depth = ("0,114,178", edge / (1 - fair)) if edge > 0 else ("213,94,0", -edge / fair)
        text = f"{match.win_share:.1%}{match.mark}<small>{_shares(match.ci95)}</small>"
        return _Markup(f'<td style="background:rgba({colour},{0.45 * depth:.2f})">{text}</td>')

    names, matches = ranked_names(result), {(one.agent, one.against): one for one in result.matches}
    rows = [[f"{n}. {a}", *(cell(matches.get((a, b))) for b in names)] for n, a in enumerate(names, 1)]
    heads = [f"{n}. {name}" if len(name) <= 12 else f"{n}." for n, name in enumerate(names, 1)]
    return _section(
        "Win matrix",
        "The win share of the row's agent, alone against a table of the column's, with its 95% interval. "
        f"The fair share is {result.matches[0].fair_share:.1%}.",
        _table(["Agent", *heads], rows),
    )


def _matches(matches: Sequence[MatchResult], *more: str) -> str:
    heads = ["Agent", "Against", "Games", "Share", "95% interval", "Won", "Drawn", "Lost", "Score", "Capped"]
    rows = [
        [
            *(
                one.agent,
                one.against + one.mark,
                f"{one.games:,}",
                f"{one.win_share:.1%}",
                _shares(one.ci95),
            ),
            *(f"{count:,}" for count in (one.wins, one.draws, one.losses)),
            *(f"{one.mean_score:.1f} to {one.mean_opponent_score:.1f}", f"{one.cap_share:.1%}"),
        ]
        for one in matches
    ]
    note = "Each chance seed is played with the agent in every seat. A joint win is a draw, and is split."
    note += f" {MET_NOTE}" * any(one.met_in_training for one in matches)
    return _section("Matches" if len(matches) > 1 else "Match", note, _table(heads, rows, 2), *more)


def _own_seats(match: MatchResult) -> str:
    rows = [[f"seat {seat}", f"{share:.1%}"] for seat, share in enumerate(match.seat_shares)]
    return _table([f"{match.agent} in", "Share"], rows)


def _distributions(result: Result) -> list[str]:
    if isinstance(result, MatchResult):
        scores = [(result.agent, result.score_counts), (result.against, result.opponent_score_counts)]
        lengths, whose, by_seat = [("All games", result.length_counts)], "", _own_seats(result)
    else:
        own = {name: [one for one in result.matches if one.agent == name] for name in ranked_names(result)}
        scores = [(name, _summed(m.score_counts for m in some)) for name, some in own.items() if some]
        lengths = [(name, _summed(m.length_counts for m in some)) for name, some in own.items() if some]
        whose, by_seat = " Each chart covers the agent's row of the matrix.", ""
    seats = [(f"seat {seat}", *share) for seat, share in enumerate(result.seat_advantage)]
    return [
        _section("Score distributions", f"Final scores.{whose}", charts.histograms(scores, "score")),
        _section(
            "Seat advantage",
            "Each agent sits in every seat equally often, so a gap from the dashed line is the seat's doing.",
            charts.intervals("Win share by seat, with 95% intervals", seats, 1 / len(seats), charts.percent),
            by_seat,
        ),
        _section("Game lengths", f"Decisions by all seats.{whose}", charts.histograms(lengths, "decisions")),
    ]


def _summed(counts: Iterable[dict[int, int]]) -> dict[int, int]:
    return sum(map(Counter, counts), Counter[int]())


def _is_drawn(name: str, value: object) -> bool:
    return (
        (name in _CURVES or name.startswith(_WIN_SHARE))
        and isinstance(value, int | float)
        and math.isfinite(value)
    )


def has_curves(row: dict[str, float]) -> bool:
    return any(_is_drawn(*item) for item in row.items())


def run_curves(run: Location) -> dict[str, list[tuple[float, float]]]:
    """Each metric's (steps, value) pairs. `run` is a run's folder, or its log."""
    folder = Path(run).parent if Path(run).name == METRICS_FILE else Path(run)
    curves: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for row in read_metrics(folder):
        for name, value in row.items():
            if _is_drawn(name, value):
                curves[name].append((row["steps"], float(value)))
                if len(curves[name]) > _MOST_POINTS:
                    del curves[name][1::2]
    if not curves:
        raise GamenightError(f"{run} has no learning curves: give a run's folder, which holds {METRICS_FILE}")
    return curves


def _learning(runs: Sequence[Location]) -> str:
    logs = {os.fspath(run): run_curves(run) for run in runs}
    figures = []
    for metric in sorted({name for log in logs.values() for name in log}, key=lambda name: name in _CURVES):
        title = _CURVES.get(metric, f"Win share against {metric.removeprefix(_WIN_SHARE)}")
        series = {run: sorted(log[metric]) for run, log in logs.items() if metric in log}
        figures.append(charts.lines(title, series, shares=metric not in _CURVES))
    note = "From each run's log. These win shares come from short matches during training, and are noisy."
    return _section("Learning curves", note, *figures)


def _provenance(result: Result) -> str:
    agents, games = dict[str, str](), result.games
    if isinstance(result, TournamentResult):
        agents, games = result.agents, result.games_per_match
    rows: list[Sequence[object]] = [
        ["Game", f"{result.game}-v{result.game_version}"],
        ["Options", spell(result.options)],
        ["Games a match", games],
        ["Seed", result.seed],
        ["Package", f"gamenight {result.package_version}"],
        *([f"Agent {name}", what] for name, what in agents.items()),
    ]
    return _section("To repeat it", "These decide every game.", _table(["Setting", "Value"], rows, 2))


def write_report(result: Result, path: Location, runs: Iterable[Location] = ()) -> None:
    """The result of `evaluate` or `tournament` as a page, with the learning curves of `runs`."""
    matches, runs = matches_of(result), [runs] if isinstance(runs, str | os.PathLike) else list(runs)
    if isinstance(result, TournamentResult):
        title = f"Tournament at {result.game}"
        top, bottom = [_ratings(result) if result.ratings else "", _matrix(result)], _matches(matches)
    else:
        title, share = f"{result.agent} against {result.against} at {result.game}", result.win_share
        row = (result.agent, share, *result.ci95)
        caption = "Win share, with its 95% interval; the dashed line is the fair share"
        chart = charts.intervals(caption, [row], result.fair_share, charts.percent)
        top, bottom = [_matches(matches, chart)], ""
    sections = [*top, *_distributions(result), _learning(runs) if runs else "", bottom, _provenance(result)]
    page = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_NOTHING_LOADS}">',
        f"<title>{escape(title)}</title>\n<style>{_STYLE}</style>\n<h1>{escape(title)}</h1>",
        f"<p>{result.options['players']} players, {result.games:,} games, seed {result.seed}</p>",
        *sections,
        "</html>\n",
    ]
    REPORT.write(Path(path), "\n".join(page).encode(errors="backslashreplace"))
