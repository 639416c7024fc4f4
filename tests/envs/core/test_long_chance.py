from dataclasses import replace

from gamenight.envs import Game
from gamenight.envs.compiler.jit import compiled
from gamenight.envs.core.definition import CHANCE
from gamenight.envs.core.state_kernels import MOST_DRAWS
from gamenight.envs.core.streams import streams_from
from gamenight.envs.penk import GAME

ROLLS = 2 * MOST_DRAWS + 1


@compiled
def roll(position, setup, face):
    position.hand += 1
    position.player = CHANCE if position.hand % ROLLS else 0


@compiled
def offer(position, setup, actions):
    actions[0] = 7
    return 1


@compiled
def act(position, setup, action):
    position.player = CHANCE


def test_a_run_of_chance_longer_than_one_call_is_played_and_logged_in_full():
    rules = replace(GAME.rules, apply_outcome=roll, legal_actions=offer, apply_action=act)
    state, stream = Game(replace(GAME, rules=rules), {}).new_state(), streams_from([0])
    state.advance(stream)
    state.advance(stream, 7)
    assert (len(state.move_ids), state.move_ids[ROLLS], state.player) == (2 * ROLLS + 1, 7, 0)
    assert state.legal_mask().nonzero()[0].tolist() == [7]
