"""A result as one HTML page that needs no other file, no script and no network."""

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from gamenight.envs import GamenightError
from gamenight.envs.core.settings import spell
from gamenight.envs.support.files import FileKind, Location
from gamenight.training.evaluation.stats import MET_NOTE
from gamenight.training.evaluation.tournaments import TournamentResult
from gamenight.training.reports.review_page import review_page
from gamenight.training.reports.spreadsheet import USAGE_HEADS, Result, matches_of, usage_rows
from gamenight.training.reviews.results import Review
from gamenight.training.run.metrics import METRICS_FILE, read_metrics

ONE_SIDED = (
    "No chain of wins runs both ways between this agent and the anchor, so the true gap may be far larger."
)
REPORT = FileKind(
    "a gamenight report",
    rb"<!doctype html>\n.{0,200}content=\"default-src 'none'; style-src 'unsafe-inline'[^\"]*\">\n<title>",
)
_MOST_POINTS = 2**16  # of a curve; beyond that, every other one is dropped
_CURVES = {"mean_score": "Mean score in training", "entropy": "Entropy of the policy"}  # and the win shares
_CONTROL_CHARACTERS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"  # HTML allows only tabs and newlines


def write_page(template: str, path: Location, **values: object) -> None:
    REPORT.write(Path(path), _filled(template, **values))


def review_report(review: Review) -> bytes:
    return _filled("review.html", **review_page(review))


def run_report(run: str) -> bytes:
    return _filled("run.html", run=run, curves=_curves_of([run]), curve_titles=_CURVES)


def _filled(template: str, **values: object) -> bytes:
    """Fills in a template of this folder, which extends `base.html`."""
    import jinja2  # both are slow to import

    from gamenight.training.reports import charts

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    templates.add_extension("jinja2.ext.do")
    templates.globals.update(charts=charts, spell=spell, met_note=MET_NOTE, one_sided=ONE_SIDED)
    templates.globals.update(usage_heads=USAGE_HEADS, usage_rows=usage_rows)
    templates.filters["total"] = lambda counts: sum(map(Counter, counts), Counter[int]())
    page = re.sub(_CONTROL_CHARACTERS, "?", templates.get_template(template).render(values))
    return page.encode(errors="backslashreplace")


def write_report(result: Result | Review, path: Location, runs: Iterable[Location] = ()) -> None:
    """The result of `evaluate`, `tournament` or `review` as a page, with the learning curves of `runs`."""
    if isinstance(result, Review):
        REPORT.write(Path(path), review_report(result))
        return
    values: dict[str, object] = {"result": result, "matches": matches_of(result)}
    curves = _curves_of([runs] if isinstance(runs, str | os.PathLike) else runs)
    if isinstance(result, TournamentResult):
        values |= {"names": ranked_names(result), "ratings": rating_rows(result)}
    template = "tournament.html" if isinstance(result, TournamentResult) else "match.html"
    write_page(template, path, curves=curves, curve_titles=_CURVES, **values)


def _curves_of(runs: Iterable[Location]) -> dict[str, dict[str, list[tuple[float, float]]]]:
    """By metric, and then by run."""
    curves: dict[str, dict[str, list[tuple[float, float]]]] = defaultdict(dict)
    for run in runs:
        for metric, points in run_curves(run).items():
            curves[metric][os.fspath(run)] = sorted(points)
    return curves


def ranked_names(result: TournamentResult) -> list[str]:
    return list(dict.fromkeys([*(one.agent for one in result.ratings), *result.agents]))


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


def _is_drawn(name: str, value: object) -> bool:
    is_number = isinstance(value, int | float) and math.isfinite(value)
    return is_number and (name in _CURVES or name.startswith("win_share/"))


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
