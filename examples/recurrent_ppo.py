"""PPO with a GRU, in one file to copy and change. Each seat of each game has a state of its own.

python examples/recurrent_ppo.py --minutes 5
gamenight train super_hack_override --algo examples.recurrent_ppo:RecurrentPPO --out runs/gru
gamenight play super_hack_override --against examples.recurrent_ppo:RecurrentPPO:runs/gru
"""

import argparse

import numpy as np
import torch
from pydantic import Field
from torch import nn

from gamenight.envs import load_game
from gamenight.training import evaluate, kit, train


class Config(kit.RunConfig):
    """`RunConfig` has `num_envs`, `horizon`, `minibatch`, `learning_rate` and more."""

    width: int = Field(64, ge=1, le=4096)
    epochs: int = Field(1, ge=1, le=100)
    clip: float = Field(0.2, gt=0)
    gamma: float = Field(0.99, gt=0, le=1)
    gae_lambda: float = Field(0.8, ge=0, le=1)
    entropy_weight: float = Field(0.03, ge=0)
    value_weight: float = Field(1.0, ge=0)
    max_gradient: float = Field(1.0, gt=0)


class Network(kit.PolicyNetwork):
    def __init__(self, observation_size, action_feature_size, width):
        super().__init__()
        self.state_size = width
        self.observe = nn.Sequential(nn.Linear(observation_size, width), nn.ReLU())
        self.gru = nn.GRUCell(width, width)
        self.join = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU())
        self.context = nn.Linear(width, width)
        self.embed = nn.Linear(action_feature_size, width)
        self.actor = nn.Sequential(nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))
        self.critic = nn.Linear(width, 1)

    def forward(self, inputs, memory):
        """A logit for each legal action, and for each position the mover's value and next state."""
        seen = self.observe(inputs.observation)
        state = memory.unroll(self.gru, seen)
        position = self.join(torch.cat([seen, state], 1))
        actions = self.embed(inputs.action_features) + self.context(position).index_select(0, inputs.owners)
        return self.actor(actions)[:, 0], self.critic(position)[:, 0], state


class RecurrentPPO(kit.TorchAlgorithm):
    config_type = Config
    also_saved = ("states",)

    def __init__(self, plan, opponents):
        super().__init__(plan, opponents)
        self.states = np.zeros((self.config.num_envs, plan.seats, self.config.width), np.float32)

    @classmethod
    def make_network(cls, plan):
        return Network(plan.observation_size, plan.action_feature_size, plan.config.width)

    def iterate(self):
        config, envs = self.config, self.envs
        rng = self.rng()

        # Play. Each array is by [step, game].
        shape = (config.horizon, config.num_envs)
        games = np.arange(config.num_envs)
        buffer = kit.DecisionBuffer()
        movers = np.zeros((config.horizon + 1, config.num_envs), np.int64)
        values = np.zeros(movers.shape, np.float32)
        states = np.zeros((*movers.shape, config.width), np.float32)  # the mover's, before its decision
        choices = np.zeros(shape, np.int64)  # among the position's legal actions
        log_probs = np.zeros(shape, np.float32)
        rewards = np.zeros((*shape, envs.players.max()), np.float32)  # any seat may be paid on any move
        done = np.zeros(shape, bool)
        own = np.zeros(shape, bool)  # false where a fixed opponent moved
        for step in range(config.horizon + 1):
            decisions = envs.decisions()
            movers[step] = envs.step.player
            states[step] = self.states[games, movers[step]]
            logits, values[step], next_states = self.network.predict(decisions, states[step])
            if step == config.horizon:  # the last values only close the returns
                break
            self.states[games, movers[step]] = next_states
            buffer.add(decisions)
            rows, log_probs[step] = kit.sample(logits, decisions.offsets, rng)
            choices[step] = rows - decisions.offsets[:-1]
            own[step] = envs.own_turns()
            after = envs.advance(decisions.legal_actions[rows], rng)
            rewards[step] = after.final_payoffs
            done[step] = after.done
            self.states[after.done] = 0

        advantages, returns = kit.seat_advantages(
            rewards, values, movers, done, envs.players, config.gamma, config.gae_lambda, own
        )
        advantages = (advantages - advantages.mean()) / max(advantages.std(), 0.05)

        # Learn from whole sequences, each of one seat in one game, from the state that it began with.
        logged = {"learning_rate": self.anneal_learning_rate()}
        entropy_weight = config.anneal(self.steps, config.entropy_weight)
        sequences = kit.SeatSequences(movers[:-1], done, own)
        learned = np.flatnonzero(own)
        count = max(1, len(learned) // config.minibatch)
        minibatches = [rows for _ in range(config.epochs) for rows in sequences.minibatches(count, rng)]
        for rows in filter(len, minibatches):
            batch, sizes = learned[rows], sequences.batch_sizes(rows)
            choice, old_log_prob, advantage, target, state = (
                torch.from_numpy(array[np.unravel_index(batch, shape)]).to(self.device)
                for array in (choices, log_probs, advantages, returns, states)
            )
            inputs = kit.Inputs.of(buffer.select(batch), self.device)
            logits, value, _ = self.network(inputs, kit.Memory(state[: sizes[0]], sizes))
            all_log_probs = inputs.log_softmax(logits)
            ratio = (all_log_probs[inputs.offsets[:-1] + choice] - old_log_prob).exp()
            clipped = ratio.clamp(1 - config.clip, 1 + config.clip)
            policy_loss = -torch.min(ratio * advantage, clipped * advantage).mean()
            value_loss = (value - target).square().mean()
            entropy = -(all_log_probs.exp() * all_log_probs).sum() / len(batch)

            self.optimiser.zero_grad()
            (policy_loss + config.value_weight * value_loss - entropy_weight * entropy).backward()
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), config.max_gradient)
            self.optimiser.step()
            logged |= {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy}

        self.end_iteration()
        return logged | envs.take_metrics()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train at Super Hack Override, and play greedy.")
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", help="a new folder for the run")
    args = parser.parse_args()

    game = load_game("super_hack_override", players=2)
    run = train(game, algo=RecurrentPPO, minutes=args.minutes, seed=args.seed, out=args.out)
    match = evaluate(game, run.agent, "greedy", games=2000, seed=args.seed)
    low, high = match.ci95
    print(f"{run.steps:,} steps; {match.win_share:.1%} against greedy ({low:.1%} to {high:.1%}, 2,000 games)")
