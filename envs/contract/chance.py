"""Checks that chance is what `chance_outcomes` says."""

import numpy as np
from scipy.special import chdtrc

from gamenight.envs.contract.playing import positions, require
from gamenight.envs.core.batch import BatchEnv
from gamenight.envs.core.game import Game

_DRAWS, _BINS = 3000, 12


def probabilities_sum_to_one(game: Game) -> None:
    for state in positions(game):
        outcomes = state.chance_outcomes()
        require(bool(outcomes) == state.is_chance, "only a chance move must have outcomes", state)
        for outcome, probability in outcomes:
            require(0 <= outcome < game.definition.num_outcomes, "an outcome id is out of range", state)
            require(probability > 0, "an outcome has a negative weight", state)
        require(not outcomes or np.isclose(sum(p for _, p in outcomes), 1), "they do not sum to 1", state)


def the_batch_draws_by_those_probabilities(game: Game) -> None:
    """Each draw is put at a random point of its outcome's stretch of [0, 1). Fair draws land evenly."""
    rng, batch = np.random.default_rng(0), BatchEnv(game, 4, 0, encoder=None, history=True)
    points: list[float] = []
    for _ in range(40):
        batch.reset()
        for _ in range(60):
            batch.step(batch.sample_actions())
        for index in range(batch.num_envs):
            state, run = game.new_state(), 0
            for move in batch.state(index).move_ids:
                if probs := dict(state.chance_outcomes()):
                    points.append(
                        sum(p for id_, p in probs.items() if id_ < move) + rng.random() * probs[move]
                    )
                run = run + 1 if probs else 0
                require(run <= game.definition.max_chance_run, "chance outlasts max_chance_run", state)
                state.apply(move)
            drawn = batch.positions.records[index : index + 1].tobytes()
            require(state.position.tobytes() == drawn, "the batch's moves give another position", state)
        if len(points) >= _DRAWS:
            break
    if points:
        counts, expected = np.histogram(points, _BINS, (0, 1))[0], len(points) / _BINS
        p_value = chdtrc(_BINS - 1, ((counts - expected) ** 2).sum() / expected)
        require(p_value > 1e-5, f"{len(points)} draws do not follow the probabilities (p = {p_value:.1e})")


CHECKS = (probabilities_sum_to_one, the_batch_draws_by_those_probabilities)
