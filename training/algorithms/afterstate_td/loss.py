"""The value network's loss."""

import torch
from torch import Tensor

from gamenight.agents.networks.decisions import MARGIN, PAYOFF
from gamenight.envs.core.positions import Positions
from gamenight.envs.support.arrays import Records
from gamenight.training.algorithms.afterstate_td.network import ValueNetwork
from gamenight.training.algorithms.afterstate_td.rollout import Afterstates

LOGGED = ("win_loss", "margin_loss")


def means(logged: list[Tensor]) -> dict[str, float]:
    return dict(zip(LOGGED, torch.stack(logged).mean(0).tolist(), strict=True)) if logged else {}


def backward(network: ValueNetwork, batch: Afterstates, setups: Records, margin_loss_weight: float) -> Tensor:
    """Computes the loss of one minibatch and its gradient, and returns what is `LOGGED`."""
    positions = Positions(batch.positions, setups, batch.setup_of)
    log_shares, margins = network(positions, batch.movers)
    targets = torch.from_numpy(batch.targets).to(margins.device)
    players = torch.from_numpy(positions.players[:, None]).to(margins.device)
    shares = (targets[:, PAYOFF] * (players - 1) + 1) / players
    win_loss = -(shares * log_shares).sum(1).mean()
    margin_loss = ((margins - targets[:, MARGIN]).square() / players).sum(1).mean()
    (win_loss + margin_loss_weight * margin_loss).backward()
    return torch.stack([win_loss, margin_loss]).detach()
