import pytest

from gamenight.agents import load_agent
from gamenight.agents.pretrained import shipped
from gamenight.envs import GamenightError, load_game
from gamenight.training import evaluate
from tests.scenes import all_variants, full_variants, label

# Against `expert` with two players: some three standard errors of 300 games below the documented figures.
LEAST = {"pick_a_pen": 0.56, "penk": 0.47, "super_hack_override": 0.92, "code_omega": 0.45}


def unseen(game):
    return game.with_options(split="test") if game.name == "code_omega" else game


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("game", all_variants(), ids=label)
def test_a_checkpoint_is_small_and_was_trained_at_every_table(game):
    assert max(path.stat().st_size for path in shipped(game).values()) <= 2_000_000
    assert load_agent("pretrained", game).checkpoint.description.player_counts == list(game.player_counts)


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("game", full_variants(), ids=label)
def test_a_checkpoint_keeps_its_strength_at_tables_of_two_and_four(game):
    assert evaluate(unseen(game), "pretrained", "expert", 300, seed=7).win_share > LEAST[game.name]
    assert evaluate(unseen(game).with_options(players=4), "pretrained", "greedy", 100, seed=7).ci95[0] > 1 / 4


@pytest.mark.slow
@pytest.mark.parametrize("game", [game for game in full_variants() if game.facts], ids=label)
def test_the_first_version_keeps_its_strength_too(game):
    assert evaluate(game, "pretrained-v0", "expert", 300, seed=7).win_share > LEAST[game.name]


@pytest.mark.parametrize("players", [3, 5, 6])
@pytest.mark.slow
def test_super_hack_overrides_checkpoint_keeps_its_lead_at_the_other_tables(players):
    result = evaluate(load_game("super_hack_override", players=players), "pretrained", "expert", 900, seed=7)
    assert result.ci95[0] > 1.4 / players


@pytest.mark.slow
@pytest.mark.parametrize(
    ("players", "against", "least"),
    [(2, "pretrained-v0", 0.51), (4, "greedy", 0.65), (5, "greedy", 0.35), (6, "greedy", 0.32)],
)
def test_it_also_beats_the_first_version_and_tables_that_race(players, against, least):
    game = load_game("super_hack_override", players=players)
    assert evaluate(game, "pretrained", against, 1200, seed=7).win_share > least


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options", "games", "least"),
    [
        ("pick_a_pen", {"level": 1}, 1000, 0.52),
        ("pick_a_pen", {"level": 2}, 200, 0.55),
        ("pick_a_pen", {"level": 3}, 300, 0.51),
        ("penk", {}, 600, 0.511),
    ],
)
def test_a_lookahead_champion_keeps_its_lead_over_the_first_version(name, options, games, least):
    """Each bound is some three standard errors below the documented figure."""
    game = load_game(name, players=2, **options)
    assert evaluate(game, "pretrained", "pretrained-v0", games, 7, adjust_luck=True).adjusted_share > least


@pytest.mark.slow
@pytest.mark.parametrize(("level", "players", "games", "least"), [(1, 3, 2400, 0.32), (3, 4, 1200, 0.24)])
def test_pick_a_pens_champion_holds_its_own_at_a_table_of_the_first_version(level, players, games, least):
    """With bounds as above."""
    game = load_game("pick_a_pen", level=level, players=players)
    assert evaluate(game, "pretrained", "pretrained-v0", games, 7).win_share > least


def test_other_options_warn_and_other_shapes_are_refused():
    with pytest.warns(UserWarning, match="pretrained-v1 was trained with bonus=false"):
        load_agent("pretrained", load_game("pick_a_pen", bonus=True))
    with pytest.raises(GamenightError, match="other shapes than this game; it was trained with rows=4"):
        load_agent("pretrained", load_game("pick_a_pen", rows=5))
