"""Every response holds only what its seat knows."""

from itertools import product
from pathlib import Path

import pytest
from starlette.routing import Route

from gamenight.envs import load_game
from tests.scripts.play.test_secrets import twins
from tests.scripts.web.tabs import Tab

SEATS = ["random", "human", "random"]
SEEDS = (918273645, 546372819)
BODY = {"action": -1, "seat": 1, "agent": "random", "variant": "penk", "seats": []}
PEEKS = [{}, {"seat": 0}, {"seat": "all"}, {"step": 0, "seat": 2, "narrow": True}]


def every_response(tab):
    """Of every route that the server has, to requests that try for more. None of them makes a move."""
    routes = [route for route in tab.client.app.routes if isinstance(route, Route)]
    asked = {"file": tab.file, "name": ".", "version": tab.page["version"]}
    answers = {}
    for route, (number, peek) in product(routes, enumerate(PEEKS)):
        if route.path != "/api/undo":
            answer = tab.client.request(min(route.methods), route.path, params=asked | peek, json=BODY)
            answers[route.path, number] = answer.status_code, dict(answer.headers), answer.text
    answers["/api/undo", 0] = tab.post("/api/undo").text
    assert {path for path, _ in answers} == {route.path for route in routes}
    return answers


@pytest.mark.parametrize("decisions", [0, 3])
@pytest.mark.parametrize("name", ["super_hack_override", "code_omega"])
def test_games_that_differ_in_their_seeds_and_secrets_get_the_same_responses(client, name, decisions):
    states = twins(load_game(name, players=3), 1, decisions)
    tabs = (Tab.resume(client, state, SEATS, seed) for state, seed in zip(states, SEEDS, strict=True))
    one, other = map(every_response, tabs)
    assert one == other
    assert [one[path, 0][0] for path in ("/api/game", "/api/hint", "/record", "/review")] == [
        200,
        200,
        400,
        400,
    ]


@pytest.mark.parametrize("name", ["super_hack_override", "code_omega"])
def test_the_answer_to_a_move_or_a_step_is_the_page_that_a_reload_gives(client, name):
    game = load_game(name, players=3, **({"rounds": 1} if name == "code_omega" else {"max_turns": 12}))
    tab = Tab.resume(client, game.new_state(), SEATS, SEEDS[0], seat="all")
    while not tab.page["is_over"]:
        answered = tab.page
        assert (answered["seat"], tab.reload()) == (1, answered)
        assert str(SEEDS[0]) not in str(answered)
        if answered["turn"] == "agent":
            assert (answered["moves"], tab.get("/api/hint").status_code) == ([], 400)
        tab.go_on()
    assert tab.page["seat"] is None
    assert str(SEEDS[0]) in tab.get("/record").text


def test_super_hack_override_shows_an_onlooker_one_seat_and_no_record(client):
    pages = []
    for state in twins(load_game("super_hack_override", players=3), 1, 3):
        tab = Tab.resume(client, state, ["random"] * 3, seat=1)
        pages.append((tab.page, tab.get("/api/hint").json(), tab.reload(seat=0)))
        assert [tab.get(path).status_code for path in ("/api/hint", "/record")] == [400, 400]
    assert pages[0][:2] == pages[1][:2]
    assert pages[0][2] != pages[1][2]


def test_super_hack_override_hides_the_board_between_two_people(client):
    tab = Tab.begin(client, "super_hack_override", "human", "human")
    assert (tab.page["hands_over"], tab.page["seat"]) == (True, 0)
    assert not {"board", "text", "moves", "news", "history", "legend", "version"} & set(tab.page)
    assert "p0 (you)" in tab.reload(seat=0)["text"]
    while not tab.page["hands_over"]:
        tab.go_on()
    assert (tab.page["seat"], "text" in tab.page, tab.get("/api/hint").status_code) == (1, False, 400)
    assert "p1 (you)" in tab.reload(seat=1)["text"]


def test_super_hack_override_cannot_be_opened_up_by_giving_away_ones_seat(client):
    tab = Tab.begin(client, "super_hack_override", "human", "random")
    before = Path(tab.file).read_bytes()
    for seat, agent in ((0, "random"), (-2, "random"), (1, "human"), (1, "Human")):
        assert tab.post("/api/reseat", seat=seat, agent=agent).status_code == 400
    assert Path(tab.file).read_bytes() == before
