"""What the champion would play, and how it rates a seat's chances."""

from typing import NamedTuple

import numpy as np

from gamenight.agents.luck.rollouts import played_out, sampled_worlds
from gamenight.agents.policy import PolicyAgent
from gamenight.envs import View
from gamenight.envs.adapters.text import legal_moves
from gamenight.scripts.play.champion import Champion

_HINTED_MOVES = 3
_PLAYOUTS = 200


class Hint(NamedTuple):
    lines: list[str]
    moves: dict[str, str]  # the best first, each with a remark


def hint(champion: Champion, view: View) -> Hint:
    """It depends on the view alone, not on the game's seed."""
    agent = champion.player.agent
    champion.player.reseed(np.random.default_rng(0))
    if not isinstance(agent, PolicyAgent):
        line = f"{champion.name} gives no estimate of winning. It would play:"
        return Hint([line], {view.describe(int(agent.act(view))): ""})
    probs, action_values, values = agent.analyze(view)
    share = _played_out(agent, view) if values is None else values[view.seat]
    lines = [f"{champion.name} puts your chance of winning at {np.clip(share, 0.01, 0.99):.0%}."]
    samples = agent.checkpoint.description.temperature > 0
    lines.append("Its top moves, and how often it plays each:" if samples else "Its top moves, best first:")
    best_first = np.lexsort([-probs] if action_values is None else [-action_values, -probs])
    moves = list(legal_moves(view))
    return Hint(lines, {moves[row]: f"({probs[row]:.0%})" * samples for row in best_first[:_HINTED_MOVES]})


def _played_out(agent: PolicyAgent, view: View) -> float:
    """The seat's win share with the agent in every seat, over games that agree with the view."""
    worlds, streams = sampled_worlds(view.game, view.batched.positions.records, _PLAYOUTS)
    return float(played_out(agent, worlds, streams)[:, view.seat].mean())
