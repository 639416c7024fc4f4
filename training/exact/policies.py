"""Asking an agent for its probabilities in every information state."""

import numpy as np

from gamenight.agents.agent import RandomAgent
from gamenight.agents.baseline import BaselineAgent
from gamenight.agents.dispatch import Player
from gamenight.agents.luck.values import checked_analysis
from gamenight.agents.policy import PolicyAgent
from gamenight.agents.search.agent import SearchAgent
from gamenight.envs import GamenightError, Views
from gamenight.envs.core.game_ids import new_game_id
from gamenight.envs.support.arrays import Floats
from gamenight.training.exact.tree import NO_SEQUENCE, GameTree

_AT_ONCE = 2048
_ROUNDING = 1e-4
_REMEDY = "for a lower bound, train an exploiter instead"


def require_probs(player: Player) -> None:
    """Refuses an agent whose answers would not be the odds with which it plays."""
    agent = player.agent
    if isinstance(agent, RandomAgent | BaselineAgent | PolicyAgent):
        return
    if isinstance(agent, SearchAgent):
        fault = "searches at random, so it does not know how often it plays each action"
    elif not hasattr(agent, "analyze"):
        fault = "has no method analyze(views), to give its probabilities"
    elif player.has_memory:
        fault = "has on_game_end, so its play may depend on more than a view and its history"
    else:
        return
    raise GamenightError(f"{player.name} {fault}; {_REMEDY}")


def probs_of(player: Player, tree: GameTree) -> Floats:
    """By sequence. A recurrent checkpoint is taken through its seat's earlier decisions."""
    memory = player.agent.memory if isinstance(player.agent, PolicyAgent) else None
    probs = np.zeros(len(tree.owners))
    remembered: dict[int, Floats] = {}  # after each information state
    for level in tree.levels:
        for states in np.split(level, range(_AT_ONCE, len(level), _AT_ONCE)):
            views = tree.views(states, np.array([new_game_id() for _ in states]))
            keys, parents = (views.game_ids, views.seats), tree.parents[states].tolist()
            if memory and parents[0] != NO_SEQUENCE:
                memory.write(*keys, np.stack([remembered[tree.owners[parent]] for parent in parents]))
            probs[tree.packed(states)[0]] = _asked(player, views)
            if memory:
                memory.advance(views)
                remembered.update(zip(states.tolist(), memory.read(*keys), strict=True))
    return probs


def _asked(player: Player, views: Views) -> Floats:
    if isinstance(player.agent, RandomAgent | BaselineAgent):
        try:
            return player.agent.probs(views)
        except GamenightError as error:
            raise GamenightError(f"{error}; {_REMEDY}") from None
    with player.generators.in_use():
        probs = checked_analysis(player.name, player.agent, views).probs
    totals = np.add.reduceat(probs, views.offsets[:-1])
    if probs.min() < 0 or np.abs(totals - 1).max() > _ROUNDING:
        raise GamenightError(f"{player.name}.analyze must give probs of at least 0, which sum to 1 in a view")
    normalised: Floats = probs / totals.repeat(np.diff(views.offsets))
    return normalised
