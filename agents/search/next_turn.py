"""The search with an afterstate value, in a game with a `Turn`: the likeliest stops look a turn further."""

import numpy as np

from gamenight.agents.networks.afterstate.expectimax import SHARPNESS, Expectimax, TurnCache
from gamenight.agents.networks.afterstate.playing import apply_each, roll_each, turned
from gamenight.agents.networks.sampling import best_rows, shortfalls
from gamenight.envs import Views
from gamenight.envs.compiler.threads import usable_cores
from gamenight.envs.core.streams import streams_from
from gamenight.envs.core.view import movers_views
from gamenight.envs.support.arrays import Floats, Ints

_WINDOW = 0.015  # of payoff. With no other move so near the best, a closer look seldom changes the choice.
_LEAST_PROB = 0.003


def search_turn(value: Expectimax, views: Views, simulations: int, seeds: Ints) -> Ints:
    """An action for each view. A simulation is the exact expectation over the next turn, after one stop."""
    turns, everyone = TurnCache.empty(views.game, len(views)), np.arange(len(views))
    scores, _ = value.rate(views, everyone, usable_cores(), turns)
    owners, legal = everyone.repeat(np.diff(views.offsets)), views.legal_actions
    behind = shortfalls(scores, views.offsets) / SHARPNESS
    is_near = behind >= -_WINDOW
    weights = turns.probs.copy()
    weights[owners, legal] += is_near * turns.is_stop[owners, legal] * np.exp(behind / _WINDOW)
    weights[np.bincount(owners[is_near], minlength=len(views)) < 2] = 0
    likeliest = np.argsort(-weights, 1, kind="stable")[:, :simulations]
    rows, ranks = np.nonzero(np.take_along_axis(weights, likeliest, 1) > _LEAST_PROB)
    stops = likeliest[rows, ranks]

    # Only the differences are kept, since the other stops' values stay as they were.
    errors = _after_next_turn(value, views, rows, stops, turns.action_values[rows, stops])
    errors -= turns.action_values[rows, stops]
    shares = weights[rows, stops] / np.bincount(rows, weights[rows, stops])[rows]
    turns.action_values[rows, stops] += errors - np.bincount(rows, shares * errors)[rows]
    turns.is_new[:] = False
    scores, _ = value.rate(views, everyone, usable_cores(), turns)
    return np.asarray(legal[best_rows(scores, views.offsets)], np.int64)


def _after_next_turn(value: Expectimax, views: Views, rows: Ints, stops: Ints, at_first: Floats) -> Floats:
    """A stop that ends the game keeps its value."""
    after = views.positions.take(rows)
    apply_each(views.game, after, np.arange(len(rows)), stops, after.records)
    roll_each(views.game, after, streams_from(np.zeros(len(rows), np.int64)))  # any dice will do
    live, found = np.flatnonzero(after.records["player"] >= 0), at_first.copy()
    if len(live):
        following = movers_views(views.games, after.take(live))
        _, values = value.rate_all(following, whole_turn=True)
        values = turned(values, views.seats[rows[live]] - following.seats, following.positions.players)
        found[live] = value.scores_of(values) / SHARPNESS
    return found
