"""Checks that a seat gets what it knows, and nothing else."""

from itertools import pairwise

import numpy as np

from gamenight.envs.contract.playing import contents, env_of, play_on, positions, require
from gamenight.envs.core.game import Game


def redealing_changes_nothing_that_a_seat_gets(game: Game) -> None:
    rng, env = np.random.default_rng(0), env_of(game, action_features=True)
    for state in positions(game):
        for seat, agent in enumerate(env.possible_agents):
            view = state.view(seat)
            twin = view.sample(rng)
            seen, seen_again = contents(view), contents(twin.view(seat))
            for name in seen:
                require(seen[name] == seen_again[name], f"seat {seat}'s {name} changes in a sample", state)
            if seat != state.player:
                continue
            named = [[one.notation(a) for a in one.legal_actions()] for one in (state, twin)]
            require(named[0] == named[1], "the mover's actions depend on what it cannot see", state)
            observed = []
            for one in (state, twin):
                env.reset(seed=0, options={"state": one})
                observed.append([part.tobytes() for part in env.observe(agent).values()])
            require(observed[0] == observed[1], "the environment shows the mover a secret", state)


def samples_play_on_to_an_end(game: Game) -> None:
    rng = np.random.default_rng(0)
    for state in positions(game)[::20]:
        *_, end = play_on(state.view(int(rng.integers(game.players))).sample(rng), rng)
        require(np.isclose(sum(end.payoffs()), 0), "a sample's ending is not zero-sum", state)


def views_are_snapshots_and_histories_only_grow(game: Game) -> None:
    rng, state = np.random.default_rng(0), game.new_state()
    views, expected = [], []
    for index, _ in enumerate(play_on(state, rng)):
        if index % 25 == 0:
            views.append(state.view(0))
            expected.append(contents(state.view(0)))
    require([contents(view) for view in views] == expected, "a view changes as its game goes on")
    for earlier, later in pairwise(view.history for view in (*views, state.view(0))):
        require(later[: len(earlier)] == earlier, "a history is rewritten")


CHECKS = (
    redealing_changes_nothing_that_a_seat_gets,
    samples_play_on_to_an_end,
    views_are_snapshots_and_histories_only_grow,
)
