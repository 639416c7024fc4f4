"""The environments' render modes, and the window."""

import pickle
import sys
from functools import partial

import numpy as np
import pygame
import pytest
from pettingzoo.test import render_test

from gamenight.agents.one_seat import OneSeatEnv
from gamenight.envs import GamenightError, State, make
from gamenight.envs.pictures import picture, position_text, window
from tests.scenes import GAMES


@pytest.fixture(autouse=True)
def _no_display(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")


@pytest.fixture
def screen(monkeypatch):
    """Has SDL's dummy driver pass for a display, and gives what is on it."""
    monkeypatch.setattr(window, "_NO_SCREEN", ())
    monkeypatch.setattr("gamenight.envs.adapters.rendering.FRAMES_A_SECOND", 1000)
    return lambda: pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)


@pytest.mark.parametrize("name", GAMES)
def test_pettingzoos_render_test_passes(name):
    assert make(name).metadata["render_modes"] == ["ansi", "rgb_array", "human"]
    render_test(partial(make, name))


@pytest.mark.parametrize("driver", ["dummy", "missing"])
def test_with_no_display_it_says_so_once_and_plays_on(driver, monkeypatch, caplog):
    monkeypatch.setenv("SDL_VIDEODRIVER", driver)
    env = make("penk", render_mode="human")
    env.reset(seed=0)
    env.step("keep none")
    assert env.render() is None
    assert caplog.messages == ['there is no display, so render_mode="human" shows nothing']


def test_the_window_follows_the_game_until_it_is_closed(screen):
    env = make("penk", render_mode="human")
    env.reset(seed=0)
    env.step("keep none")
    assert np.array_equal(screen(), picture(env.game_state, 0))
    assert pickle.loads(pickle.dumps(env)).render_mode == "human"
    env.close()
    assert not pygame.display.get_init()


def test_closing_the_window_lets_the_game_go_on_unseen(screen):
    env = OneSeatEnv("penk", seat=0, render_mode="human")
    env.reset(seed=0)
    assert np.array_equal(screen(), picture(env.game_state, 0))
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    for _ in range(2):
        env.step("keep none")
        assert not pygame.display.get_init()


@pytest.mark.parametrize(("chosen", "seat"), [("agent", 1), (2, 2), (" All", None)])
def test_render_seat_chooses_whose_knowledge_code_omega_shows(chosen, seat):
    for mode, show in (("ansi", position_text), ("rgb_array", picture)):
        env = make("code_omega", players=3, render_mode=mode, render_seat=chosen)
        env.reset(seed=0)
        env.step(0)
        assert np.array_equal(env.render(), show(env.game_state, seat))


def test_one_seat_pictures_are_the_learners_with_the_last_move_and_change_no_game():
    envs = [OneSeatEnv("pick_a_pen", seat=1, render_mode=mode) for mode in ("rgb_array", None)]
    assert np.array_equal(*(env.reset(seed=0)[0] for env in envs))
    state, shown = envs[0].game_state, envs[0].render()
    assert np.array_equal(shown, picture(state, 1))
    assert not np.array_equal(shown, picture(State(state.game, state.position), 1))


@pytest.mark.parametrize("moves", [16, 2])
def test_a_one_seat_games_last_picture_has_the_last_move_even_after_a_forfeit(moves):
    env = OneSeatEnv("pick_a_pen", seat=0, render_mode="rgb_array", on_illegal="forfeit")
    for seed in range(2):
        env.reset(seed=seed)
        for _ in range(moves):
            done = env.step(env.action_masks().argmax())[2]
        assert done or env.step(-1)[2]
        state = env.game_state
        assert state.is_terminal == done
        assert sum(line.startswith("take") for line in state.view(0).history) == 2 * moves
        assert not np.array_equal(env.render(), picture(State(state.game, state.position), 0))


@pytest.mark.parametrize("seat", [2, -1, None, True, "mine"])
@pytest.mark.parametrize("build", [make, OneSeatEnv])
def test_a_bad_render_seat_is_refused(build, seat):
    with pytest.raises(GamenightError, match='"agent", "all" or a whole number from 0 to 1'):
        build("penk", render_mode="ansi", render_seat=seat)


@pytest.mark.parametrize(("mode", "module"), [("rgb_array", "PIL.Image"), ("human", "pygame")])
def test_without_the_extra_one_line_says_what_to_install(mode, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(GamenightError, match=r'^pictures need .*: pip install "gamenight\[render\]"$'):
        make("penk", render_mode=mode)
    env = make("penk", render_mode="ansi")
    env.reset(seed=0)
    assert env.render().startswith("Penk!")
