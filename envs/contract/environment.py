"""Checks of the PettingZoo environment: its API, rewards, endings and errors."""

import contextlib
import io
import os
import warnings
from importlib.util import find_spec
from typing import Any
from unittest import mock

import numpy as np

from gamenight.envs.contract.playing import advance, env_of, pick, require, transcript
from gamenight.envs.core.game import Game
from gamenight.envs.pictures import picture, position_text
from gamenight.envs.support.errors import IllegalMoveError


def pettingzoo_api_test(game: Game) -> None:
    from pettingzoo.test import api_test

    # It advises against every dict observation but those of PettingZoo's own games.
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore", UserWarning)
        api_test(env_of(game, render_mode="ansi"), num_cycles=30)
        api_test(env_of(game, encoder="raw", action_features=True, reward="score"), num_cycles=10)


def pettingzoo_seed_test(game: Game) -> None:
    from pettingzoo.test import seed_test

    seed_test(lambda: env_of(game), num_cycles=30)


def rewards_and_last_add_up_alike(game: Game) -> None:
    for reward in ("win", "score"):
        env, rng = env_of(game, reward=reward), np.random.default_rng(0)
        env.reset(seed=0)
        by_rewards, by_last = dict(env.rewards), dict.fromkeys(env.agents, 0.0)
        for agent in env.agent_iter():
            by_last[agent] += advance(env, rng)[1]
            for paid, amount in env.rewards.items():
                by_rewards[paid] += amount
        state = env.game_state
        due = state.payoffs() if reward == "win" else np.subtract(state.scores(), game.new_state().scores())
        for returns in (by_rewards, by_last):
            require(np.allclose(list(returns.values()), due), f"the {reward} rewards do not add up", state)


def every_ending_empties_agents(game: Game) -> None:
    endings: dict[str, dict[str, Any]] = {
        "rules": {},
        "cycles": {"max_cycles": 1},
        "forfeit": {"on_illegal": "forfeit"},
    }
    for ending, settings in endings.items():
        env, rng = env_of(game, **settings), np.random.default_rng(0)
        env.reset(seed=0)
        if ending == "forfeit":
            offender = env.agent_selection
            env.step(-1)
            require(
                env.rewards[offender] < 0 and np.isclose(sum(env.rewards.values()), 0), "a forfeit is mispaid"
            )
        while not any((*env.terminations.values(), *env.truncations.values())):
            require(env.agents == env.possible_agents, "a seat leaves before the end", env.game_state)
            advance(env, rng)
        truncated = ending == "cycles" and not env.game_state.is_terminal
        for agent in env.possible_agents:
            flags = env.terminations[agent] is not truncated and env.truncations[agent] is truncated
            require(flags, f"an ending by {ending} sets the wrong flags", env.game_state)
            observed = env.observe(agent)
            require(env.observation_space(agent).contains(observed), "a last observation leaves its space")
            require(not observed["action_mask"].any(), "an action is offered after the end")
        require(env.state_space.contains(env.state()), "the last state() leaves its space")
        for _ in env.possible_agents:
            env.step(None)
        require(not env.agents, f"an ending by {ending} leaves agents behind", env.game_state)


def an_illegal_move_changes_nothing(game: Game) -> None:
    env, untouched, rng = env_of(game), env_of(game), np.random.default_rng(0)
    env.reset(seed=0)
    untouched.reset(seed=0)
    for _ in range(12):
        if env.game_state.is_terminal:
            break
        observed = env.observe(env.agent_selection)
        action = pick(observed, rng)
        masked = np.flatnonzero(observed["action_mask"] == 0)[:1].tolist()
        for move in (
            *masked,
            -1,
            action + 256 * game.num_actions,
            2**70,
            action + 0.0,
            True,
            None,
            "?!",
            [action],
        ):
            with contextlib.suppress(IllegalMoveError):
                env.step(move)  # type: ignore[arg-type]
                require(False, f"the move {move!r} is accepted", untouched.game_state)
        env.step(action)
        untouched.step(action)
    require(transcript(env) == transcript(untouched), "the game goes on differently after an illegal move")


def options_survive_every_reset(game: Game) -> None:
    env, fresh = env_of(game), env_of(game)
    resets: list[dict[str, Any]] = [{}, {"seed": 1}, {"options": {"unheard_of": 1}}]
    for arguments in (*resets, {"options": {"state": game.new_state()}}, {"seed": 2, "options": {}}):
        env.reset(**arguments)
        require(env.game_state.game.options == game.options, f"reset({arguments}) forgets options")
        transcript(env, most=5)
    env.reset(seed=3)
    fresh.reset(seed=3)
    require(transcript(env) == transcript(fresh), "a seeded reset remembers earlier games")


def rendering_needs_no_display(game: Game) -> None:
    headless = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    with mock.patch.dict(os.environ, headless, clear=True):
        env, rng = env_of(game, render_mode="ansi"), np.random.default_rng(0)
        env.reset(seed=0)
        for index, _ in enumerate(env.agent_iter()):
            if index % 40 == 0 or env.game_state.is_terminal:
                require(env.render().strip() and position_text(env.game_state, None), "no text is shown")
            advance(env, rng)
        env.close()
        if find_spec("PIL"):
            first, last = picture(game.new_state(), game.players - 1), picture(env.game_state, None)
            require(first.dtype == np.uint8 and first.shape[2:] == (3,), "a picture is not RGB in uint8")
            require(first.shape == last.shape, "pictures change their size", env.game_state)


CHECKS = (
    pettingzoo_api_test,
    pettingzoo_seed_test,
    rewards_and_last_add_up_alike,
    every_ending_empties_agents,
    an_illegal_move_changes_nothing,
    options_survive_every_reset,
    rendering_needs_no_display,
)
