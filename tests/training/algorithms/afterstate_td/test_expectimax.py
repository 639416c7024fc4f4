"""Playing a value network without torch."""

import numpy as np
import pytest
import torch

from gamenight.agents.checkpoint import Checkpoint
from gamenight.agents.networks.afterstate.expectimax import TurnCache
from gamenight.agents.networks.decisions import MARGIN, PAYOFF
from gamenight.agents.policy import PolicyAgent
from gamenight.envs import BatchEnv, GamenightError, load_game
from gamenight.envs.core.positions import Positions
from gamenight.training.algorithms.afterstate_td.network import ValueNetwork
from gamenight.training.config.algorithms import AfterstateConfig
from gamenight.training.config.plan import make_plan
from tests.envs.penk.penk_scenes import after, roll
from tests.scenes import play


def untrained(name, layers=3, encoder="features", skip=True, facts_version=None, **options):
    """A network with large random weights, and its checkpoint."""
    reads = {"encoder": encoder, "facts_version": facts_version}
    config = AfterstateConfig(algo="lookahead", margin_weight=0.5, options=options, **reads)
    plan = make_plan(name, config, "lookahead-v1")
    torch.manual_seed(0)
    network = ValueNetwork(
        plan.games[0], encoder, 10.0, 72, layers, has_skip=skip, facts_version=facts_version
    )
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.12)
    return network, Checkpoint(plan.description(0), network.export_weights())


def agent_for(game, checkpoint):
    return PolicyAgent("mine", game, 0, checkpoint)


def leads(state):
    scores = np.array(state.scores())
    return (scores - (scores.sum() - scores) / (len(scores) - 1)) / 10


def torch_values(network, state, mover):
    """The final payoffs and margins, from the mover."""
    players, margins = state.game.players, np.roll(leads(state), -mover)
    if state.is_terminal:
        return np.stack([np.roll(state.payoffs(), -mover), margins])
    with torch.no_grad():
        outputs = network(Positions(state.position, state.game.setup, np.array([0])), np.array([mover]))
    log_shares, to_come = (part[0, :players].numpy() for part in outputs)
    return np.stack([(players * np.exp(log_shares) - 1) / (players - 1), margins + to_come])


@pytest.mark.bounds
@pytest.mark.parametrize(
    ("name", "layers", "encoder"),
    [
        ("penk", 2, "features"),
        ("penk", 4, "features"),
        pytest.param("pick_a_pen", 3, "raw", marks=pytest.mark.slow),
    ],
)
def test_compiled_code_and_torch_give_the_same_scores_and_values(name, layers, encoder):
    network, checkpoint = untrained(name, layers, encoder, skip=layers > 2)
    batch = BatchEnv([load_game(name, players=count) for count in (2, 3, 4)], 18, 0)
    batch.reset()
    for count in range(54):
        batch.step(batch.sample_actions(), where=3 * np.arange(18) > count)
    views = batch.views()
    scores, values = agent_for(views.game, checkpoint).appraise(views)
    assert scores.std() > 5
    for index, mover in enumerate(views.seats):
        state = batch.state(index)
        rated = dict(zip(state.legal_actions(), scores[views.offsets[index] :], strict=False))
        stops = [action for action in rated if not state.describe(action).startswith("keep")]
        best = max(rated, key=rated.get)
        for stop in {*stops[::5], best} & {*stops}:
            theirs = torch_values(network, play(state.clone(), state.describe(stop)), mover)
            assert rated[stop] / 50 == pytest.approx(theirs[PAYOFF, 0] + 0.5 * theirs[MARGIN, 0], abs=1e-4)
            if stop == best:
                theirs[MARGIN] -= np.roll(leads(state), -mover)
                np.testing.assert_allclose(values[index, :, : state.game.players], theirs, atol=1e-4)
        final_margin = values[index, MARGIN, 0] + leads(state)[mover]
        assert rated[best] / 50 == pytest.approx(values[index, PAYOFF, 0] + 0.5 * final_margin, abs=1e-4)


@pytest.mark.parametrize("turns", [(), ("mark 1x1 2x2; mark 3x3",), ("mark 1x1 1x2 4x3; mark 1x4 2x4 3x4",)])
def test_stops_whose_afterstates_read_the_same_share_a_value_and_no_others_do(turns):
    network, checkpoint = untrained("penk", facts_version=1)
    state = roll(after(*turns), "123455")
    cache, value = TurnCache.empty(state.game, 1), agent_for(state.game, checkpoint).network
    value.rate(state.view(0).batched, np.arange(1), 1, cache)
    stops = np.flatnonzero(cache.is_stop[0])
    assert len(np.unique(cache.action_values[0, stops])) < 0.8 * len(stops)
    for stop in stops:
        theirs = torch_values(network, after(*turns, state.notation(stop)), 0)
        np.testing.assert_allclose(cache.values[0, stop, :, :2], theirs, atol=1e-4)


def test_a_keep_in_penk_is_worth_the_mean_of_what_its_die_can_show():
    state = roll(play(roll(after("mark 2x1; mark 3x3"), "111111"), "keep none"), "12235J")
    agent = agent_for(state.game, untrained("penk")[1])

    def scores(state):
        rated = agent.appraise(state.view(0).batched)[0]
        return dict(zip(map(state.describe, state.legal_actions()), rated, strict=True))

    best = [max(scores(play(state.clone(), "keep 1 2 2 3 J", f"die {die}")).values()) for die in "12345J"]
    assert np.std(best) > 0.1
    assert scores(state)["keep 1 2 2 3 J"] == pytest.approx(np.mean(best), abs=1e-3)


def test_the_last_turn_of_penk_is_exact_whatever_the_weights():
    # Nobody has scored. A 3 or a jolly gives seat 1 its third mark in the last row, and two other faces give
    # it three in the first. That leaves a pair of 1s, 2s, 4s or 5s, which ties.
    state = after("strike 1; mark 5x1", "mark 1x3; mark 5x2", "strike 2")
    state = roll(play(roll(state, "111111"), "keep none"), "333312")
    agent = agent_for(state.game, untrained("penk")[1])
    assert state.describe(agent.act(state.view(1))) == "keep 3 3 3 3"
    chance = 1 - 4 / 36
    np.testing.assert_allclose(
        agent.appraise(state.view(1).batched)[1][0, PAYOFF], [chance, -chance, 0, 0], 1e-5
    )


@pytest.mark.parametrize(
    ("key", "change", "message"),
    [
        ("facts-v0", None, "does not read facts-v0"),
        ("facts-v0", lambda array: array[:-1], "damaged: its weights do not have the shapes"),
        ("trunk.0.bias", None, "damaged: its weights do not have the shapes"),
        ("bias", lambda array: array * np.nan, "not finite"),
    ],
)
def test_penk_weights_that_do_not_fit_are_refused(key, change, message):
    description, weights = untrained("penk")[1]
    array = weights.pop(key)
    with pytest.raises(GamenightError, match=message):
        agent_for(
            load_game("penk"), Checkpoint(description, weights | ({key: change(array)} if change else {}))
        )
