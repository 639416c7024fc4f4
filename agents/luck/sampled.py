"""The luck of each roll or deal, beside a sample of the others that could have come up."""

from collections.abc import Callable
from functools import cache

import numpy as np

from gamenight.agents.luck.values import Values, with_results
from gamenight.envs import Game
from gamenight.envs.compiler.jit import compiled, kernel
from gamenight.envs.core.definition import CHANCE, Rules
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.state_kernels import move_buffer
from gamenight.envs.core.streams import Stream, below, streams_from, uniform
from gamenight.envs.core.transcripts import Transcripts
from gamenight.envs.support.arrays import Floats, Ints, Records

SAMPLES = 12  # a multiple of a die's six faces
_ROLLS_AT_ONCE = 256


def sampled_luck(values: Values, games: Transcripts, seeds: Ints, repeats: int = 1) -> Floats:
    """A roll is a run of chance moves, and its luck stands in its first row.

    Values that are noisy can be taken `repeats` times of what really came up.
    """
    game = games.game
    edges = np.diff(games.records["player"] == CHANCE, prepend=False).nonzero()[0]
    ends = edges[1::2]
    firsts = edges[0::2][: len(ends)]  # a record may break off within a roll
    owners = np.searchsorted(games.offsets, firsts, "right") - 1
    # Two games with the same dice get the same samples, whose noise then partly cancels as their luck does.
    numbers = np.arange(len(firsts)) - np.searchsorted(owners, owners)
    streams = streams_from(streams_from(seeds[owners]).view(np.uint64) + numbers.astype(np.uint64))
    luck = np.zeros((len(games.records), game.players))
    for start in range(0, len(firsts), _ROLLS_AT_ONCE):
        part = slice(start, start + _ROLLS_AT_ONCE)
        others = _rolled(game, games.positions(firsts[part].repeat(SAMPLES)), streams[part])
        real = games.positions(ends[part].repeat(repeats))
        got = with_results(values, game, real).reshape(-1, repeats, game.players).mean(1)
        usual = with_results(values, game, others).reshape(-1, SAMPLES, game.players).mean(1)
        luck[firsts[part]] = got - usual
    return luck


def _rolled(game: Game, positions: Positions, streams: Records) -> Positions:
    weights = move_buffer(game.definition.num_outcomes)
    _rolling_kernel(game.definition.rules)(positions.records, game.setup, streams, weights)
    return positions


@compiled
def _shuffle(strata: Ints, stream: Stream) -> None:
    for index in range(1, len(strata)):
        other = below(stream, index + 1)
        strata[index], strata[other] = strata[other], strata[index]


@compiled
def _outcome_at(fraction: float, weights: Ints, count: int) -> int:
    total = 0
    for index in range(count):
        total += weights[index]
    ticket, passed = min(int(fraction * total), total - 1), 0
    for index in range(count):
        ticket -= weights[index]
        passed += ticket >= 0
    return passed


@cache
def _rolling_kernel(rules: Rules) -> Callable[[Records, Records, Records, Ints], None]:
    outcome_weights, apply_outcome = rules.outcome_weights, rules.apply_outcome

    @kernel
    def roll_samples(records: Records, setups: Records, streams: Records, weights: Ints) -> None:
        """A Latin hypercube: each sample is a fair roll, and over all of them each die shows each face."""
        strata = np.arange(SAMPLES)
        for roll in range(len(streams)):
            goes_on = True
            while goes_on:
                _shuffle(strata, streams[roll])
                goes_on = False
                for sample in range(SAMPLES):
                    position = records[roll * SAMPLES + sample]
                    if position.player == CHANCE:
                        fraction = (strata[sample] + uniform(streams[roll])) / SAMPLES
                        count = outcome_weights(position, setups[0], weights)
                        apply_outcome(position, setups[0], _outcome_at(fraction, weights, count))
                        goes_on |= position.player == CHANCE

    return roll_samples
