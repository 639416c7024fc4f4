"""What each set of a draft's items is worth to the seat that gets it, by a beam search on that seat alone."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gamenight.agents.networks.afterstate.layers import Model
from gamenight.agents.networks.afterstate.values import stop_valuer, utility
from gamenight.envs.compiler.bits import has, size
from gamenight.envs.compiler.jit import compiled
from gamenight.envs.core.definition import Draft, Facts, Rules
from gamenight.envs.core.fields import dtype_of
from gamenight.envs.core.seats import seat_after
from gamenight.envs.support.arrays import Flags, Floats, Ints, Records

ALIKE = 1e-5  # picks whose values are closer are nearly always mirror images, so one stands for them all


class Plan(NamedTuple):
    """Pickers and seats are counted from the mover. A line is some picks of one picker."""

    tables: Floats  # by [picker, set of items, seat]: the utility after the best line that takes them
    lines: Ints  # by [picker, set of items, rank, pick]
    line_values: Floats  # by [picker, set of items, rank]
    first_values: Floats  # by [picker, action id], of its first pick
    # The rest is room to work in.
    position: Records
    taken: Ints  # by picker
    actions: Ints
    values: Floats
    action_values: Floats
    is_stop: Flags


@compiled
def forget(plan: Plan, picker: int) -> None:
    for held in range(plan.line_values.shape[1]):
        for rank in range(plan.line_values.shape[2]):
            plan.line_values[picker, held, rank] = -np.inf


@compiled
def offer(
    plan: Plan, model: Model, picker: int, line: Ints, action: int, held: int, forecast: Floats
) -> None:
    """Keeps the line and one more action, if that is among the best for the items that they take."""
    value, kept, lines = utility(model, forecast, 0), plan.line_values[picker, held], plan.lines[picker, held]
    rank = 0
    while rank < len(kept) and kept[rank] > value + ALIKE:
        rank += 1
    if rank == len(kept) or kept[rank] >= value - ALIKE:
        return
    for lower in range(len(kept) - 1, rank, -1):
        kept[lower] = kept[lower - 1]
        for pick in range(len(line) + 1):
            lines[lower, pick] = lines[lower - 1, pick]
    for pick in range(len(line)):
        lines[rank, pick] = line[pick]
    kept[rank], lines[rank, len(line)] = value, action
    players = len(plan.tables)
    for place in range(players if rank == 0 else 0):
        plan.tables[picker, held, seat_after(picker, place, players)] = utility(model, forecast, place)


@compiled
def best_of(actions: Ints, action_values: Floats) -> int:
    best = actions[0]
    for action in actions:
        best = action if action_values[action] > action_values[best] else best
    return int(best)


class Tabler(NamedTuple):
    new_plan: Callable[[int, int, Floats], Plan]
    extend: Callable[[Plan, Any, Any, Model, int, Ints, int], None]
    deepen: Callable[[Plan, Any, Any, Model, int, int], None]


@cache
def tabler(rules: Rules, facts: Facts, draft: Draft) -> Tabler:
    items, item_of, _, put_back = draft
    legal_actions, apply_action, is_unfinished = rules.legal_actions, rules.apply_action, facts.is_unfinished
    value_stops, position_dtype = stop_valuer(rules, facts), dtype_of(rules.position)

    @compiled
    def new_plan(players: int, width: int, values: Floats) -> Plan:
        """It keeps `width` lines for each set of items."""
        ids, sets = len(values), 1 << items
        return Plan(
            np.zeros((players, sets, players)),
            np.empty((players, sets, width, items), np.int64),
            np.full((players, sets, width), -np.inf),
            np.zeros((players, ids)),
            np.empty(1, position_dtype),
            np.empty(players, np.int64),
            np.empty(ids, np.int32),
            np.empty_like(values),
            np.empty(ids),
            np.empty(ids, np.bool_),
        )

    @compiled
    def picks_besides(plan: Plan, setup: Any, held: int) -> Ints:
        later, count = plan.position[0], 0
        for index in range(legal_actions(later, setup, plan.actions)):
            plan.actions[count] = plan.actions[index]
            count += not has(held, item_of(later, setup, plan.actions[index]))
        return plan.actions[:count]

    @compiled
    def borrow(plan: Plan, before: Any, setup: Any, model: Model, action: int) -> None:
        """Plays a pick to its end, and puts its item back."""
        later = plan.position[0]
        apply_action(later, setup, action)
        if is_unfinished(later, setup):
            endings = plan.actions[: legal_actions(later, setup, plan.actions)]
            value_stops(later, setup, endings, model, plan.values, plan.action_values, plan.is_stop)
            apply_action(later, setup, best_of(endings, plan.action_values))
        put_back(later, before, setup)

    @compiled
    def extend(
        plan: Plan, position: Any, setup: Any, model: Model, picker: int, line: Ints, held: int
    ) -> None:
        """Offers every next pick after a line. The others make likely picks in between, so that the value
        meets the kind of position that it has learned.
        """
        players, later = len(plan.tables), plan.position[0]
        plan.position[0] = position
        for seat in range(players):
            plan.taken[seat] = 0
        for turn in range(picker + len(line) * players):
            seat = turn % players
            if seat == picker:
                action = line[turn // players]
            else:
                action = best_of(picks_besides(plan, setup, plan.taken[seat]), plan.first_values[seat])
            plan.taken[seat] |= 1 << item_of(later, setup, action)
            borrow(plan, position, setup, model, action)
        actions = picks_besides(plan, setup, held)
        value_stops(later, setup, actions, model, plan.values, plan.action_values, plan.is_stop)
        for action in actions:
            offer(
                plan,
                model,
                picker,
                line,
                action,
                held | 1 << item_of(later, setup, action),
                plan.values[action],
            )
            if not held:
                plan.first_values[picker, action] = plan.action_values[action]

    @compiled
    def deepen(plan: Plan, position: Any, setup: Any, model: Model, picker: int, picks: int) -> None:
        """From a picker's lines of one pick, to those of all that it has of the draft's `picks`."""
        for length in range(1, (picks - picker - 1) // len(plan.tables) + 1):
            for held in range(1 << items):
                for rank in range(plan.lines.shape[2] if size(held) == length else 0):
                    if plan.line_values[picker, held, rank] > -np.inf:
                        extend(
                            plan,
                            position,
                            setup,
                            model,
                            picker,
                            plan.lines[picker, held, rank, :length],
                            held,
                        )

    return Tabler(new_plan, extend, deepen)
