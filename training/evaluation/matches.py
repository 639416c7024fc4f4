"""One agent against a table of another."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext

import numpy as np

from gamenight.agents import Agent, load_agent
from gamenight.agents.checkpoint import check_held_out
from gamenight.agents.loading import AgentSpec
from gamenight.agents.policy import PolicyAgent
from gamenight.agents.search.agent import SearchAgent
from gamenight.envs import Game
from gamenight.envs.core.errors import whole_number
from gamenight.envs.core.fields import Ints
from gamenight.envs.core.game import as_game
from gamenight.envs.core.records import open_records
from gamenight.envs.core.streams import checked_seed, derive_seed, derive_seeds
from gamenight.training.evaluation.tables import AgentError, Played, Player, play_tables
from gamenight.training.evaluation.tallies import MatchResult, Tally

MAX_GAMES = 10**8
# Games played side by side. Agents without `act_batch` get few, so that a failure loses few.
_BATCHED_GAMES, _LOOPED_GAMES = 2048, 16


def policy_behind(agent: Agent) -> PolicyAgent | None:
    """The trained policy that an agent is, or that guides its search."""
    policy = agent.guide if isinstance(agent, SearchAgent) else agent
    return policy if isinstance(policy, PolicyAgent) else None


def load_player(spec: AgentSpec, game: Game, seed: int) -> Player:
    agent = load_agent(spec, game, seed)
    if policy := policy_behind(agent):
        check_held_out(policy.name, policy.checkpoint.description, game)
    if isinstance(spec, str | os.PathLike):
        return Player(os.fspath(spec), agent)
    return Player(str(getattr(agent, "name", type(agent).__name__)), agent)


def rounds_for(games: int, game: Game) -> int:
    """A round is one chance seed, played with the lone agent in each seat."""
    return -(-whole_number("games", games, 1, MAX_GAMES) // game.players)


def play_rounds(game: Game, players: Sequence[Player], seed: int, rounds: range) -> Iterator[Played]:
    """The first player against a table of the second. On a failure it yields what it has, then raises."""
    batched = all(player.is_batched for player in players)
    at_once = max(1, (_BATCHED_GAMES if batched else _LOOPED_GAMES) // game.players)
    base = derive_seeds(seed, "match", 1)
    for start in rounds[::at_once]:
        seeds: Ints = np.add(base, np.arange(start, min(start + at_once, rounds.stop), dtype=np.uint64))
        seating = np.tile(1 - np.eye(game.players, dtype=np.int64), (len(seeds), 1))
        try:
            yield play_tables(game, players, seating, seeds.repeat(game.players))
        except AgentError as error:
            yield error._played
            raise


def evaluate(
    game: Game | str,
    agent: AgentSpec,
    against: AgentSpec,
    games: int = 2000,
    seed: int = 0,
    *,
    record: str | os.PathLike[str] | None = None,
    progress: Callable[[int], None] | None = None,
) -> MatchResult:
    """Plays `agent` in every seat on each chance seed, so `games` is rounded up to a multiple of the seats.

    `record` is a new file for the games. `progress` is told how many are done. If an agent fails,
    `AgentError.result` has the whole seeds.
    """
    game, seed = as_game(game), checked_seed(seed)
    rounds = rounds_for(games, game)
    first = load_player(agent, game, derive_seed(seed, "agent"))
    others = load_player(against, game, derive_seed(seed, "opponents"))
    tally = Tally.empty(game.players)
    with nullcontext() if record is None else open_records(record) as file:
        try:
            for played in play_rounds(game, [first, others], seed, range(rounds)):
                tally.add(played)
                if file:
                    file.writelines(played.record_lines([first.name, others.name]))
                    file.flush()
                if progress:
                    progress(tally.shares.count * game.players)
        except AgentError as error:
            error.result = tally.result(game, first.name, others.name, seed) if tally.shares.count else None
            raise
    return tally.result(game, first.name, others.name, seed)
