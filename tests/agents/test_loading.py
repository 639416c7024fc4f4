import pickle
from types import SimpleNamespace

import pytest

from gamenight.agents import load_agent, register_baseline
from gamenight.envs import BatchEnv, GamenightError
from tests.scenes import scene

ROLL = "pen red 1; pen orange 2; pen green 3; pen blue 4; pen purple 5"


def test_an_unknown_agent_names_the_choices(game):
    with pytest.raises(
        GamenightError, match=r"did you mean greedy\?\); choose from random, greedy, expert, .*module:factory"
    ):
        load_agent("gredy", game)


@pytest.mark.parametrize("name", ["random", "Greedy", "expert-v0"])
def test_a_seed_decides_an_agent_and_a_pickle_goes_on_alike(game, name):
    batch = BatchEnv(game, 200, 0)
    batch.reset()
    agent = load_agent(name, game, seed=1)
    twin = pickle.loads(pickle.dumps(agent))
    first = agent.act_batch(batch.views()).tolist()
    assert (
        first
        == twin.act_batch(batch.views()).tolist()
        == load_agent(name, game, 1).act_batch(batch.views()).tolist()
    )
    assert first != load_agent(name, game, seed=2).act_batch(batch.views()).tolist()


def test_an_agent_refuses_what_it_cannot_act_on(game):
    agent, state = load_agent("expert", game), scene("pick_a_pen", ROLL)
    with pytest.raises(GamenightError, match=r"acts on state\.view\(seat\)"):
        agent.act(state)
    with pytest.raises(GamenightError, match="seat 1 is not to move"):
        agent.act(state.view(1))
    with pytest.raises(GamenightError, match="loaded for pick_a_pen_level1, not pick_a_pen_level2"):
        agent.act(scene("pick_a_pen", ROLL, level=2).view(0))


class Tuned:
    def __init__(self, table, epsilon=0.1, seed=None):
        self.given = (table, epsilon, seed)

    def act(self, view):
        return view.legal_actions[0]


def with_a_depth(depth=3):
    return Tuned(None, depth)


def test_a_factory_keeps_its_own_defaults(game):
    assert load_agent(f"{__name__}:Tuned", game, seed=7).given == (game, 0.1, 7)
    assert load_agent(f"{__name__}:with_a_depth", game, seed=7).given == (None, 3, None)


@pytest.mark.parametrize("name", ["Random", "expert"])
def test_a_registered_baseline_cannot_take_a_built_in_name(name):
    with pytest.raises(GamenightError, match=f"penk already has an agent called {name.lower()}"):
        register_baseline("penk", name, None)


def from_file(game, argument, seed=None):
    return SimpleNamespace(act=print, given=(game.name, argument, seed))


def with_default(argument="usual"):
    return SimpleNamespace(act=print, given=argument)


@pytest.mark.parametrize("text", ["rf.pt", "models/a b.safetensors", r"C:\weights:2"])
def test_a_factory_is_given_the_text_after_the_second_colon(game, text):
    assert load_agent(f"{__name__}:from_file:{text}", game, 3).given == ("pick_a_pen", text, 3)
    assert load_agent(f"{__name__}:with_default:{text}", game).given == text
    assert load_agent(f"{__name__}:with_default", game).given == "usual"


@pytest.mark.parametrize(
    ("name", "message"),
    [(f"{__name__}:from_file", "needs its argument"), ("json:JSONDecoder:x", "a parameter called argument")],
)
def test_an_argument_is_never_dropped_or_made_up(game, name, message):
    with pytest.raises(GamenightError, match=message):
        load_agent(name, game)
