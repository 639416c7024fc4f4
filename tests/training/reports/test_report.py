import csv
import json
import logging
import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import matplotlib
import pytest

from gamenight.envs import GamenightError, load_game
from gamenight.training import evaluate, tournament, write_csv, write_report
from gamenight.training.reports import charts
from tests.training.evaluation.own_agents import Quick

HOSTILE = ['<script>alert("é")</script>', '=HYPERLINK("x")', '"><img src=x>,\n&amp;', " \t@SUM(1)", "-1;=2"]
BLUE = "#0072b2"  # of a chart's first line
FIRST_RELEASE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Tournament at penk</title>
"""


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.text = text
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def all(self, wanted):
        return [attributes for tag, attributes in self.tags if tag == wanted]

    def after(self, heading):
        return Page(self.text.split(f"<h2>{heading}</h2>")[1])

    def curves(self):
        """The points of each blue line."""
        paths = [
            path["d"] for path in self.all("path") if f"fill: none; stroke: {BLUE}" in path.get("style", "")
        ]
        return [[(float(x), float(y)) for x, y in re.findall(r"[ML] (\S+) (\S+)", path)] for path in paths]


def report(result, folder, runs=()):
    write_report(result, folder / "report.html", runs)
    return Page((folder / "report.html").read_text("utf-8"))


def rows_of(result, folder):
    write_csv(result, folder / "results.csv")
    with (folder / "results.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def logged(folder, *rows):
    folder.mkdir()
    (folder / "metrics.jsonl").write_text("\n".join(map(json.dumps, rows)) + '\n{"steps": 9')
    return folder


@pytest.fixture(scope="module")
def result():
    return tournament(
        load_game("pick_a_pen"), dict.fromkeys(HOSTILE, "random") | {"greedy": "greedy"}, 6, workers=1
    )


def test_the_report_has_every_section_and_the_results_figures(result, tmp_path):
    texts = report(result, tmp_path).texts
    sections = {
        "Ratings",
        "Win matrix",
        "Score distributions",
        "Seat advantage",
        "Game lengths",
        "To repeat it",
    }
    assert sections <= set(texts)
    assert {"pick_a_pen-v0", "greedy-v0", f"gamenight {result.package_version}", "Always 32."} <= set(texts)
    assert {f"{match.win_share:.1%}" for match in result.matches} <= set(texts)
    assert {str(round(one.rating)) for one in result.ratings} <= set(texts)


def test_names_stay_text_and_the_page_loads_nothing(result, tmp_path):
    agent = Quick()
    agent.name = HOSTILE[0] + HOSTILE[2]
    run = logged(tmp_path / "<img src=y>", {"steps": 1, "win_share/<script>": 0.5})
    for page, names in (
        (report(result, tmp_path, [run]), HOSTILE),
        (report(evaluate("pick_a_pen", agent, "random", 4), tmp_path, run), [agent.name]),
    ):
        assert set(names) <= set(page.texts)
        assert not page.all("script") + page.all("img") + page.all("link")
        assert not any({"src", "href"} & attributes.keys() for _, attributes in page.tags)
        assert {attributes.get("xlink:href", "#")[0] for _, attributes in page.tags} == {"#"}


def test_the_csv_has_a_row_for_each_match_and_no_formula(result, tmp_path):
    rows, ratings = rows_of(result, tmp_path), {one.agent: one.rating for one in result.ratings}
    for row, match in zip(rows, result.matches, strict=True):
        assert row["agent"] == "'" * (match.agent in (HOSTILE[1], *HOSTILE[3:])) + match.agent
        assert row["against"].lstrip()[0] not in "=+-@"
        assert (float(row["win_share"]), float(row["rating"])) == (match.win_share, ratings[match.agent])
        assert (json.loads(row["options"]), row["seed"], row["game_version"]) == (match.options, "0", "0")
    (row,) = rows_of(result.matches[0], tmp_path)
    assert (float(row["ci95_low"]), float(row["ci95_high"])) == result.matches[0].ci95


def test_learning_curves_follow_the_log_and_skip_what_is_no_number(result, tmp_path):
    shares = [0, 1, float("nan"), "high", 0.5]
    run = logged(tmp_path / "run", *({"steps": 10 * n, "win_share/greedy": s} for n, s in enumerate(shares)))
    (line,) = report(result, tmp_path, [run / "metrics.jsonl"]).after("Learning curves").curves()
    (x0, y0), (x1, y1), (x2, y2) = line
    assert (x1 - x0) / (x2 - x0) == pytest.approx(1 / 4)
    assert y1 < y2 == pytest.approx((y0 + y1) / 2)


def test_a_long_log_is_thinned_but_keeps_its_end():
    page = Page(charts.lines("", {"run": [(step, step % 7) for step in range(100_000)]}, shares=False).svg)
    (points,) = page.curves()
    (end,) = (mark for mark in page.all("use") if BLUE in mark["style"])
    assert len(points) <= 401
    assert points[-1] == (float(end["x"]), float(end["y"]))


def test_histograms_share_their_bins_and_lose_no_game(result, tmp_path):
    match = replace(result.matches[0], score_counts={-20: 1, -18: 2, 99: 1}, opponent_score_counts={0: 5})
    texts = report(match, tmp_path).after("Score distributions").texts
    bars = [text for text in texts[: texts.index("Seat advantage")] if " to " in text]
    assert bars == ["-20 to -18: 75.0%", "97 to 99: 25.0%", "-2 to 0: 100.0%"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["$x^$ and $y$", "_first", "囲碁の名人", "<b>&amp;"])
def test_a_chart_shows_a_name_as_it_is(name, result, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    run = logged(Path(name), {"steps": 1, "entropy": 0.5})
    page = report(replace(result.matches[0], agent=name), tmp_path, [run])
    assert name in Page(re.search("(?s)<svg.*?</svg>", page.text)[0]).texts
    assert name in page.after("Learning curves").texts
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


def test_a_page_neither_depends_on_matplotlibs_settings_nor_changes_them(result, tmp_path):
    usual = report(result.matches[0], tmp_path).text
    with matplotlib.rc_context({"axes.facecolor": "red", "font.size": 30, "svg.fonttype": "path"}):
        before = matplotlib.rcParams.copy()
        assert report(result.matches[0], tmp_path).text == usual
        assert dict.items(matplotlib.rcParams) == dict.items(before)


def test_the_libraries_are_imported_only_to_draw_and_pyplot_never():
    program = """
import sys
import gamenight.scripts.main, gamenight.training.reports.page
assert not {"jinja2", "matplotlib"} & sys.modules.keys()
from gamenight.training.reports import charts
charts.histogram("name", {1: 1}, (0, 2), "score")
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-P", "-c", program], check=True)


def test_a_report_of_the_first_release_may_be_replaced_but_no_other_page(result, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(FIRST_RELEASE)
    assert "Seat advantage" in report(result.matches[0], tmp_path).texts
    path.write_text("<!doctype html>\n<title>Mine</title>")
    with pytest.raises(GamenightError, match="is not a gamenight report"):
        write_report(result.matches[0], path)


def test_bad_input_leaves_an_old_report_alone(result, tmp_path):
    path = tmp_path / "report.html"
    path.write_text("old")
    with pytest.raises(GamenightError, match="has no learning curves"):
        write_report(result, path, [tmp_path])
    with pytest.raises(GamenightError, match="expected the result of evaluate"):
        write_report(result.to_dict(), path)
    with pytest.raises(GamenightError, match="cannot write"):
        write_csv(result, path / "results.csv")
    assert path.read_text() == "old"
