"""Pig, the folk dice game, written outside the package. Importing this registers it as "pig"."""

import numpy as np
from pydantic import Field

from gamenight.agents import Baseline, register_baseline
from gamenight.envs import kit, register_game
from gamenight.envs.kit import CHANCE, TERMINAL, compiled, feature, field, seat_after

MAX_PLAYERS, FACES = 4, 6
ROLL, HOLD = 0, 1


class PigOptions(kit.Options):
    players: int = Field(2, ge=2, le=MAX_PLAYERS, description="Seats at the table.")
    target: int = Field(50, ge=2, le=200, description="Points that win.")
    rounds: int = Field(50, ge=1, le=1000, description="Rounds after which the highest score wins.")


class Setup(kit.BaseSetup):
    target: int = field(np.int16)
    max_turns: int = field(np.int16)


class Position(kit.BasePosition):
    banked: kit.Ints = field(np.int16, MAX_PLAYERS)
    pot: int = field(np.int16)
    turn: int = field(np.int8)  # whose turn it is, also while the die rolls
    turns: int = field(np.int16)


def fill_setup(options: PigOptions, setup: Setup) -> None:
    setup.target, setup.max_turns = options.target, options.rounds * options.players


# The rules


@compiled
def start(position: Position, setup: Setup) -> None:
    position.player = 0


@compiled
def legal_actions(position: Position, setup: Setup, out: kit.Ints) -> int:
    out[0], out[1] = ROLL, HOLD
    return 2 if position.pot else 1


@compiled
def apply_action(position: Position, setup: Setup, action: int) -> None:
    if action == ROLL:
        position.player = CHANCE
    else:
        end_turn(position, setup, position.pot)


@compiled
def outcome_weights(position: Position, setup: Setup, weights: kit.Ints) -> int:
    weights[:FACES] = 1
    return FACES


@compiled
def apply_outcome(position: Position, setup: Setup, outcome: int) -> None:
    face = outcome + 1
    if face == 1:
        end_turn(position, setup, 0)
    elif position.banked[position.turn] + position.pot + face >= setup.target:
        end_turn(position, setup, position.pot + face)
    else:
        position.pot += face
        position.player = position.turn


@compiled
def end_turn(position: Position, setup: Setup, points: int) -> None:
    position.banked[position.turn] += points
    position.pot = 0
    position.turns += 1
    over = position.banked[position.turn] >= setup.target or position.turns == setup.max_turns
    position.turn = seat_after(position.turn, 1, setup.players)
    position.player = TERMINAL if over else position.turn


@compiled
def score(position: Position, setup: Setup, seat: int) -> int:
    return int(position.banked[seat])


@compiled
def capped(position: Position, setup: Setup) -> bool:
    return bool(position.banked.max() < setup.target)


# What a network sees


class Observation(kit.Record):
    banked: kit.Floats = feature("Points over the target, clockwise from the observer.", MAX_PLAYERS)
    seated: kit.Floats = feature("Which of those seats are taken.", MAX_PLAYERS)
    turn: kit.Floats = feature("Whose turn it is.", MAX_PLAYERS)
    pot: float = feature("The turn's points over the target.")
    progress: float = feature("Turns played, over the most there can be.")


@compiled
def observe(position: Position, setup: Setup, seat: int, out: Observation) -> None:
    for steps in range(setup.players):
        other = seat_after(seat, steps, setup.players)
        out.banked[steps] = min(position.banked[other] / setup.target, 1.0)
        out.seated[steps] = 1
        out.turn[steps] = other == position.turn
    out.pot = position.pot / setup.target
    out.progress = position.turns / setup.max_turns


class ActionRow(kit.Record):
    banks: float = feature("Points made safe, over the target.")
    risks: float = feature("Points that a 1 would lose, over the target.")
    rolls: float = feature("Whether the turn goes on.")


@compiled
def describe_actions(position: Position, setup: Setup, actions: kit.Ints, rows: list[ActionRow]) -> None:
    for index in range(len(actions)):
        if actions[index] == HOLD:
            rows[index].banks = position.pot / setup.target
        else:
            rows[index].risks = position.pot / setup.target
            rows[index].rolls = 1


# What a reader sees


def summary(options: PigOptions) -> str:
    return (
        "Roll a die as often as you dare, adding each roll to the pot. Hold to bank the pot and end your "
        f"turn. A 1 ends it with nothing. The first to reach {options.target}, pot included, wins; after "
        f"{options.rounds} rounds the highest score does."
    )


def describe(position: Position, setup: Setup, move: int) -> str:
    return f"die {move + 1}" if position.player == CHANCE else ("roll", "hold")[move]


def text(position: Position, setup: Setup, seat: int) -> str:
    scores = [f"Seat {one}{' (you)' * (one == seat)}: {position.banked[one]}" for one in range(setup.players)]
    status = "The game is over." if position.player == TERMINAL else f"Seat {position.turn} is playing."
    return "\n".join([f"{status} Pot: {position.pot}", *scores])


OBSERVATION = kit.Encoding(0, Observation, observe)
GAME = kit.GameDefinition(
    name="pig",
    version=0,
    title="Pig",
    summary=summary,
    options=PigOptions,
    rules=kit.Rules(
        position=Position,
        setup=Setup,
        start=start,
        outcome_weights=outcome_weights,
        apply_outcome=apply_outcome,
        legal_actions=legal_actions,
        apply_action=apply_action,
        score=score,
        winners=kit.highest(score),
        capped=capped,
    ),
    fill_setup=fill_setup,
    actions=lambda options: [kit.ActionBlock(2, "roll / hold", "Roll the die, or bank the pot.")],
    num_outcomes=FACES,
    # A turn goes on only by adding 2 or more to a pot that stays below the target.
    max_decisions=lambda options: options.rounds * options.players * (options.target // 2 + 1),
    encoders=lambda options: {"features": OBSERVATION, "raw": OBSERVATION},
    action_features=lambda options: kit.Encoding(0, ActionRow, describe_actions),
    describe=describe,
    text=text,
)


@compiled
def hold_at_twenty(
    position: Position,
    setup: Setup,
    actions: kit.Ints,
    action_values: kit.Floats,
    tables: int,
    stream: kit.Stream,
) -> None:
    """A roll gains 4 on average five times in six, and loses the pot once: even at a pot of 20."""
    for index in range(len(actions)):
        action_values[index] = (actions[index] == HOLD) == (position.pot >= 20)


register_game(GAME)
register_baseline("pig", "greedy", Baseline(0, hold_at_twenty))
