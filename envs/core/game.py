"""A game with its options chosen."""

import copy
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from gamenight.envs.core import registry
from gamenight.envs.core.definition import GameDefinition
from gamenight.envs.core.encoder import Encoder
from gamenight.envs.core.fields import dtype_of
from gamenight.envs.core.settings import bounds, spell
from gamenight.envs.core.state import State
from gamenight.envs.core.state_kernels import state_kernels
from gamenight.envs.support.errors import GamenightError, quote, unknown


class Game:
    """Immutable, and shared by all its states. Get one from `load_game`."""

    def __init__(self, definition: GameDefinition, options: Mapping[str, Any]) -> None:
        self._definition = definition
        self._options = definition.options.checked(options, f"{definition.name} option")
        self._given = copy.deepcopy(dict(options))
        self._kernels = state_kernels(definition.rules)
        self._position_dtype = dtype_of(definition.rules.position)
        self._setup = np.zeros(1, dtype_of(definition.rules.setup))
        self._setup["players"] = self._options.players
        definition.fill_setup(self._options, self._setup[0])

        self.name = definition.name
        self.version = definition.version
        self.players = self._options.players
        limits = bounds(definition.options.model_fields["players"])
        self.player_counts = tuple(range(limits["ge"], limits["le"] + 1))
        self.num_actions = sum(block.ids for block in definition.actions(self._options))
        self.max_decisions = definition.max_decisions(self._options)

    @property
    def options(self) -> dict[str, Any]:
        """Every option's value, defaults included."""
        return self._options.model_dump(mode="json")

    @cached_property
    def variant(self) -> str:
        options = self.options.items()
        variants = self._definition.variants.items()
        return next((name for name, chosen in variants if chosen.items() <= options), self.name)

    def with_options(self, **options: Any) -> "Game":
        """The same game with some options changed."""
        return Game(self._definition, self._given | options)

    def new_state(self) -> State:
        """The start, before any roll or deal."""
        position = np.zeros(1, self._position_dtype)
        self._kernels.begin(position, self._setup)
        return State(self, position)

    def encoder(self, name: str = "features") -> Encoder:
        """The layout of an observation: `"features"` or `"raw"`, with or without a version (`"raw-v0"`)."""
        if isinstance(name, str) and (found := self._encoders_by_name.get(name.strip().lower())):
            return found
        raise unknown("encoder", name, self._encoders)

    @cached_property
    def action_encoder(self) -> Encoder:
        """The layout of one action's row of features."""
        return Encoder("actions", self._definition.action_features(self._options), self._definition.rules)

    @cached_property
    def _encoders(self) -> dict[str, Encoder]:
        encodings = self._definition.encoders(self._options)
        return {kind: Encoder(kind, encoding, self._definition.rules) for kind, encoding in encodings.items()}

    @cached_property
    def _encoders_by_name(self) -> dict[str, Encoder]:
        return {encoder.name: encoder for encoder in self._encoders.values()} | self._encoders

    @cached_property
    def _spaces(self) -> tuple[Any, ...]:
        """Equal for games whose observations and actions mean the same, so that one policy reads them all."""
        layouts = (*self._encoders.values(), self.action_encoder)
        return self.variant, self.version, self.num_actions, [layout.slices for layout in layouts]

    def _for_matches(self) -> "Game":
        """With each held-out option that was not given, so that a match never deals training's puzzles."""
        return Game(self._definition, {**self._options.held_out, **self._given})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and (self.name, self._options) == (other.name, other._options)

    def __hash__(self) -> int:
        return hash((self.name, self.players))

    def __repr__(self) -> str:
        return f"<Game {self.name}-v{self.version} {spell(self.options)}>"

    def __deepcopy__(self, memo: object) -> "Game":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._definition.options, self.name, self._given, True)


def _restore(options_class: type, name: str, options: dict[str, Any], has_defaults: bool = False) -> Game:
    """Unpickling `options_class` imports the game's package, which is how an outside game gets registered."""
    return load_game(name, **options) if has_defaults else stored_game(name, options)


def stored_game(name: str, options: Mapping[str, Any]) -> Game:
    """The game that a file describes."""
    definition = registry.definition(name)
    return Game(definition, {**definition.options.if_not_stored, **options})


def load_game(name: str, /, **options: Any) -> Game:
    """The game called `name`. Every game takes `players`; its page in the docs lists the other options."""
    return Game(registry.definition(name), options)


def as_game(game: object) -> Game:
    """For arguments that take a `Game` or a game's name."""
    if isinstance(game, str):
        return load_game(game)
    if not isinstance(game, Game):
        raise GamenightError(f"expected a game from load_game() or a game's name, not {quote(game)}")
    return game


def as_games(given: object) -> tuple[Game, ...]:
    """For arguments that take a game, or a list of games that can share a batch."""
    games = tuple(map(as_game, given if isinstance(given, list | tuple) and given else [given]))
    for game in games:
        if game._definition is not games[0]._definition or game._spaces != games[0]._spaces:
            raise GamenightError(
                f"a batch's games must be of one variant, with equal shapes, unlike {games[0]!r} and {game!r}"
            )
    return games


def variants(name: str) -> list[Game]:
    """Each variant of a game, with its other options at their defaults."""
    return [load_game(name, **options) for options in registry.definition(name).variants.values() or [{}]]
