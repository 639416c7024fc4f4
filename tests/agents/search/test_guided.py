import pickle

import numpy as np
import pytest

from gamenight.agents import load_agent, pretrained
from gamenight.agents.checkpoint import read_checkpoint
from gamenight.agents.networks.decisions import PAYOFF
from gamenight.agents.policy import PolicyAgent
from gamenight.agents.search import agent as search_agent
from gamenight.agents.search.agent import SearchAgent
from gamenight.envs import BatchEnv, GamenightError, load_game
from gamenight.training import evaluate, train
from tests.agents.search.positions import endgames, margins
from tests.training.tiny import TINY

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def novice(tmp_path_factory):
    """A checkpoint that has learned next to nothing. A colon in its path is no separator."""
    return train(
        "pick_a_pen", TINY | {"afterstates": False}, steps=1, out=tmp_path_factory.mktemp("runs") / "Try:1"
    ).checkpoint


@pytest.fixture
def views(game):
    batch = BatchEnv([game, game.with_options(players=3)], 300, seed=0)
    batch.reset()
    for _ in range(9):
        batch.step(batch.sample_actions())
    return batch.views()


class Imagined:
    """Stands in for a network: it likes all actions equally, and pays a seat for holding a cell."""

    name = "imagined"
    memory = network = None

    def __init__(self, novice, prize):
        self.checkpoint, self.prize = read_checkpoint(novice), prize

    def appraise(self, views):
        values, players = np.zeros((len(views), 2, 4), np.float32), views.game.players
        holds = views.positions.records["sheets"]["number"][:, :, 0, 2] != 0
        for steps in range(players):
            values[:, PAYOFF, steps] = (
                self.prize * holds[np.arange(len(views)), (views.seats + steps) % players]
            )
        return np.zeros(len(views.legal_actions), np.float32), values


def test_one_simulation_plays_the_prior(game, novice, views):
    chosen = load_agent(f"search:1:{novice}", game, 0).act_batch(views)
    scores = np.split(
        PolicyAgent("", game, 0, read_checkpoint(novice)).appraise(views)[0], views.offsets[1:-1]
    )
    for view, action, own in zip(views, chosen, scores, strict=True):
        assert own[view.legal_actions.index(action)] == pytest.approx(own.max(), abs=1e-5)


@pytest.mark.bounds
def test_each_seat_follows_its_own_value(game, novice):
    table = game.with_options(players=3)
    agent, batch = SearchAgent("", table, 0, 24, Imagined(novice, 50)), BatchEnv(table, 5, seed=0)
    batch.reset()
    for _ in range(3):
        views = batch.views()
        actions = agent.act_batch(views)
        assert {view.describe(action)[-4:] for view, action in zip(views, actions, strict=True)} == {"r1c3"}
        batch.step(actions)


@pytest.mark.bounds
def test_it_finds_the_minimax_move_with_a_network_that_knows_nothing(novice):
    states = endgames()
    agent = SearchAgent("", states[0].game, 0, 150, Imagined(novice, 0))
    for state in states[:12]:
        outcomes = margins(state)
        considered = list(outcomes.values())[:8]
        assert outcomes[agent.act(state.view(state.player))] == max(considered)


def test_it_beats_the_policy_that_guides_it(game, novice):
    assert evaluate(game, f"search:24:{novice}", novice, 60, seed=5).ci95[0] > 0.5


def test_neither_cores_nor_pickling_change_a_move(game, novice, views, monkeypatch):
    agent, moves = load_agent(f"search:8:{novice}", game, 0), []
    for cores in (1, 3):
        monkeypatch.setattr(search_agent, "usable_cores", lambda cores=cores: cores)
        moves.append(pickle.loads(pickle.dumps(agent)).act_batch(views).tolist())
    assert moves[0] == moves[1] == agent.act_batch(views).tolist()


def test_pretrained_names_the_shipped_checkpoint(game, novice, monkeypatch):
    monkeypatch.setattr(pretrained, "shipped", lambda game: {0: novice})
    assert load_agent("search:5:Pretrained", game).guide.checkpoint.description.steps == 128


def test_a_checkpoint_of_another_variant_is_refused(novice):
    with pytest.raises(GamenightError, match="is for pick_a_pen_level1"):
        load_agent(f"search:5:{novice}", load_game("pick_a_pen", level=2))


def test_values_that_are_not_numbers_are_refused(game, novice, views):
    with pytest.raises(GamenightError, match="not finite"):
        SearchAgent("", game, 0, 8, Imagined(novice, np.nan)).act_batch(views)
