"""The pages, by clicks, taps and keys."""

import json
import os
import random
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from gamenight.envs import load_game, read_records
from gamenight.envs.core.records import record_line
from tests.browser.driving import (
    begin,
    chromium,
    click_at_random,
    follow_the_hint,
    is_over,
    new_page,
    reseed,
    serving,
    settle,
)
from tests.scenes import scene

pytestmark = pytest.mark.browser

PENS = "pen red 6; pen orange 5; pen green 4; pen blue 3; pen purple 2"
DICE = "die 1; die 2; die 3; die 3; die 5; die J"
MARKUP = "<img src=x onerror=alert(1)>"
AGENTS = """
import sys
sys.path.append({examples!r})
import pig
from gamenight.envs import register_game
register_game(pig.GAME)

class Failing:
    def act(self, view):
        raise RuntimeError({markup!r})
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="module")
def address(folder):
    examples = str(Path(__file__).parents[2] / "examples")
    (folder / "mine.py").write_text(AGENTS.format(examples=examples, markup=MARKUP))
    with serving(folder, "--agent=mine:Failing") as found:
        yield found


@pytest.fixture
def page(browser, request):
    """No script may fail, and no request may leave loopback."""
    page, faults = new_page(browser, getattr(request, "param", "desktop")), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog))
    page.on(
        "request", lambda asked: urlsplit(asked.url).hostname in ("127.0.0.1", None) or faults.append(asked)
    )
    yield page
    page.context.close()
    assert faults == []


@pytest.fixture
def resume(page, folder, address, request):
    """Opens a position, and gives a function that reads its record's moves."""
    path = folder / f"{request.node.originalname}.jsonl"

    def open_it(state, *seats):
        path.write_bytes(record_line(state, seats, 1))
        page.goto(f"{address}/game?file={path.name}")
        settle(page)
        return lambda: json.loads(path.read_bytes())["moves"]

    return open_it


def point(page, *names):
    for name in names:
        page.locator(f'.target[data-name="{name}"]').first.click()


def responding(page):
    return page.locator(".target:enabled").evaluate_all("all => all.map((one) => one.dataset.name)")


def board(page):
    settle(page)
    return page.inner_html("#drawing")


@pytest.mark.parametrize(
    ("variant", "players", "page"),
    [
        ("pick_a_pen_level2", 2, "phone"),
        ("penk", 3, "desktop"),
        ("super_hack_override", 3, "phone"),
        ("code_omega_easy", 2, "desktop"),
    ],
    indirect=["page"],
)
def test_a_game_is_played_to_its_end_and_reviewed(page, folder, address, variant, players):
    begin(page, address, variant, "human", *["pretrained"] * (players - 1))
    path, before = reseed(page, folder), board(page)
    page.click("#show-rules")
    assert load_game(json.loads(path.read_bytes())["game"]).definition.title in page.title()
    assert len(page.inner_text("#rules-text")) > 300
    page.get_by_role("button", name="Close").click()

    page.click("#hint")
    settle(page)
    assert page.locator(".target .badge").first.inner_text().endswith("%")
    click_at_random(page, random.Random(0))
    assert board(page) != before
    page.click("#undo")
    assert board(page) == before

    follow_the_hint(page)
    before = board(page)
    page.reload()
    assert board(page) == before

    while not is_over(page):
        follow_the_hint(page)
    (record,) = read_records(path)
    assert f"Scores: {', '.join(map(str, record.state.scores()))}." in page.inner_text("#status")
    page.click("#open-review")
    settle(page)
    assert page.locator("#review-players tr").count() == players
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.click("#review-report")
    assert page.get_by_role("heading", level=1).inner_text().startswith("Review by pretrained")


def test_pick_a_pen_takes_a_pen_and_then_a_free_cell_also_by_keyboard(page, resume):
    moves = resume(scene("pick_a_pen", PENS, "take red r1c1; take blue r1c1"), "human", "random")
    assert responding(page) == ["orange pen", "green pen", "purple pen"]
    point(page, "orange pen", "purple pen")
    assert len(responding(page)) == 3 + 15
    assert "row 1, column 1" not in responding(page)
    for key in ("Escape", "ArrowLeft", "Enter", "ArrowDown"):
        page.keyboard.press(key)
    row, column = (word.strip(",") for word in page.get_attribute(":focus", "data-name").split()[1::2])
    page.keyboard.press("Space")
    settle(page)
    assert moves()[7] == f"take green r{row}c{column}"
    assert page.get_attribute(":focus", "data-name").endswith("pen")
    page.keyboard.press("u")
    settle(page)
    assert len(moves()) == 7


def test_penk_keeps_the_dice_and_marks_the_cells_that_are_selected(page, resume):
    moves = resume(scene("penk", DICE), "human", "random")
    point(page, "die J", "die 3", "die 1", "die J")
    page.get_by_role("button", name="Keep 1 3 and reroll 4").click()
    settle(page)
    assert moves()[6] == "keep 1 3"
    page.click("#undo")
    settle(page)
    point(page, "cell 3x3")
    assert page.locator(".target.next").count() == 3  # the 1, the 2 and the 5, with the jolly used
    point(page, "cell 1x5")
    page.get_by_role("button", name="Mark 1x5 3x3").click()
    settle(page)
    assert moves()[6] == "mark 1x5 3x3"


def test_penk_strikes_a_column_when_nothing_can_be_marked(page, resume):
    moves = resume(scene("penk", "; ".join(["die J"] * 6)), "human", "random")
    point(page, "column 2")
    page.get_by_role("button", name="Strike 2").click()
    settle(page)
    assert moves()[6] == "strike 2"


