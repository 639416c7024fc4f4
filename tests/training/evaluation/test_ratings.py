import itertools

import numpy as np
import pytest

from gamenight.training.evaluation.intervals import GROUPS
from gamenight.training.evaluation.ratings import lone_wins
from gamenight.training.evaluation.ratings import rate as rate_wins

TRUTH = {"random": 0, "weak": 150, "good": 400, "best": 450}


def rate(names, anchor, players, matches):
    return rate_wins(names, anchor, lone_wins(len(names), players, matches))


def pairings(agents, players):
    return list((itertools.combinations if players == 2 else itertools.permutations)(range(agents), 2))


def simulated(rng, players, seeds_a_group, shared_luck):
    """A seat wins in proportion to its strength. With `shared_luck` every match has the same draws."""
    strength, matches = 10 ** (np.array(list(TRUTH.values())) / 400), {}
    luck = rng.random((GROUPS, seeds_a_group, players))
    for lone, table in pairings(len(TRUTH), players):
        luck = luck if shared_luck else rng.random(luck.shape)
        won = luck < strength[lone] / (strength[lone] + (players - 1) * strength[table])
        matches[lone, table] = np.column_stack([np.full(GROUPS, seeds_a_group), won.mean(2).sum(1)])
    return rate(list(TRUTH), 0, players, matches)


def even(seeds, share):
    return np.tile([seeds / GROUPS, share * seeds / GROUPS], (GROUPS, 1))


@pytest.mark.parametrize("players", [2, 3, 6])
def test_ratings_recover_known_strengths(players):
    ratings = simulated(np.random.default_rng(players), players, 200, shared_luck=False)
    assert [one.agent for one in ratings] == ["best", "good", "weak", "random"]
    assert {one.agent: one.rating for one in ratings} == pytest.approx(TRUTH, abs=6)
    assert [one.lead for one in ratings] == pytest.approx([50, 250, 150, None], abs=6)
    assert (ratings[-1].rating, ratings[-1].ci95) == (0, (0, 0))
    assert not any(one.one_sided for one in ratings)


@pytest.mark.parametrize("shared_luck", [False, True])
@pytest.mark.parametrize("players", [2, 4])
def test_intervals_cover_the_truth_about_as_often_as_they_claim(players, shared_luck):
    rng, own, leads = np.random.default_rng(0), [], []
    for _ in range(300):
        ratings = simulated(rng, players, 2, shared_luck)
        own += [one.ci95[0] <= TRUTH[one.agent] <= one.ci95[1] for one in ratings if one.agent != "random"]
        for one, below in itertools.pairwise(ratings):
            leads.append(one.lead_ci95[0] <= TRUTH[one.agent] - TRUTH[below.agent] <= one.lead_ci95[1])
    assert 0.93 <= np.mean(own) <= 0.98
    assert 0.93 <= np.mean(leads) <= 0.98


def test_ten_wins_to_one_are_400_points():
    assert rate("ab", 1, 2, {(0, 1): even(10**6, 10 / 11)})[0].rating == pytest.approx(400, abs=0.01)


@pytest.mark.parametrize(("agents", "seeds"), [(2, 1), (3, 1000), (32, 5 * 10**7)])
def test_agents_that_never_lose_have_finite_ratings_which_are_marked(agents, seeds):
    names = [str(number) for number in range(agents)]
    *others, anchor = rate(names, agents - 1, 2, dict.fromkeys(pairings(agents, 2), even(seeds, 1)))
    assert [one.agent for one in (*others, anchor)] == names
    for one in others:
        assert one.one_sided
        assert np.isfinite(one.ci95).all()
        assert one.ci95[0] < one.rating < one.ci95[1]


def test_a_hopeless_anchor_does_not_blur_the_lead_between_two_others():
    matches = {(0, 1): even(1000, 0.6), (0, 2): even(1000, 1), (1, 2): even(1000, 1)}
    best = rate("abc", 2, 2, matches)[0]
    assert best.lead == pytest.approx(400 * np.log10(1.5), abs=1)
    assert best.lead_ci95[0] > 0


def test_only_agents_linked_to_the_anchor_are_rated():
    assert [one.agent for one in rate("abcd", 0, 2, {(0, 1): even(10, 0.2), (2, 3): even(10, 0.5)})] == [
        "b",
        "a",
    ]
    assert rate("abc", 2, 2, {(0, 1): even(10, 0.2)}) == ()
