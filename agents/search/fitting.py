"""Fitting the rollout policy to a game before the search's first move, by letting it play itself."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from gamenight.agents.search.forest import Forest
from gamenight.agents.search.rollout_policy import SHARPNESS, ActionPrior, rater_of, shortlist
from gamenight.agents.search.stepping import SIMULATED, TURN, enter, steps_of
from gamenight.envs import Game
from gamenight.envs.compiler.jit import compiled, kernel
from gamenight.envs.core.definition import TERMINAL, Rules
from gamenight.envs.core.fields import Record, dtype_of, field
from gamenight.envs.core.moves import moves_of
from gamenight.envs.core.streams import derive_seeds
from gamenight.envs.support.arrays import Floats, Records

_ROUNDS, _DECISIONS_EACH = 8, 125_000
_LONGEST_GAME = 400  # decisions
_DECAY = 0.75  # what is kept of earlier rounds, whose priors were worse
_PRIOR_USES = 100  # imagined uses of each action that brought nothing
_GREED = 6.0  # logits of being drawn, for one unit of value
_PLAYOUT_DECISIONS = 32


class RolloutPolicy(NamedTuple):
    priors: Records
    unit: float  # a typical final lead, in points
    horizon: int  # the turns that a simulation looks ahead


class Decision(Record):
    action: int = field(np.int32)
    mover: int = field(np.int32)
    value: float = field(np.float64)  # for the mover, just after it


@compiled
def _credit_priors(played: Records, values: Floats, priors: Records, totals: Floats, uses: Floats) -> None:
    """Within a turn the next action's prior stands in for the rest of the game, whose luck is far larger."""
    ahead = np.zeros(len(values))
    for index in range(len(played) - 1, -1, -1):
        action, mover = played[index].action, played[index].mover
        if index + 1 < len(played) and played[index + 1].mover == mover:
            ahead[mover] = priors[played[index + 1].action].value
        ahead[mover] += values[mover] - played[index].value
        values[mover] = played[index].value
        totals[action] += ahead[mover]
        uses[action] += 1


@cache
def _fitting_kernel(rules: Rules) -> Callable[..., tuple[float, float]]:
    legal_actions, settle, rate = rules.legal_actions, moves_of(rules).settle, rater_of(rules)
    play, _, appraise = steps_of(rules)

    @kernel
    def self_play(
        searches: Records,
        start: Records,
        setups: Records,
        work: Records,
        played: Records,
        priors: Records,
        totals: Floats,
        uses: Floats,
        budget: int,
    ) -> tuple[float, float]:
        """Returns the root mean square of the final values, and the decisions in a turn."""
        search, setup, position = searches[0], setups[0], work[SIMULATED]
        squares, games, turns, decisions = 0.0, 0, 0, 0
        while decisions + games < budget:
            work[SIMULATED] = start[0]
            enter(search, games)
            settle(position, setup, search.chance, search.weights)
            length = 0
            while length < len(played) and position.player != TERMINAL:
                count = shortlist(search, priors, legal_actions(position, setup, search.actions))
                best, decision = rate(search, work, setup, priors, count), played[length]
                decision.action, decision.mover = search.actions[best], position.player
                decision.value = search.logits[best] / SHARPNESS - priors[decision.action].value
                play(search, position, setup, decision.action)
                length += 1
            appraise(search, position, setup)
            squares += search.values[0] ** 2
            games, turns, decisions = games + 1, turns + search.moment // TURN, decisions + length
            _credit_priors(played[:length], search.values, priors, totals, uses)
        return np.sqrt(squares / games), max(1, decisions) / max(1, turns)

    return self_play


@lru_cache(maxsize=64)
def fitted_policy(game: Game) -> RolloutPolicy:
    """Its seeds are fixed, so it depends on the game and its options alone."""
    self_play, forest = _fitting_kernel(game.definition.rules), Forest(game, 0)
    priors = np.zeros(game.num_actions, dtype_of(ActionPrior))
    priors["weight"], priors["salt"] = 1, derive_seeds(0, "salts", game.num_actions)
    played, start = np.zeros(_LONGEST_GAME, dtype_of(Decision)), game.new_state().position
    given = (forest.searches, start, game.setup, forest.work, played, priors)
    totals, uses = np.zeros(game.num_actions), np.zeros(game.num_actions)
    forest.replant(0, unit=1.0)
    spread, turn_length = self_play(*given, totals.copy(), uses.copy(), _DECISIONS_EACH // 4)
    unit = max(1.0, spread)
    for seed in derive_seeds(0, "rehearsal", _ROUNDS):
        forest.replant(seed, unit)
        _, turn_length = self_play(*given, totals, uses, _DECISIONS_EACH)
        priors["value"] = totals / (uses + _PRIOR_USES)
        priors["weight"] = np.exp(_GREED * np.clip(priors["value"], -10, 10))
        totals, uses = _DECAY * totals, _DECAY * uses
    rounds_of_turns = max(1, round(_PLAYOUT_DECISIONS / turn_length / game.players))
    return RolloutPolicy(priors, unit, rounds_of_turns * game.players)
