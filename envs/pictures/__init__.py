"""A position as a picture or as text, for one seat or with every secret shown, and games as GIFs."""

from gamenight.envs.drawing.gif import MOST_FRAMES, write_gif
from gamenight.envs.pictures.positions import picture, position_text

__all__ = ["MOST_FRAMES", "picture", "position_text", "write_gif"]
