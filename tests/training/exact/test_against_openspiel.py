"""OpenSpiel's own algorithms, through the adapter, are the reference."""

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms.exploitability import exploitability, nash_conv
from open_spiel.python.policy import Policy

from gamenight.agents import Analysis, load_agent
from gamenight.envs import load_game
from gamenight.envs.adapters.openspiel import spiel_game
from gamenight.training import exploit
from tests.training.exact.small_games import SHORT, SMALL, ByHistory


class AsPolicy(Policy):
    def __init__(self, game, agent):
        super().__init__(spiel_game(game), range(game.players))
        self.agent, self.known = agent, {}

    def action_probabilities(self, state, player_id=None):
        key = state.information_state_string()
        if key not in self.known:
            view = state.game_state.view(state.current_player())
            probs = self.agent.analyze(view.batched).probs
            self.known[key] = dict(zip(view.legal_actions, probs.tolist(), strict=True))
        return self.known[key]


class Uniform:
    def analyze(self, views):
        counts = np.diff(views.offsets)
        return Analysis(np.repeat(1 / counts, counts), None, None)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["random", "pretrained", "by history"])
def test_super_hack_overrides_small_table_has_openspiels_exploitability(name):
    agent = ByHistory() if name == "by history" else load_agent(name, SMALL)
    policy = AsPolicy(SMALL, Uniform() if name == "random" else agent)
    theirs = exploitability(policy.game, policy)
    assert theirs > 0
    assert exploit(SMALL, agent, exact=True).exploitability == pytest.approx(theirs, abs=1e-6)


@pytest.mark.parametrize("players", [2, 3])
def test_so_has_a_game_of_ones_own_at_any_table(pig, players):
    game = load_game("pig", players=players, target=3, rounds=1)
    policy = AsPolicy(game, ByHistory())
    result = exploit(game, ByHistory(), exact=True)
    assert result.exploitability == pytest.approx(nash_conv(policy.game, policy) / players, abs=1e-9)
    assert result.gain == pytest.approx(result.exploitability * (players - 1) / players)


class Solved:
    """Plays a table of OpenSpiel's, whose keys are the adapter's information states."""

    def __init__(self, policy):
        self.table = policy.policy_table()

    def act(self, view):
        raise NotImplementedError

    def analyze(self, views):
        keys = ("\n".join((f"seat {view.seat}", *view.history, "", view.text)) for view in views)
        return Analysis(np.array([prob for key in keys for _, prob in sorted(self.table[key])]), None, None)


@pytest.mark.slow
def test_cfr_plus_drives_super_hack_overrides_exploitability_towards_zero():
    """One turn less than the small table has a quarter of its histories."""
    solver, found = pyspiel.CFRPlusSolver(spiel_game(SHORT)), []
    for iteration in range(1, 17):
        solver.evaluate_and_update_policy()
        if iteration in (1, 4, 16):
            found.append(exploit(SHORT, Solved(solver.tabular_average_policy()), exact=True).exploitability)
    assert found[0] > 2 * found[1] > 4 * found[2] > 0
    assert found[2] < 0.03
