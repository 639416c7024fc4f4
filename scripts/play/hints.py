"""What the champion would play, and how it rates a seat's chances."""

from typing import NamedTuple

import numpy as np

from gamenight.agents.analysis import win_shares
from gamenight.agents.policy import PolicyAgent
from gamenight.envs import BatchEnv, View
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
    rng, batch = np.random.default_rng(0), BatchEnv(view.game, _PLAYOUTS, 0, encoder=None)
    batch.start_from(np.concatenate([view.sample(rng).position for _ in range(_PLAYOUTS)]))
    live = np.ones(_PLAYOUTS, np.bool_)
    actions = np.zeros(_PLAYOUTS, np.int64)
    total = 0.0
    while live.any():
        actions[live] = agent.act_batch(batch.views(live))
        step = batch.step(actions, where=live)
        total += step.final_payoffs[step.done, view.seat].sum()
        live &= ~step.done
    return float(win_shares(np.array(total / _PLAYOUTS), np.array(view.game.players)))
