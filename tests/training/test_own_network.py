"""A user's network with a critic or a state of its own. Plain ones are in test_train.py."""

import numpy as np
import pytest
import torch
from torch import nn

from gamenight.envs import BatchEnv, GamenightError
from gamenight.training import kit, load_network, load_policy, train
from tests.training.tiny import TINY


class Mine(nn.Module):
    def __init__(self, returns=lambda logits, values: (logits, values)):
        super().__init__()
        self.actor, self.critic, self.returns = nn.Linear(510, 80), nn.Linear(510, 1), returns

    def forward(self, observation):
        return self.returns(self.actor(observation), self.critic(observation))


class WithState(Mine):
    def forward(self, observation, state):
        return self.returns(self.actor(observation), state)


def remembering(returns):
    network = WithState(returns)
    network.state_size = 3
    return network


@pytest.mark.parametrize("algo", ["selfplay", "sb3"])
def test_its_own_critic_learns_and_gives_the_movers_value_at_pick_a_pen(game, algo, tmp_path):
    network = Mine()
    before = network.critic.weight.detach().clone()
    train(game, TINY, network, algo=algo, steps=256, out=tmp_path)
    assert not torch.equal(network.critic.weight, before)
    agent, batch = load_policy(tmp_path, game, network=Mine()), BatchEnv(game, 4, 0)
    observation = batch.reset().observation
    weights = agent.checkpoint.weights
    wanted = observation @ weights["policy.critic.weight"][0] + weights["policy.critic.bias"]
    assert agent.appraise(batch.views())[1][:, 0, 0] == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (
            Mine(lambda logits, values: (logits[:, :5], values)),
            r"scores must .* \(16, 80\), not shape \(16, 5\)",
        ),
        (Mine(lambda logits, values: (logits, values.sum())), r"values must .* \(16,\), not shape \(\)"),
        (Mine(lambda logits, values: (logits, logits)), r"not shape \(16, 80\); if they are its state"),
        (Mine(lambda logits, values: (logits, values, values)), "if it is recurrent, give it a state_size"),
        (Mine(lambda logits, values: {"logits": logits}), "not a dict"),
        (WithState(), "give it a state_size"),
        (remembering(lambda logits, state: logits), r"state must .* \(16, 3\), not a NoneType"),
        (remembering(lambda logits, state: (logits, state[None])), r"not shape \(1, 16, 3\)"),
    ],
)
def test_a_wrong_shape_is_one_line_and_writes_no_run_at_pick_a_pen(game, network, message, tmp_path):
    with pytest.raises(GamenightError, match=message):
        train(game, TINY, network, steps=1, out=tmp_path)
    assert not list(tmp_path.glob("*.safetensors"))


def test_sb3_refuses_a_recurrent_network(game):
    with pytest.raises(GamenightError, match="use algo selfplay"):
        train(game, TINY, remembering(None), algo="sb3")


def test_a_super_hack_override_champion_can_be_part_of_a_network_and_stay_frozen():
    class Adapted(kit.PolicyNetwork):
        def __init__(self):
            super().__init__()
            self.champion = load_network("pretrained", "super_hack_override").requires_grad_(False)
            self.change = nn.Linear(44, 1)

        def forward(self, inputs):
            return self.champion(inputs)[0] + self.change(inputs.action_features)[:, 0]

    network, fresh = Adapted(), Adapted()
    train("super_hack_override", TINY, network, steps=256)
    for name, array in fresh.champion.export_weights().items():
        np.testing.assert_array_equal(network.champion.export_weights()[name], array)


def test_the_last_of_the_four_arguments_may_have_defaults_at_pick_a_pen(game):
    class Rows(nn.Linear):
        def forward(self, observation, action_features, legal_actions=None, owners=None):
            return super().forward(action_features)[:, 0]

    assert train(game, TINY, Rows(20, 1), steps=1).steps == 128
