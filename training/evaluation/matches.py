"""One agent against a table of another."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, nullcontext
from functools import partial

import numpy as np

from gamenight.agents import Agent
from gamenight.agents.checkpoint import check_held_out
from gamenight.agents.dispatch import Player
from gamenight.agents.loading import AgentSpec, canonical_name, source_of
from gamenight.agents.policy import PolicyAgent
from gamenight.agents.search.agent import SearchAgent
from gamenight.envs import Game
from gamenight.envs.core.game import as_game
from gamenight.envs.core.records import RecordWriter
from gamenight.envs.core.streams import checked_seed, derive_seed, derive_seeds
from gamenight.envs.support.arrays import Ints
from gamenight.envs.support.errors import WriteError, whole_number
from gamenight.training.evaluation.stats import MatchResult, MatchStats
from gamenight.training.evaluation.tables import AgentError, Played, play_tables

MAX_GAMES = 10**8
# Games played side by side. Agents without `act_batch` get few, so that a failure loses few.
_BATCHED_GAMES, _LOOPED_GAMES = 2048, 16


def policy_behind(agent: Agent) -> PolicyAgent | None:
    """The trained policy that an agent is, or that guides its search."""
    policy = agent.guide if isinstance(agent, SearchAgent) else agent
    return policy if isinstance(policy, PolicyAgent) else None


def warn_if_not_held_out(player: Player, game: Game) -> None:
    if policy := policy_behind(player.agent):
        check_held_out(policy.name, policy.checkpoint.description, game)


def met_in_training(first: Player, second: Player, game: Game) -> bool:
    """Whether either is a policy that had the other among its opponents."""
    for player, other in ((first, second), (second, first)):
        if policy := policy_behind(player.agent):
            opponents = policy.checkpoint.description.opponents
            met = {canonical_name(name, game) for name in opponents}
            names = (other.name, str(getattr(other.agent, "name", other.name)))
            if any(canonical_name(name, game) in met for name in names):
                return True
    return False


def rounds_for(games: int, game: Game) -> int:
    """A round is one chance seed, played with the lone agent in each seat."""
    return -(-whole_number("games", games, 1, MAX_GAMES) // game.players)


def first_chance_seed(seed: int) -> Ints:
    """Round i has this plus i, modulo 2**64."""
    return derive_seeds(seed, "match", 1)


def play_rounds(game: Game, players: Sequence[Player], seed: int, rounds: range) -> Iterator[Played]:
    """The first player against a table of the second. On a failure it yields what it has, then raises."""
    batched = all(player.is_batched for player in players)
    at_once = max(1, (_BATCHED_GAMES if batched else _LOOPED_GAMES) // game.players)
    base = first_chance_seed(seed)
    for start in rounds[::at_once]:
        seeds: Ints = np.add(base, np.arange(start, min(start + at_once, rounds.stop), dtype=np.uint64))
        lineup = np.tile(1 - np.eye(game.players, dtype=np.int64), (len(seeds), 1))
        try:
            yield play_tables(game, players, lineup, seeds.repeat(game.players))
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
    game, seed = as_game(game).for_matches(), checked_seed(seed)
    rounds_for(games, game)
    first = source_of(agent, game).player(game, derive_seed(seed, "agent"))
    others = source_of(against, game).player(game, derive_seed(seed, "opponents"))
    for player in (first, others):
        warn_if_not_held_out(player, game)
    with nullcontext() if record is None else closing(RecordWriter(record)) as records:
        return play_match(game, first, others, games, seed, records, progress)


def play_match(
    game: Game,
    first: Player,
    others: Player,
    games: int,
    seed: int,
    records: RecordWriter | None = None,
    progress: Callable[[int], None] | None = None,
) -> MatchResult:
    stats = MatchStats.empty(game.players)
    result = partial(stats.result, game, first.name, others.name, seed, met_in_training(first, others, game))
    try:
        for played in play_rounds(game, [first, others], seed, range(rounds_for(games, game))):
            stats.add(played)
            if records:
                records.write(b"".join(played.record_lines([first.name, others.name])))
            if progress:
                progress(stats.shares.count * game.players)
    except (AgentError, WriteError) as error:
        error.result = result() if stats.shares.count else None
        raise
    return result()
