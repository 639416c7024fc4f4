"""The search with an afterstate value, in a game with a `Turn`: expectimax over the likeliest turns ahead."""

import numpy as np

from gamenight.agents.networks.afterstate.expectimax import SHARPNESS, Expectimax, TurnCache
from gamenight.agents.networks.afterstate.playing import apply_each, roll_each, turned
from gamenight.agents.networks.sampling import best_rows, shortfalls
from gamenight.envs import Views
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.streams import streams_from
from gamenight.envs.core.view import movers_views
from gamenight.envs.support.arrays import Floats, Ints

_WINDOW = 0.03  # of payoff. With no other move so near the best, a closer look seldom changes the choice.
_DOUBT = 0.03  # of payoff: how much better than its value a stop may prove
_RUNNERS_UP = 2  # times that the likely stops are doubted, to find their rivals
_LIKELY = 0.003
_SHRINKAGE = 0.2  # of the common error towards 0, as the weight of a stop without any
_TURNS_AT_ONCE = 256  # bounds the memory at each depth


def search_turn(value: Expectimax, views: Views, simulations: int, seeds: Ints) -> Ints:
    """An action for each view. A simulation is the exact expectation over one later turn."""
    roots = Turns(value, views, whole_turn=False)
    is_near = shortfalls(roots.scores(), views.offsets) >= -SHARPNESS * _WINDOW
    is_close = np.add.reduceat(is_near, views.offsets[:-1], dtype=int) > 1
    roots.deepen(simulations * is_close)
    return np.asarray(views.legal_actions[best_rows(roots.scores(), views.offsets)], np.int64)


class Turns:
    """Nodes at one depth of the trees: a turn for each view, with a value for each of its stops."""

    def __init__(self, value: Expectimax, views: Views, whole_turn: bool) -> None:
        self._value = value
        self._views = views
        self._whole_turn = whole_turn
        self.cache = TurnCache.empty(views.game, len(views))
        self.scores()
        self.cache.is_new[:] = False

    def scores(self) -> Floats:
        return self._back_up(np.arange(len(self._views)), self.cache)

    def expected(self) -> Floats:
        """By [view, PAYOFF or MARGIN, seat from the mover]."""
        rows, stops = np.nonzero(self.cache.probs)
        terms = self.cache.probs[rows, stops, None, None] * self.cache.values[rows, stops]
        return np.add.reduceat(terms, np.searchsorted(rows, np.arange(len(self._views))))

    def deepen(self, budgets: Ints) -> None:
        """Values some stops by the turns after them, with at most so many simulations for each view."""
        cache, searched = self.cache, np.flatnonzero(budgets)
        rows, stops = np.nonzero(cache.is_stop & (budgets > 0)[:, None])
        goes_on = self._after(rows, stops).records["player"] >= 0  # the others' values are exact
        rows, stops = rows[goes_on], stops[goes_on]
        # Twins have the very same value, and one is searched for all.
        _, firsts, twin_of = np.unique(rows + 1j * cache.action_values[rows, stops], True, True)
        weights = np.bincount(twin_of, self._weights(searched)[rows, stops]).astype(float)
        errors = self._errors(rows[firsts], stops[firsts], weights, budgets)[twin_of]
        cache.values[rows, stops] += errors
        cache.action_values[rows, stops] += self._value.scores_of(errors) / SHARPNESS
        self._back_up(searched, cache)

    def _errors(self, rows: Ints, stops: Ints, weights: Floats, budgets: Ints) -> Floats:
        """What the search adds to each stop's values. A view's stops share its budget by weight."""
        values = self.cache.values[rows, stops]
        weights = weights / np.bincount(rows, weights)[rows].clip(1)
        shares = (budgets[rows] * weights).astype(np.int64)
        chosen, errors = np.flatnonzero(shares), np.zeros(values.shape)
        for first in range(0, len(chosen), _TURNS_AT_ONCE):
            part = chosen[first : first + _TURNS_AT_ONCE]
            errors[part] = self._search_after(rows[part], stops[part], shares[part] - 1) - values[part]

        # Much of an error is common to a turn's stops, so those not searched get the mean of the others'.
        totals = np.zeros((len(budgets), *values.shape[1:]))
        np.add.at(totals, rows[chosen], weights[chosen, None, None] * errors[chosen])
        counted = np.bincount(rows[chosen], weights[chosen], len(budgets)) + _SHRINKAGE
        errors[shares == 0] = (totals / counted[:, None, None])[rows[shares == 0]]
        return errors

    def _back_up(self, rows: Ints, cache: TurnCache) -> Floats:
        return self._value.rate(self._views, rows, 1, cache, self._whole_turn)[0]

    def _after(self, rows: Ints, stops: Ints) -> Positions:
        """At the next turn's first decision. Any dice will do, since its value is taken before the roll."""
        game, after = self._views.game, self._views.positions.take(rows)
        apply_each(game, after, np.arange(len(rows)), stops, after.records)
        roll_each(game, after, streams_from(np.zeros(len(rows), np.int64)))
        return after

    def _weights(self, rows: Ints) -> Floats:
        """How likely each stop is: as things stand, or if the likelier ones proved worse than they seem."""
        cache = self.cache
        weights = cache.probs.copy()
        for _ in range(_RUNNERS_UP):
            doubted = cache.action_values - _DOUBT * (weights > _LIKELY)
            trial = cache._replace(action_values=doubted, probs=np.zeros_like(weights))
            self._back_up(rows, trial)
            weights = np.maximum(weights, trial.probs)
        return weights

    def _search_after(self, rows: Ints, stops: Ints, budgets: Ints) -> Floats:
        """The stops' values by the next turn, in the form of those that they replace."""
        views = movers_views(self._views.games, self._after(rows, stops))
        following = Turns(self._value, views, whole_turn=True)
        if budgets.any():
            following.deepen(budgets)
        return turned(following.expected(), self._views.seats[rows] - views.seats, views.positions.players)
