"""The exact best response of each seat to a policy that holds all the others."""

from typing import NamedTuple

import numpy as np

from gamenight.envs import GamenightError, View
from gamenight.envs.support.arrays import Floats
from gamenight.training.exact.tree import NO_SEQUENCE, GameTree


class BestResponse(NamedTuple):
    payoffs: Floats  # expected, in each seat
    action_values: Floats  # by sequence, each times the chance that the others let its state come about


def reach_probs(tree: GameTree, probs: Floats) -> Floats:
    """By sequence: the product of its seat's own probabilities."""
    reach = np.append(probs, 1.0)
    for level in tree.levels:
        sequences, offsets = tree.packed(level)
        reach[sequences] *= reach[tree.parents[level]].repeat(np.diff(offsets))
    return reach


def best_response(tree: GameTree, probs: Floats) -> BestResponse:
    reach = reach_probs(tree, probs)[tree.sequences]
    values, payoffs = np.zeros(len(probs) + 1), np.zeros(tree.game.players)
    for seat in range(tree.game.players):
        others = tree.chances * np.delete(reach, seat, 1).prod(1)
        values[NO_SEQUENCE] = 0
        np.add.at(values, tree.sequences[:, seat], others * tree.payoffs[:, seat])
        for level in reversed(tree.levels):
            states = level[tree.seats[level] == seat]
            sequences, offsets = tree.packed(states)
            np.add.at(values, tree.parents[states], np.maximum.reduceat(values[sequences], offsets[:-1]))
        payoffs[seat] = values[NO_SEQUENCE]
    return BestResponse(payoffs, values[:-1])


class BestResponseAgent:
    """Plays it in any seat, by the view's history."""

    name = "exploiter"

    def __init__(self, tree: GameTree, response: BestResponse) -> None:
        self._game = tree.game
        self._histories = tree.histories
        self._actions: dict[tuple[int, int], int] = {}
        for state in tree.states:
            actions = list(state.node.moves)
            values = response.action_values[state.first : state.first + len(actions)]
            self._actions[state.node.player, state.history] = actions[values.argmax()]

    def act(self, view: View) -> int:
        if view.game != self._game:
            raise GamenightError(f"this best response is for {self._game!r}, not {view.game!r}")
        return self._actions[view.seat, self._histories.extended(0, view.history)]
