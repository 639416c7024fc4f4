"""What the champion would play, and how it rates a seat's chances."""

from typing import NamedTuple

import numpy as np

from gamenight.agents.networks.decisions import PAYOFF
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
    scores, values = agent.appraise(view.batched)
    players, trained = view.game.players, agent.checkpoint.description
    # A discounted value says "even" until the end is near.
    is_discounted = trained.config.get("discount", 1) < 1
    payoff = _played_out(agent, view) if is_discounted else values[0, PAYOFF, 0]
    share = np.clip((payoff * (players - 1) + 1) / players, 0.01, 0.99)
    lines = [f"{champion.name} puts your chance of winning at {share:.0%}."]
    remarks = [""] * len(scores)
    if trained.temperature:
        probs = np.exp((scores - scores.max()) / trained.temperature)
        remarks = [f"({part:.0%})" for part in probs / probs.sum()]
    lines.append(
        "Its top moves, and how often it plays each:" if trained.temperature else "Its top moves, best first:"
    )
    moves = list(legal_moves(view))
    return Hint(lines, {moves[row]: remarks[row] for row in np.argsort(-scores, stable=True)[:_HINTED_MOVES]})


def _played_out(agent: PolicyAgent, view: View) -> float:
    """The seat's mean payoff with the agent in every seat, over games that agree with the view."""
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
    return total / _PLAYOUTS
