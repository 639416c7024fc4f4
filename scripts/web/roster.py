"""The games on offer, and who may sit at them."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gamenight.agents.checkpoint import POLICY_FILE, Description, check_fit
from gamenight.agents.loading import agent_names, files_of, runs_code, source_of
from gamenight.agents.pretrained import PRETRAINED
from gamenight.envs import Game, GamenightError
from gamenight.envs.core import registry
from gamenight.envs.core.game import variants
from gamenight.envs.core.records import HUMAN
from gamenight.envs.support.errors import quote, unknown
from gamenight.scripts.output import tell
from gamenight.scripts.play.champion import noting_warnings
from gamenight.scripts.web.folder import is_inside

_THINKING_LONGER = f"search:128:{PRETRAINED}"


class Roster:
    """Only the command line can name a module, or a file outside the working folder."""

    def __init__(self, given: Sequence[str]) -> None:
        self._games = _installed_variants()
        self._given = {name.strip(): self._variants_for(name.strip()) for name in given}

    def game(self, variant: str, players: int) -> Game:
        if variant not in self._games:
            raise unknown("game", variant, self._games)
        return self._games[variant].with_options(players=players)

    def games(self, runs: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
        return [
            {
                "variant": variant,
                "title": game.definition.title,
                "edition": _edition(game),
                "players": game.player_counts,
                "opponents": self.opponents(game, runs),
            }
            for variant, game in self._games.items()
        ]

    def opponents(self, game: Game, runs: Sequence[dict[str, Any]]) -> list[str]:
        """The likeliest choice is first."""
        built_in = agent_names(game)
        given = [name for name, fits in self._given.items() if game.variant in fits]
        strong = [name for name in (PRETRAINED, "expert", "greedy", "search") if name in built_in]
        longer = [_THINKING_LONGER] * (PRETRAINED in built_in)
        trained = [run["name"] for run in runs if _fits(run["trained"], game)]
        return list(dict.fromkeys([*given, *strong, *built_in, *longer, *trained]))

    def check(self, name: str, game: Game) -> None:
        """For a name from the browser, or from a record, which may come from anyone."""
        if name == HUMAN or name in self._given:
            return
        if runs_code(name) or not all(map(_is_served, files_of(name, game))):
            raise GamenightError(
                f"{quote(name)} is not a built-in agent or a checkpoint in the served folder; "
                "choose another, or name it with gamenight serve --agent"
            )

    def _variants_for(self, name: str) -> set[str]:
        fits, faults = set(), []
        for variant, game in self._games.items():
            try:
                with noting_warnings([]):
                    source_of(name, game).factory()
                fits.add(variant)
            except GamenightError as error:
                faults.append(error)
        if not fits:
            raise faults[0]
        return fits


def _edition(game: Game) -> str:
    """What sets a variant apart, such as `level 2`."""
    chosen = game.definition.variants.get(game.variant, {})
    return ", ".join(f"{key} {value}" for key, value in chosen.items())


def _fits(trained: Description, game: Game) -> bool:
    with suppress(GamenightError):
        check_fit("", trained, game)
        return True
    return False


def _is_served(checkpoint: Path) -> bool:
    return is_inside(checkpoint) and is_inside(
        checkpoint / POLICY_FILE if checkpoint.is_dir() else checkpoint
    )


def _installed_variants() -> dict[str, Game]:
    games: dict[str, Game] = {}
    for name in registry.names():
        try:
            games |= {game.variant: game for game in variants(name)}
        except GamenightError as error:  # one broken package must not hide the others
            tell(f"warning: {error}")
    return games
