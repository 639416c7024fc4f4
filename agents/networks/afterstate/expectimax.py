"""Rating the legal actions by expectimax over one turn, whose leaves are afterstates."""

import copy
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gamenight.agents.checkpoint import Checkpoint
from gamenight.agents.networks.afterstate.inputs import inputs_of
from gamenight.agents.networks.afterstate.layers import Layers, layers_of
from gamenight.agents.networks.afterstate.luck import tabled_luck
from gamenight.agents.networks.afterstate.values import leads, stop_valuer
from gamenight.agents.networks.decisions import MARGIN, PAYOFF, Network, OwnEncoder
from gamenight.envs import Game, GamenightError, Views
from gamenight.envs.compiler.jit import compiled, kernel
from gamenight.envs.compiler.threads import in_slices, usable_cores
from gamenight.envs.core.definition import Facts, Rules, Turn
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.transcripts import Transcripts
from gamenight.envs.support.arrays import Flags, Floats, Ints, Tensors

_SHARPNESS = 50.0  # scores are logits: at a table of two, one point of win share is worth 1
_SMALLEST_SLICE = 16


class TurnCache(NamedTuple):
    """A turn's stops are valued at its first decision, and hold until it ends. A row for each game."""

    is_new: Flags  # whether the game is at that first decision
    is_stop: Flags  # by [game, action id]
    action_values: Floats  # likewise, to the mover
    values: Floats  # of the stops, by [game, action id, PAYOFF or MARGIN, seat from the mover]

    @classmethod
    def empty(cls, game: Game, count: int) -> "TurnCache":
        shape = (count, game.num_actions)
        values = np.zeros((*shape, 2, max(game.player_counts)), np.float32)
        return cls(np.ones(count, np.bool_), np.zeros(shape, np.bool_), np.zeros(shape), values)


class _Model(NamedTuple):
    layers: Layers
    score_unit: float
    margin_weight: float


class Expectimax:
    def __init__(self, name: str, game: Game, weights: Tensors, config: Mapping[str, Any]) -> None:
        self._game = game
        self._encoder = config.get("encoder", "")
        layers = layers_of(name, weights, inputs_of(game, self._encoder), max(game.player_counts))
        try:
            self._model = _Model(layers, float(config["score_unit"]), float(config["margin_weight"]))
        except (KeyError, TypeError, ValueError):
            raise GamenightError(f"{name} is damaged: its config lacks score_unit or margin_weight") from None

    def __call__(self, views: Views) -> tuple[Floats, Floats]:
        scores, values = self.rate(views, np.arange(len(views)), usable_cores())
        values[:, MARGIN] -= leads(self._game, views.positions, views.seats, self._model.score_unit)
        return scores, values

    def payoffs(self, views: Views) -> tuple[Floats, Floats]:
        """The mover's after each action and every seat's now, in play that cares for nothing but winning."""
        unbiased = copy.copy(self)
        unbiased._model = self._model._replace(margin_weight=0.0)
        scores, values = unbiased.rate(views, np.arange(len(views)), usable_cores())
        return scores / _SHARPNESS, values[:, PAYOFF]

    def luck(self, games: Transcripts) -> Floats:
        """For a game whose turn has a table."""
        return tabled_luck(games, inputs_of(self._game, self._encoder).facts, self._model.layers)

    def rate(
        self, views: Views, rows: Ints, threads: int, turns: TurnCache | None = None
    ) -> tuple[Floats, Floats]:
        """Scores and values for those `rows` of the views. A margin here is the whole lead at the end.

        With `turns`, only new turns get values, which are those expected before their first roll.
        """
        game = self._game
        rate = _rating_kernel(
            game.definition.rules, game.definition.turn, inputs_of(game, self._encoder).facts
        )
        scores = np.zeros(len(views.legal_actions), np.float32)
        values = np.zeros((len(views), 2, max(game.player_counts)), np.float32)
        given = (views.positions, views.legal_actions, views.offsets, self._model)

        def rate_slice(part: Ints) -> None:
            rate(part, *given, turns or TurnCache.empty(game, 1), turns is not None, scores, values)

        in_slices(rate_slice, rows, threads, _SMALLEST_SLICE)
        return scores, values


def load(name: str, game: Game, checkpoint: Checkpoint, encoder: OwnEncoder | str) -> Network:
    return Expectimax(name, game, checkpoint.weights, checkpoint.description.config)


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
def _best(actions: Ints, action_values: Floats) -> int:
    best = actions[0]
    for action in actions:
        best = action if action_values[action] > action_values[best] else best
    return int(best)


@compiled
def _add_expectation(probs: Floats, stop_values: Floats, players: int, out: Floats) -> None:
    for stop in range(len(probs)):
        for place in range(players if probs[stop] else 0):
            out[PAYOFF, place] += probs[stop] * stop_values[stop, PAYOFF, place]
            out[MARGIN, place] += probs[stop] * stop_values[stop, MARGIN, place]


@cache
def _rating_kernel(rules: Rules, turn: Turn | None, facts: Facts) -> Callable[..., None]:
    list_stops, back_up, _ = turn or Turn(rules.legal_actions, _no_rerolls)
    value_stops = stop_valuer(rules, facts)

    @compiled
    def begin_turn(
        position: Any, setup: Any, actions: Ints, model: _Model, turns: TurnCache, slot: int
    ) -> None:
        """Finds the turn's stops, and values those that can still be reached."""
        is_stop, values = turns.is_stop[slot], turns.values[slot]
        listed = np.empty(len(is_stop), actions.dtype)
        stops = listed[: list_stops(position, setup, listed)]
        is_stop[:] = False
        for stop in stops:
            is_stop[stop] = True
        reachable = actions if _are_all_stops(actions, is_stop) else stops
        value_stops(position, setup, reachable, model.layers, model.score_unit, values)
        for stop in reachable:
            margin = model.margin_weight * values[stop, MARGIN, 0]
            turns.action_values[slot, stop] = values[stop, PAYOFF, 0] + margin

    @kernel
    def rate(
        rows: Ints,
        positions: Positions,
        legal: Ints,
        offsets: Ints,
        model: _Model,
        turns: TurnCache,
        keeps_turns: bool,
        scores: Floats,
        values: Floats,
    ) -> None:
        for row in rows:
            position, setup = positions.records[row], positions.setups[positions.setup_of[row]]
            actions = legal[offsets[row] : offsets[row + 1]]
            if not len(actions):
                continue
            slot = row if keeps_turns else 0
            if turns.is_new[slot]:
                begin_turn(position, setup, actions, model, turns, slot)
            action_values = turns.action_values[slot]
            probs = np.zeros(len(action_values))  # that best play ends the turn in each stop
            if _are_all_stops(actions, turns.is_stop[slot]):
                probs[_best(actions, action_values)] = 1
            else:
                back_up(position, setup, action_values, probs, keeps_turns)
            for index in range(len(actions)):
                scores[offsets[row] + index] = _SHARPNESS * action_values[actions[index]]
            if turns.is_new[slot]:
                _add_expectation(probs, turns.values[slot], setup.players, values[row])

    return rate
