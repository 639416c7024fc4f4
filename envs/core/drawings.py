"""A position by its game's own drawing code."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from gamenight.envs.drawing.canvas import Canvas
from gamenight.envs.drawing.raster import Pixels
from gamenight.envs.drawing.svg import svg_of_pixels

if TYPE_CHECKING:
    from gamenight.envs.core.game import Game

Drawing = Canvas | Pixels


def drawing_of(
    game: "Game", position: Any, seat: int | None, history: Sequence[str], narrow: bool = False
) -> Drawing | None:
    """The position is already concealed for the seat. None: the game has only its text."""
    definition, setup = game.definition, game.setup[0]
    if definition.board:
        return definition.board.draw(position, setup, seat, history, narrow)
    return definition.picture(position, setup, seat, history) if definition.picture else None


def as_svg(drawing: Drawing) -> str:
    return drawing.svg() if isinstance(drawing, Canvas) else svg_of_pixels(drawing)
