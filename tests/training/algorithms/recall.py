"""A game that takes memory. Each seat is shown a sign of its own, waits two turns, and must then name it."""

import numpy as np
from pydantic import Field

from gamenight.envs import kit
from gamenight.envs.kit import CHANCE, TERMINAL, compiled, feature, field

SIGNS, TURNS = 4, 4


class Options(kit.Options):
    players: int = Field(2, ge=2, le=2)


class Position(kit.BasePosition):
    signs: kit.Ints = field(np.int8, 2)
    points: kit.Ints = field(np.int8, 2)
    moves: int = field(np.int8)


@compiled
def start(position, setup):
    position.player = CHANCE


@compiled
def outcome_weights(position, setup, weights):
    weights[: SIGNS * SIGNS] = 1
    return SIGNS * SIGNS


@compiled
def apply_outcome(position, setup, outcome):
    position.signs[0], position.signs[1] = outcome // SIGNS, outcome % SIGNS
    position.player = 0


@compiled
def legal_actions(position, setup, out):
    for sign in range(SIGNS):
        out[sign] = sign
    return SIGNS if position.moves // 2 == TURNS - 1 else 1


@compiled
def apply_action(position, setup, action):
    if position.moves // 2 == TURNS - 1:
        position.points[position.player] = action == position.signs[position.player]
    position.moves += 1
    position.player = TERMINAL if position.moves == 2 * TURNS else position.moves % 2


@compiled
def score(position, setup, seat):
    return int(position.points[seat])


class Observation(kit.Record):
    sign: kit.Floats = feature("In the first turn alone.", SIGNS)
    turn: kit.Floats = feature("Which it is.", TURNS + 1)


@compiled
def observe(position, setup, seat, out):
    out.turn[position.moves // 2] = 1
    out.sign[position.signs[seat]] = position.moves < 2


class Row(kit.Record):
    sign: kit.Floats = feature("The one named.", SIGNS)


@compiled
def describe_actions(position, setup, actions, rows):
    for index in range(len(actions)):
        rows[index].sign[actions[index]] = 1


GAME = kit.GameDefinition(
    name="recall",
    version=0,
    title="Recall",
    summary=lambda options: __doc__,
    options=Options,
    rules=kit.Rules(
        *(Position, kit.BaseSetup, start, outcome_weights, apply_outcome, legal_actions, apply_action),
        *(score, kit.highest(score)),
    ),
    fill_setup=lambda options, setup: None,
    actions=lambda options: [kit.ActionBlock(SIGNS, "N", "Name a sign.")],
    num_outcomes=SIGNS * SIGNS,
    max_decisions=lambda options: 2 * TURNS,
    encoders=lambda options: dict.fromkeys(("features", "raw"), kit.Encoding(0, Observation, observe)),
    action_features=lambda options: kit.Encoding(0, Row, describe_actions),
    describe=lambda position, setup, move: str(move),
    text=lambda position, setup, seat: f"Move {position.moves}",
)
