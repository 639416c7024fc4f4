"""Ways to estimate each seat's win share in a position."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from gamenight.agents.agent import BatchAgent
from gamenight.agents.analysis import Analysis, seat_shares, win_shares
from gamenight.agents.dispatch import AgentFailedError
from gamenight.agents.networks.decisions import PAYOFF
from gamenight.agents.networks.sampling import require_finite
from gamenight.agents.policy import PolicyAgent
from gamenight.envs import Game, GamenightError, Views
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.core.definition import TERMINAL, Rules
from gamenight.envs.core.moves import moves_of
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.view import movers_views
from gamenight.envs.support.arrays import Floats, Ints, Records

# From positions in which a seat is to move, with their secrets, to win shares by [position, seat].
Values = Callable[[Positions], Floats]

_MOST_DECISIONS = 8  # that `lead_values` plays


def with_results(values: Values, game: Game, positions: Positions) -> Floats:
    """A finished game is worth its result."""
    shares = win_shares(_standing(game, positions)[1], np.array(game.players))
    if len(live := np.flatnonzero(positions.records["player"] != TERMINAL)):
        shares[live] = values(positions.take(live))
    return shares


def critic_values(policy: PolicyAgent, positions: Positions) -> Floats:
    """As the seat to move sees it."""
    views = movers_views([policy.game], positions)
    payoffs = policy.appraise(views)[1][:, PAYOFF]
    require_finite(f"the values of {policy.name}", payoffs)
    return seat_shares(payoffs, views)


def analyzed_values(name: str, agent: Any, game: Game, positions: Positions) -> Floats:
    """Those of a user's `analyze`."""
    views = movers_views([game], positions)
    values = checked_analysis(name, agent, views).values
    if values is None:
        raise GamenightError(f"{name}.analyze must give values, to measure luck by")
    return values


def checked_analysis(name: str, agent: Any, views: Views) -> Analysis:
    """It may come from a user's code."""
    try:
        given = agent.analyze(views.untouched())
    except GamenightError:
        raise
    except Exception as error:
        raise AgentFailedError(f"{name}.analyze raised {type(error).__name__}: {error}") from error
    if type(given) is tuple and len(given) == len(Analysis._fields):
        given = Analysis(*given)
    rows = (len(views.legal_actions),)
    parts: dict[str, Any] = {}
    for field, shape in zip(Analysis._fields, (rows, rows, (len(views), views.game.players)), strict=True):
        parts[field] = getattr(given, field, None)
        part = parts[field]
        if part is None and field != "probs":
            continue
        if np.shape(part) != shape:
            found = "None" if part is None else f"the shape {np.shape(part)}"
            raise GamenightError(f"{name}.analyze must give {field} of the shape {shape}, not {found}")
        parts[field] = np.asarray(part, np.float64)
        require_finite(f"the {field} of {name}", parts[field])
    return Analysis(**parts)


def lead_values(agent: BatchAgent, positions: Positions) -> Floats:
    """For want of a critic: a rough guess from the scores, once `agent` has played on to the next roll."""
    game, after = agent.game, positions.take(np.arange(len(positions.records)))
    agent.reseed(np.random.default_rng(0))
    for _ in range(_MOST_DECISIONS):
        if len(live := np.flatnonzero(after.records["player"] >= 0)):
            actions = agent.choose(movers_views([game], after.take(live)))
            _kernels(game.definition.rules).play(live, after.records, game.setup, actions)
    scores = _standing(game, after)[0]
    shares: Floats = softmax(scores / np.sqrt(4 + 4 * np.abs(scores).mean(1, keepdims=True)), axis=1)
    return shares


def _standing(game: Game, positions: Positions) -> tuple[Floats, Floats]:
    """The scores, and the payoffs of the finished games."""
    scores, payoffs = np.zeros((2, len(positions.records), game.players))
    _kernels(game.definition.rules).stand(positions.records, game.setup, scores, payoffs)
    return scores, payoffs


class _Kernels(NamedTuple):
    stand: Callable[[Records, Records, Floats, Floats], None]
    play: Callable[[Ints, Records, Records, Ints], None]


@cache
def _kernels(rules: Rules) -> _Kernels:
    score, pay, apply_action = rules.score, moves_of(rules).pay, rules.apply_action

    @kernel
    def stand(records: Records, setups: Records, scores: Floats, payoffs: Floats) -> None:
        for row in range(len(records)):
            for seat in range(setups[0].players):
                scores[row, seat] = score(records[row], setups[0], seat)
            if records[row].player == TERMINAL:
                pay(records[row], setups[0], payoffs[row])

    @kernel
    def play(rows: Ints, records: Records, setups: Records, actions: Ints) -> None:
        for index in range(len(rows)):
            apply_action(records[rows[index]], setups[0], actions[index])

    return _Kernels(stand, play)
