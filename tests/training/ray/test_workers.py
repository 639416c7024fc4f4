import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from gamenight.envs import GamenightError
from gamenight.training import evaluate, train
from gamenight.training.algorithms.ppo.learner import PPO
from gamenight.training.ray.worker import Shard
from gamenight.training.run.folder import RunFolder
from gamenight.training.run.metrics import read_metrics
from tests.training.ray.thread_group import on_threads
from tests.training.tiny import TINY, planned

# Three workers get 8, 8 and 9 games, and at three player counts begin at different ones.
UNEVEN = TINY | {"num_envs": 25, "horizon": 4, "workers": 3}


def policy(run):
    return run.checkpoint.read_bytes()


def test_two_workers_learn(game):
    with on_threads():
        run = train(game, {"num_envs": 64, "horizon": 16, "check_games": 0}, steps=12_000, workers=2)
    assert run.steps == 12_288
    assert evaluate(game, run.agent, "random", 100).ci95[0] > 0.85


def test_workers_play_other_games_but_keep_one_network_against_fixed_opponents():
    config = UNEVEN | {"opponents": ["greedy", "random"], "opponent_share": 1, "minibatch": 24, "horizon": 6}
    with on_threads() as groups:
        run = train("pick_a_pen", config, steps=450)
    learners = [worker._learner for worker in groups[0].workers]
    first, *others = (learner.state_dict() for learner in learners)
    assert first["adam/0/step"] > 3
    for other in others:
        for name in first:
            alike = np.array_equal(first[name], other[name])
            assert alike or name.startswith("games/"), name
        assert not np.array_equal(first["games/streams"][:8], other["games/streams"][:8])
    assert np.concatenate([one.envs.players for one in learners]).tolist() == ([2, 3, 4] * 9)[:25]
    assert run.agent.checkpoint.description.config["workers"] == 3


@pytest.mark.parametrize("own", [0, 5])
def test_the_pooled_gradient_and_advantages_are_those_of_all_the_decisions(game, own):
    plan = planned(game, TINY, threads=1)
    offered, plain = [], PPO(plan)
    share = Shard(replace(plan, config=plan.config.model_copy(update={"workers": 2})), [], 0, lambda _: None)
    share.network.load_state_dict(plain.network.state_dict())
    rollout, everyone = plain.next_rollout(), np.arange(40)
    advantages = np.random.default_rng(0).normal(3, 2, 128).astype(np.float32)

    def pooled(step):
        share._all_reduce = lambda tensor: offered.append(tensor.clone())
        step(everyone[own:])
        share.optimiser.zero_grad()
        share._all_reduce = lambda tensor: tensor.add_(offered.pop())
        return step(everyone[:own])

    def standardised(learner, part):
        return learner.normalise(advantages[part], 2 + part % 3)

    np.testing.assert_allclose(
        pooled(lambda part: standardised(share, part)), standardised(plain, everyone)[:own], atol=1e-5
    )
    losses = pooled(lambda part: share.backward(rollout, part, advantages))
    torch.testing.assert_close(losses, plain.backward(rollout, everyone, advantages))
    for ours, theirs in zip(share.network.parameters(), plain.network.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad)


def dying_at(*moments):
    count = itertools.count()

    def before_reduce(rank):
        if rank == 1 and next(count) in moments:
            raise ConnectionError("gone")

    return before_reduce


def test_a_run_that_loses_workers_or_is_resumed_equals_an_unbroken_one(tmp_path):
    with on_threads():
        whole = train("pick_a_pen", UNEVEN, steps=500, out=tmp_path / "whole")
        train("pick_a_pen", UNEVEN, steps=200, out=tmp_path / "broken")
    # The first loss is within an iteration, and the next while catching up.
    with on_threads(dying_at(8, 15)) as groups, pytest.warns(UserWarning, match="from step 200: .*gone"):
        broken = train("pick_a_pen", steps=500, out=tmp_path / "broken", resume=True)
    assert groups[0].starts == 3
    assert policy(broken) == policy(whole)
    assert [row["steps"] for row in read_metrics(tmp_path / "broken")][-1] == 500


def test_workers_that_keep_dying_are_given_up_on_and_the_save_goes_on_without_ray(game, tmp_path):
    with (
        on_threads(dying_at(*range(7, 99))),
        pytest.warns(UserWarning, match="lost a Ray worker"),
        pytest.raises(ChildProcessError, match=r"after 3 restarts.*gone"),
    ):
        train(game, TINY | {"save_seconds": 0, "afterstates": False}, steps=512, workers=2, out=tmp_path)
    seen = []
    train(game, steps=256, workers=1, out=tmp_path, resume=True, progress=seen.append)
    assert [now.steps for now in seen] == [256]


def test_a_plain_run_is_taken_over_game_for_game(tmp_path):
    train("pick_a_pen", UNEVEN, steps=200, workers=1, out=tmp_path)
    plain = PPO(planned("pick_a_pen", UNEVEN))
    plain.load_state_dict(RunFolder(tmp_path).last_save()[0])
    with on_threads() as groups:
        train("pick_a_pen", workers=3, out=tmp_path, resume=True)
    seen = [worker._learner.envs.step.observation for worker in groups[0].workers]
    np.testing.assert_array_equal(np.concatenate(seen), plain.envs.step.observation)


def test_one_worker_elsewhere_is_a_plain_run(game, tmp_path):
    plain = train(game, TINY, steps=256, out=tmp_path / "plain")
    with on_threads() as groups:
        assert policy(train(game, TINY, steps=256, ray_address="auto", out=tmp_path / "ray")) == policy(plain)
    assert groups
    assert "workers" not in plain.agent.checkpoint.description.config


def test_a_users_network_is_trained_and_its_fault_is_named_without_a_restart(game):
    network = nn.Linear(510, 80)
    network.bias.requires_grad_(False)
    with on_threads() as groups:
        weights = train(game, TINY, network, steps=128, workers=2).agent.checkpoint.weights
        with pytest.raises(GamenightError, match=r"of shape \(8, 80\), not shape \(8, 3\)"):
            train(game, TINY, nn.Linear(510, 3), steps=128, workers=2)
    assert groups[1].starts == 1
    assert np.array_equal(weights["policy.bias"], network.bias)
    assert not np.array_equal(weights["policy.weight"], network.weight.detach())
