"""`compare`: two agents play until it is clear which is stronger."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any

import numpy as np

from gamenight.agents.language.llm import is_llm
from gamenight.agents.loading import AgentSpec, source_of
from gamenight.envs import Game, GamenightError
from gamenight.envs.core.game import as_game
from gamenight.envs.core.streams import checked_seed, derive_seed
from gamenight.envs.support.arrays import Floats, Ints
from gamenight.envs.support.errors import quote, whole_number
from gamenight.training.evaluation.adjusting import luck_sums, without_luck
from gamenight.training.evaluation.intervals import GROUPS, Shares, by_group
from gamenight.training.evaluation.matches import BATCHED_GAMES, LOOPED_GAMES, Match, warn_if_not_held_out
from gamenight.training.evaluation.reviewers import chosen_reviewer
from gamenight.training.evaluation.seating import MAX_GAMES, Seating
from gamenight.training.evaluation.sequential import confidence_sequence
from gamenight.training.evaluation.stats import FORMAT, MatchResult
from gamenight.training.evaluation.tables import AgentError, Played

STRONGER, WEAKER, WITHIN, UNDECIDED = "stronger", "weaker", "within the margin", "undecided"
LEAST_MARGIN, GREATEST_MARGIN = 0.001, 0.25
_GROWTH = 0.08  # of the games so far, between two looks


@dataclass(frozen=True)
class Comparison:
    """Everything is from `a`'s side."""

    a: str
    b: str
    verdict: str  # stronger, weaker, within the margin, or undecided if the games ran out
    margin: float
    games: int  # in all
    # Half of a's win share among bs, less b's among as. With two players, that is a's share less 0.5.
    lead: float
    ci95: tuple[float, float]  # of the lead; unlike a match's, it allows for the early stop
    matches: tuple[MatchResult, ...]  # a among bs, and with more than two players b among as

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT} | asdict(self)


class SequentialTest:
    """Its samples are 0.5 plus each seed's lead."""

    def __init__(self, margin: float) -> None:
        self.margin = margin
        self.plain = Shares()
        self._groups = np.zeros((GROUPS, 2))
        self._luck = np.zeros((GROUPS, 3))

    def add(self, seeds: Ints, samples: Floats, luck: Floats) -> None:
        self.plain.add(samples)
        self._groups += by_group(seeds, np.ones(len(seeds)), samples)
        self._luck += luck_sums(seeds, samples, luck)

    def look(self) -> tuple[str, float, tuple[float, float]]:
        """The verdict, the lead and its interval."""
        shares = without_luck(self.plain, self._groups, self._luck).shares
        low, high = (bound - 0.5 for bound in confidence_sequence(shares))
        if low > 0 or high < 0:
            verdict = STRONGER if low > 0 else WEAKER
        else:
            verdict = WITHIN if max(-low, high) <= self.margin else UNDECIDED
        return verdict, shares.mean - 0.5, (low, high)


def rounds_between_looks(most: int, least_step: int, greatest_step: int) -> Iterator[range]:
    start = 0
    while start < most:
        step = min(max(least_step, int(_GROWTH * start)), greatest_step, most - start)
        yield range(start, start + step)
        start += step


def compare(
    game: Game | str,
    a: AgentSpec,
    b: AgentSpec,
    margin: float = 0.01,
    seed: int = 0,
    *,
    adjust_luck: bool = False,
    reviewer: AgentSpec | None = None,
    max_games: int = MAX_GAMES,
    progress: Callable[[int, tuple[float, float]], None] | None = None,
) -> Comparison:
    """Plays until `a` is known to be stronger than `b`, weaker, or within `margin` of win share.

    The verdict is wrong at most 5% of the time. `progress` is told the games done, and the lead's interval.
    If an agent fails, `AgentError.result` has the comparison as of the last look.
    """
    game, seed = as_game(game).for_matches(), checked_seed(seed)
    if not (isinstance(margin, Real) and LEAST_MARGIN <= margin <= GREATEST_MARGIN):
        raise GamenightError(
            f"the margin must be a win share from {LEAST_MARGIN} to {GREATEST_MARGIN}, not {quote(margin)}"
        )
    ways = 1 if game.players == 2 else 2
    games_a_round = ways * game.players
    most = whole_number("max_games", max_games, games_a_round, MAX_GAMES) // games_a_round
    sources = [source_of(a, game), source_of(b, game)]
    if max_games == MAX_GAMES and any(is_llm(one.name) for one in sources):
        raise GamenightError("a language model's calls cost money, so give max_games (--max-games)")
    judge = chosen_reviewer(game, adjust_luck, reviewer, sources)
    players = [one.player(game, derive_seed(seed, role)) for one, role in zip(sources, "ab", strict=True)]
    for player in players:
        warn_if_not_held_out(player, game)
    matches = [Match(game, players[::way], Seating.lone(game), seed, judge) for way in (1, -1)[:ways]]

    test, result = SequentialTest(float(margin)), None
    at_once = BATCHED_GAMES if all(player.is_batched for player in players) else LOOPED_GAMES
    for rounds in rounds_between_looks(most, LOOPED_GAMES // 2, max(1, at_once // game.players)):
        try:
            sides = [np.hstack([_lone_side(played) for played in match.play(rounds)]) for match in matches]
        except AgentError as error:
            error.result = result
            raise
        shares, luck = sides[0] if ways == 1 else (sides[0] - sides[1]) / 2 + [[0.5], [0]]
        test.add(np.array(rounds), shares, luck)
        verdict, lead, bounds = test.look()
        results, games = tuple(match.result() for match in matches), rounds.stop * games_a_round
        result = Comparison(
            players[0].name, players[1].name, verdict, test.margin, games, lead, bounds, results
        )
        if progress:
            progress(games, bounds)
        if verdict != UNDECIDED:
            break
    assert result is not None
    return result


def _lone_side(played: Played) -> Floats:
    """The lone agent's shares and its luck, for each seed."""
    luck = np.zeros(played.lineup.shape) if played.luck is None else played.luck
    both: Floats = np.stack([played.shares, luck])[:, played.places == 0]
    means: Floats = both.reshape(2, -1, played.game.players).mean(2)
    return means
