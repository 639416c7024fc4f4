"""The packed loss and the fused layers, against plain torch that takes one position at a time."""

import numpy as np
import pytest
import torch

from gamenight.training.algorithms.ppo.learner import LOGGED, PPO
from gamenight.training.kit import ActionScorer, Inputs
from tests.training.tiny import TINY, planned

COUNTS = [1, 5, 2, 40, 3, 1, 9]  # legal actions in each position
OFFSETS = np.cumsum([0, *COUNTS])


@pytest.mark.parametrize("width", [7, 64])
def test_the_fused_layers_give_the_plain_ones_outputs_and_gradients(width):
    torch.manual_seed(0)
    network = ActionScorer(11, 6, 3, (16, 2), (width, 2))
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    owners = torch.repeat_interleave(torch.tensor(COUNTS))
    rows = torch.rand(len(owners), 6)
    inputs = Inputs(torch.rand(len(COUNTS), 11), rows, owners, owners, torch.from_numpy(OFFSETS))
    network.calibrate(inputs)
    pulls = torch.randn(len(owners)), torch.randn(len(COUNTS), 2, 3)
    found = []
    for fused in (True, False):
        outputs = network._forward(inputs, None, fused)
        found.append([*outputs, *torch.autograd.grad(outputs, list(network.parameters()), pulls)])
    for fused, plain in zip(*found, strict=True):
        assert plain.any()
        torch.testing.assert_close(fused, plain, rtol=1e-4, atol=1e-4)


def test_the_loss_is_ppos_over_each_positions_legal_actions_and_the_seats_in_play():
    weights = {"clip": 0.2, "entropy": 0.3, "value_weight": 0.5}
    ppo = PPO(planned("pick_a_pen", TINY | weights))
    torch.manual_seed(0)
    for weight in ppo.network.parameters():
        torch.nn.init.normal_(weight, std=0.2)
    rollout, batch = ppo.next_rollout(), np.arange(5, 125)
    advantages = np.random.default_rng(0).standard_normal(128, np.float32)
    logged = dict(zip(LOGGED, ppo.backward(rollout, batch, advantages).tolist(), strict=True))

    parts = []
    for row in batch:
        scores, values = ppo.network(Inputs.of(rollout.decisions.select(np.array([row])), ppo.device))
        policy, seats = torch.distributions.Categorical(logits=scores), rollout.players[row]
        ratio = (policy.logits[rollout.choices[row]] - rollout.log_probs[row]).exp()
        objective = torch.minimum(ratio * advantages[row], ratio.clamp(0.8, 1.2) * advantages[row])
        errors = (values[0] - torch.from_numpy(rollout.returns[row]))[:, :seats]
        kl, is_clipped = ratio - 1 - ratio.log(), ((ratio - 1).abs() > 0.2).float()
        parts.append(
            torch.stack([-objective, errors.square().sum() / seats, policy.entropy(), kl, is_clipped])
        )
    policy_loss, value_loss, entropy, *_ = means = torch.stack(parts).mean(0)
    assert list(logged.values()) == pytest.approx(means.tolist(), rel=1e-4, abs=1e-5)
    assert 0.2 < logged["clipped"] < 0.8
    assert set(rollout.players[batch]) == {2, 3, 4}
    trained = list(ppo.network.parameters())
    grads = torch.autograd.grad(policy_loss + 0.5 * value_loss - 0.3 * entropy, trained)
    for weight, grad in zip(trained, grads, strict=True):
        torch.testing.assert_close(weight.grad, grad, rtol=1e-3, atol=1e-4)
