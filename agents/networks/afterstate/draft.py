"""Rating a pick by how the whole draft would then go."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from gamenight.agents.networks.afterstate.draft_orders import add_up, draft_value
from gamenight.agents.networks.afterstate.draft_tables import ALIKE, Plan, forget, offer, tabler
from gamenight.agents.networks.afterstate.layers import Model
from gamenight.envs.compiler.bits import has
from gamenight.envs.compiler.jit import compiled
from gamenight.envs.core.definition import Draft, Facts, Rules
from gamenight.envs.support.arrays import Floats, Ints

_FEW_ACTIONS = 36  # with more, each costs more and matters less, so the breadth shrinks in proportion
_BREADTH_A_LINE = 8  # so many more picks followed up, for each further line that is kept for a set of items


@compiled
def _no_draft(
    position: Any,
    setup: Any,
    actions: Ints,
    model: Model,
    breadth: int,
    values: Floats,
    action_values: Floats,
) -> None:
    pass


@cache
def drafter(rules: Rules, facts: Facts, draft: Draft | None) -> Callable[..., None]:
    if draft is None:
        return _no_draft
    items, item_of, picks_left, _ = draft
    new_plan, extend, deepen = tabler(rules, facts, draft)

    @compiled
    def follow_up(
        plan: Plan,
        position: Any,
        setup: Any,
        actions: Ints,
        model: Model,
        pool: int,
        breadth: int,
        values: Floats,
        action_values: Floats,
    ) -> None:
        """No item gets more than half of the turns. A pick without a turn stays behind the one before it."""
        picks, no_line = picks_left(position, setup), plan.taken[:0]
        at_first, turns = action_values.copy(), np.zeros(items, np.int64)
        limits = np.full(items, np.inf)  # an item's picks from there up have had their turn
        for _ in range(breadth):
            pick = -1
            for action in actions:
                item = item_of(position, setup, action)
                is_open = at_first[action] < limits[item] and 2 * turns[item] < breadth
                pick = action if is_open and (pick < 0 or at_first[action] > at_first[pick]) else pick
            if pick < 0:
                return
            item = item_of(position, setup, pick)
            forget(plan, 0)
            offer(plan, model, 0, no_line, pick, 1 << item, values[pick])
            deepen(plan, position, setup, model, 0, picks)
            change = draft_value(plan.tables, pool, picks, item, model.rival_noise) - at_first[pick]
            for action in actions:
                is_waiting = at_first[action] < limits[item_of(position, setup, action)]
                if is_waiting and at_first[action] <= at_first[pick]:
                    action_values[action] = at_first[action] + change
            limits[item] = at_first[pick] - ALIKE
            turns[item] += 1

    @compiled
    def add_draft(
        position: Any,
        setup: Any,
        actions: Ints,
        model: Model,
        breadth: int,
        values: Floats,
        action_values: Floats,
    ) -> None:
        """From the picks' own `values`. In any order a seat picks as often, so only differences count.

        At first, a set of items is worth the sum of what each would be alone. But one pick may spoil or
        prepare the next. So with a `breadth`, each seat's are tried together, after so many of the mover's.
        """
        picks, players = picks_left(position, setup), int(np.int64(setup.players))
        if picks < 2 or len(actions) < 2:
            return
        breadth = min(breadth, -(-breadth * _FEW_ACTIONS // len(actions)))
        plan = new_plan(players, 1 + breadth // _BREADTH_A_LINE, values)
        pool, no_line = 0, plan.taken[:0]
        for action in actions:
            held = 1 << item_of(position, setup, action)
            pool |= held
            plan.first_values[0, action] = action_values[action]
            offer(plan, model, 0, no_line, action, held, values[action])
        for picker in range(1, min(picks, players)):
            extend(plan, position, setup, model, picker, no_line, 0)
        for picker in range(players):
            add_up(plan.tables[picker])
            if breadth and picker:
                deepen(plan, position, setup, model, picker, picks)
        later = np.zeros(items)
        for item in range(items):
            if has(pool, item):
                whole = draft_value(plan.tables, pool, picks, item, model.rival_noise)
                later[item] = whole - plan.tables[0, 1 << item, 0]
        for action in actions:
            action_values[action] += later[item_of(position, setup, action)]
        if picks > players:
            follow_up(plan, position, setup, actions, model, pool, breadth, values, action_values)

    return add_draft
