"""The rollout policy: of a few actions drawn by their priors, the one that leaves its mover best off.

An action id's prior is what it has brought later on, beyond its points at once. `fitting` learns those.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from gamenight.agents.search.stepping import SIMULATED, SPARE, luck, steps_of
from gamenight.agents.search.tree import Search
from gamenight.envs.compiler.jit import compiled
from gamenight.envs.core.definition import Rules
from gamenight.envs.core.fields import Record, field
from gamenight.envs.support.arrays import Records

SHARPNESS = 4.0  # logits for one unit of value
TICKETS = 2**32
_SHORTLIST = 4
_MOST_FORCED = 3
_TIE_BREAK = 1e-6 / TICKETS


class ActionPrior(Record):
    value: float = field(np.float64)
    weight: float = field(np.float64)  # its weight in the draw
    salt: np.uint64 = field(np.uint64)


@compiled
def _ticket(drawn: np.uint64, prior: ActionPrior) -> int:
    """It goes by the action's id, so two lines of play in one world make like choices."""
    return int(np.int64((drawn | np.uint64(1)) * prior.salt >> np.uint64(32)))


@compiled
def shortlist(search: Search, priors: Records, count: int) -> int:
    """Moves a few of the actions, and at least one, to the front. Returns how many."""
    if count <= _SHORTLIST:
        return count
    drawn, total, kept = luck(search, ~search.moment), 0.0, 0
    for index in range(count):
        total += priors[search.actions[index]].weight
    fallback = search.actions[int(np.int64(drawn >> np.uint64(32))) * count // TICKETS]
    tickets_each = _SHORTLIST * TICKETS / total
    for index in range(count):
        action = search.actions[index]
        search.actions[kept] = action  # kept only if it is drawn; this avoids a branch
        kept += _ticket(drawn, priors[action]) < tickets_each * priors[action].weight
    if not kept:
        search.actions[0] = fallback
    return max(kept, 1)


@cache
def rater_of(rules: Rules) -> Callable[[Search, Records, Any, Records, int], int]:
    legal_actions, apply_action, appraise = rules.legal_actions, rules.apply_action, steps_of(rules).appraise

    @compiled
    def rate(search: Search, work: Records, setup: Any, priors: Records, count: int) -> int:
        """Writes a logit for each of the first `count` actions, and returns the index of the best."""
        best, drawn, mover = 0, luck(search, ~search.moment), work[SIMULATED].player
        appraise(search, work[SIMULATED], setup)
        before, after = search.values[mover], work[SPARE]
        for index in range(count):
            action, prior = search.actions[index], priors[search.actions[index]]
            work[SPARE] = work[SIMULATED]
            for _ in range(_MOST_FORCED + 1):  # its points may come only after replies that are forced
                apply_action(after, setup, action)
                appraise(search, after, setup)
                waits = after.player >= 0 and search.values[mover] == before
                if not waits or legal_actions(after, setup, search.weights) > 1:
                    break
                action = search.weights[0]
            value = search.values[mover] + prior.value
            search.logits[index] = SHARPNESS * value - _TIE_BREAK * _ticket(drawn, prior)
            if search.logits[index] > search.logits[best]:
                best = index
        return best

    return rate
