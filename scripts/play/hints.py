"""What an agent would play, and how it rates a seat's chances."""

from typing import NamedTuple

import numpy as np

from gamenight.agents.dispatch import Player
from gamenight.agents.luck.rollouts import played_out, sampled_worlds
from gamenight.agents.luck.values import checked_analysis
from gamenight.agents.policy import PolicyAgent
from gamenight.envs import View
from gamenight.scripts.play.champion import Champion

_HINTED_MOVES = 3
_PLAYOUTS = 200


class RatedMove(NamedTuple):
    action: int
    prob: float  # that the agent plays it
    chance: float | None  # of winning after it


class Advice(NamedTuple):
    chance: float | None  # of winning, for the view's seat
    moves: list[RatedMove]  # the best first


class Hint(NamedTuple):
    lines: list[str]
    moves: dict[str, str]  # the best first, each with a remark


def analyzed(player: Player, view: View) -> Advice:
    """By an agent that has `analyze`."""
    probs, action_values, values = checked_analysis(player.name, player.agent, view.batched)
    best_first = np.lexsort([-probs] if action_values is None else [-action_values, -probs])
    chances = [None] * len(probs) if action_values is None else action_values.tolist()
    moves = list(map(RatedMove, view.legal_actions, probs.tolist(), chances))
    return Advice(None if values is None else float(values[0, view.seat]), [moves[row] for row in best_first])


def advice(champion: Champion, view: View) -> Advice:
    """It depends on the view alone, not on the game's seed."""
    agent = champion.player.agent
    champion.player.reseed(np.random.default_rng(0))
    if not isinstance(agent, PolicyAgent):
        return Advice(None, [RatedMove(int(agent.act(view)), 1.0, None)])
    chance, moves = analyzed(champion.player, view)
    return Advice(_played_out(agent, view) if chance is None else chance, moves)


def hint(champion: Champion, view: View) -> Hint:
    agent = champion.player.agent
    chance, moves = advice(champion, view)
    if chance is None or not isinstance(agent, PolicyAgent):
        line = f"{champion.name} gives no estimate of winning. It would play:"
        return Hint([line], {view.describe(moves[0].action): ""})
    lines = [f"{champion.name} puts your chance of winning at {np.clip(chance, 0.01, 0.99):.0%}."]
    samples = agent.checkpoint.description.temperature > 0
    lines.append("Its top moves, and how often it plays each:" if samples else "Its top moves, best first:")
    top = moves[:_HINTED_MOVES]
    return Hint(lines, {view.describe(move.action): f"({move.prob:.0%})" * samples for move in top})


def _played_out(agent: PolicyAgent, view: View) -> float:
    """The seat's win share with the agent in every seat, over games that agree with the view."""
    worlds, streams = sampled_worlds(view.game, view.batched.positions.records, _PLAYOUTS)
    return float(played_out(agent, worlds, streams)[:, view.seat].mean())
