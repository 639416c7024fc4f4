"""Drawings of Code Omega's five symbols, and of the dice that show them."""

import math

from gamenight.envs.kit import Box, Canvas, scenery, style

from .components import SYMBOLS

HUES = dict(zip(SYMBOLS, (style.BLUE, style.GREEN, style.RED, style.ORANGE, style.PURPLE), strict=True))
_BOLT = [(0.35, -1), (-0.65, 0.18), (-0.08, 0.18), (-0.35, 1), (0.65, -0.22), (0.08, -0.22)]


def symbol(canvas: Canvas, name: str, x: float, y: float, radius: float) -> None:
    """It goes on paper, of which the moon cuts a bite."""
    colour = HUES[name].strong
    if name == "cloud":
        canvas.box(Box(x - radius, y - 0.1 * radius, 2 * radius, 0.8 * radius), colour, radius=0.4 * radius)
        canvas.disc(x - 0.3 * radius, y - 0.15 * radius, 0.5 * radius, colour)
        canvas.disc(x + 0.35 * radius, y, 0.38 * radius, colour)
    elif name == "star":
        scenery.star(canvas, x, y + 0.1 * radius, 1.1 * radius, colour)
    elif name == "bolt":
        canvas.polygon(((x + across * radius, y + down * radius) for across, down in _BOLT), colour)
    elif name == "sun":
        canvas.disc(x, y, 0.45 * radius, colour)
        for ray in range(8):
            across, down = radius * math.cos(ray * math.pi / 4), radius * math.sin(ray * math.pi / 4)
            canvas.line([(x + 0.72 * across, y + 0.72 * down), (x + across, y + down)], colour, 1.4)
    else:
        canvas.disc(x, y, 0.9 * radius, colour)
        canvas.disc(x + 0.45 * radius, y - 0.25 * radius, 0.68 * radius, style.PAPER)


def symbol_die(canvas: Canvas, box: Box, face: str) -> None:
    canvas.box(box, style.PAPER, style.LINE, 1.5)
    if face in SYMBOLS:
        symbol(canvas, face, *box.centre, box.width * 0.31)
    else:
        canvas.text(*box.centre, face, box.width * 0.66, style.INK, align="centre", bold=True)
