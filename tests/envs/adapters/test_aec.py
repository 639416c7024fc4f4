import numpy as np
import pytest

from gamenight.envs import GamenightError, IllegalMoveError, make


@pytest.mark.parametrize(("name", "options"), [("super_hack_override", {"max_turns": 2}), ("pick_a_pen", {})])
def test_every_info_says_whether_a_cap_ended_the_game(name, options):
    env, infos = make(name, **options), []
    env.reset(seed=0)
    for _ in env.agent_iter():
        seen, _, terminated, _, info = env.last()
        infos.append(info)
        env.step(None if terminated else int(seen["action_mask"].argmax()))
    assert infos == [{"capped": False}] * (len(infos) - 2) + [{"capped": bool(options)}] * 2


@pytest.mark.parametrize("action", [np.array([0]), 0.0, None, True])
def test_what_is_no_move_at_all_forfeits_nothing(action):
    env = make("pick_a_pen", on_illegal="forfeit")
    env.reset(seed=0)
    with pytest.raises(IllegalMoveError, match="neither an integer id nor notation"):
        env.step(action)
    assert not any(env.terminations.values())


def test_a_reset_refuses_a_game_option():
    with pytest.raises(GamenightError, match="reset cannot change players"):
        make("pick_a_pen").reset(options={"players": 3})
