"""What a run will do: its config, and the games that it names."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Generic, TypeVar

from gamenight.agents.checkpoint import CUSTOM, Description, is_own_algo
from gamenight.agents.generators import seeded_globals
from gamenight.agents.networks.decisions import OwnEncoder
from gamenight.agents.pretrained import newest
from gamenight.envs import Game, GamenightError, load_game
from gamenight.envs.compiler.threads import usable_cores
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.errors import as_integer, quote
from gamenight.training.config.settings import RunConfig

if TYPE_CHECKING:
    from torch import nn

C = TypeVar("C", bound=RunConfig)
C_co = TypeVar("C_co", bound=RunConfig, covariant=True)


@dataclass(frozen=True)
class Plan(Generic[C_co]):
    """A run's checked `config`, and its `games`, one for each player count."""

    config: C_co
    games: tuple[Game, ...]  # one for each player count
    network_name: str  # of the algorithm's built-in network
    network: "nn.Module | None" = None  # these two are the user's own
    encoder: OwnEncoder | None = None
    earlier_opponents: tuple[str, ...] = ()  # of the checkpoint that it starts from
    pretrained_version: int = 0  # of a bare `pretrained` in the config

    @property
    def observation_size(self) -> int:
        return (self.encoder or self.games[0].encoder(self.config.encoder)).size

    @property
    def action_feature_size(self) -> int:
        return self.games[0].action_encoder.size

    @property
    def num_actions(self) -> int:
        return self.games[0].num_actions

    @property
    def threads(self) -> int:
        return self.config.threads or min(usable_cores(), 4)

    @property
    def threads_each(self) -> int:
        """For playing and for learning, which run side by side."""
        return max(1, self.threads // 2)

    @property
    def seats(self) -> int:
        """The most that the game can have, so that one network serves every player count."""
        return max(self.games[0].player_counts)

    @cached_property
    def training_games(self) -> list[Game]:
        """`games` again and again, with the next of each of the `mixed_options`."""
        mixed = self.config.mixed_options
        longest = max(map(len, mixed.values()), default=1)
        return [
            game.with_options(**{key: values[turn % len(values)] for key, values in mixed.items()})
            for turn in range(min(longest, max(1, self.config.num_envs // len(self.games))))
            for game in self.games
        ]

    @property
    def report_games(self) -> list[Game]:
        return [game.with_options(**self.config.report_options) for game in self.games]

    def weighted(self, weight: int) -> "Plan[C_co]":
        """With so many games at the smallest player count for one at each other. Every count keeps a game."""
        more = min(weight - 1, self.config.num_envs - len(self.games))
        return replace(self, games=self.games + self.games[:1] * more)

    def seeded_globals(self, purpose: str) -> AbstractContextManager[None]:
        """A user's algorithm may draw from the global generators, and still repeat and resume exactly."""
        is_own = is_own_algo(self.config.algo)
        return seeded_globals(derive_seed(self.config.seed, purpose)) if is_own else nullcontext()

    def description(self, steps: int) -> Description:
        game, config = self.games[0], self.config
        built_in = game.encoder(config.encoder)
        return Description(
            game=game.name,
            game_version=game.version,
            variant=game.variant,
            options={key: value for key, value in game.options.items() if key != "players"},
            player_counts=[table.players for table in self.games],
            encoder=CUSTOM + type(self.encoder).__name__ if self.encoder else built_in.name,
            observation_size=self.observation_size,
            action_encoder=game.action_encoder.name,
            num_actions=game.num_actions,
            network=self.network_name if self.network is None else CUSTOM + type(self.network).__name__,
            temperature=float(game.has_secrets) if config.temperature is None else config.temperature,
            steps=steps,
            config=config.model_dump(mode="json", exclude={"workers"} if config.workers == 1 else None),
            earlier_opponents=list(self.earlier_opponents),
            pretrained_version=self.pretrained_version,
        )


def make_plan(
    game_id: str,
    config: C,
    network_name: str,
    network: "nn.Module | None" = None,
    encoder: OwnEncoder | None = None,
    pretrained_version: int | None = None,
) -> Plan[C]:
    game = load_game(game_id, **config.options)
    counts = (game.players,) if "players" in config.options else game.player_counts
    has_size = (as_integer(getattr(encoder, "size", None)) or 0) > 0
    if encoder is not None and not (has_size and callable(getattr(encoder, "encode", None))):
        raise GamenightError(
            f"an encoder needs a whole number `size` and a method encode(view), unlike {quote(encoder)}"
        )
    games = tuple(game.with_options(players=count) for count in counts)
    version = newest(game) if pretrained_version is None else pretrained_version
    plan = Plan(config, games, network_name, network, encoder, pretrained_version=version)
    for key, others in (("report_options", plan.report_games), ("mixed_options", plan.training_games)):
        if any(other.spaces != game.spaces for other in others) or "players" in getattr(config, key):
            raise GamenightError(f"{key} may not change the variant, its shapes or the players")
    game.encoder(config.encoder)
    return plan
