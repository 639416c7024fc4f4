import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import parallel_api_test
from pettingzoo.utils.conversions import turn_based_aec_to_parallel

from gamenight.agents import load_agent
from gamenight.envs import IllegalMoveError, make, parallel_env
from gamenight.envs.contract.playing import env_of, pick
from tests.scenes import GAMES, all_variants, brief, label, three


@pytest.mark.filterwarnings("error")  # it only warns of a missing reward or ending
@pytest.mark.parametrize("game", all_variants(), ids=label)
def test_parallel_api_test_passes_through_the_turn_based_conversion(game):
    env = env_of(three(brief(game)))
    parallel_api_test(turn_based_aec_to_parallel(env), num_cycles=env.game.max_decisions)
    assert env.game_state.is_terminal


def test_the_conversion_pays_every_seat_its_payoff():
    env, rng = make("super_hack_override", players=3), np.random.default_rng(0)
    parallel = turn_based_aec_to_parallel(env)
    observations, _ = parallel.reset(seed=0)
    returns = np.zeros(3)
    while parallel.agents:
        moves = {agent: pick(seen, rng) for agent, seen in observations.items() if seen["action_mask"].any()}
        observations, rewards, *_ = parallel.step(moves)
        returns += list(rewards.values())
    assert returns.any()
    assert returns.tolist() == env.game_state.payoffs()


@pytest.mark.parametrize("name", GAMES)
def test_pettingzoo_makes_each_game_by_its_id(name):
    env = pettingzoo.make("aec", f"gamenight/{name}-v0", players=3)
    assert (env.unwrapped.game.name, len(env.possible_agents)) == (name, 3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("game", all_variants(), ids=label)
def test_parallel_api_test_passes(game):
    env = parallel_env(game.name, **three(brief(game)).options)
    parallel_api_test(env, num_cycles=env.game.max_decisions)
    assert env.game_state.is_terminal
    assert pettingzoo.make("parallel", f"gamenight/{game.id}", **game.options).unwrapped.game == game


@pytest.mark.parametrize("settings", [{"action_features": True, "reward": "score"}, {"encoder": "text"}])
@pytest.mark.parametrize("name", GAMES)
def test_a_game_is_the_same_in_both_apis(name, settings):
    settings = settings | {"players": 3} | ({"rounds": 2} if name == "code_omega" else {})
    parallel, aec, expert = (
        parallel_env(name, **settings),
        make(name, **settings),
        load_agent("expert", name, 0),
    )
    observations, infos = parallel.reset(seed=4)
    aec.reset(seed=4)
    together = set()
    while parallel.agents:
        actions, paid = {}, np.zeros(3)
        for agent in (agent for agent in parallel.agents if infos[agent]["deciding"]):
            assert agent == aec.agent_selection
            np.testing.assert_equal(observations[agent], aec.observe(agent))
            actions[agent] = expert.act(aec.game_state.view(aec.game_state.player))
            aec.step(actions[agent])
            paid += list(aec.rewards.values())
        assert [agent for agent, seen in observations.items() if seen["action_mask"].any()] == list(actions)
        together.add(len(actions))
        observations, rewards, ended, _, infos = parallel.step(actions)
        assert (list(rewards.values()), ended) == (paid.tolist(), aec.terminations)
    assert parallel.game_state.moves == aec.game_state.moves
    assert any(parallel.game_state.scores())
    assert max(together) == (3 if name == "code_omega" else 1)


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"player_0": 0}, "player_1 is deciding"),
        ({"player_0": 0, "player_1": 23}, "seat 1"),
        ([0, 0], "a dict"),
    ],
)
def test_a_bad_code_omega_tick_moves_nobody(actions, message):
    env = parallel_env("code_omega", players=2)
    env.reset(seed=0)
    before = env.game_state.clone()
    with pytest.raises(IllegalMoveError, match=message):
        env.step(actions)
    assert env.game_state == before


def test_code_omega_ends_by_a_forfeit_or_after_max_cycles():
    env = parallel_env("code_omega", players=3, on_illegal="forfeit", max_cycles=2)
    env.reset(seed=0)
    _, rewards, ended, cut, _ = env.step({"player_0": 0, "player_1": 99, "player_2": 0})
    assert (list(rewards.values()), all(ended.values()), any(cut.values())) == (
        [0.25, -0.5, 0.25],
        True,
        False,
    )
    env.reset()
    cuts = [all(env.step(dict.fromkeys(env.agents, 0))[3].values()) for _ in range(2)]
    assert (cuts, env.agents) == ([False, True], [])
    with pytest.raises(IllegalMoveError, match="call reset"):
        env.step({})
