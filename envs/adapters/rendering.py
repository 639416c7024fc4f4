"""The render modes that the PettingZoo and Gymnasium environments share."""

from gymnasium import logger

from gamenight.envs.core.game import Game
from gamenight.envs.core.state import State
from gamenight.envs.drawing.raster import Pixels
from gamenight.envs.pictures import picture, position_text
from gamenight.envs.pictures.window import Window
from gamenight.envs.support.errors import GamenightError, as_integer, listing, one_of, quote
from gamenight.envs.support.extras import from_render_extra

MODES = ("ansi", "rgb_array", "human")
FRAMES_A_SECOND = 2


class Renderer:
    """`seat` is whose knowledge is shown: a seat's number, "agent" for the caller's, or "all"."""

    def __init__(self, game: Game, mode: str | None, seat: int | str) -> None:
        self.mode = None if mode is None else one_of("render_mode", mode, MODES)
        self._seat = _checked_seat(seat, game.players)
        if self.mode in ("rgb_array", "human"):
            from_render_extra("PIL.Image")
        self._window = Window(game.definition.title, FRAMES_A_SECOND) if self.mode == "human" else None

    def render(self, state: State, agents_seat: int) -> str | Pixels | None:
        if self.mode is None:
            logger.warn(f"render() shows nothing without a render_mode; choose from {listing(MODES)}")
            return None
        seat = self._seat if isinstance(self._seat, int) else agents_seat if self._seat == "agent" else None
        if self._window:
            self._window.show(lambda: picture(state, seat))
            return None
        return position_text(state, seat) if self.mode == "ansi" else picture(state, seat)

    def close(self) -> None:
        if self._window:
            self._window.close()


def _checked_seat(seat: object, players: int) -> int | str:
    if isinstance(seat, str) and seat.strip().lower() in ("agent", "all"):
        return seat.strip().lower()
    if (number := as_integer(seat)) is None or not 0 <= number < players:
        raise GamenightError(
            f'render_seat must be "agent", "all" or a whole number from 0 to {players - 1}, not {quote(seat)}'
        )
    return number
