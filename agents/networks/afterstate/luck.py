"""The exact luck of each die, in a game that can put the values of a whole turn into a table."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from gamenight.agents.networks.afterstate.layers import Model
from gamenight.agents.networks.afterstate.values import stop_valuer
from gamenight.agents.networks.decisions import PAYOFF
from gamenight.envs.compiler.jit import compiled, kernel
from gamenight.envs.compiler.threads import in_slices, usable_cores
from gamenight.envs.core.definition import CHANCE, Facts, Rules, Turn
from gamenight.envs.core.moves import moves_of
from gamenight.envs.core.seats import seat_after
from gamenight.envs.core.streams import STREAM
from gamenight.envs.core.transcripts import Transcripts
from gamenight.envs.support.arrays import Flags, Floats, Ints, Records


def tabled_luck(games: Transcripts, facts: Facts, model: Model) -> Floats:
    """By [row, seat]: the win share after a chance move, less its mean over all the outcomes."""
    game, definition = games.game, games.game.definition
    luck = np.zeros((len(games.records), game.players))
    weigh = _weighing_kernel(definition.rules, definition.turn, facts)
    sizes = (game.num_actions, definition.num_outcomes, max(game.player_counts))
    given = (games.records, games.moves, games.offsets, game.setup, model, *sizes, luck)
    in_slices(lambda part: weigh(part, *given), np.arange(len(games.offsets) - 1), usable_cores(), smallest=4)
    return luck


@cache
def _weighing_kernel(rules: Rules, turn: Turn, facts: Facts) -> Callable[..., None]:
    assert turn.table is not None
    list_stops, (table_rows, row_of, fill_table) = turn.stops, turn.table
    outcome_weights, apply_outcome = rules.outcome_weights, rules.apply_outcome
    settle, value_stops = moves_of(rules).settle, stop_valuer(rules, facts, True)

    @compiled
    def tabulate(
        position: Any, setup: Any, model: Model, values: Floats, is_stop: Flags, table: Floats
    ) -> None:
        """At a turn's first decision. The table is by [row, seat]."""
        players, listed = int(np.int64(setup.players)), np.empty(len(is_stop), np.int32)
        stops = listed[: list_stops(position, setup, listed)]
        action_values, shares = np.zeros(len(is_stop)), np.zeros((len(is_stop), players))
        for action in range(len(is_stop)):
            is_stop[action] = False
        value_stops(position, setup, stops, model, values, action_values, is_stop)
        for stop in stops:
            for place in range(players):
                share = (values[stop, PAYOFF, place] * (players - 1) + 1) / players
                shares[stop, seat_after(position.player, place, players)] = share
        fill_table(position, setup, action_values, shares, table)

    @compiled
    def weigh_die(
        before: Any, setup: Any, real: int, table: Floats, weights: Ints, trial: Records, luck: Floats
    ) -> None:
        count, total = outcome_weights(before, setup, weights), 0
        for outcome in range(count):
            total += weights[outcome]
        for outcome in range(count):
            if weights[outcome]:
                trial[0] = before
                apply_outcome(trial[0], setup, outcome)
                row = min(max(row_of(trial[0], setup), 0), table_rows - 1)
                for seat in range(len(luck)):
                    luck[seat] += ((outcome == real) - weights[outcome] / total) * table[row, seat]

    @kernel
    def weigh(
        games: Ints,
        records: Records,
        moves: Ints,
        offsets: Ints,
        setups: Records,
        model: Model,
        num_actions: int,
        num_outcomes: int,
        most_seats: int,
        luck: Floats,
    ) -> None:
        setup, trial, stream = setups[0], np.empty_like(records[:1]), np.zeros(1, STREAM)
        values, is_stop = np.zeros((num_actions, 2, most_seats), np.float32), np.zeros(num_actions, np.bool_)
        table, weights = np.zeros((table_rows, luck.shape[1])), np.empty(num_outcomes, np.int32)
        for game in games:
            is_new = True
            for row in range(offsets[game], offsets[game + 1] - 1):
                if is_new:
                    # Other dice lead to the first decision: a table that knew the real ones could be biased.
                    trial[0], stream[0].counter = records[row], 0
                    settle(trial[0], setup, stream[0], weights)
                    if trial[0].player >= 0:
                        tabulate(trial[0], setup, model, values, is_stop, table)
                is_new = records[row].player != CHANCE and is_stop[moves[row]]
                if records[row].player == CHANCE:
                    weigh_die(records[row], setup, moves[row], table, weights, trial, luck[row])

    return weigh
