import numpy as np
import pytest
from scipy import stats

from gamenight.training.evaluation.intervals import Shares
from gamenight.training.sweeps.results import SweepRun
from gamenight.training.sweeps.statistics import Sample, band, contrasts
from gamenight.training.sweeps.summary import compared

EXACT = [(0.5, 0.5)]


def test_it_is_welchs_test_and_students_interval():
    first, second = [0.61, 0.55, 0.58, 0.66], [0.5, 0.52, 0.49]
    (found,) = contrasts([(Sample.of(first, EXACT), Sample.of(second, EXACT))])
    wanted = stats.ttest_ind(first, second, equal_var=False)
    assert [*found.ci95, found.p_value] == pytest.approx([*wanted.confidence_interval(), wanted.pvalue])
    assert Sample.of(first, EXACT).ci95() == pytest.approx(stats.ttest_1samp(first, 0).confidence_interval())


def runs_of(setting, shares, games):
    """`shares` is by [seed, opponent]."""
    for seed, row in enumerate(shares):
        matches = [
            {"against": str(against), "games": games, "fair_share": 0.5, "met_in_training": False}
            | {"win_share": share, "ci95": Shares(games, share * games, share * games).ci95()}
            for against, share in enumerate(row)
        ]
        yield SweepRun(setting, seed, "", None, 1, tuple(matches))


STRENGTHS = {
    "normal": lambda rng, shape: rng.normal(0.5, 0.05, shape),
    "the matches' luck alone": lambda rng, shape: np.full(shape, 0.5),
    "near the ceiling": lambda rng, shape: 1 - rng.exponential(0.002, shape),
    "some seeds fail": lambda rng, shape: np.where(rng.random((*shape[:-1], 1)) < 0.4, 0.2, 0.8).repeat(
        2, -1
    ),
}


def called_different(kind, seeds, trials, lead=0.0):
    """The share of sweeps of two settings with any verdict, against either of two opponents."""
    rng = np.random.default_rng(seeds)
    strengths = STRENGTHS[kind](rng, (trials, 2, seeds, 2)) + np.array([lead, 0])[:, None, None]
    verdicts = []
    for first, second in rng.binomial(2000, strengths.clip(0, 1)) / 2000:
        _, differences = compared([*runs_of("a", first, 2000), *runs_of("b", second, 2000)])
        verdicts.append({one.better for one in differences} - {None})
    return np.mean([bool(one) for one in verdicts]), np.mean(["b" in one for one in verdicts])


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [3, 5])
@pytest.mark.parametrize("kind", STRENGTHS)
def test_equal_settings_are_seldom_called_different(kind, seeds):
    assert called_different(kind, seeds, 1000)[0] <= 0.07


def test_a_large_lead_is_found_and_the_right_way_round():
    found, backwards = called_different("normal", 5, 60, lead=0.15)
    assert (found > 0.9, backwards) == (True, 0)


def test_one_seed_or_seeds_that_agree_by_luck_give_no_verdict():
    lone = [*runs_of("a", [[0.9]], 2000), *runs_of("b", [[0.1]], 2000)]
    (share, _), (difference,) = compared(lone)
    assert (share.ci95, difference.ci95, difference.better) == (None, None, None)
    agreeing = [*runs_of("a", [[1.0]] * 3, 20), *runs_of("b", [[0.95]] * 3, 20)]
    assert compared(agreeing)[1][0].verdict == "these seeds cannot tell them apart"


def test_a_band_covers_only_what_every_seed_does():
    found = band([([1, 2, 3, 4], [0.1, 0.2, 0.3, 0.4]), ([1.5, 3.5], [0.35, 0.55])])
    assert (found.x.tolist(), found.mean.tolist()) == ([1.5, 3.5], pytest.approx([0.25, 0.45]))
    shares = [0.5, 0.52, 0.57]
    found = band([([9], [share]) for share in shares])
    assert [*found.low, *found.high] == pytest.approx(stats.ttest_1samp(shares, 0).confidence_interval())
