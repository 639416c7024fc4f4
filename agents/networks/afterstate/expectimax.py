"""Rating the legal actions by expectimax over one turn, whose leaves are afterstates."""

import copy
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gamenight.agents.networks.afterstate.draft import drafter
from gamenight.agents.networks.afterstate.draft_tables import best_of
from gamenight.agents.networks.afterstate.inputs import inputs_of
from gamenight.agents.networks.afterstate.layers import Model, model_of
from gamenight.agents.networks.afterstate.luck import tabled_luck
from gamenight.agents.networks.afterstate.values import leads, stop_valuer
from gamenight.agents.networks.decisions import MARGIN, PAYOFF
from gamenight.envs import Game, Views
from gamenight.envs.compiler.jit import compiled, kernel
from gamenight.envs.compiler.threads import in_slices, usable_cores
from gamenight.envs.core.definition import Draft, Facts, Rules, Turn
from gamenight.envs.core.moves import zero
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.transcripts import Transcripts
from gamenight.envs.support.arrays import Flags, Floats, Ints, Tensors

SHARPNESS = 50.0  # scores are logits: at a table of two, one point of win share is worth 1
_SMALLEST_SLICE = 16


class TurnCache(NamedTuple):
    """A turn's stops are valued at its first decision, and hold until it ends. A row for each game."""

    is_new: Flags  # whether the game is at that first decision
    is_stop: Flags  # by [game, action id]
    action_values: Floats  # likewise, to the mover
    values: Floats  # of the stops, by [game, action id, PAYOFF or MARGIN, seat from the mover]
    probs: Floats  # by [game, action id]: that best play from the latest decision ends the turn in that stop

    @classmethod
    def empty(cls, game: Game, count: int) -> "TurnCache":
        shape = (count, game.num_actions)
        values = np.zeros((*shape, 2, max(game.player_counts)), np.float32)
        return cls(
            np.ones(count, np.bool_), np.zeros(shape, np.bool_), np.zeros(shape), values, np.zeros(shape)
        )

    @classmethod
    def size(cls, game: Game) -> int:
        """Of a row, in bytes."""
        return sum(part.nbytes for part in cls.empty(game, 1))


class Expectimax:
    simulations = 0  # of a search of its own, beyond the turn

    def __init__(
        self, name: str, game: Game, weights: Tensors, config: Mapping[str, Any], breadth: int = 0
    ) -> None:
        """In a draft, it follows up `breadth` of the picks."""
        self.game = game
        self._reads = {key: config[key] for key in ("encoder", "facts_version") if key in config}
        inputs = inputs_of(game, config)
        self.model = model_of(name, weights, config, inputs, max(game.player_counts))
        self.draft = game.definition.draft if inputs.are_listed else None  # an observation shows the pool
        self.breadth = breadth

    @property
    def facts(self) -> Facts:
        return inputs_of(self.game, self._reads).facts

    def __call__(self, views: Views) -> tuple[Floats, Floats]:
        scores, values = self.rate_all(views)
        values[:, MARGIN] -= leads(self.game, views.positions, views.seats, self.model.score_unit)
        return scores, values

    def payoffs(self, views: Views) -> tuple[Floats, Floats]:
        """The mover's after each action and every seat's now, in play that cares for nothing but winning."""
        scores, values = self.for_winning().rate_all(views)
        return scores / SHARPNESS, values[:, PAYOFF]

    def with_breadth(self, breadth: int) -> "Expectimax":
        other = copy.copy(self)
        other.breadth = breadth
        return other

    def for_winning(self) -> "Expectimax":
        """The same, without the margin."""
        unbiased = copy.copy(self)
        unbiased.model = self.model._replace(margin_weight=0.0)
        return unbiased

    def luck(self, games: Transcripts) -> Floats:
        """For a game whose turn has a table."""
        return tabled_luck(games, self.facts, self.for_winning().model)

    def scores_of(self, values: Floats) -> Floats:
        """For the first seat of values by [row, PAYOFF or MARGIN, seat]."""
        return SHARPNESS * (values[:, PAYOFF, 0] + self.model.margin_weight * values[:, MARGIN, 0])

    def rate_all(self, views: Views, whole_turn: bool = False) -> tuple[Floats, Floats]:
        return self.rate(views, np.arange(len(views)), usable_cores(), None, whole_turn)

    def rate(
        self, views: Views, rows: Ints, threads: int, turns: TurnCache | None = None, whole_turn: bool = False
    ) -> tuple[Floats, Floats]:
        """Scores and values for those `rows` of the views. A margin here is the whole lead at the end.

        With `turns`, only new turns get values. With `whole_turn`, they are those before a turn's first roll.
        """
        game, definition = self.game, self.game.definition
        rate = _rating_kernel(definition.rules, definition.turn, self.facts, self.draft)
        scores = np.zeros(len(views.legal_actions), np.float32)
        values = np.zeros((len(views), 2, max(game.player_counts)), np.float32)
        given = (views.positions, views.legal_actions, views.offsets, self.model)
        modes = _Modes(turns is not None, whole_turn, self.breadth)

        def rate_slice(part: Ints) -> None:
            rate(part, *given, turns or TurnCache.empty(game, 1), modes, scores, values)

        in_slices(rate_slice, rows, threads, _SMALLEST_SLICE)
        return scores, values


