"""What every game must satisfy. Each check takes a `Game` and raises `AssertionError`; none needs pytest."""

from collections.abc import Callable

from gamenight.envs.contract import board, chance, environment, facts, isolation, moves, secrets
from gamenight.envs.core.game import Game, as_game

__all__ = ["CHECKS", "check_game"]

CHECKS: dict[str, Callable[[Game], None]] = {
    check.__name__: check
    for module in (moves, chance, secrets, environment, isolation, facts, board)
    for check in module.CHECKS
}


def check_game(game: Game | str) -> None:
    """Runs every check on a game as it is set up. Call it for each player count."""
    game = as_game(game)
    for name, check in CHECKS.items():
        try:
            check(game)
        except AssertionError as error:
            raise AssertionError(f"{game!r} fails {name}: {error}") from error
