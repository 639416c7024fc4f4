import csv
import json
from html.parser import HTMLParser

import pytest

from gamenight.envs import GamenightError, load_game
from gamenight.training import evaluate, tournament, write_csv, write_report
from gamenight.training.reports import charts
from tests.training.evaluation.own_agents import Quick

HOSTILE = ['<script>alert("é")</script>', '=HYPERLINK("x")', '"><img src=x>,\n&amp;', " \t@SUM(1)", "-1;=2"]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def all(self, wanted):
        return [attributes for tag, attributes in self.tags if tag == wanted]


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
    (line,) = report(result, tmp_path, [run / "metrics.jsonl"]).all("polyline")
    (x0, y0), (x1, y1), (x2, y2) = (map(float, point.split(",")) for point in line["points"].split())
    assert (x1 - x0) / (x2 - x0) == pytest.approx(1 / 4)
    assert y1 < y2 == pytest.approx((y0 + y1) / 2)


def test_a_long_log_is_thinned_but_keeps_its_end():
    page = Page(charts.lines("", {"run": [(step, step % 7) for step in range(100_000)]}, shares=False))
    points, (end,) = page.all("polyline")[0]["points"].split(), page.all("circle")
    assert len(points) <= 401
    assert points[-1] == f"{end['cx']},{end['cy']}"


def test_histograms_share_their_bins_and_lose_no_game():
    page = Page(charts.histograms([("a", {-20: 1, -18: 2, 99: 1}), ("b", {0: 5})], "score"))
    bars = [text for text in page.texts if " to " in text]
    assert bars == ["-20 to -18: 75.0%", "97 to 99: 25.0%", "-2 to 0: 100.0%"]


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
