"""Why Super Hack Override's small table is worth solving, by linear programs over its sequences."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from gamenight.envs.super_hack_override.position import Phase
from gamenight.training.exact.best_response import best_response, reach_probs
from gamenight.training.exact.tree import GameTree
from tests.training.exact.small_games import SMALL

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("super_hack_override")]


class Peeking(GameTree):
    """Seat 0 also knows the other's hand."""

    def _state(self, node, history, parent):
        position = node.state().position[0]
        peeks = node.player == 0 and bool(position.phase == Phase.EXECUTE)
        seen = self.histories.extended(history, (str(position.hand[1]),) * peeks)
        return super()._state(node, seen, parent)


def flow(tree, seat):
    """A seat's sequences, with the empty one last, and the matrix by which each state passes its reach on."""
    states = np.flatnonzero(tree.seats == seat)
    sequences, offsets = tree.packed(states)
    matrix = sparse.lil_array((len(states) + 1, len(tree.owners) + 1))
    matrix[np.arange(len(states)).repeat(np.diff(offsets)), sequences] = 1
    matrix[np.arange(len(states)), tree.parents[states]] = -1
    matrix[-1, -1] = 1
    own = np.append(sequences, len(tree.owners))
    return own, matrix.tocsc()[:, own]


def safest(tree, seat, pure=False):
    """The most that a seat can be sure of, and the reach of each sequence that gets it."""
    size = len(tree.owners) + 1
    (own, own_flow), (others, others_flow) = flow(tree, seat), flow(tree, 1 - seat)
    ends = tree.sequences[:, [seat, 1 - seat]].T % size
    payoffs = sparse.csr_array((tree.chances * tree.payoffs[:, seat], ends), (size, size))[own][:, others]
    is_reach = np.arange(len(own) + others_flow.shape[0]) < len(own)
    root = np.eye(1, own_flow.shape[0], own_flow.shape[0] - 1)[0]
    padding = sparse.csr_array((len(root), others_flow.shape[0]))
    found = milp(
        -np.eye(1, len(is_reach), len(is_reach) - 1)[0],
        integrality=is_reach & pure,
        bounds=Bounds(np.where(is_reach, 0, -np.inf), np.where(is_reach, 1, np.inf)),
        constraints=[
            LinearConstraint(sparse.hstack([own_flow, padding]), root, root),
            LinearConstraint(sparse.hstack([-payoffs.T, others_flow.T]), ub=0),
        ],
    )
    reach = np.zeros(size)
    reach[own] = found.x[is_reach]
    return -found.fun, reach[:-1]


def normalised(tree, weights):
    return weights / np.add.reduceat(weights, tree.offsets[:-1])[tree.owners]


@pytest.fixture(scope="module")
def tree():
    return GameTree(SMALL)


def test_its_value_needs_mixed_play_and_most_games_end_before_the_cap(tree):
    values, reaches = zip(*(safest(tree, seat) for seat in (0, 1)), strict=True)
    assert values == pytest.approx((0.15, -0.15))
    equilibrium = normalised(tree, sum(reaches).clip(1e-13))
    assert best_response(tree, equilibrium).payoffs == pytest.approx(values, abs=1e-6)
    assert [safest(tree, seat, pure=True)[0] for seat in (0, 1)] == pytest.approx([0.15, -0.2])
    capped = np.array([node.state().is_capped for node in tree.endings])
    for probs in (equilibrium, normalised(tree, np.ones(len(tree.owners)))):
        assert (tree.chances * reach_probs(tree, probs)[tree.sequences].prod(1)) @ capped < 0.25


def test_seeing_the_other_hand_would_pay():
    assert safest(Peeking(SMALL), 0)[0] == pytest.approx(0.2)
