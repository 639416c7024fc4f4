"""The hand-written backward passes, against torch's autograd."""

import numpy as np
import pytest
import torch

from gamenight.training.networks import ActionScorer, Inputs
from gamenight.training.ppo_loss import LOSSES, policy_slopes, value_slopes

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
    for forward in (network._fused, network._plain):
        outputs = forward(inputs)
        found.append([*outputs, *torch.autograd.grad(outputs, list(network.parameters()), pulls)])
    for fused, plain in zip(*found, strict=True):
        assert plain.any()
        torch.testing.assert_close(fused, plain, rtol=1e-4, atol=1e-4)


def test_the_policys_slopes_are_those_of_the_clipped_loss_with_entropy():
    rng, clip, entropy_weight = np.random.default_rng(0), 0.2, 0.3
    counts = rng.integers(1, 12, 200)
    offsets, choices = np.cumsum([0, *counts]), rng.integers(counts)
    scores = torch.tensor(3 * rng.standard_normal(offsets[-1], np.float32), requires_grad=True)
    policies = [torch.distributions.Categorical(logits=part) for part in scores.split(counts.tolist())]
    log_odds = torch.stack([one.logits[choice] for one, choice in zip(policies, choices, strict=True)])
    noise, advantages = rng.standard_normal((2, len(counts)), np.float32)
    old = log_odds.detach().numpy() + 0.3 * noise
    ratio, gain = (log_odds - torch.from_numpy(old)).exp(), torch.from_numpy(advantages)
    loss = -torch.minimum(ratio * gain, ratio.clamp(1 - clip, 1 + clip) * gain).mean()
    entropy = torch.stack([one.entropy() for one in policies]).mean()
    (loss - entropy_weight * entropy).backward()

    slopes, losses = np.empty(offsets[-1], np.float32), np.zeros(len(LOSSES))
    played = (choices, old, advantages)
    policy_slopes(scores.detach().numpy(), offsets, *played, clip, entropy_weight, slopes, losses)
    np.testing.assert_allclose(slopes, scores.grad, atol=1e-6)
    clipped = ((ratio - 1).abs() > clip).float().mean()
    assert 0.3 < clipped < 0.7
    wanted = (loss, torch.zeros(()), entropy, (ratio - 1 - ratio.log()).mean(), clipped)
    np.testing.assert_allclose(losses, torch.stack(wanted).detach(), atol=1e-5)


def test_the_values_slopes_leave_out_empty_seats():
    rng, players = np.random.default_rng(0), np.array([2, 4, 3, 2])
    values, returns = rng.standard_normal((2, len(players), 2, 4), np.float32)
    guess = torch.tensor(values, requires_grad=True)
    errors = (guess - torch.from_numpy(returns)).square()
    loss = torch.stack([errors[row, :, :n].sum() / n for row, n in enumerate(players)]).mean()
    (0.5 * loss).backward()
    slopes, losses = np.zeros_like(values), np.zeros(len(LOSSES))
    value_slopes(values, returns, players, 0.5, slopes, losses)
    np.testing.assert_allclose(slopes, guess.grad, atol=1e-6)
    assert losses[LOSSES.index("value_loss")] == pytest.approx(loss.item(), rel=1e-5)
