"""Runs a framework's example as written, and watches the games and the optimizer from outside it.

Usage: python integrations/check.py rllib|tianshou|torchrl
"""

import runpy
import sys
from pathlib import Path

import numpy as np
import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

from gamenight.agents.one_seat import OneSeatEnv
from gamenight.envs import IllegalMoveError, make
from gamenight.envs.adapters.aec import GameEnv

EXAMPLES = Path(__file__).parent.parent / "examples"


class Watch:
    def __init__(self):
        self.endings = []  # each finished game's state, and the seat if only one is the learner's
        self.illegal = self.updates = 0
        self.jailings = 0  # finished games that went on with a seat in jail
        self._weights = None
        for env_class in (GameEnv, OneSeatEnv):
            env_class.step = self._watched(env_class.step)
        register_optimizer_step_post_hook(self._after_update)

    def _watched(self, step):
        def watched_step(env, action):
            someone_in_jail = bool(env.game_state.position["jailed"][0])
            try:
                result = step(env, action)
            except IllegalMoveError:  # counted here, since a framework may swallow it
                self.illegal += 1
                raise
            if action is not None and (state := env.game_state).is_terminal:
                self.endings.append((state.clone(), getattr(env, "seat", None)))
                self.jailings += someone_in_jail
            return result

        return watched_step

    def _after_update(self, optimizer, args, kwargs):
        groups = optimizer.param_groups
        weights = torch.cat([weight.detach().flatten() for group in groups for weight in group["params"]])
        assert weights.isfinite().all(), "training has made a weight infinite or NaN"
        self.updates += self._weights is not None and not weights.equal(self._weights)
        self._weights = weights

    def payoffs(self):
        return np.array([state.payoffs() for state, _ in self.endings])


def rllib(example, watch):
    games = int(example["played"]["num_episodes"])
    returns = example["played"]["agent_episode_returns_mean"]
    reported = [returns[f"player_{seat}"] for seat in range(3)]
    assert np.allclose(reported, watch.payoffs()[-games:].mean(0))


def torchrl(example, watch):
    for _ in range(2):
        with torch.no_grad():
            decisions = example["play_a_game"]()
        ending, _ = watch.endings[-1]
        replay, movers = ending.game.new_state(), []
        for move in ending.move_ids:
            movers += [] if replay.is_chance else [replay.player]
            replay.apply(move)
        assert len(decisions) == len(movers), (len(decisions), len(movers))
        assert np.allclose(decisions["value_target"].flatten(), np.array(ending.payoffs())[movers])


def tianshou(example, watch):
    from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
    from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm as MaskedRandom
    from tianshou.data import Collector
    from tianshou.env import DummyVectorEnv, PettingZooEnv

    returns = example["played"].returns
    assert np.allclose(returns, [state.payoffs()[seat] for state, seat in watch.endings[-len(returns) :]])

    # Its wrapper of the AEC environment would end an episode early if a jailed seat were to leave.
    table = PettingZooEnv(make("super_hack_override", players=3))
    table.reset(seed=0)
    seats = [MaskedRandom(table.action_space) for _ in table.agents]
    collector = Collector(
        MultiAgentOffPolicyAlgorithm(algorithms=seats, env=table), DummyVectorEnv([lambda: table])
    )
    before = watch.jailings
    returns = collector.collect(n_episode=4, reset_before_collect=True).returns
    assert np.allclose(returns, watch.payoffs()[-4:])
    assert watch.jailings > before


def main(framework):
    check_rewards = {"rllib": rllib, "tianshou": tianshou, "torchrl": torchrl}[framework]
    [script] = EXAMPLES.glob(f"{framework}_*.py")
    watch = Watch()
    example = runpy.run_path(str(script), run_name="__main__")
    games, jailings = len(watch.endings), watch.jailings
    assert jailings, f"none of {games} whole games went on after a jailing"
    assert watch.updates, "no training step changed the weights"
    check_rewards(example, watch)
    assert not watch.illegal, f"{watch.illegal} illegal actions"
    print(
        f"{framework}: {games} whole games, {jailings} going on after a jailing, {watch.updates} training "
        "steps that changed the weights, no illegal action, returns equal to payoffs"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
