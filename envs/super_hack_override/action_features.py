"""What each Super Hack Override action would visibly do: its card, the table after it, and what it opens."""

from collections.abc import Sequence

import numpy as np

from gamenight.envs.kit import Encoding, Floats, Ints, Record, Records, compiled, feature, has, steps_to

from .actions import LEFT, PASS, PLAY_PUPPET, SEAT, card_of, seat_of
from .cards import MARKED, hack_of, is_face_in, is_face_out, owner_of
from .encoders import seen_cred
from .foresight.dangers import on_the_brink, peril, threat, verdict
from .foresight.endings import begin, finish, list_endings, workspace
from .foresight.outlook import OUTLOOK, Outlook, holds, survey
from .hacks import HACKS, PUPPET
from .handling import named
from .options import SuperHackOverrideOptions
from .position import MAX_PLAYERS, Phase, Position, Setup
from .seats import next_free

_NOW, _BEGUN, _ENDED = range(3)


class Row(Record):
    verb: Floats = feature(
        "Execute, order or name, a first card, a last card, pick, `puppet`, `send left`.", 7
    )
    hack: Floats = feature("The card's hack, one-hot from 1; none for a random card.", HACKS - 1)
    card_cred: float = feature("Its cred / 10; the hand's average for a random card.")
    face_out: float = feature("1 for a face-out card.")
    marked: float = feature("1 if somebody is ordered to execute it.")
    own: float = feature("1 if the seat concerned (the owner, target or neighbour) is the mover.")
    place: float = feature("That seat's place clockwise from the mover / 5.")
    seat_jailed: float = feature("1 if it is in jail.")
    seat_behind: float = feature("How far its cred is behind the best rival's / 10, clipped.")
    seat_brink: float = feature("1 if it is one government hack short of jail.")
    seat_puppet: float = feature("The chance that it holds a Puppet, if it is a rival.")
    gain: float = feature(
        "After the action (and its effect, if no choice is left): the mover's gain in cred / 10."
    )
    top_gain: float = feature("The change in the best rival's cred / 10.")
    rivals_gain: float = feature("The change in all free rivals' cred / 10.")
    hand_gain: float = feature("The change in the cred of the mover's hand / 10.")
    government_gain: float = feature("The mover's expected change in government hacks / 2.")
    brink: float = feature("1 if the mover is then one government hack short of jail.")
    own_threat: float = feature("The mover's `threat` then.")
    own_peril: float = feature("The mover's `peril` then.")
    next_threat: float = feature("The `threat` of the next free seat then.")
    any_threat: float = feature("That of any rival.")
    rival_peril: float = feature("The greatest `peril` of a rival then.")
    can_win: float = feature("Over the ways to finish the effect: the best chance of winning now.")
    must_lose: float = feature("The least chance of being jailed or beaten now.")
    can_jail: float = feature("The most rivals jailed, in expectation and at most 1, without a sure loss.")
    most_gain: float = feature("Likewise the most cred gained / 15.")
    most_cut: float = feature("Likewise the most taken off the best rival's cred / 15.")
    most_lead: float = feature("Likewise the most that these two come to together / 25.")
    calm_lead: float = feature(
        "The same, among the ways that leave the mover off the brink; -1 if none does."
    )


@compiled
def _clip(value: float) -> float:
    return min(1.0, max(-1.0, value))


@compiled
def _fill(position: Position, setup: Setup, actions: Ints, rows: Sequence[Row]) -> None:
    outlooks, room = np.zeros(3, OUTLOOK), workspace()
    now = outlooks[_NOW]
    survey(position, setup, position.player, now)
    top = verdict(now, setup).top_rival
    for index in range(len(actions)):
        action, row = actions[index], rows[index]
        _name(position, setup, action, now, top, row)
        outlooks[_BEGUN] = now
        begin(position, setup, action, outlooks[_BEGUN])
        count = list_endings(position, setup, action, room)
        _openings(setup, outlooks, room.endings[:count], top, row)
        _aftermath(position, setup, now, outlooks[_ENDED if count == 1 else _BEGUN], top, row)


