import numpy as np
import pytest

from gamenight.envs import GamenightError, load_game
from gamenight.training import AgentError, compare
from gamenight.training.evaluation.comparing import SequentialTest, rounds_between_looks
from tests.training.evaluation.own_agents import HERE


def simulated(rng, share, margin, with_luck=False):
    """The verdict and the games, for a pairing whose games are coin flips."""
    test = SequentialTest(margin)
    for rounds in rounds_between_looks(10**7, 8, 1024):
        wins = (rng.random((len(rounds), 2)) < share).mean(1)
        luck = with_luck * 0.7 * (wins - share + rng.normal(0, 0.15, len(rounds)))
        test.add(np.array(rounds), wins, luck)
        if (verdict := test.look()[0]) != "undecided":
            return verdict, 2 * rounds.stop
    raise AssertionError


@pytest.mark.slow
@pytest.mark.parametrize("with_luck", [False, True])
@pytest.mark.parametrize(
    ("share", "right"),
    [(0.5, {"within the margin"}), (0.5501, {"stronger"}), (0.48, {"weaker", "within the margin"})],
)
def test_it_errs_at_most_once_in_twenty_although_it_keeps_looking(share, right, with_luck):
    rng = np.random.default_rng(0)
    assert np.mean([simulated(rng, share, 0.05, with_luck)[0] in right for _ in range(100)]) >= 0.95


def test_a_pairing_of_60_to_40_takes_under_a_fifth_of_a_fixed_match():
    rng, fixed = np.random.default_rng(0), (1.96 * 0.5 / 0.01) ** 2
    verdicts, games = zip(*(simulated(rng, 0.6, 0.01) for _ in range(100)), strict=True)
    assert set(verdicts) == {"stronger"}
    assert max(games) < fixed / 5


@pytest.mark.parametrize("players", [2, 3])
def test_verdicts_on_real_games(players):
    game = load_game("pick_a_pen", players=players)
    result = compare(game, "expert", "greedy")
    assert (result.verdict, compare(game, "random", "greedy").verdict) == ("stronger", "weaker")
    assert 0 < result.ci95[0] < result.lead < result.ci95[1]
    assert [one.agent for one in result.matches] == ["expert", "greedy"][: players - 1]
    assert result.games == sum(one.games for one in result.matches) < 400
    assert compare(game, "random", "random", 0.05).verdict == "within the margin"
    assert compare(game, "random", "random", max_games=60).verdict == "undecided"


@pytest.mark.slow
def test_without_luck_a_close_pairing_at_penk_is_settled_sooner():
    pairing = (load_game("penk", players=2), "pretrained", "expert")
    adjusted = compare(*pairing, adjust_luck=True)
    assert adjusted.verdict == "stronger"
    assert compare(*pairing, max_games=adjusted.games).verdict == "undecided"


def test_a_failure_keeps_the_last_look(game):
    with pytest.raises(AgentError) as stopped:
        compare(game, f"{HERE}:tiring", f"{HERE}:Quick")
    assert (stopped.value.result.verdict, stopped.value.result.games) == ("undecided", 16)


@pytest.mark.parametrize("margin", [0, 1, float("nan"), "0.01"])
def test_a_margin_is_a_small_share(game, margin):
    with pytest.raises(GamenightError, match="the margin must be a win share"):
        compare(game, "greedy", "random", margin)
