"""Whose values measure the luck of a match."""

from collections.abc import Iterable
from typing import NamedTuple

from gamenight.agents.dispatch import Player
from gamenight.agents.loading import AgentSource, AgentSpec, agent_names, built_in, source_of
from gamenight.agents.luck import Luck, luck_by
from gamenight.agents.search.agent import policy_behind
from gamenight.envs import Game, GamenightError
from gamenight.envs.support.errors import flag


class Reviewer(NamedTuple):
    """It can cross to another process."""

    source: AgentSource
    game: Game

    @property
    def name(self) -> str:
        return self.source.name

    def player(self) -> Player:
        return self.source.player(self.game, 0)

    def luck(self) -> Luck:
        return luck_by(self.player(), self.game)


def chosen_reviewer(
    game: Game,
    adjust_luck: bool,
    given: AgentSpec | None,
    agents: Iterable[AgentSource],
    pretrained_version: int | None = None,
) -> Reviewer | None:
    """By default `pretrained`; where none fits, a checkpoint among the `agents`, or else a baseline."""
    if not flag("adjust_luck", adjust_luck):
        if given is not None:
            raise GamenightError(
                "a reviewer only serves to adjust for luck; ask for that too, or leave it out"
            )
        return None
    if given is not None:
        reviewer = Reviewer(source_of(given, game, pretrained_version), game)
        reviewer.luck()  # refuses one that cannot serve, before any game is played
        return reviewer
    try:
        return Reviewer(built_in("pretrained", game, pretrained_version), game)
    except GamenightError:
        trained = (one for one in agents if not one.can_change and _has_critic(one.player(game, 0)))
        baseline = next(name for name in ("expert", "greedy", "random") if name in agent_names(game))
        return Reviewer(next(trained, None) or built_in(baseline, game), game)


def _has_critic(player: Player) -> bool:
    return policy_behind(player.agent) is not None and not player.has_memory
