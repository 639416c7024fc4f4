"""Double DQN in self-play, in one file to copy and change.

python examples/dqn.py --minutes 5
gamenight train pick_a_pen --algo examples.dqn:DQN --out runs/dqn
gamenight evaluate pick_a_pen --agent examples.dqn:DQN:runs/dqn --against greedy
"""

import argparse
import copy

import numpy as np
import torch
from pydantic import Field
from torch import nn

from gamenight.envs import load_game
from gamenight.training import evaluate, kit, train


class Config(kit.RunConfig):
    """A key of `RunConfig` that is declared again gets another default."""

    horizon: int = Field(16, ge=1, le=4096)
    minibatch: int = Field(256, ge=8, le=2**16)
    learning_rate: float = Field(2e-3, gt=0, le=1)
    temperature: float = Field(0.0, ge=0, description="In play, the best action.")

    width: int = Field(64, ge=1, le=4096)
    capacity: int = Field(20_000, ge=1, description="The latest transitions that it learns from.")
    updates: int = Field(16, ge=1, description="Gradient steps in an iteration.")
    gamma: float = Field(0.95, gt=0, le=1)
    epsilon: float = Field(0.1, ge=0, le=1, description="The share of random moves at the start.")
    lead_weight: float = Field(1.0, ge=0, description="The reward for a lead in points, beside a win's 1.")


class QNetwork(kit.PolicyNetwork):
    def __init__(self, observation_size, action_feature_size, width):
        super().__init__()
        self.observe = nn.Sequential(nn.Linear(observation_size, width), nn.ReLU())
        self.value = nn.Linear(width, 1)
        self.context = nn.Linear(width, width)
        self.embed = nn.Linear(action_feature_size, width)
        self.advantage = nn.Sequential(nn.ReLU(), nn.Linear(width, 1))

    def forward(self, inputs):
        """A Q-value for each legal action of all the positions, end to end, in the dueling form."""
        position = self.observe(inputs.observation)
        actions = self.embed(inputs.action_features) + self.context(position).index_select(0, inputs.owners)
        advantages = self.advantage(actions)[:, 0]
        base = self.value(position)[:, 0] - inputs.sum(advantages) / inputs.offsets.diff()
        return base.index_select(0, inputs.owners) + advantages


class DQN(kit.TorchAlgorithm):
    config_type = Config
    also_saved = ("replay",)

    def __init__(self, plan, opponents):
        super().__init__(plan, opponents)
        self.replay = kit.ReplayBuffer(self.envs.batch, self.config.capacity)

    @classmethod
    def make_network(cls, plan):
        return QNetwork(plan.observation_size, plan.action_feature_size, plan.config.width)

    def inputs(self, views):
        return kit.Inputs.of(kit.encoded(views, self.config.encoder), self.device)

    def iterate(self):
        config, envs = self.config, self.envs
        rng = self.rng()

        # Play. The buffer joins each decision to the same seat's next one, and sums the rewards between.
        epsilon = config.anneal(self.steps, config.epsilon)
        for _ in range(config.horizon):
            views, own = envs.views(), envs.own_turns()
            q_values, _ = self.network.predict(envs.decisions())
            best, _ = kit.sample(q_values, views.offsets, rng, temperature=0)
            any_row = rng.integers(views.offsets[:-1], views.offsets[1:])
            actions = views.legal_actions[np.where(rng.random(len(views)) < epsilon, any_row, best)]
            after = envs.advance(actions, rng)
            rewards = after.final_payoffs + config.lead_weight * envs.margins()
            self.replay.add(views, actions, rewards, after.done, own)

        # Learn, towards a target network that stands still for the iteration.
        logged = {"learning_rate": self.anneal_learning_rate(), "epsilon": epsilon}
        target_network = copy.deepcopy(self.network)
        for _ in range(config.updates if len(self.replay) else 0):
            batch = self.replay.sample(config.minibatch, rng)
            with torch.no_grad():
                later = self.inputs(batch.next_views)
                best, _ = kit.sample(self.network(later).cpu().numpy(), batch.next_views.offsets, rng, 0)
                next_q = target_network(later).cpu().numpy()[best]
            target = torch.from_numpy(batch.rewards + config.gamma * next_q * ~batch.done).to(self.device)
            q = self.network(self.inputs(batch.views))[batch.rows]
            loss = nn.functional.smooth_l1_loss(q, target)

            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            logged |= {"loss": loss, "q": q.mean()}

        self.end_iteration()
        return logged | envs.take_metrics()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train at Pick a Pen, and play greedy.")
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", help="a new folder for the run")
    args = parser.parse_args()

    game = load_game("pick_a_pen", players=2)
    run = train(game, algo=DQN, minutes=args.minutes, seed=args.seed, out=args.out)
    match = evaluate(game, run.agent, "greedy", games=2000, seed=args.seed)
    low, high = match.ci95
    print(f"{run.steps:,} steps; {match.win_share:.1%} against greedy ({low:.1%} to {high:.1%}, 2,000 games)")
