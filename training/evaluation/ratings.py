"""Bradley-Terry ratings on the Elo scale. By Luce's rule, a win at a table is one over each other seat."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from gamenight.envs.support.arrays import Floats
from gamenight.training.evaluation.intervals import GROUPS, errors_to_95

ELO = 400 / np.log(10)  # points for each unit of log strength


@dataclass(frozen=True)
class Rating:
    agent: str
    rating: float  # above the anchor; 400 points are ten times the chance to win from a seat
    ci95: tuple[float, float]
    lead: float | None  # over the next agent down
    lead_ci95: tuple[float, float] | None
    # No chain of wins runs both ways between it and the anchor, so it could be any distance away. The prior
    # then sets the rating, and only the bound nearer to 0 means anything.
    one_sided: bool


def lone_wins(agents: int, players: int, matches: Mapping[tuple[int, int], Floats]) -> Floats:
    """`matches[a, b]` has a row for each group of seeds: their count, and the lone `a`'s total share."""
    wins = np.zeros((GROUPS, agents, agents))
    for (lone, table), groups in matches.items():
        wins[:, lone, table] += players * groups[:, 1] * (players - 1)
        wins[:, table, lone] += players * (groups[:, 0] - groups[:, 1])
    return wins


def mixed_wins(agents: int, players: int, meetings: Mapping[tuple[int, int], Floats]) -> Floats:
    """As `lone_wins`, where `meetings[a, b]` has `a`'s shares at the tables that also seated `b`."""
    wins = np.zeros((GROUPS, agents, agents))
    for (winner, loser), groups in meetings.items():
        wins[:, winner, loser] = players * groups[:, 1]
    return wins


def rate(names: Sequence[str], anchor: int, wins: Floats) -> tuple[Rating, ...]:
    """Best first, for the agents that are linked to the anchor. `wins` is by [group, winner, loser]."""
    beat = wins.sum(0) > 1e-6
    linked, mutual = (connected_components(beat, connection=kind)[1] for kind in ("weak", "strong"))
    rated = np.flatnonzero(linked == linked[anchor])
    if len(rated) < 2:
        return ()
    strengths, spread = _fit(wins[wins.any((1, 2))][:, rated][:, :, rated])

    def gap(high: int, low: int) -> tuple[float, tuple[float, float]]:
        middle = float(ELO * (strengths[high] - strengths[low]))
        reach = float(ELO * np.linalg.norm(spread[:, high] - spread[:, low]))
        return middle, (middle - reach, middle + reach)

    order, zero = np.argsort(-strengths, kind="stable").tolist(), rated.tolist().index(anchor)
    ratings = []
    for agent, below in zip(order, [*order[1:], None], strict=True):
        lead, lead_ci95 = (None, None) if below is None else gap(agent, below)
        one_sided = bool(mutual[rated[agent]] != mutual[anchor])
        ratings.append(Rating(names[rated[agent]], *gap(agent, zero), lead, lead_ci95, one_sided))
    return tuple(ratings)


def _fit(wins: Floats) -> tuple[Floats, Floats]:
    """Log strengths from wins by [group, winner, loser], and how far each independent sample moves them.

    That is the sandwich estimate, which allows for shared dice, draws and a model that fits badly. It is
    scaled so that the norm of a difference of two columns is the half-width of that difference's interval.
    """
    import choix  # slow to import, and seldom needed

    groups, agents = wins.shape[:2]
    prior = (1 - np.eye(agents)) / (2 * (agents - 1))  # one drawn game each, shared among the rivals
    total = np.maximum(wins.sum(0), 0) + prior  # with luck taken out, a count can fall below 0
    strengths = choix.ilsr_pairwise_dense(total, max_iter=100_000, tol=1e-7)
    chance = expit(strengths[:, None] - strengths)
    weights = (total + total.T) * chance * chance.T
    information = np.diag(weights.sum(1)) - weights

    surprises = (wins * chance.T - wins.transpose(0, 2, 1) * chance).sum(2)
    sizes = wins.sum((1, 2))
    surprises -= np.outer(sizes / sizes.sum(), surprises.sum(0))
    imagined = np.sqrt(prior) * chance.T  # the prior's games are samples too, so no width is ever 0
    directions = np.eye(agents)[:, None] - np.eye(agents)
    samples = np.vstack([surprises, (imagined[:, :, None] * directions).reshape(-1, agents)])
    # Only differences are determined; adding a constant pins the mean and changes none of them.
    return strengths, errors_to_95(groups) * np.linalg.solve(information + 1, samples.T).T
