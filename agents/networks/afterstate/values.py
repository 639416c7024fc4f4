"""The values of the afterstates that some stops would leave."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from gamenight.agents.networks.afterstate.layers import Layers, update_sums, upper_layers
from gamenight.agents.networks.decisions import MARGIN, PAYOFF
from gamenight.envs import Game
from gamenight.envs.compiler.jit import compiled, kernel
from gamenight.envs.core.definition import TERMINAL, Facts, Rules
from gamenight.envs.core.fields import dtype_of
from gamenight.envs.core.moves import moves_of
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.seats import seat_after
from gamenight.envs.support.arrays import Floats, Ints, Records

_PRODUCT = 2**18  # multiplications; OpenBLAS does so few on the calling thread, and they stay in cache
_ZERO = np.float32(0)


def leads(game: Game, positions: Positions, movers: Ints, score_unit: float) -> Floats:
    """Each seat's lead over the mean other seat as things stand, by [position, seat from the mover]."""
    out = np.zeros((len(movers), max(game.player_counts)), np.float32)
    _leads_kernel(game.definition.rules)(*positions, movers, score_unit, out)
    return out


@cache
def _leads_kernel(rules: Rules) -> Callable[..., None]:
    write_leads = _lead_writer(rules)

    @kernel
    def all_leads(
        records: Records, setups: Records, setup_of: Ints, movers: Ints, unit: float, out: Floats
    ) -> None:
        for row in range(len(records)):
            write_leads(records[row], setups[setup_of[row]], movers[row], unit, out[row])

    return all_leads


@cache
def _lead_writer(rules: Rules) -> Callable[[Any, Any, int, float, Floats], None]:
    score = rules.score

    @compiled
    def write_leads(position: Any, setup: Any, mover: int, score_unit: float, out: Floats) -> None:
        players = setup.players
        total = 0.0
        for place in range(players):
            out[place] = score(position, setup, seat_after(mover, place, players))
            total += out[place]
        scale = 1 / ((players - 1) * score_unit)
        for place in range(players):
            out[place] = (players * out[place] - total) * scale

    return write_leads


@compiled
def _add_forecasts(outputs: Floats, bias: Floats, players: int, actions: Ints, values: Floats) -> None:
    """The first half of the outputs are the logits of who wins, and the rest the margins still to come."""
    seats = values.shape[2]
    for row in range(len(outputs)):
        top, total = np.float32(-np.inf), _ZERO
        for place in range(players):
            top = max(top, outputs[row, place] + bias[place])
        for place in range(players):
            outputs[row, place] = np.exp(outputs[row, place] + bias[place] - top)
            total += outputs[row, place]
        for place in range(players):
            values[actions[row], PAYOFF, place] = (players * outputs[row, place] / total - 1) / (players - 1)
            values[actions[row], MARGIN, place] += outputs[row, seats + place] + bias[seats + place]


@cache
def stop_valuer(rules: Rules, reads: Facts) -> Callable[[Any, Any, Ints, Layers, float, Floats], None]:
    apply_action = rules.apply_action
    pay = moves_of(rules).pay
    write_leads = _lead_writer(rules)
    describe = reads.describe
    slots = reads.slots
    position_dtype = dtype_of(rules.position)

    @compiled
    def value_stops(
        position: Any, setup: Any, stops: Ints, layers: Layers, score_unit: float, values: Floats
    ) -> None:
        """Writes the final payoffs and margins to expect, by [action, kind, seat from the mover]."""
        mover = position.player
        players = int(np.int64(setup.players))
        table = layers.table
        width, bias = table.shape[1], layers.biases[0]
        facts, amounts = np.zeros((players, slots), np.int32), np.ones((players, slots), np.float32)
        held, weights = np.zeros_like(facts), np.zeros_like(amounts)
        sums = np.zeros((players, width), np.float32)
        after = np.empty(1, position_dtype)
        payoffs = np.empty(players)
        block = max(1, _PRODUCT // (width * width))
        seats = np.empty((players, block, width), np.float32)
        waiting = np.empty(block, np.int64)
        count = 0
        for index in range(len(stops)):
            action = stops[index]
            after[0] = position
            apply_action(after[0], setup, action)
            write_leads(after[0], setup, mover, score_unit, values[action, MARGIN])
            if after[0].player == TERMINAL:
                pay(after[0], setup, payoffs)
                for place in range(players):
                    values[action, PAYOFF, place] = payoffs[seat_after(mover, place, players)]
            else:
                describe(after[0], setup, facts, amounts)
                update_sums(table, facts, amounts, held, weights, sums)
                for place in range(players):
                    seat = seat_after(mover, place, players)
                    for unit in range(width):
                        seats[place, count, unit] = max(_ZERO, sums[seat, unit] + bias[unit])
                waiting[count] = action
                count += 1
            if count == block or (count and index == len(stops) - 1):
                outputs = upper_layers(layers, seats, count)
                _add_forecasts(outputs, layers.value_bias, players, waiting, values)
                count = 0

    return value_stops
