"""Game ids, histories and `on_game_end`, wherever an agent plays."""

from collections import Counter

import gymnasium
import numpy as np
import pytest

from gamenight.envs import load_game, read_records
from gamenight.training import AgentError, evaluate, tournament, train
from tests.scenes import GAMES, brief
from tests.training.tiny import TINY

TERMINAL = -2


class Diarist:
    """It checks that each history goes on from the last under the same id."""

    def __init__(self):
        self.open, self.ended = {}, {}

    def act(self, view):
        key = view.game_id, view.seat
        before = self.open.get(key, ())
        assert key not in self.ended
        assert view.history[: len(before)] == before
        self.open[key] = view.history
        return view.legal_actions[len(view.history) % len(view.legal_actions)]

    def on_game_end(self, view, payoff):
        key = view.game_id, view.seat
        before = self.open.pop(key, ())
        assert key not in self.ended
        assert view.history[: len(before)] == before
        self.ended[key] = view, payoff


class BatchedDiarist(Diarist):
    wants_history = True

    def act_batch(self, views):
        assert views.game_ids.tolist() == [view.game_id for view in views]
        return [self.act(view) for view in views]


@pytest.mark.parametrize("kind", [Diarist, BatchedDiarist])
@pytest.mark.parametrize("name", GAMES)
def test_a_match_ends_each_seat_once_with_the_view_and_payoff_of_its_state(name, kind, tmp_path):
    game, agent = brief(load_game(name, players=3)), kind()
    evaluate(game, "random", agent, 6, record=tmp_path / "a.jsonl")
    evaluate(game, agent, "random", 3, record=tmp_path / "b.jsonl")
    wanted = Counter(
        (seat, record.state.view(seat).history, record.state.view(seat).text, record.state.payoffs()[seat])
        for file in "ab"
        for record in read_records(tmp_path / f"{file}.jsonl")
        for seat in range(3)
        if record.agents[seat] != "random"
    )
    told = Counter((view.seat, view.history, view.text, payoff) for view, payoff in agent.ended.values())
    assert (told, agent.open) == (wanted, {})
    assert len({game_id for game_id, _ in agent.ended}) == 9


def test_a_pick_a_pen_tournament_lets_an_agent_keep_its_memory(game):
    agent = BatchedDiarist()
    tournament(game, {"mine": agent, "greedy": "greedy"}, games=4)
    assert (len(agent.ended), agent.open) == (8, {})


DIARIST = BatchedDiarist()


@pytest.mark.parametrize("algo", ["selfplay", "league", "lookahead", "sb3"])
def test_a_pick_a_pen_training_opponent_is_told_of_its_own_seats(algo):
    DIARIST.__init__()
    train("pick_a_pen", TINY | {"opponents": [f"{__name__}:DIARIST"], "horizon": 40}, algo=algo, steps=1280)
    seats = Counter(game_id for game_id, _ in DIARIST.ended)
    assert len(seats) > 3
    assert not seats.keys() & {game_id for game_id, _ in DIARIST.open}
    for view, _ in DIARIST.ended.values():
        assert (view.player, seats[view.game_id]) == (TERMINAL, view.game.players - 1)


def test_super_hack_override_opponents_in_gymnasium_are_paid_what_the_learner_is_not():
    first, second = Diarist(), BatchedDiarist()
    settings = {"players": 3, "max_turns": 4, "opponents": [first, second], "on_illegal": "forfeit"}
    env, rng = (
        gymnasium.make("gamenight/super_hack_override-v0", **settings).unwrapped,
        np.random.default_rng(0),
    )
    skipped = 0
    for seed in range(40):
        skipped += env.reset(seed=seed % 2)[1]["skipped_games"]
        game_id, done = env.game_state.game_id, False
        while not done:
            mask = env.action_masks() ^ (rng.random() < 0.1)
            _, reward, done, _, _ = env.step(rng.choice(np.flatnonzero(mask)))
        paid = [agent.ended[game_id, (env.seat + 1 + k) % 3][1] for k, agent in enumerate((first, second))]
        assert reward + sum(paid) == pytest.approx(0)
    assert [(len(agent.ended), agent.open) for agent in (first, second)] == [(40 + skipped, {})] * 2


def test_a_pick_a_pen_game_that_is_cut_short_ends_with_no_payoff():
    agent = BatchedDiarist()
    envs = gymnasium.make_vec("gamenight/pick_a_pen-v0", 3, opponents=agent, max_episode_steps=2)
    _, infos = envs.reset(seed=0)
    for _ in range(7):
        infos = envs.step(infos["action_mask"].argmax(1))[-1]
    assert (len(agent.ended), len(agent.open)) == (6, 3)
    assert {(view.player == TERMINAL, payoff) for view, payoff in agent.ended.values()} == {(False, 0)}


def diarist(game):
    MADE.append(Diarist())
    return MADE[-1]


MADE = []


def test_a_seeded_reset_of_some_pick_a_pen_games_keeps_the_memory_of_the_others():
    envs = gymnasium.make_vec("gamenight/pick_a_pen-v0", 3, opponents=f"{__name__}:diarist", seat=1)
    envs.reset(seed=0)
    agent = MADE[-1]
    envs.reset(seed=[5, None, None], options={"reset_mask": np.array([True, False, False])})
    assert (MADE[-1], len(agent.ended), len(agent.open)) == (agent, 1, 3)


def test_play_tells_a_pick_a_pen_agent_of_the_end(command):
    DIARIST.__init__()
    assert command(f"play pick_a_pen --watch --against {__name__}:DIARIST")[0] == 0
    assert ([view.player for view, _ in DIARIST.ended.values()], DIARIST.open) == ([TERMINAL] * 2, {})


def test_a_failure_at_the_end_of_a_pick_a_pen_game_is_the_agents(game):
    class Sore(Diarist):
        def on_game_end(self, view, payoff):
            raise KeyError("lost")

    with pytest.raises(AgentError, match="agent Sore, at the end of a game, raised KeyError") as failure:
        evaluate(game, Sore(), "random", 2)
    assert failure.value.state.is_terminal
