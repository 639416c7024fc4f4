"""OpenSpiel's game, and its entry in OpenSpiel's registry."""

from collections.abc import Mapping
from typing import Any

import pyspiel

from gamenight.envs.adapters.openspiel.parameters import declared, options_from, parameters_of
from gamenight.envs.adapters.openspiel.states import HistoryObserver, PositionObserver, SpielState
from gamenight.envs.core.definition import GameDefinition
from gamenight.envs.core.game import Game, as_game
from gamenight.envs.core.settings import bounds
from gamenight.envs.core.state import State
from gamenight.envs.support.errors import GamenightError, one_of, quote

_Type = pyspiel.GameType
_classes: dict[str, type["SpielGame"]] = {}


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    definition: GameDefinition

    def __init__(self, parameters: Mapping[str, Any] | None = None) -> None:
        game = Game(self.definition, options_from(self.definition, parameters or {}))
        info = pyspiel.GameInfo(
            num_distinct_actions=game.num_actions,
            max_chance_outcomes=self.definition.num_outcomes,
            num_players=game.players,
            min_utility=-1 / (game.players - 1),
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=game.max_decisions,
        )
        super().__init__(_type_of(self.definition), info, parameters_of(game))
        self.game = game
        self._start = game.new_state()  # every clone begins as a new state, and copying one is quicker

    def new_initial_state(self) -> SpielState:
        return SpielState(self, self._start.clone())

    def max_chance_nodes_in_history(self) -> int:
        """OpenSpiel adds it to the decisions for `max_history_length` and `max_move_number`."""
        runs = self.game.max_decisions + 1 if self.definition.num_outcomes else 0
        return runs * self.definition.max_chance_run

    def make_py_observer(
        self, iig_obs_type: Any = None, params: Mapping[str, Any] | None = None
    ) -> PositionObserver | HistoryObserver | None:
        """None, by OpenSpiel's convention, for the kinds of observation that a view cannot give."""
        if isinstance(iig_obs_type, Mapping):  # C++ leaves the type out when it has none
            iig_obs_type, params = None, iig_obs_type
        for key in params or {}:
            one_of("observation parameter", key, ["encoder"])
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        one_seat = kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        if not kind.public_info or (self.game.has_secrets and not one_seat):
            return None
        if kind.perfect_recall:
            return HistoryObserver()
        return PositionObserver(self.game, (params or {}).get("encoder", "features"))

    def __reduce__(self) -> tuple[Any, ...]:
        return spiel_game, (self.game,)


def short_name(definition: GameDefinition) -> str:
    """OpenSpiel stores a game by this, and a stored bare name means v0."""
    return f"gamenight_{definition.name}" + (f"_v{definition.version}" if definition.version else "")


def _type_of(definition: GameDefinition) -> Any:
    players = bounds(definition.options.model_fields["players"])
    chance, information = _Type.ChanceMode, _Type.Information
    is_open = definition.rules.conceal is None
    return _Type(
        short_name=short_name(definition),
        long_name=definition.title,
        dynamics=_Type.Dynamics.SEQUENTIAL,
        chance_mode=chance.EXPLICIT_STOCHASTIC if definition.num_outcomes else chance.DETERMINISTIC,
        information=information.PERFECT_INFORMATION if is_open else information.IMPERFECT_INFORMATION,
        utility=_Type.Utility.ZERO_SUM,
        reward_model=_Type.RewardModel.TERMINAL,
        max_num_players=players["le"],
        min_num_players=players["ge"],
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=declared(definition),
    )


def register(definition: GameDefinition) -> type[SpielGame]:
    known = _classes.get(short_name(definition))
    if known is None or known.definition is not definition:
        # A class, because OpenSpiel lets go of its factories after Python has shut down: freeing a function
        # then would crash, and a class, which refers to itself, is not freed.
        known = type("SpielGame", (SpielGame,), {"definition": definition})
        _classes[short_name(definition)] = known
        pyspiel.register_game(_type_of(definition), known)
    return known


def spiel_game(game: Game | str) -> SpielGame:
    """The `pyspiel.Game` with the same options. A game that OpenSpiel does not know yet is registered."""
    game = as_game(game)
    return register(game.definition)(parameters_of(game))


def spiel_state(state: State) -> SpielState:
    """A copy of `state` as a `pyspiel.State`, whose `history()` starts here."""
    if not isinstance(state, State):
        raise GamenightError(f"expected a State, such as view.sample(rng), not {quote(state)}")
    return SpielState(spiel_game(state.game), state.clone())
