"""The exact probabilities of Penk!'s dice."""

from itertools import product

import numpy as np

from gamenight.envs.kit import Floats, compiled

from .dice import FIRST_ROLL, NUM_HANDS, WITH_DIE
from .marks import MARKABLE
from .position import DICE, FACES, REROLLS, SIDE


def _reach_odds() -> Floats:
    """[rerolls - 1, dice rerolled now, dice kept of a face, 1 if a jolly is kept, n]: the chance that the
    turn ends with n dice for one cell of that face, when a later reroll keeps only the face and one jolly.
    """
    probs = np.zeros((REROLLS, DICE + 1, DICE + 1, 2, SIDE + 1))
    for rerolls, dice, showing, jolly in product(range(REROLLS), range(DICE + 1), range(DICE + 1), range(2)):
        if dice + showing + jolly > DICE:
            continue
        if dice:  # the next die shows the face, a jolly, or something else
            rest = probs[rerolls, dice - 1]
            ways = rest[showing + 1, jolly] + rest[showing, 1] + (FACES - 2) * rest[showing, jolly]
            probs[rerolls, dice, showing, jolly] = ways / FACES
        elif rerolls:
            probs[rerolls, 0, showing, jolly] = probs[rerolls - 1, DICE - showing - jolly, showing, jolly]
        else:
            probs[0, 0, showing, jolly, min(SIDE, showing + jolly) if showing else 0] = 1
    return probs


REACH_ODDS = _reach_odds()


@compiled
def failure_odds(clear: int) -> Floats:
    """For each hand, the chance that it marks no cell once the other dice are rolled."""
    probs = np.empty(NUM_HANDS)
    for hand in range(NUM_HANDS):
        probs[hand] = MARKABLE[hand] & clear == 0
    failing, count = np.empty(FIRST_ROLL, np.uint16), 0
    for hand in range(FIRST_ROLL - 1, -1, -1):
        failing[np.uint16(count)] = hand  # kept only if it fails; this avoids a branch
        count += MARKABLE[hand] & clear == 0
    for hand in failing[:count]:  # a hand that can mark a cell still can with more dice
        probs[hand] = after_a_die(probs, hand)
    return probs


@compiled
def after_a_die(values: Floats, hand: int) -> float:
    """The mean value of the hands that one more die can make."""
    total = 0.0
    for face in range(FACES):
        total += values[np.uint16(WITH_DIE[hand, face])]
    return total * (1 / FACES)