class _Modes(NamedTuple):
    keeps_turns: bool
    whole_turn: bool
    breadth: int


@compiled
def _no_rerolls(position: Any, setup: Any, action_values: Floats, probs: Floats, whole_turn: bool) -> None:
    pass


@compiled
def _are_all_stops(actions: Ints, is_stop: Flags) -> bool:
    for action in actions:
        if not is_stop[action]:
            return False
    return True


@compiled
def _add_expectation(probs: Floats, stop_values: Floats, players: int, out: Floats) -> None:
    for stop in range(len(probs)):
        for place in range(players if probs[stop] else 0):
            out[PAYOFF, place] += probs[stop] * stop_values[stop, PAYOFF, place]
            out[MARGIN, place] += probs[stop] * stop_values[stop, MARGIN, place]


@cache
def _rating_kernel(rules: Rules, turn: Turn | None, facts: Facts, draft: Draft | None) -> Callable[..., None]:
    list_stops, back_up, _ = turn or Turn(rules.legal_actions, _no_rerolls)
    has_turn = turn is not None
    value_stops, add_draft = stop_valuer(rules, facts, has_turn), drafter(rules, facts, draft)

    @compiled
    def begin_turn(
        position: Any, setup: Any, actions: Ints, model: Model, turns: TurnCache, slot: int
    ) -> None:
        """Finds the turn's stops, and values those that can still be reached."""
        is_stop = turns.is_stop[slot]
        listed = np.empty(len(is_stop), actions.dtype)
        stops = listed[: list_stops(position, setup, listed)]
        is_stop[:] = False
        for stop in stops:
            is_stop[stop] = True
        reachable = actions if _are_all_stops(actions, is_stop) else stops
        value_stops(position, setup, reachable, model, turns.values[slot], turns.action_values[slot], is_stop)

    @kernel
    def rate(
        rows: Ints,
        positions: Positions,
        legal: Ints,
        offsets: Ints,
        model: Model,
        turns: TurnCache,
        modes: _Modes,
        scores: Floats,
        values: Floats,
    ) -> None:
        for row in rows:
            position, setup = positions.records[row], positions.setups[positions.setup_of[row]]
            actions = legal[offsets[row] : offsets[row + 1]]
            if not len(actions):
                continue
            slot = row if modes.keeps_turns else 0
            if turns.is_new[slot] or not has_turn:
                begin_turn(position, setup, actions, model, turns, slot)
            action_values = turns.action_values[slot]
            add_draft(position, setup, actions, model, modes.breadth, turns.values[slot], action_values)
            probs = turns.probs[slot]
            zero(probs)
            if not has_turn or _are_all_stops(actions, turns.is_stop[slot]):
                probs[best_of(actions, action_values)] = 1
            else:
                back_up(position, setup, action_values, probs, modes.whole_turn)
            for index in range(len(actions)):
                scores[offsets[row] + index] = SHARPNESS * action_values[actions[index]]
            if turns.is_new[slot]:
                _add_expectation(probs, turns.values[slot], setup.players, values[row])

    return rate
