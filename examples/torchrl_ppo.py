"""TorchRL's PPO loss in self-play at Super Hack Override, with one masked policy for all three seats."""

import torch
from tensordict.nn import TensorDictModule
from torchrl.envs import ExplorationType, MarlGroupMapType, PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

from gamenight.envs import make

torch.manual_seed(0)
table = make("super_hack_override", players=3)
env = PettingZooWrapper(table, use_mask=True, group_map=MarlGroupMapType.ALL_IN_ONE_GROUP, seed=0)

# The networks read one seat's entry of the group "agents".
OBSERVATION = ("observation", "observation")
size, actions = table.game.encoder().size, table.game.num_actions
actor = ProbabilisticActor(
    TensorDictModule(MLP(size, actions, num_cells=[64]), [OBSERVATION], ["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    default_interaction_type=ExplorationType.RANDOM,
    return_log_prob=True,
)
critic = TensorDictModule(MLP(size, 1, num_cells=[64]), [OBSERVATION], ["state_value"])
loss = ClipPPOLoss(actor, critic)
optimizer = torch.optim.Adam(loss.parameters(), 3e-4)


def policy(tensordict):  # TorchRL goes by this argument's name
    actor(tensordict["agents"])
    return tensordict


def play_a_game():
    """A whole game's decisions. TorchRL asks every seat at every step; "mask" says whose counted."""
    steps = env.rollout(table.game.max_decisions, policy)
    seats = steps["agents"]
    # All are paid at the end, mostly on another seat's move, so each decision gets its seat's sum.
    returns = steps["next", "agents", "reward"].sum(0)
    seats["value_target"] = returns.expand(len(steps), -1, -1)
    seats["advantage"] = seats["value_target"] - critic(seats)["state_value"]
    return seats[seats["mask"]]


for iteration in range(2):
    with torch.no_grad():
        decisions = torch.cat([play_a_game() for _ in range(3)])
    for _ in range(4):
        losses = loss(decisions)
        total = losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]
        optimizer.zero_grad()
        total.backward()
        optimizer.step()
    print(f"iteration {iteration}: {len(decisions)} decisions, loss {total.item():.3f}")
