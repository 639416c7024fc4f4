"""How much each roll or deal was worth to each seat (AIVAT; Burch and others, arXiv 1612.06915).

Luck is the value of what came up, less the mean value of all that could have. So its expectation is 0,
however poor the values are.
"""

from collections.abc import Callable
from functools import partial

from gamenight.agents.agent import BatchAgent, RandomAgent
from gamenight.agents.dispatch import Player
from gamenight.agents.luck.sampled import sampled_luck
from gamenight.agents.luck.values import analyzed_values, critic_values, lead_values
from gamenight.agents.networks.afterstate.drafting import Drafting
from gamenight.agents.networks.afterstate.expectimax import Expectimax
from gamenight.agents.networks.ntuple import NTupleValue
from gamenight.agents.policy import PolicyAgent
from gamenight.agents.search.agent import SearchAgent, policy_behind
from gamenight.envs import Game, GamenightError
from gamenight.envs.core.transcripts import Transcripts
from gamenight.envs.support.arrays import Floats, Ints

# From games, and a seed for each, to win shares by [row, seat].
Luck = Callable[[Transcripts, Ints], Floats]


def luck_by(reviewer: Player, game: Game) -> Luck:
    """By the best values that this agent has."""
    agent = policy_behind(reviewer.agent) or reviewer.agent
    if getattr(agent, "wants_history", False) or reviewer.has_memory:
        raise GamenightError(
            f"{reviewer.name} needs a game's past, so it cannot value rolls that never came up"
        )
    if isinstance(agent, PolicyAgent):
        network, turn = agent.network, game.definition.turn
        if isinstance(network, Expectimax) and turn and turn.table:
            return lambda games, _: network.luck(games)
        if isinstance(network, NTupleValue | Drafting):
            return partial(sampled_luck, network.shares_at_next_roll)
        return partial(sampled_luck, partial(critic_values, agent))
    if isinstance(agent, BatchAgent):
        quick = RandomAgent("random", game, 0) if isinstance(agent, SearchAgent) else agent
        return partial(sampled_luck, partial(lead_values, quick))
    if not hasattr(agent, "analyze"):
        raise GamenightError(f"{reviewer.name} cannot value a position: it has no method analyze(views)")
    return partial(sampled_luck, partial(analyzed_values, reviewer.name, agent, game))
