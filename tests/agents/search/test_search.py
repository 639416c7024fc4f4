import pickle

import numpy as np
import pytest

from gamenight.agents import load_agent
from gamenight.agents.search import agent as search_agent
from gamenight.agents.search.halving import begin_halving, credit
from gamenight.agents.search.tree import Edge, Search
from gamenight.envs import BatchEnv, GamenightError, load_game
from gamenight.envs.core.fields import dtype_of
from gamenight.training import evaluate
from tests.agents.search.positions import endgames, margins, midgames
from tests.scenes import GAMES, brief


@pytest.mark.parametrize(("name", "budget", "games"), [("pick_a_pen", 100, 30)])
@pytest.mark.slow
def test_it_beats_greedy(name, budget, games):
    assert evaluate(name, f"search:{budget}", "greedy", games, seed=11).ci95[0] > 0.5


@pytest.mark.parametrize(("name", "budget"), [("pick_a_pen", 20), ("penk", 5), ("super_hack_override", 10)])
@pytest.mark.slow
def test_it_gains_from_a_tenfold_budget(name, budget):
    assert evaluate(name, f"search:{10 * budget}", f"search:{budget}", 100, seed=12).ci95[0] > 0.5


def test_it_finds_the_minimax_move_where_the_most_points_now_would_not():
    states, misses_by_greedy = endgames(), 0
    search, greedy = (load_agent(name, states[0].game, 0) for name in ("search:2000", "greedy"))
    for state in states:
        view, outcomes = state.view(state.player), margins(state)
        assert outcomes[search.act(view)] == max(outcomes.values()), view.text
        misses_by_greedy += outcomes[greedy.act(view)] < max(outcomes.values())
    assert misses_by_greedy > 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["super_hack_override", "code_omega"])
def test_it_plays_alike_in_states_that_its_seat_cannot_tell_apart(name):
    game, rng, different = brief(load_game(name)), np.random.default_rng(0), 0
    for seed, state in enumerate(midgames(game, 30)):
        twin = state.view(state.player).sample(rng)
        different += state.position.tobytes() != twin.position.tobytes()
        one, other = (load_agent("search:30", game, seed).act(s.view(s.player)) for s in (state, twin))
        assert one == other
    assert different > 15


@pytest.mark.slow
@pytest.mark.bounds
@pytest.mark.parametrize("name", GAMES)
def test_any_budget_plays_legally_at_mixed_tables(name):
    game = brief(load_game(name))
    batch = BatchEnv([game, game.with_options(players=game.player_counts[-1])], 4, seed=0, encoder=None)
    agents, step, ended = [load_agent(f"search:{n}", game, 0) for n in (1, 2, 3, 40)], batch.reset(), 0
    for turn in range(2000):
        actions = agents[turn % len(agents)].act_batch(batch.views())
        assert step.action_mask[np.arange(4), actions].all()
        step = batch.step(actions)
        if (ended := ended + step.done.sum()) >= 2:
            break
    assert ended >= 2


def test_the_number_of_cores_changes_no_move(game, monkeypatch):
    batch = BatchEnv(game, 23, seed=0)
    batch.reset()
    moves = []
    for cores in (1, 2, 7):
        monkeypatch.setattr(search_agent, "usable_cores", lambda cores=cores: cores)
        moves.append(load_agent("search:50", game, 3).act_batch(batch.views()).tolist())
    assert (
        moves[0] == moves[1] == moves[2] != load_agent("search:50", game, 4).act_batch(batch.views()).tolist()
    )


def test_a_pickled_search_goes_on_alike(game):
    views, agent = [state.view(state.player) for state in midgames(game, 8)], load_agent("search:20", game, 0)
    agent.act(views[0])
    twin = pickle.loads(pickle.dumps(agent))
    assert [agent.act(view) for view in views] == [twin.act(view) for view in views]


@pytest.mark.parametrize("budget", [1, 2, 3, 7, 50, 333])
@pytest.mark.parametrize("actions", [2, 3, 11, 80])
def test_halving_keeps_to_its_budget_and_ends_on_the_best_that_it_tried(budget, actions):
    search, edges = np.zeros(1, dtype_of(Search, {"moves": 1}))[0], np.zeros(actions, dtype_of(Edge))
    edges["action"] = np.random.default_rng(budget).permutation(actions)
    search.left, search.edges, search.trust = budget, actions, 1
    begin_halving(search, actions)
    best, spent = edges["action"][: search.candidates].max(), 0
    while search.candidates > 1:
        credit(search, edges, float(edges[search.cursor].action))
        spent += 1
    assert budget - 2 <= spent <= budget
    assert edges[0].action == best


@pytest.mark.parametrize(("name", "budget"), [("search", 1000), (" Search : 2000 ", 2000), ("search:1", 1)])
def test_a_name_gives_the_budget(game, name, budget):
    agent = load_agent(name, game)
    assert (agent.name, agent.simulations) == (f"search:{budget}", budget)


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("search:0", "from 1 to 100000, not 0"),
        ("search:100001", "from 1 to 100000"),
        ("search:" + "9" * 5000, "write search, search:N"),
        ("search:", "write search, search:N"),
        ("search:-5", "write search, search:N"),
        ("search:pretrained", "search:N:pretrained"),
        ("search:20:", "write search, search:N"),
        ("search:20:nowhere/policy.safetensors", "cannot read the checkpoint"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_name_is_refused(game, name, fault):
    with pytest.raises(GamenightError, match=fault):
        load_agent(name, game)
