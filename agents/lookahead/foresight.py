"""Rating the legal actions by the values of the stops that they lead to."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gamenight.agents.lookahead.inputs import reading_of
from gamenight.agents.lookahead.leaves import leads_of, valuer_of
from gamenight.agents.lookahead.network import Layers, layers_of
from gamenight.agents.scorer import MARGIN, PAYOFF
from gamenight.envs import Game, GamenightError, Views
from gamenight.envs.compiler.jit import compiled, kernel
from gamenight.envs.compiler.threads import in_slices, usable_cores
from gamenight.envs.core.definition import Facts, Rules, Turn
from gamenight.envs.core.state_kernels import move_buffer
from gamenight.envs.support.arrays import Flags, Floats, Ints, Records, Tensors

_SHARPNESS = 50.0  # scores are logits: at a table of two, one point of win share is worth 1
_SMALLEST_SLICE = 16


class Memory(NamedTuple):
    """What is known of some turns' stops, by [turn, action id]. It holds until the turn ends."""

    is_stop: Flags
    worth: Floats  # to the mover
    values: Floats  # and then by [kind, seat from the mover]

    @classmethod
    def of(cls, game: Game, turns: int) -> "Memory":
        shape = (turns, game.num_actions)
        values = np.zeros((*shape, 2, max(game.player_counts)), np.float32)
        return cls(np.zeros(shape, np.bool_), np.zeros(shape), values)


class Foresight:
    """A value network at a game's table. Margins are leads at the end, in units of `score_unit`."""

    def __init__(self, name: str, game: Game, weights: Tensors, config: Mapping[str, Any]) -> None:
        self._game, self._encoder = game, config.get("encoder", "")
        self._layers = layers_of(name, weights, reading_of(game, self._encoder), max(game.player_counts))
        try:
            self._units = float(config["score_unit"]), float(config["margin_weight"])
        except (KeyError, TypeError, ValueError):
            raise GamenightError(f"{name} is damaged: its config lacks score_unit or margin_weight") from None

    def appraise(self, views: Views) -> tuple[Floats, Floats]:
        """As `PolicyAgent.appraise`, whose margins are those still to come."""
        everyone = np.arange(len(views))
        scores, values = self.rate(views, everyone, usable_cores())
        leads, rules = np.zeros_like(values), self._game._definition.rules
        leads_kernel(rules)(
            views._positions, views._setups, views._setup_of, views.seats, self._units[0], leads
        )
        return scores, values - leads

    def rate(
        self, views: Views, rows: Ints, threads: int, memory: Memory | None = None, new: Flags | None = None
    ) -> tuple[Floats, Floats]:
        """Scores and values for those `rows` of the views.

        With a `memory` of each view's turn, only `new` turns are looked at afresh, and their values are those
        expected before their first roll.
        """
        game = self._game
        rate = _rating_kernel(
            game._definition.rules, game._definition.turn, reading_of(game, self._encoder).facts
        )
        scores = np.zeros(len(views.legal_actions), np.float32)
        values = np.zeros((len(views), 2, max(game.player_counts)), np.float32)
        given = (views._positions, views._setups, views._setup_of, views.legal_actions, views.offsets)
        afresh = np.ones(len(views), np.bool_) if new is None else new

        def task(part: Ints) -> None:
            room = (memory or Memory.of(game, 1), move_buffer(game.num_actions))
            rate(part, *given, self._layers, *self._units, afresh, memory is not None, *room, scores, values)

        in_slices(task, rows, threads, _SMALLEST_SLICE)
        return scores, values


@compiled
def _no_rerolls(position: Any, setup: Any, worth: Floats, odds: Floats, whole_turn: bool) -> None:
    pass


@cache
def _rating_kernel(rules: Rules, turn: Turn | None, reads: Facts) -> Callable[..., None]:
    list_stops, back_up = turn or Turn(rules.legal_actions, _no_rerolls)
    value_stops = valuer_of(rules, reads)

    @kernel
    def rate(
        rows: Ints,
        positions: Records,
        setups: Records,
        setup_of: Ints,
        legal: Ints,
        offsets: Ints,
        layers: Layers,
        score_unit: float,
        margin_weight: float,
        afresh: Flags,
        remembers: bool,
        memory: Memory,
        listed: Ints,
        scores: Floats,
        expected: Floats,
    ) -> None:
        for row in rows:
            position, setup, actions = (
                positions[row],
                setups[setup_of[row]],
                legal[offsets[row] : offsets[row + 1]],
            )
            if not len(actions):
                continue
            slot = row if remembers else 0
            is_stop, worth, values = memory.is_stop[slot], memory.worth[slot], memory.values[slot]
            stops = listed[: list_stops(position, setup, listed)] if afresh[row] else listed[:0]
            if afresh[row]:
                is_stop[:] = False
            for action in stops:
                is_stop[action] = True
            must_stop = True
            for action in actions:
                must_stop &= is_stop[action]
            if afresh[row]:
                needed = actions if must_stop else stops
                value_stops(position, setup, needed, layers, score_unit, values)
                for action in needed:
                    worth[action] = values[action, PAYOFF, 0] + margin_weight * values[action, MARGIN, 0]
            odds = np.zeros(len(worth))
            if must_stop:
                best = actions[0]
                for action in actions:
                    best = action if worth[action] > worth[best] else best
                odds[best] = 1
            else:
                back_up(position, setup, worth, odds, remembers)
            for index in range(len(actions)):
                scores[offsets[row] + index] = _SHARPNESS * worth[actions[index]]
            for stop in range(len(odds) if afresh[row] else 0):
                if odds[stop]:
                    for place in range(setup.players):
                        expected[row, PAYOFF, place] += odds[stop] * values[stop, PAYOFF, place]
                        expected[row, MARGIN, place] += odds[stop] * values[stop, MARGIN, place]

    return rate


@cache
def leads_kernel(rules: Rules) -> Callable[[Records, Records, Ints, Ints, float, Floats], None]:
    write_leads = leads_of(rules)

    @kernel
    def leads(
        positions: Records, setups: Records, setup_of: Ints, seats: Ints, score_unit: float, out: Floats
    ) -> None:
        for row in range(len(positions)):
            write_leads(positions[row], setups[setup_of[row]], seats[row], score_unit, out, row)

    return leads
