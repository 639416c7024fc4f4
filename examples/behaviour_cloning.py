"""Learning to copy an agent from a Minari dataset of its games.

gamenight dataset pick_a_pen --agent expert --against greedy --games 2000 --out datasets
python examples/behaviour_cloning.py gamenight/pick_a_pen_level1/expert-v0 --root datasets
"""

import argparse
import os

import minari
import numpy as np
import torch

from gamenight.envs import load_game
from gamenight.training import evaluate, kit


def read(dataset):
    """Every decision, with the features of its legal actions alone, and which of those was chosen."""
    buffer, choices = kit.DecisionBuffer(), []
    for episode in dataset.iterate_episodes():
        if not isinstance(episode.observations, dict):
            raise SystemExit("this example reads action features; write the dataset with them")
        seen = {key: array[:-1] for key, array in episode.observations.items()}  # the last is the game's end
        steps, legal = seen["action_mask"].nonzero()
        offsets = np.searchsorted(steps, np.arange(len(episode) + 1))
        buffer.add(kit.Decisions(seen["observation"], seen["action_features"][steps, legal], legal, offsets))
        choices.append(np.flatnonzero(legal == episode.actions[steps]) - offsets[:-1])
    return buffer, torch.from_numpy(np.concatenate(choices))


def fit(network, buffer, choices, epochs, rng):
    optimiser = torch.optim.Adam(network.parameters(), 3e-3)
    network.calibrate(kit.Inputs.of(buffer.select(rng.integers(len(choices), size=1024))))
    for epoch in range(epochs):
        optimiser.param_groups[0]["lr"] = 3e-3 * (1 - epoch / epochs)
        for batch in np.array_split(rng.permutation(len(choices)), 1 + len(choices) // 128):
            inputs = kit.Inputs.of(buffer.select(batch))
            logits, _ = network(inputs)
            loss = -inputs.log_softmax(logits)[inputs.offsets[:-1] + choices[batch]].mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()


class Clone:
    """An agent that plays the network's likeliest action."""

    def __init__(self, network, encoder, rng):
        self.network, self.encoder, self.rng = network, encoder, rng

    def act(self, view):
        return self.act_batch(view.batched)[0]

    def act_batch(self, views):
        logits, _ = self.network.predict(kit.encoded(views, self.encoder))
        rows, _ = kit.sample(logits, views.offsets, self.rng, temperature=0)
        return views.legal_actions[rows]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Clone an agent, and play greedy.")
    parser.add_argument("dataset", nargs="?", default="gamenight/pick_a_pen_level1/expert-v0")
    parser.add_argument("--root", help="the folder that was given to --out")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.root:
        os.environ["MINARI_DATASETS_PATH"] = args.root

    dataset = minari.load_dataset(args.dataset)
    options = dict(dataset.env_spec.kwargs)
    name, encoder = options.pop("game"), options.pop("encoder")
    for key in ("opponents", "action_features", "split"):  # a match has a held-out split of its own
        options.pop(key, None)
    game = load_game(name, **options)
    torch.manual_seed(args.seed)
    rng = np.random.default_rng(args.seed)
    network = kit.ActionScorer(game.encoder(encoder).size, game.action_encoder.size, game.players)
    fit(network, *read(dataset), args.epochs, rng)
    match = evaluate(game, Clone(network, encoder, rng), "greedy", games=2000, seed=args.seed)
    low, high = match.ci95
    print(f"{match.win_share:.1%} against greedy ({low:.1%} to {high:.1%}, {match.games:,} games)")
