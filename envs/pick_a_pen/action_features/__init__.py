"""What each Pick a Pen action would visibly do: a module for the draft, and one for each level's sheet."""

from gamenight.envs.kit import Encoding

from ..options import PickAPenOptions
from . import level_1, level_2, level_3


def action_features(options: PickAPenOptions) -> Encoding:
    return {1: level_1.ENCODING, 2: level_2.ENCODING, 3: level_3.ENCODING}[options.level]
