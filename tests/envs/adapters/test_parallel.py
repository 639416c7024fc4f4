import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import parallel_api_test
from pettingzoo.utils.conversions import turn_based_aec_to_parallel

from gamenight.envs import make
from gamenight.envs.contract.playing import env_of, pick
from tests.scenes import GAMES, all_variants, brief, label


@pytest.mark.filterwarnings("error")  # it only warns of a missing reward or ending
@pytest.mark.parametrize("game", all_variants(), ids=label)
def test_parallel_api_test_passes_through_the_turn_based_conversion(game):
    env = env_of(brief(game).with_options(players=3))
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
