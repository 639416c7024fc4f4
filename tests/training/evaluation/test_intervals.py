import numpy as np
import pytest
from scipy.stats import binomtest

from gamenight.training.evaluation.intervals import GROUPS, Shares, grouped_means

MATCHES = 1000


def independent(rng, share, shape):
    return rng.binomial(2, share, shape) / 2


def seeds_decide(rng, share, shape):
    """Both games of a seed go the same way, so a seed is worth one flip."""
    return rng.binomial(1, share, shape).astype(float)


def seats_decide(rng, share, shape):
    """Mostly one seat's dice win both games, as between near equals."""
    split = 1.6 * min(share, 1 - share)
    return rng.choice([0, 0.5, 1], shape, p=[1 - share - split / 2, split, share - split / 2])


def six_seats_with_draws(rng, share, shape):
    draw = min(share, 1 - share) / 2
    return rng.multinomial(6, [1 - share - draw / 2, draw, share - draw / 2], shape) @ [0, 0.5, 1] / 6


KINDS = [independent, seeds_decide, seats_decide, six_seats_with_draws]


def interval(samples):
    shares = Shares()
    shares.add(np.asarray(samples, float))
    return shares.ci95()


def simulated(kind, share, seeds):
    samples = kind(np.random.default_rng(6), share, (MATCHES, seeds))
    return samples, np.array([interval(match) for match in samples])


@pytest.mark.parametrize("seeds", [10, 100, 1000])
@pytest.mark.parametrize("share", [0.5, 0.9, 0.999])
@pytest.mark.parametrize("kind", KINDS)
def test_the_interval_covers_the_truth_and_has_a_width(kind, share, seeds):
    low, high = simulated(kind, share, seeds)[1].T
    assert ((low <= share) & (share <= high)).mean() >= 0.93
    assert (high > low).all()


@pytest.mark.parametrize("kind", KINDS)
def test_between_equals_it_is_no_wider_than_it_needs_to_be(kind):
    samples, bounds = simulated(kind, 0.5, 1000)
    needed = 2 * 1.96 * samples.std() / np.sqrt(1000)
    assert needed < np.diff(bounds).mean() < 1.05 * needed


@pytest.mark.parametrize("wins", [0, 1, 13, 40])
def test_for_plain_coin_flips_it_is_clopper_and_pearsons(wins):
    assert interval([1] * wins + [0] * (40 - wins)) == pytest.approx(binomtest(wins, 40).proportion_ci())


@pytest.mark.parametrize("seeds", [1, 5, 10**6])
def test_a_match_of_nothing_but_split_seeds_still_has_a_width(seeds):
    low, high = interval(np.full(seeds, 0.5))
    assert 0 <= low < 0.5 < high <= 1


def test_a_seats_interval_covers_the_truth_and_has_a_width():
    counts = np.full(GROUPS, 8)
    totals = np.random.default_rng(0).binomial(16, 0.55, (MATCHES, GROUPS)) / 2
    assert (
        0.93
        <= np.mean([low <= 0.55 <= high for _, low, high in map(grouped_means, [counts] * MATCHES, totals)])
        <= 0.975
    )
    mean, low, high = grouped_means(counts, counts / 2)
    assert low < mean == 0.5 < high
