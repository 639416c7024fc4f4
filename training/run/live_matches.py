"""A run's matches against the baselines while it trains."""

from collections.abc import Mapping
from typing import Any

from gamenight.agents.baseline import baselines_of
from gamenight.agents.checkpoint import Checkpoint
from gamenight.agents.dispatch import Player
from gamenight.agents.loading import built_in
from gamenight.envs import Game
from gamenight.envs.core.streams import derive_seed
from gamenight.training.algorithms.base import Algorithm
from gamenight.training.evaluation.matches import play_match
from gamenight.training.evaluation.stats import MatchResult


def rivals_at(game: Game) -> list[str]:
    return [name for name in ("greedy", "expert") if name in baselines_of(game)] or ["random"]


def live_matches(
    algorithm: Algorithm[Any], checkpoint: Checkpoint, steps: int, games: int
) -> dict[str, MatchResult]:
    """At the smallest table trained. They use no generator of the algorithm's, and pick no checkpoint."""
    plan = algorithm.plan
    game, seed = plan.report_games[0], derive_seed(plan.config.seed, f"live {steps}")
    results = {}
    for name in rivals_at(game) if games else ():
        policy = Player("policy", algorithm.agent_of(plan, checkpoint, "policy", game, seed))
        rival = built_in(name, game).player(game, derive_seed(seed, "opponents"))
        results[name] = play_match(game, policy, rival, games, seed)
    return results


def as_row(results: Mapping[str, MatchResult]) -> dict[str, float]:
    row: dict[str, float] = {}
    for name, result in results.items():
        low, high = result.ci95
        row |= {f"win_share/{name}": result.win_share, f"ci95_low/{name}": low, f"ci95_high/{name}": high}
    return row
