"""Hand-written players: a compiled function rates the legal actions, and the best is played."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gamenight.agents.agent import BatchAgent
from gamenight.agents.games import PerGame
from gamenight.agents.pretrained import is_pretrained
from gamenight.envs import Game, GamenightError, Views
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.compiler.threads import in_slices, usable_cores
from gamenight.envs.core.streams import Stream, below, streams_from
from gamenight.envs.support.arrays import Flags, Floats, Ints, Records

Rate = Callable[[Any, Any, Ints, Floats, Any, Stream], None]

_TIE = 1e-9  # sums taken in another order must still tie


def _nothing(options: Any) -> int:
    return 0


class Baseline(NamedTuple):
    """`rate(position, setup, actions, action_values, tables, stream)` writes each legal action's value.

    It is `@compiled`. The position is its own copy, concealed for the mover, and the values start as zeros.
    `tables` is what `prepare(options)` returned: an array, or a named tuple of arrays and numbers.
    """

    version: int
    rate: Rate
    prepare: Callable[[Any], Any] = _nothing


_baselines = PerGame[Baseline]()
baselines_of = _baselines.of


def register_baseline(game: str, name: str, baseline: Baseline) -> None:
    """Makes `load_agent(name, ...)` work for a game: for every version of `pig`, or for `pig-v0` alone."""
    name = name.lower()
    if name in ("random", "search") or is_pretrained(name) or _baselines.is_taken(game, name):
        raise GamenightError(f"{game} already has an agent called {name}; choose another name")
    _baselines.add(game, name, baseline)


class _Decided(NamedTuple):
    chosen: Ints
    probs: Floats  # given the ratings
    has_noise: Flags  # whether those drew random numbers


class BaselineAgent(BatchAgent):
    """Breaks ties at random."""

    def __init__(self, name: str, game: Game, seed: int | None, baseline: Baseline) -> None:
        super().__init__(f"{name}-v{baseline.version}", game, seed)
        self._baseline = baseline
        self._tables: dict[Game, Any] = {}

    def choose(self, views: Views) -> Ints:
        return self._decide(views).chosen

    def probs(self, views: Views) -> Floats:
        """How often it plays each legal action."""
        decided = self._decide(views)
        if decided.has_noise.any():
            raise GamenightError(
                f"{self.name} rates actions at random, so it does not know how often it plays each"
            )
        return decided.probs

    def _decide(self, views: Views) -> _Decided:
        count = len(views)
        out = _Decided(np.empty(count, np.int64), np.zeros(len(views.legal_actions)), np.zeros(count, bool))
        streams = streams_from(self.rng.integers(2**63, size=count))
        for index, game in enumerate(views.games):
            self._decide_in(game, np.flatnonzero(views.positions.setup_of == index), views, streams, out)
        if (out.chosen < 0).any():
            raise GamenightError(f"{self.name} rated an action as NaN")
        return out

    def _decide_in(self, game: Game, rows: Ints, views: Views, streams: Records, out: _Decided) -> None:
        if game not in self._tables:
            self._tables[game] = self._baseline.prepare(game.settings)
        choose = _choosing_kernel(self._baseline.rate)
        given = (views.positions.records, game.setup, views.legal_actions, views.offsets, self._tables[game])
        in_slices(lambda part: choose(part, *given, streams, *out), rows, usable_cores(), smallest=64)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_tables": {}, "_baseline": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Compiled code travels by name, so that another process finds it in the cache."""
        self.__dict__.update(state)
        self._baseline = baselines_of(self.game)[self.name.rpartition("-v")[0]]


@cache
def _choosing_kernel(rate: Rate) -> Callable[..., None]:
    @kernel
    def choose(
        rows: Ints,
        positions: Records,
        setup: Records,
        legal: Ints,
        offsets: Ints,
        tables: Any,
        streams: Records,
        chosen: Ints,
        probs: Floats,
        has_noise: Flags,
    ) -> None:
        scratch = np.empty_like(positions[:1])
        for row in rows:
            actions = legal[offsets[row] : offsets[row + 1]]
            action_values = np.zeros(len(actions))
            scratch[0] = positions[row]
            counter = streams[row].counter
            rate(scratch[0], setup[0], actions, action_values, tables, streams[row])
            has_noise[row] = streams[row].counter != counter
            best, ties = -np.inf, 0
            chosen[row] = actions[0]
            for value in action_values:
                best = max(best, value)
            for index in range(len(actions)):
                if action_values[index] >= best - _TIE:
                    ties += 1
                    if below(streams[row], ties) == 0:
                        chosen[row] = actions[index]
            for index, value in enumerate(action_values):
                if value >= best - _TIE:
                    probs[offsets[row] + index] = 1 / ties
                if np.isnan(value):
                    chosen[row] = -1

    return choose
