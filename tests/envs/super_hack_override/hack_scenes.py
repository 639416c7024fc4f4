"""Staging a table in mid-game, and reading it back as a seat would."""

import numpy as np

from gamenight.envs import State, load_game
from gamenight.envs.super_hack_override.cards import face_in
from gamenight.envs.super_hack_override.handling import flip
from gamenight.envs.super_hack_override.piles import hacks_in
from tests.scenes import offered, play

NAME = "super_hack_override"
CARDS_EACH = {2: 10, 3: 8, 4: 6, 5: 5, 6: 4}


def _numbers(text):
    return [int(word) for word in text.split()]


def stage(*seats, aside="10 10 10 10", name=NAME, **options):
    """Each seat is "face-out / hand", and the hand is made up with 10s. Seat 0, or the Diskette, is to move.

    Without a "/" there is no hand, the table is made up with 1s, and three government hacks mean jail.
    """
    players, tables, cards = len(seats), [], []
    for seat in seats:
        shown, slash, held = seat.partition("/")
        listed = _numbers(shown) + _numbers(held)
        cards.append(listed + [10 if slash else 1] * (CARDS_EACH[players] - len(listed)))
        tables.append(_numbers(shown) if slash else cards[-1])
    dealt = [hack for own in cards for hack in own] + _numbers(aside) * (players == 2)
    state = load_game(
        name, players=players, deck=[dealt.count(h) for h in range(1, 11)], **options
    ).new_state()
    play(state, *(f"diskette p{seat}" for seat, own in enumerate(cards) if 0 in own))
    play(state, *(f"deal p{seat} {hack}" for seat, own in enumerate(cards) for hack in own if hack))
    position = state.position[0]
    for seat, shown in enumerate(tables):
        for hack in filter(None, shown):
            flip(position, state.game.setup[0], face_in(seat, hack))
        if "/" not in seats[seat] and sum(hack >= 7 for hack in shown) >= 3:
            position.jailed |= 1 << seat
    return State(state.game, state.position)


def _spelled(hacks):
    return " ".join(map(str, hacks))


def tables(state):
    return [_spelled(hacks_in(pile)) for pile in state.position[0].table[: state.game.players]]


def hand(state, seat):
    """Without the 10s that make it up."""
    return _spelled(hack for hack in hacks_in(state.position[0].hand[seat]) if hack != 10)


def observed(state, seat, name):
    return state.game.encoder().unpack(state.view(seat).observation)[name]


def knows(state, seat, holder):
    """What a seat's observation says that it is sure of in a hand."""
    shares = observed(state, seat, "hand")[(holder - seat) % state.game.players]
    return _spelled(np.arange(1, 11).repeat(np.rint(shares * state.game.options["deck"]).astype(int)))


def ordered(state):
    return np.flatnonzero(observed(state, 0, "order")[:, 0]).tolist()


def jailed(state):
    return np.flatnonzero(observed(state, 0, "jailed")).tolist()


def choices(state):
    return ", ".join(offered(state))


def odds(state):
    return {state.describe(outcome): chance for outcome, chance in state.chance_outcomes()}
