"""The values of the afterstates that some stops would leave."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gamenight.agents.networks.afterstate.layers import (
    Described,
    Model,
    first_layer,
    list_changes,
    skipped,
    sum_rows,
    upper_layers,
)
from gamenight.agents.networks.afterstate.twins import first_twin, none_seen
from gamenight.agents.networks.decisions import MARGIN, PAYOFF
from gamenight.envs import Game
from gamenight.envs.compiler.jit import compiled, kernel
from gamenight.envs.compiler.products import product
from gamenight.envs.core.definition import TERMINAL, Facts, Rules
from gamenight.envs.core.fields import dtype_of
from gamenight.envs.core.moves import mover_describer, moves_of
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.seats import seat_after
from gamenight.envs.support.arrays import Flags, Floats, Ints, Records

_BLOCK = 24  # afterstates that go through the upper layers together, and stay in the cache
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


class _Work(NamedTuple):
    """Room to work in. Each afterstate's first layer follows from that of the `first`."""

    first: Described
    sums: Floats
    now: Described
    changed: Ints
    join_bias: Floats  # with the part of the seats whose facts stay the same
    to_come: Floats  # by seat from the mover, as the skip connection has it
    # The rest have a row for each afterstate of a block.
    actions: Ints
    seats: Floats  # the first layer's units, of the seats whose facts change
    hidden: Floats
    outputs: Floats
    forecasts: Floats  # by [row, PAYOFF or MARGIN, seat from the mover], with a spare row


@compiled
def _work_for(model: Model, players: int, changing: int, slots: int, seats: int) -> _Work:
    width, shape = model.table.shape[1], (players, slots)
    return _Work(
        Described(np.empty(shape, np.int32), np.empty(shape, np.float32)),
        np.empty((players, width), np.float32),
        Described(np.zeros(shape, np.int32), np.ones(shape, np.float32)),
        np.empty(slots, np.uint32),
        np.empty((1, width), np.float32),
        np.empty(players, np.float32),
        np.empty(_BLOCK, np.int64),
        np.empty((_BLOCK, changing * width), np.float32),
        np.empty((2, _BLOCK, width), np.float32),
        np.empty((_BLOCK, model.value.shape[1]), np.float32),
        np.empty((_BLOCK + 1, 2, seats), np.float32),
    )


@compiled
def _take_as_first(model: Model, work: _Work, mover: int, changing: int) -> None:
    players, width = work.sums.shape
    for seat in range(players):
        for slot in range(len(work.changed)):
            work.first.facts[seat, slot] = work.now.facts[seat, slot]
            work.first.amounts[seat, slot] = work.now.amounts[seat, slot]
    sum_rows(model, work.first, work.sums)
    units = work.hidden[0]
    for unit in range(width):
        work.join_bias[0, unit] = model.biases[1, unit]
    for place in range(changing, players):
        seat = seat_after(mover, place, players)
        first_layer(model, work.first, work.sums, work.first, seat, work.changed[:0], units)
        product(units[:1], model.join[place * width :], work.join_bias, True)
        work.to_come[place] = skipped(model, units, 0)


@compiled
def _add_row(model: Model, work: _Work, row: int, mover: int, changing: int) -> None:
    """The row's margins begin as the leads, and gain those of the skip connection."""
    players, width = work.sums.shape
    by_seat = work.seats.reshape(_BLOCK * changing, width)
    for place in range(changing):
        seat = seat_after(mover, place, players)
        changed = work.changed[: list_changes(work.first, work.now, seat, work.changed)]
        first_layer(model, work.first, work.sums, work.now, seat, changed, by_seat[row * changing + place :])
        work.to_come[place] = skipped(model, by_seat, row * changing + place)
    total = _ZERO
    for place in range(players):
        total += work.to_come[place]
    for place in range(players):
        work.forecasts[row, MARGIN, place] += (players * work.to_come[place] - total) / (players - 1)


@compiled
def _forecast(outputs: Floats, players: int, forecast: Floats) -> None:
    """It adds to the margins. A seat's logit of winning rises with its final margin, by the slope."""
    seats = forecast.shape[1]
    top, total = np.float32(-np.inf), _ZERO
    for place in range(players):
        forecast[MARGIN, place] += outputs[seats + place]
        outputs[place] += outputs[2 * seats] * forecast[MARGIN, place]
        top = max(top, outputs[place])
    for place in range(players):
        outputs[place] = np.exp(outputs[place] - top)
        total += outputs[place]
    for place in range(players):
        forecast[PAYOFF, place] = (players * outputs[place] / total - 1) / (players - 1)


