"""PPO in self-play, in one file to copy and change.

    python examples/ppo.py --minutes 2
    gamenight train penk --algo examples.ppo:PPO --out runs/my-ppo

It trains gamenight's own network, so its checkpoints play by their path alone.
"""

import argparse

import numpy as np
import torch
from pydantic import Field

from gamenight.envs import load_game
from gamenight.training import evaluate, kit, train


class Config(kit.RunConfig):
    """`RunConfig` has `num_envs`, `horizon`, `minibatch`, `learning_rate` and more."""

    position_width: int = Field(64, ge=1, le=4096)
    action_width: int = Field(32, ge=1, le=1024)
    epochs: int = Field(1, ge=1, le=100)
    clip: float = Field(0.2, gt=0)
    gamma: float = Field(1.0, gt=0, le=1)
    gae_lambda: float = Field(0.8, ge=0, le=1)
    entropy_weight: float = Field(0.02, ge=0)
    value_weight: float = Field(0.5, ge=0)
    lead_weight: float = Field(1.0, ge=0, description="The reward for a lead in points, beside a win's 1.")
    max_gradient: float = Field(1.0, gt=0)


class PPO(kit.TorchAlgorithm):
    config_type = Config

    @classmethod
    def make_network(cls, plan):
        position = (plan.config.position_width, 2)
        action = (plan.config.action_width, 2)
        return kit.ActionScorer(plan.observation_size, plan.action_feature_size, plan.seats, position, action)

    def forward(self, decisions):
        """A logit for each legal action of all the positions, end to end, and each mover's value."""
        inputs = kit.Inputs.of(decisions, self.device)
        logits, values = self.network(inputs)
        return inputs, logits, values[:, 0, 0]

    def iterate(self):
        config, envs = self.config, self.envs
        rng = self.rng()

        # Play. Each array is by [step, game].
        shape = (config.horizon, config.num_envs)
        buffer = kit.DecisionBuffer()
        movers = np.zeros((config.horizon + 1, config.num_envs), np.int64)
        values = np.zeros(movers.shape, np.float32)
        choices = np.zeros(shape, np.int64)  # among the position's legal actions
        log_probs = np.zeros(shape, np.float32)
        rewards = np.zeros((*shape, envs.players.max()), np.float32)  # any seat may be paid on any move
        done = np.zeros(shape, bool)
        own = np.zeros(shape, bool)  # false where a fixed opponent moved
        for step in range(config.horizon + 1):
            decisions = envs.decisions()
            with torch.no_grad():
                _, logits, value = self.forward(decisions)
            movers[step] = envs.step.player
            values[step] = value.cpu().numpy()
            if step == config.horizon:  # the last values only close the returns
                break
            buffer.add(decisions)
            rows, log_probs[step] = kit.sample(logits.cpu().numpy(), decisions.offsets, rng)
            choices[step] = rows - decisions.offsets[:-1]
            own[step] = envs.own_turns()
            after = envs.advance(decisions.legal_actions[rows], rng)
            rewards[step] = after.final_payoffs + config.lead_weight * envs.margins()
            done[step] = after.done

        # Turns need not alternate, so each seat's returns run over its own decisions.
        advantages, returns = kit.seat_advantages(
            rewards, values, movers, done, envs.players, config.gamma, config.gae_lambda, own
        )
        # Where rewards are rare, scaling up from less would make the critic's noise as loud as they are.
        advantages = (advantages - advantages.mean()) / max(advantages.std(), 0.05)

        # Learn.
        logged = {"learning_rate": self.anneal_learning_rate()}
        entropy_weight = config.anneal(self.steps, config.entropy_weight)
        for batch in self.minibatches(np.flatnonzero(own), config.epochs, rng):
            choice, old_log_prob, advantage, target = (
                torch.from_numpy(array.ravel()[batch]).to(self.device)
                for array in (choices, log_probs, advantages, returns)
            )
            inputs, logits, value = self.forward(buffer.select(batch))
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
    parser = argparse.ArgumentParser(description="Train at Pick a Pen, and play greedy.")
    parser.add_argument("--minutes", type=float, default=2)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", help="a new folder for the run")
    args = parser.parse_args()

    game = load_game("pick_a_pen", players=2)
    run = train(game, algo=PPO, minutes=args.minutes, seed=args.seed, out=args.out)
    match = evaluate(game, run.agent, "greedy", games=2000, seed=args.seed)
    low, high = match.ci95
    print(f"{run.steps:,} steps; {match.win_share:.1%} against greedy ({low:.1%} to {high:.1%}, 2,000 games)")
