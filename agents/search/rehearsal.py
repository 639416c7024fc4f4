"""What the search learns of a game before its first move, by playing it with its own playout policy."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from gamenight.agents.search.forest import Forest
from gamenight.agents.search.habits import SHARPNESS, Habit, rater_of, shortlist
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
_MEMORY = 0.75  # what is kept of earlier rounds, whose habits were worse
_DOUBT = 100  # imagined uses of each action that brought nothing
_APPEAL = 6.0  # log odds of being drawn, for one unit of worth
_PLAYOUT_DECISIONS = 32


class Lore(NamedTuple):
    habits: Records
    unit: float  # a typical final lead, in points
    horizon: int  # the turns that a simulation looks ahead


class Decision(Record):
    action: int = field(np.int32)
    mover: int = field(np.int32)
    value: float = field(np.float64)  # for the mover, just after it


@compiled
def _credit_habits(played: Records, values: Floats, habits: Records, totals: Floats, uses: Floats) -> None:
    """Within a turn the next action's habit stands in for the rest of the game, whose luck is far larger."""
    ahead = np.zeros(len(values))
    for index in range(len(played) - 1, -1, -1):
        action, mover = played[index].action, played[index].mover
        if index + 1 < len(played) and played[index + 1].mover == mover:
            ahead[mover] = habits[played[index + 1].action].worth
        ahead[mover] += values[mover] - played[index].value
        values[mover] = played[index].value
        totals[action] += ahead[mover]
        uses[action] += 1


@cache
def _rehearsing_kernel(rules: Rules) -> Callable[..., tuple[float, float]]:
    legal_actions, settle, rate = rules.legal_actions, moves_of(rules).settle, rater_of(rules)
    play, _, appraise = steps_of(rules)

    @kernel
    def rehearse(
        searches: Records,
        start: Records,
        setups: Records,
        work: Records,
        played: Records,
        habits: Records,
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
                count = shortlist(search, habits, legal_actions(position, setup, search.actions))
                best, decision = rate(search, work, setup, habits, count), played[length]
                decision.action, decision.mover = search.actions[best], position.player
                decision.value = search.logits[best] / SHARPNESS - habits[decision.action].worth
                play(search, position, setup, decision.action)
                length += 1
            appraise(search, position, setup)
            squares += search.values[0] ** 2
            games, turns, decisions = games + 1, turns + search.moment // TURN, decisions + length
            _credit_habits(played[:length], search.values, habits, totals, uses)
        return np.sqrt(squares / games), max(1, decisions) / max(1, turns)

    return rehearse


@lru_cache(maxsize=64)
def lore_of(game: Game) -> Lore:
    """Its seeds are fixed, so it depends on the game and its options alone."""
    rehearse, forest = _rehearsing_kernel(game._definition.rules), Forest(game, 0)
    habits = np.zeros(game.num_actions, dtype_of(Habit))
    habits["appeal"], habits["salt"] = 1, derive_seeds(0, "salts", game.num_actions)
    played, start = np.zeros(_LONGEST_GAME, dtype_of(Decision)), game.new_state()._position
    given = (forest.searches, start, game._setup, forest.work, played, habits)
    totals, uses = np.zeros(game.num_actions), np.zeros(game.num_actions)
    forest.replant(0, unit=1.0)
    spread, turn_length = rehearse(*given, totals.copy(), uses.copy(), _DECISIONS_EACH // 4)
    unit = max(1.0, spread)
    for seed in derive_seeds(0, "rehearsal", _ROUNDS):
        forest.replant(seed, unit)
        _, turn_length = rehearse(*given, totals, uses, _DECISIONS_EACH)
        habits["worth"] = totals / (uses + _DOUBT)
        habits["appeal"] = np.exp(_APPEAL * np.clip(habits["worth"], -10, 10))
        totals, uses = _MEMORY * totals, _MEMORY * uses
    rounds_of_turns = max(1, round(_PLAYOUT_DECISIONS / turn_length / game.players))
    return Lore(habits, unit, rounds_of_turns * game.players)