@compiled
def _verb(position: Position, action: int) -> int:
    if position.phase == Phase.EXECUTE:
        return 0
    if position.phase == Phase.ORDER_TARGET or position.phase == Phase.ORDER_CARD:
        return 1
    if position.phase == Phase.SWAP_FIRST or position.phase == Phase.FLIP_FIRST:
        return 2
    if action == PLAY_PUPPET or action == LEFT:
        return 5 + (action == LEFT)
    return 4 if position.phase == Phase.PICK or position.phase == Phase.DIRECTION else 3


@compiled
def _name(position: Position, setup: Setup, action: int, now: Outlook, top: float, row: Row) -> None:
    seat = mover = int(position.player)
    row.verb[_verb(position, action)] = action != PASS
    if action < SEAT:
        card = named(position, setup, card_of(position, setup, action))
        seat = owner_of(card)
        row.card_cred, row.face_out, row.marked = seen_cred(card), is_face_out(card), card & MARKED != 0
        if 0 < hack_of(card) < HACKS:
            row.hack[hack_of(card) - 1] = 1
        elif is_face_in(card):
            row.card_cred = _clip(now.hand_cred[seat] / now.held[seat] / 10)
    elif position.phase == Phase.ORDER_TARGET:
        seat = seat_of(position, setup, action)
    elif position.phase == Phase.DIRECTION:
        seat = next_free(position, setup, mover, action == LEFT)
    row.own, row.place = seat == mover, steps_to(mover, seat, setup.players) / (MAX_PLAYERS - 1)
    row.seat_jailed, row.seat_brink = not has(now.free, seat), on_the_brink(now, setup, seat)
    row.seat_behind = _clip((top - now.cred[seat]) / 10) * has(now.free, seat)
    row.seat_puppet = holds(now, seat, PUPPET) * (seat != mover)


@compiled
def _aftermath(position: Position, setup: Setup, now: Outlook, then: Outlook, top: float, row: Row) -> None:
    mover = now.seat
    following = next_free(position, setup, position.turn, True)
    rivals_gain, nobody, worst = 0.0, 1.0, 0.0
    for rival in range(setup.players):
        if rival != mover and has(now.free, rival):
            rivals_gain += then.cred[rival] - now.cred[rival]
            chance = threat(then, setup, rival)
            nobody *= 1 - chance
            worst = max(worst, peril(then, setup, rival))
            if rival == following:
                row.next_threat = chance
    row.rivals_gain, row.any_threat, row.rival_peril = _clip(rivals_gain / 10), 1 - nobody, worst
    row.gain = _clip((then.cred[mover] - now.cred[mover]) / 10)
    row.top_gain = _clip((verdict(then, setup).top_rival - top) / 10)
    row.hand_gain = _clip((then.hand_cred[mover] - now.hand_cred[mover]) / 10)
    row.government_gain = _clip((then.government[mover] + then.one_more[mover] - now.government[mover]) / 2)
    row.brink = on_the_brink(then, setup, mover)
    row.own_threat, row.own_peril = threat(then, setup, mover), peril(then, setup, mover)


@compiled
def _openings(setup: Setup, outlooks: Records, endings: Records, top: float, row: Row) -> None:
    now, then = outlooks[_NOW], outlooks[_ENDED]
    win, lose, jailed = 0.0, 1.0, 0.0
    gain = cut = lead = calm = -np.inf
    for index in range(len(endings)):
        outlooks[_ENDED] = outlooks[_BEGUN]
        finish(then, setup, endings[index])
        result = verdict(then, setup)
        loss = 1 - (1 - result.jail) * (1 - result.beaten)
        win, lose = max(win, result.win), min(lose, loss)
        if loss < 1:
            gained, taken = then.cred[now.seat] - now.cred[now.seat], top - result.top_rival
            jailed, gain, cut = max(jailed, result.rivals_jailed), max(gain, gained), max(cut, taken)
            lead = max(lead, gained + taken)
            if not on_the_brink(then, setup, now.seat):
                calm = max(calm, gained + taken)
    row.can_win, row.must_lose, row.can_jail = _clip(win), _clip(lose), _clip(jailed)
    row.most_gain, row.most_cut = _clip(gain / 15), _clip(cut / 15)
    row.most_lead, row.calm_lead = _clip(lead / 25), _clip(calm / 25)


def action_features(options: SuperHackOverrideOptions) -> Encoding:
    return Encoding(0, Row, _fill)