@compiled
def utility(model: Model, forecast: Floats, place: int) -> float:
    """What a seat plays for."""
    return float(forecast[PAYOFF, place] + model.margin_weight * forecast[MARGIN, place])


@compiled
def _keep_if_best(
    model: Model, forecast: Floats, players: int, action: int, values: Floats, action_values: Floats
) -> None:
    value = utility(model, forecast, 0)
    if not value <= action_values[action]:  # so that a NaN is kept, and reported
        action_values[action] = value
        for place in range(players):
            values[action, PAYOFF, place] = forecast[PAYOFF, place]
            values[action, MARGIN, place] = forecast[MARGIN, place]


@compiled
def _finish_block(model: Model, work: _Work, count: int, values: Floats, action_values: Floats) -> None:
    players = len(work.sums)
    upper_layers(model, work.seats[:count], work.join_bias, work.hidden, work.outputs)
    for row in range(count):
        _forecast(work.outputs[row], players, work.forecasts[row])
        _keep_if_best(model, work.forecasts[row], players, work.actions[row], values, action_values)


@cache
def stop_valuer(
    rules: Rules, reads: Facts, has_turn: bool = False
) -> Callable[[Any, Any, Ints, Model, Floats, Floats, Flags], None]:
    """A `Turn` has so many stops that it pays to look for twins among them."""
    apply_action, legal_actions, pay = rules.apply_action, rules.legal_actions, moves_of(rules).pay
    write_leads = _lead_writer(rules)
    describe, is_unfinished, slots = reads.describe, reads.is_unfinished, reads.slots
    describe_mover = mover_describer(reads)
    only_mover = reads.describe_mover is not None
    position_dtype = dtype_of(rules.position)

    @compiled
    def result(end: Any, setup: Any, mover: int, score_unit: float, forecast: Floats) -> None:
        payoffs = np.empty(setup.players)
        pay(end, setup, payoffs)
        write_leads(end, setup, mover, score_unit, forecast[MARGIN])
        for place in range(setup.players):
            forecast[PAYOFF, place] = payoffs[seat_after(mover, place, setup.players)]

    @compiled
    def value_stops(
        position: Any,
        setup: Any,
        stops: Ints,
        model: Model,
        values: Floats,
        action_values: Floats,
        is_stop: Flags,
    ) -> None:
        """By action id, it writes the final payoffs and margins to expect, and their `utility` to the mover.

        `values` go on by [PAYOFF or MARGIN, seat from the mover]. An unfinished move is no stop, and gets
        the values of the best way to finish it.
        """
        mover = position.player
        players = int(np.int64(setup.players))
        changing = 1 if only_mover else players
        work = _work_for(model, players, changing, slots, values.shape[2])
        trials, endings = np.empty(2, position_dtype), np.empty(len(is_stop), np.int32)
        seen, twins = none_seen(len(stops) * has_turn), stops.copy()
        count, has_first = 0, False
        for index, action in enumerate(stops):
            action_values[action] = -np.inf
            trials[0] = position
            apply_action(trials[0], setup, action)
            is_stop[action] = not is_unfinished(trials[0], setup)
            for ending in range(1 if is_stop[action] else legal_actions(trials[0], setup, endings)):
                after = trials[0 if is_stop[action] else 1]
                if not is_stop[action]:
                    trials[1] = trials[0]
                    apply_action(after, setup, endings[ending])
                if after.player == TERMINAL:
                    result(after, setup, mover, model.score_unit, work.forecasts[_BLOCK])
                    _keep_if_best(model, work.forecasts[_BLOCK], players, action, values, action_values)
                    continue
                if has_first:
                    describe_mover(after, setup, mover, work.now.facts, work.now.amounts)
                else:
                    describe(after, setup, work.now.facts, work.now.amounts)
                    _take_as_first(model, work, mover, changing)
                    has_first = True
                write_leads(after, setup, mover, model.score_unit, work.forecasts[count, MARGIN])
                if has_turn:
                    twins[index] = first_twin(seen, action, work.now, work.forecasts[count, MARGIN])
                    if twins[index] != action:
                        continue
                _add_row(model, work, count, mover, changing)
                work.actions[count] = action
                count += 1
                if count == _BLOCK:
                    _finish_block(model, work, count, values, action_values)
                    count = 0
        _finish_block(model, work, count, values, action_values)
        for index, action in enumerate(stops):
            if twins[index] != action:
                _keep_if_best(model, values[twins[index]], players, action, values, action_values)

    return value_stops
