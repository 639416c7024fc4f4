"""The packed loss and the fused layers, against plain torch that takes one position at a time."""

import numpy as np
import pytest
import torch

from gamenight.agents.networks.decisions import Decisions
from gamenight.envs import GamenightError
from gamenight.training.algorithms.buffer import DecisionBuffer
from gamenight.training.algorithms.ppo.learner import LOGGED, PPO
from gamenight.training.algorithms.ppo.row_layers import log_softmax
from gamenight.training.kit import ActionScorer, Inputs
from tests.training.tiny import TINY, planned

COUNTS = [1, 5, 2, 40, 3, 1, 9]  # legal actions in each position
OFFSETS = np.cumsum([0, *COUNTS])


@pytest.mark.parametrize("width", [16, 48])
def test_the_fused_layers_give_the_plain_ones_outputs_and_gradients(width):
    torch.manual_seed(0)
    network = ActionScorer(150, 7, 3, (width, 2), (width, 2))
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    owners = torch.repeat_interleave(torch.tensor(COUNTS))
    rows = torch.rand(len(owners), 7)
    inputs = Inputs(torch.randn(len(COUNTS), 150).relu(), rows, owners, owners, torch.from_numpy(OFFSETS))
    network.calibrate(inputs)
    pulls = torch.randn(len(owners)), torch.randn(len(COUNTS), 2, 3)
    found = []
    for fused in (True, False):
        data = (
            part.clone().requires_grad_(not fused) for part in inputs[:2]
        )  # which only torch's layers allow
        outputs = network(Inputs(*data, *inputs[2:]))
        assert ("MixAndScore" in str(outputs[0].grad_fn.next_functions)) == fused
        weights = list(network.parameters())
        once = torch.autograd.grad(outputs, weights, pulls, retain_graph=True)
        loss = outputs[0].square().mean() + outputs[1].square().mean()
        slope = sum(grad.square().sum() for grad in torch.autograd.grad(loss, weights, create_graph=True))
        twice = torch.autograd.grad(slope.log(), weights)
        found.append([*outputs, *once, *twice])
    for fused, plain in zip(*found, strict=True):
        assert plain.any()
        torch.testing.assert_close(fused, plain, rtol=1e-4, atol=1e-4)


def test_the_loss_is_ppos_over_each_positions_legal_actions_and_the_seats_in_play():
    weights = {"clip": 0.2, "entropy": 0.3, "value_weight": 0.5, "magnet": 0.7, "afterstates": False}
    ppo = PPO(planned("pick_a_pen", TINY | weights))
    torch.manual_seed(0)
    for weight in ppo.network.parameters():
        torch.nn.init.normal_(weight, std=0.2)
    rollout, batch = ppo.next_rollout(), np.arange(5, 125)
    advantages = np.random.default_rng(0).standard_normal(128, np.float32)
    logged = dict(zip(LOGGED, ppo.backward(rollout, batch, advantages).tolist(), strict=True))

    parts = []
    for row in batch:
        inputs = Inputs.of(rollout.decisions.select(np.array([row])), ppo.device)
        scores, values = ppo.network(inputs)
        magnet = torch.distributions.Categorical(logits=ppo.magnet(inputs)[0].detach())
        policy, seats = torch.distributions.Categorical(logits=scores), rollout.players[row]
        ratio = (policy.logits[rollout.choices[row]] - rollout.log_probs[row]).exp()
        objective = torch.minimum(ratio * advantages[row], ratio.clamp(0.8, 1.2) * advantages[row])
        errors = (values[0] - torch.from_numpy(rollout.returns[row]))[:, :seats]
        kl, is_clipped = ratio - 1 - ratio.log(), ((ratio - 1).abs() > 0.2).float()
        squared, from_magnet = (
            errors.square().sum() / seats,
            torch.distributions.kl_divergence(policy, magnet),
        )
        parts.append(torch.stack([-objective, squared, policy.entropy(), kl, is_clipped, from_magnet]))
    policy_loss, value_loss, entropy, *_, magnet_kl = means = torch.stack(parts).mean(0)
    assert magnet_kl > 0.01
    assert list(logged.values()) == pytest.approx(means.tolist(), rel=1e-4, abs=1e-5)
    assert 0.2 < logged["clipped"] < 0.8
    assert set(rollout.players[batch]) == {2, 3, 4}
    trained = list(ppo.network.parameters())
    grads = torch.autograd.grad(policy_loss + 0.5 * value_loss - 0.3 * entropy + 0.7 * magnet_kl, trained)
    for weight, grad in zip(trained, grads, strict=True):
        torch.testing.assert_close(weight.grad, grad, rtol=1e-3, atol=1e-4)


def test_the_magnet_follows_the_network_over_its_steps():
    ppo = PPO(planned("pick_a_pen", TINY | {"magnet": 0.1, "magnet_steps": 4 * 128}))
    before = ppo.magnet.score.weight.clone()
    assert "magnet_kl" in ppo.iterate()
    assert not torch.equal(before, ppo.network.score.weight)
    torch.testing.assert_close(ppo.magnet.score.weight, 0.75 * before + 0.25 * ppo.network.score.weight)
    assert "magnet_kl" not in PPO(planned("pick_a_pen", TINY)).iterate()


def test_the_packed_softmax_has_torchs_first_and_second_derivatives():
    counts = [3, 1, 5]
    offsets = np.cumsum([0, *counts])
    inputs = Inputs.of(Decisions(np.zeros((3, 1)), np.zeros((9, 1)), np.arange(9), offsets))
    scores = torch.linspace(-40, 60, 9).sin().mul(5).requires_grad_()
    found = []
    for log_probs in (
        log_softmax(scores, inputs),
        torch.cat([one.log_softmax(0) for one in scores.split(counts)]),
    ):
        loss = log_probs.exp() @ torch.arange(9.0)
        (once,) = torch.autograd.grad(loss, scores, retain_graph=True)
        (again,) = torch.autograd.grad(loss, scores, create_graph=True)
        found.append([log_probs, once, *torch.autograd.grad(again.square().sum(), scores)])
    torch.testing.assert_close(*found)


def packed():
    rows = OFFSETS[-1]
    floats = (np.ones(shape, np.float32) for shape in ((len(COUNTS), 5), (rows, 3)))
    return Decisions(*floats, np.arange(rows), OFFSETS)


@pytest.mark.parametrize("changed", ["observation", "action_features"])
def test_data_that_change_before_the_backward_pass_are_noticed(changed):
    inputs = Inputs.of(packed())
    scores, values = ActionScorer(5, 3, 2)(inputs)
    getattr(inputs, changed).mul_(2)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        (scores.sum() + values.sum()).backward()


def test_the_scorer_runs_under_autocast():
    with torch.autocast("cpu", torch.bfloat16):
        assert ActionScorer(5, 3, 2)(Inputs.of(packed()))[0].dtype == torch.bfloat16


def test_a_buffer_refuses_offsets_that_do_not_fit_its_rows():
    with pytest.raises(GamenightError, match="must rise from 0 to 61"):
        DecisionBuffer().add(packed()._replace(offsets=OFFSETS + 250))
