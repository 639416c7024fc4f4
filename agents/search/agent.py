"""The `search` agent: it shares a batch's decisions out among the cores."""

import copy
from collections.abc import Callable

import numpy as np

from gamenight.agents.agent import Agent
from gamenight.agents.analysis import Analysis, AnalyzingAgent
from gamenight.agents.networks.afterstate.drafting import BREADTH
from gamenight.agents.networks.afterstate.expectimax import Expectimax
from gamenight.agents.networks.afterstate.turn_search import MAX_SIMULATIONS, search_turns
from gamenight.agents.networks.sampling import best_rows
from gamenight.agents.networks.scorer import afterstate_value_of
from gamenight.agents.policy import PolicyAgent
from gamenight.agents.search.fitting import fitted_policy
from gamenight.agents.search.guided import search_with
from gamenight.agents.search.next_roll import search_draft
from gamenight.agents.search.playouts import search_by_playouts
from gamenight.envs import Game, GamenightError, Views
from gamenight.envs.compiler.threads import in_slices, usable_cores
from gamenight.envs.core.view import movers_views
from gamenight.envs.support.arrays import Ints
from gamenight.envs.support.errors import whole_number

DEFAULT_SIMULATIONS = 1000
_MOST_TREES = 128  # that share a forward pass


class SearchAgent(AnalyzingAgent):
    """Each decision has a seed and a tree of its own, so the number of cores changes no result."""

    def __init__(
        self, name: str, game: Game, seed: int | None, simulations: int, guide: PolicyAgent | None = None
    ) -> None:
        super().__init__(name, game, seed)
        self.simulations = whole_number("a search's simulations", simulations, 1, MAX_SIMULATIONS)
        self.guide = guide
        if guide and guide.memory:
            raise GamenightError(f"{guide.name} is recurrent, and a search has no memory to give it")

    def made_of(self) -> list[object]:
        return ["search", self.simulations, self.guide]

    def choose(self, views: Views) -> Ints:
        return self._search(views, self.rng)

    def analysis_of(self, views: Views) -> Analysis:
        """It is sure of the move that it would play now. Its own values count points, not win shares."""
        chosen = self._search(views, copy.deepcopy(self.rng))
        probs = (views.legal_actions == np.repeat(chosen, np.diff(views.offsets))).astype(np.float64)
        return (
            self.guide.analysis_of(views)._replace(probs=probs) if self.guide else Analysis(probs, None, None)
        )

    def _search(self, views: Views, rng: np.random.Generator) -> Ints:
        seeds = rng.integers(2**63, size=len(views))
        chosen = views.legal_actions[views.offsets[:-1]].astype(np.int64)
        has_choice = np.diff(views.offsets) > 1
        for index, game in enumerate(views.games):
            rows = np.flatnonzero(has_choice & (views.positions.setup_of == index))
            if len(rows):
                self._share_out(self._searcher(game, views, seeds), rows, chosen)
        return chosen

    def _searcher(self, game: Game, views: Views, seeds: Ints) -> Callable[[Ints], Ints]:
        positions, budget = views.positions.records, self.simulations
        found = afterstate_value_of(self.guide and self.guide.network)
        if found and budget > 1 and (found.draft or game.definition.turn):
            value = found.with_breadth(max(BREADTH, found.breadth))
            search = search_draft if value.draft else _search_turn
            take = views.positions.take
            return lambda rows: search(value, movers_views([game], take(rows)), budget, seeds[rows])
        if guide := self.guide:
            legal = np.split(views.legal_actions, views.offsets[1:-1])
            return lambda rows: search_with(
                guide, game, budget, positions[rows], seeds[rows], [legal[row] for row in rows]
            )
        policy = fitted_policy(game)
        return lambda rows: search_by_playouts(game, budget, positions[rows], seeds[rows], policy)

    def _share_out(self, search: Callable[[Ints], Ints], rows: Ints, chosen: Ints) -> None:
        """A core takes one group at a time, which bounds both its memory and the wait after Ctrl-C."""
        cores, size = usable_cores(), min(_MOST_TREES, MAX_SIMULATIONS // self.simulations)
        count = -(-len(rows) // size)
        if not self.guide:  # a network's rounding depends on its batch, so its groups may not go by the cores
            count = min(len(rows), -(-count // cores) * cores)
        groups = np.array_split(rows, count)

        def task(part: Ints) -> None:
            for group in part:
                chosen[groups[group]] = search(groups[group])

        for first in range(0, count, cores):
            in_slices(task, np.arange(first, min(first + cores, count)), cores, smallest=1)


def _search_turn(value: Expectimax, views: Views, simulations: int, seeds: Ints) -> Ints:
    """The simulations come on top of the checkpoint's own."""
    scores, _ = search_turns(value, views, value.simulations + simulations, threads=1)
    return np.asarray(views.legal_actions[best_rows(scores, views.offsets)], np.int64)


def policy_behind(agent: Agent) -> PolicyAgent | None:
    """The trained policy that an agent is, or that guides its search."""
    policy = agent.guide if isinstance(agent, SearchAgent) else agent
    return policy if isinstance(policy, PolicyAgent) else None