def test_code_omega_lays_and_turns_a_strip(page, resume):
    moves = resume(scene("code_omega", "board 7; board 8; code 2"), "human", "random")
    strip = responding(page)[0]
    point(page, strip, "row 2")
    settle(page)
    point(page, "turn the strip in row 2")
    settle(page)
    assert moves()[3::2] == [f"lay {strip[-1]} row 2", f"lay {strip[-1]} row 2 turned"]


def test_super_hack_override_plays_once_for_a_slow_double_click_or_a_stale_tab(page, resume, browser):
    dealt = "; ".join(f"deal p{seat} {hack}" for seat in (0, 1) for hack in (2, 3, 4, 5, 6, 7, 8, 9, 10, 1))
    moves = resume(scene("super_hack_override", dealt), "human", "random")
    stale = new_page(browser)
    stale.goto(page.url)
    settle(stale)
    page.locator('.target[data-name="your 2"]').hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        settle(page)
    assert page.locator(".target:hover:enabled").count() == 1
    point(stale, "your 3")
    settle(stale)
    assert moves()[20:] == ["execute own 2"]
    assert "was not played" in stale.inner_text("#status")
    assert board(stale) == board(page)
    stale.context.close()


def test_super_hack_override_by_keyboard_plays_once_for_two_enters_and_reaches_its_buttons(page, resume):
    dealt = "; ".join(f"deal p{seat} {hack}" for seat in (0, 1) for hack in (2, 3, 4, 5, 6, 7, 8, 9, 10, 1))
    moves = resume(scene("super_hack_override", dealt), "human", "random")
    page.evaluate("() => { window.now = 0; performance.now = () => window.now }")
    page.focus('.target[data-name="your 8"]')
    for _ in range(2):
        page.keyboard.press("Enter")
        settle(page)
    assert moves()[20:] == ["execute own 8"]
    page.evaluate("window.now = 1000")
    page.keyboard.press("Enter")
    settle(page)
    assert moves()[21:] == ["send left"]


def test_super_hack_override_is_handed_from_person_to_person(page, address):
    begin(page, address, "super_hack_override", "human", "human")
    for seat in (0, 1):
        settle(page)
        assert page.inner_text("#next-person") == f"Pass the screen to seat {seat}."
        assert not page.locator("#table").is_visible()
        page.click("#reveal")
        assert f"p{seat} (you)" in board(page)
        while not seat and not page.locator("#hand-over").is_visible():
            click_at_random(page, random.Random(0))


def test_penk_is_watched_with_pause_and_step(page, address):
    page.add_init_script("localStorage.pace = '1500'")
    begin(page, address, "penk", "greedy", "expert")
    page.get_by_role("button", name="Pause").click()
    settle(page)
    paused, shown = int(page.input_value("#position")), board(page)
    page.wait_for_timeout(1700)
    assert board(page) == shown
    page.click("#forward")
    assert (board(page) != shown, int(page.input_value("#position"))) == (True, paused + 1)
    page.keyboard.press("ArrowLeft")
    assert board(page) == shown
    page.select_option("#pace", "0")
    page.click("#run")
    page.wait_for_selector("#open-review")


def test_penk_names_an_agent_that_raises_and_lets_another_take_its_seat(page, address):
    begin(page, address, "penk", "mine:Failing", "human", "random")
    settle(page)
    assert f"agent mine:Failing, in seat 0, raised RuntimeError: {MARKUP}" in page.inner_text("#fault")
    page.select_option("#replacement", "greedy")
    page.click("#reseat")
    settle(page)
    assert "greedy (seat 0): " in page.inner_text("#news")
    assert responding(page)


def test_penk_is_uploaded_and_its_names_stay_text(page, address):
    record = record_line(scene("penk", DICE, "mark 1x1", DICE), [MARKUP, "human"], 1)
    page.goto(address)
    page.wait_for_selector("#begin:enabled")
    page.set_input_files("#upload", {"name": "sent.jsonl", "mimeType": "text/plain", "buffer": record})
    page.wait_for_url("**/game?*")
    settle(page)
    assert f"{MARKUP} (seat 0): mark 1x1" in page.inner_text("#news")
    page.goto(address)
    assert f"penk: {MARKUP}, human" in page.locator("#records li", has_text="upload-1").inner_text()


def test_pig_is_played_by_its_text_and_buttons(page, resume, pig):
    resume(load_game("pig").new_state(), "human", "random")
    assert page.locator("#text").bounding_box()["width"] > 300
    while not is_over(page):
        page.locator("#choices button").last.click()


def test_pick_a_pen_says_that_it_compiles_and_outlasts_its_server(page, tmp_path):
    cold = os.environ | {"GAMENIGHT_CACHE_DIR": str(tmp_path / ".cache")}
    (tmp_path / "game.jsonl").write_bytes(record_line(scene("pick_a_pen", PENS), ["human", "random"], 1))
    with serving(tmp_path, variables=cold) as address:
        page.goto(f"{address}/game?file=game.jsonl")
        page.get_by_text("Compiling").wait_for()
        before = board(page)
    point(page, "red pen", "row 1, column 1")
    assert "The server does not answer" in page.get_by_role("alert").inner_text()
    with serving(tmp_path, port=urlsplit(address).port):
        page.click("#retry")
        assert board(page) == before
        point(page, "red pen", "row 1, column 1")
        assert board(page) != before
