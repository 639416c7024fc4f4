"""A game with its options chosen."""

import copy
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from gamenight.envs.core import registry
from gamenight.envs.core.definition import Facts, GameDefinition
from gamenight.envs.core.encoder import Encoder
from gamenight.envs.core.fields import dtype_of
from gamenight.envs.core.settings import spell
from gamenight.envs.core.state import State
from gamenight.envs.core.state_kernels import state_kernels
from gamenight.envs.support.errors import GamenightError, quote, unknown


class Game:
    """Immutable, and shared by all its states. Get one from `load_game`."""

    def __init__(self, definition: GameDefinition, options: Mapping[str, Any], given_name: str = "") -> None:
        self.definition = definition
        self.settings = definition.options.checked(options, f"{definition.name} option")
        self.given_options = copy.deepcopy(dict(options))
        self.kernels = state_kernels(definition.rules)
        self.position_dtype = dtype_of(definition.rules.position)
        self.setup = np.zeros(1, dtype_of(definition.rules.setup))
        self.setup["players"] = self.settings.players
        definition.fill_setup(self.settings, self.setup[0])

        self.name = definition.name
        self.version = definition.version
        self.id = f"{self.name}-v{self.version}"
        self.given_name = given_name or self.id  # a bare one resumes what was stored with any version
        self.players = self.settings.players
        self.player_counts = self.settings.player_counts
        self.num_actions = sum(block.ids for block in definition.actions(self.settings))
        self.move_limit = max(self.num_actions, definition.num_outcomes)
        self.max_decisions = definition.max_decisions(self.settings)

    @property
    def options(self) -> dict[str, Any]:
        """Every option's value, defaults included."""
        return self.settings.model_dump(mode="json")

    @cached_property
    def variant(self) -> str:
        options = self.options.items()
        variants = self.definition.variants.items()
        return next((name for name, chosen in variants if chosen.items() <= options), self.name)

    def with_options(self, **options: Any) -> "Game":
        """The same game with some options changed."""
        return Game(self.definition, self.given_options | options, self.given_name)

    def new_state(self) -> State:
        """The start, before any roll or deal."""
        position = bytearray(self.position_dtype.itemsize)
        self.kernels.begin(position, self.setup)
        return State(self, np.frombuffer(position, self.position_dtype))

    def encoder(self, name: str = "features") -> Encoder:
        """The layout of an observation: `"features"` or `"raw"`, with or without a version (`"raw-v0"`)."""
        known = self._encoders_by_name
        if isinstance(name, str) and (found := known.get(name) or known.get(name.strip().lower())):
            return found
        raise unknown("encoder", name, self.encoders)

    @cached_property
    def action_encoder(self) -> Encoder:
        """The layout of one action's row of features."""
        return Encoder("actions", self.definition.action_features(self.settings), self.definition.rules)

    @cached_property
    def facts(self) -> Facts | None:
        """What a learned value reads of an afterstate, if the game lists that. Of several, the first."""
        return next(iter(self.facts_by_version.values()), None)

    @cached_property
    def facts_by_version(self) -> dict[int, Facts]:
        given = self.definition.facts
        listed = given(self.settings) if callable(given) else given
        return {facts.version: facts for facts in ([listed] if isinstance(listed, Facts) else listed or ())}

    @cached_property
    def encoders(self) -> dict[str, Encoder]:
        encodings = self.definition.encoders(self.settings)
        return {kind: Encoder(kind, encoding, self.definition.rules) for kind, encoding in encodings.items()}

    @cached_property
    def _encoders_by_name(self) -> dict[str, Encoder]:
        return {encoder.name: encoder for encoder in self.encoders.values()} | self.encoders

    @cached_property
    def spaces(self) -> tuple[Any, ...]:
        """Equal for games whose observations and actions mean the same, so that one policy reads them all."""
        layouts = (*self.encoders.values(), self.action_encoder)
        return self.variant, self.policy_version, self.num_actions, [layout.slices for layout in layouts]

    @property
    def policy_version(self) -> int:
        """Equal for the versions of a game that share their policies."""
        shared = self.definition.takes_policies_of
        return self.version if shared is None else shared

    @property
    def has_secrets(self) -> bool:
        return self.definition.rules.conceal is not None

    @property
    def is_drawn(self) -> bool:
        return bool(self.definition.board or self.definition.picture)

    def for_matches(self) -> "Game":
        """With each held-out option that was not given, so that a match never deals training's puzzles."""
        return Game(self.definition, {**self.settings.held_out, **self.given_options}, self.given_name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and (self.id, self.settings) == (other.id, other.settings)

    def __hash__(self) -> int:
        return hash((self.id, self.players))

    def __repr__(self) -> str:
        return f"<Game {self.id} {spell(self.options)}>"

    def __deepcopy__(self, memo: object) -> "Game":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.definition.options, self.id, self.given_options)


def _restore(options_class: type, game_id: str, options: dict[str, Any]) -> Game:
    """Unpickling `options_class` imports the game's package, which is how an outside game gets registered."""
    name, version = registry.split(game_id)
    if version is None:  # stored by 0.1.0, which knew one version of each game
        return stored_game(name, registry.versions(name)[0], options)
    return load_game(game_id, **options)


def stored_game(name: str, version: int, options: Mapping[str, Any]) -> Game:
    """The game that a file describes."""
    definition = registry.definition(f"{name}-v{version}")
    return Game(definition, {**definition.options.if_not_stored, **options})


def load_game(name: str, /, **options: Any) -> Game:
    """A game by its name, for the newest version, or as `penk-v0`. Its page in the docs lists its options."""
    return Game(registry.definition(name), options, name)


def as_stored(game: Game | str, stored_id: str) -> Game | str:
    """With the version of what is resumed, unless the game was named with one."""
    if isinstance(game, str):
        return registry.as_stored(game, stored_id)
    game = as_game(game)
    is_other = game.id != stored_id == registry.as_stored(game.given_name, stored_id)
    return load_game(stored_id, **game.given_options) if is_other else game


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
        if game.definition is not games[0].definition or game.spaces != games[0].spaces:
            raise GamenightError(
                f"a batch's games must be of one variant, with equal shapes, unlike {games[0]!r} and {game!r}"
            )
    return games


def variants(name: str) -> list[Game]:
    """Each variant of a game, with its other options at their defaults."""
    return [load_game(name, **options) for options in registry.definition(name).variants.values() or [{}]]
