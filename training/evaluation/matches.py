"""One agent against a table of others."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gamenight.agents.checkpoint import check_held_out
from gamenight.agents.dispatch import Player, pretrained_among
from gamenight.agents.loading import canonical_name
from gamenight.agents.luck import Luck
from gamenight.agents.pretrained import newest, pinned, version_of
from gamenight.agents.search.agent import policy_behind
from gamenight.envs import Game
from gamenight.envs.core.records import RecordWriter
from gamenight.envs.core.streams import derive_seeds
from gamenight.envs.support.arrays import Ints
from gamenight.envs.support.errors import WriteError
from gamenight.training.evaluation.journal import Journal
from gamenight.training.evaluation.model_games import ModelGames
from gamenight.training.evaluation.reviewers import Reviewer
from gamenight.training.evaluation.seating import Seating
from gamenight.training.evaluation.stats import MatchResult, MatchStats
from gamenight.training.evaluation.tables import AgentError, Played, play_tables

# Games played side by side. Agents without `act_batch` get few, so that a failure loses few.
BATCHED_GAMES, LOOPED_GAMES = 2048, 16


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
            version = version_of(other.pretrained) if other.pretrained else newest(game)
            if any(canonical_name(pinned(name, version), game) in met for name in names):
                return True
    return False


def pretrained_used(players: Iterable[Player], reviewer: Reviewer | None) -> str | None:
    return pretrained_among(players) or (reviewer.source.pretrained if reviewer else None)


def first_chance_seed(seed: int) -> Ints:
    """Round i has this plus i, modulo 2**64."""
    return derive_seeds(seed, "match", 1)


@dataclass
class Match:
    """The rounds that it has played so far, from the first player's side."""

    game: Game
    players: Sequence[Player]
    seating: Seating
    seed: int
    reviewer: Reviewer | None = None
    journal: Journal | None = None

    def __post_init__(self) -> None:
        self.tallies = [MatchStats.empty(self.game.players) for _ in self.seating.followed]

    @cached_property
    def _luck(self) -> Luck | None:
        return self.reviewer.luck() if self.reviewer else None

    def play(self, rounds: range) -> Iterator[Played]:
        """Counts some games at a time, and yields them. On a failure it yields what it has, then raises."""
        if any(player.model for player in self.players):
            return self._play_with_models(rounds)
        return self._play_side_by_side(rounds)

    def _play_with_models(self, rounds: range) -> Iterator[Played]:
        def places(number: int) -> Ints:
            return self.seating.places(range(number, number + 1))

        first, players = int(first_chance_seed(self.seed)[0]), np.array(self.seating.players)
        dealt = (((first + number) % 2**64, players[places(number)]) for number in rounds)
        with closing(ModelGames(self.game, self.players, self.journal).play(dealt)) as games:
            for index, played in enumerate(games):
                yield self._counted(played, places(rounds[index]))

    def _play_side_by_side(self, rounds: range) -> Iterator[Played]:
        seats, batched = self.game.players, all(player.is_batched for player in self.players)
        at_once = max(1, (BATCHED_GAMES if batched else LOOPED_GAMES) // seats)
        for start in rounds[::at_once]:
            some = range(start, min(start + at_once, rounds.stop))
            seeds: Ints = np.add(first_chance_seed(self.seed), np.array(some, np.uint64))
            places = self.seating.places(some)
            lineup = np.array(self.seating.players)[places]
            try:
                played = play_tables(self.game, self.players, lineup, seeds.repeat(seats))
            except AgentError as error:
                if error._played:
                    yield self._counted(error._played, places)
                raise
            yield self._counted(played, places)

    def _counted(self, played: Played, places: Ints) -> Played:
        played = replace(played, places=places, luck=played.luck_by(self._luck) if self._luck else None)
        for stats, place in zip(self.tallies, self.seating.followed, strict=True):
            stats.add(played, place)
        return played

    def play_all(
        self, games: int, records: RecordWriter | None = None, progress: Callable[[int], None] | None = None
    ) -> MatchResult:
        try:
            for played in self.play(range(self.seating.rounds_for(games))):
                if records:
                    records.write(b"".join(played.record_lines(self.players)))
                if progress:
                    progress(self.tallies[0].shares.count * self.game.players)
        except (AgentError, WriteError) as error:
            error.result = self.result() if self.tallies[0].shares.count else None
            raise
        return self.result()

    def result(self) -> MatchResult:
        first, *others = self.players
        met = any(met_in_training(first, other, self.game) for other in others)
        reviewer = self.reviewer.name if self.reviewer else None
        result = self.tallies[0].result(self.game, first.name, others[0].name, self.seed, met, reviewer)
        result = replace(result, pretrained=pretrained_used(self.players, self.reviewer))
        if not self.seating.is_mixed:
            return result
        names = _told_apart([other.name for other in others])
        by_player = np.bincount(self.seating.players, self.tallies[0].by_place) / np.bincount(
            self.seating.players
        )
        shares = dict(zip(names, (by_player[1:] / result.games).tolist(), strict=True))
        against = " + ".join(names[player - 1] for player in self.seating.players[1:])
        return replace(result, against=against, opponent_shares=shares)


def _told_apart(names: list[str]) -> list[str]:
    """Two objects of one class have the same name."""
    return [name + f" #{index}" * (names.count(name) > 1) for index, name in enumerate(names, 1)]


def play_match(game: Game, first: Player, others: Player, games: int, seed: int) -> MatchResult:
    return Match(game, [first, others], Seating.lone(game), seed).play_all(games)
