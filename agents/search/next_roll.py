"""The search with an afterstate value, in a game with a draft: the best picks play through the next roll."""

import numpy as np

from gamenight.agents.networks.afterstate.draft_tables import ALIKE
from gamenight.agents.networks.afterstate.expectimax import SHARPNESS, Expectimax
from gamenight.agents.networks.afterstate.playing import play_to_chance, roll_each
from gamenight.agents.networks.sampling import best_rows
from gamenight.envs import Views
from gamenight.envs.core.definition import CHANCE
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.streams import streams_from
from gamenight.envs.support.arrays import Floats, Ints

_CANDIDATES = (4, 2)  # in each round, which has half of the simulations
_WINDOW = 0.1 * SHARPNESS  # a pick that is further behind, for each unit of weight, is no candidate
_ALIKE = ALIKE * SHARPNESS
_TRUST = 24  # rollouts that the value itself counts for
_AT_ONCE = 4096


def search_draft(value: Expectimax, views: Views, simulations: int, seeds: Ints) -> Ints:
    """An action for each view. A view's candidates all meet the same rolls, so most of the luck cancels."""
    scores, _ = value.rate_all(views)
    window = _WINDOW * (1 + value.model.margin_weight)
    owners = np.arange(len(views)).repeat(np.diff(views.offsets))
    chosen = views.legal_actions[best_rows(scores, views.offsets)].astype(np.int64)
    rows = _contenders(scores, owners, _CANDIDATES[0], window)
    actions, owners = views.legal_actions[rows], owners[rows]

    ends, seats = views.positions.take(owners), views.seats[owners]
    before_roll = value.scores_of(play_to_chance(value, views.games, ends, seats, actions))
    estimates, surprises = before_roll.astype(np.float64), np.zeros(len(rows))
    live, played = np.arange(len(rows)), 0
    _choose(chosen, estimates, owners, actions)
    for count in _CANDIDATES:
        live = live[_contenders(estimates[live], owners[live], count, window)]
        worlds = range(played, played + simulations // (len(_CANDIDATES) * count))
        going = live[ends.records["player"][live] == CHANCE]
        totals = _rollout_totals(value, views, ends.take(going), seats[going], seeds[owners[going]], worlds)
        surprises[going] += totals - len(worlds) * before_roll[going]
        played = worlds.stop
        estimates[live] = before_roll[live] + surprises[live] / (played + _TRUST)
        _choose(chosen, estimates[live], owners[live], actions[live])
    return chosen


def _choose(chosen: Ints, scores: Floats, owners: Ints, actions: Ints) -> None:
    """Writes the best action of each of these owners."""
    ranked = np.lexsort((-scores, owners))
    decided, firsts = np.unique(owners[ranked], return_index=True)
    chosen[decided] = actions[ranked[firsts]]


def _contenders(scores: Floats, owners: Ints, most: int, window: float) -> Ints:
    """The rows of each owner's best few, if it has several. Of those that score alike, it takes one."""
    rows = np.lexsort((-scores, owners))
    rows = rows[scores[rows] >= scores[rows[np.searchsorted(owners[rows], owners[rows])]] - window]
    rows = rows[(np.diff(owners[rows], prepend=-1) != 0) | (np.diff(scores[rows], prepend=0) < -_ALIKE)]
    rows = rows[np.arange(len(rows)) - np.searchsorted(owners[rows], owners[rows]) < most]
    contenders: Ints = rows[np.bincount(owners[rows])[owners[rows]] > 1]
    return contenders


def _rollout_totals(
    value: Expectimax, views: Views, starts: Positions, seats: Ints, seeds: Ints, worlds: range
) -> Floats:
    """Each start's scores after one more roll and draft, summed over the worlds."""
    totals, quick = np.zeros(len(seats)), value.with_breadth(0)
    origins = streams_from(seeds).view(np.uint64)
    for first in range(0, len(seats) * len(worlds), _AT_ONCE):
        rows, numbers = np.divmod(
            np.arange(first, min(first + _AT_ONCE, len(seats) * len(worlds))), len(worlds)
        )
        positions = starts.take(rows)
        roll_each(
            views.game, positions, streams_from(origins[rows] + (worlds.start + numbers).astype(np.uint64))
        )
        np.add.at(totals, rows, quick.scores_of(play_to_chance(quick, views.games, positions, seats[rows])))
    return totals
