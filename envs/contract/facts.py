"""Checks of the facts that a game lists. Training's kernels trust them, and check no bounds."""

from collections.abc import Callable
from functools import cache

import numpy as np

from gamenight.envs.compiler.jit import kernel
from gamenight.envs.contract.playing import positions, require
from gamenight.envs.core.definition import TERMINAL, Facts, Rules, Turn
from gamenight.envs.core.game import Game
from gamenight.envs.core.moves import mover_describer
from gamenight.envs.core.state_kernels import move_buffer
from gamenight.envs.support.arrays import Floats, Ints, Records


def facts_are_in_range_and_alike_by_either_route(game: Game) -> None:
    for facts in game.facts_by_version.values():
        _check(game, facts)


def _check(game: Game, facts: Facts) -> None:
    describe_each = _describing_kernel(game.definition.rules, game.definition.turn, facts)
    actions = move_buffer(game.num_actions)
    for state in (state for state in positions(game) if state.player >= 0):
        ids = np.zeros((2, game.num_actions, game.players, facts.slots), np.int32)
        amounts = np.ones(ids.shape, np.float32)
        count = describe_each(state.position, game.setup, actions, ids, amounts)
        ids, amounts = ids[:, :count], amounts[:, :count]
        require(((ids >= 0) & (ids < facts.kinds)).all(), "a fact's id is out of range", state)
        require(np.isfinite(amounts).all(), "a fact's amount is not finite", state)
        is_staged = not facts.stages or (ids[..., -1] >= facts.kinds - facts.stages).all()
        require(is_staged, "a seat's last slot holds no stage", state)
        is_alike = np.array_equal(*ids) and np.array_equal(*amounts)
        require(is_alike, "describe_mover and describe give other facts", state)


@cache
def _describing_kernel(rules: Rules, turn: Turn | None, facts: Facts) -> Callable[..., int]:
    list_stops = turn.stops if turn else rules.legal_actions
    apply_action, describe, is_unfinished = rules.apply_action, facts.describe, facts.is_unfinished
    describe_mover = mover_describer(facts)

    @kernel
    def describe_each(position: Records, setups: Records, actions: Ints, ids: Ints, amounts: Floats) -> int:
        """Each afterstate anew, and then from the one before. Returns how many there are."""
        count, mover = 0, position[0].player
        for action in actions[: list_stops(position[0], setups[0], actions)]:
            after = position.copy()
            apply_action(after[0], setups[0], action)
            if after[0].player == TERMINAL or is_unfinished(after[0], setups[0]):
                continue
            describe(after[0], setups[0], ids[0, count], amounts[0, count])
            for seat in range(ids.shape[2]):
                for slot in range(ids.shape[3]):
                    ids[1, count, seat, slot] = ids[0, max(0, count - 1), seat, slot]
                    amounts[1, count, seat, slot] = amounts[0, max(0, count - 1), seat, slot]
            describe_mover(after[0], setups[0], mover, ids[1, count], amounts[1, count])
            count += 1
        return count

    return describe_each


CHECKS = (facts_are_in_range_and_alike_by_either_route,)
