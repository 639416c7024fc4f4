"""Training's samples a second, and a race to a win share against stock MaskablePPO."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from gamenight.agents import Agent
from gamenight.envs import Game, GamenightError, load_game
from gamenight.envs.support.extras import require_train_extra
from gamenight.training import Progress, evaluate, train
from gamenight.training.benchmark.timing import Bench, Row

STOCK = "stock MaskablePPO"
MARK = 0.8
REACHED = f"time to {MARK:.0%} against greedy"
GAVE_UP = f"stopped short of {MARK:.0%} after"
_PLAIN = {"check_games": 0, "afterstates": False}  # PPO alone, like its peer
_TIMED_RUNS_LONG = 10  # a training run lasts as long as so many others
_MATCH_GAMES = 2000
_STOCK_ENVS = 8

# Given a total of seconds to have trained for, it trains on, and returns its agent and the true total.
Learner = Callable[[float], tuple[Agent, float]]


def _can_train(bench: Bench, *more_modules: str) -> bool:
    try:
        require_train_extra(*more_modules)
    except GamenightError as error:
        bench.skip(str(error))
        return False
    return True


def training(bench: Bench) -> list[Row]:
    if not _can_train(bench):
        return []

    def samples_a_second(game: Game, seed: int) -> float:
        seen = [Progress(0, 0.0, 0.0, {})]
        minutes = _TIMED_RUNS_LONG * bench.seconds / 60
        train(game, _PLAIN, algo="selfplay", minutes=minutes, seed=seed, progress=seen.append)
        first = seen[1] if len(seen) > 2 else seen[0]  # the first iteration plays two rollouts
        return (seen[-1].steps - first.steps) / (seen[-1].seconds - first.seconds)

    return bench.each_game("train --algo selfplay", "samples/s", samples_a_second, most_runs=3)


def _ours(game: Game, folder: Path, seconds: float) -> tuple[Agent, float]:
    run = train(game, _PLAIN, minutes=seconds / 60, out=folder, resume=folder.exists())
    return run.agent, run.seconds


def _stock(game: Game, limit: float) -> Learner:
    """With its own defaults, on our vector environment, against the rival itself and paid in points."""
    from sb3_contrib import MaskablePPO

    from gamenight.training.sb3 import OneSeatVecEnv, Sb3Agent

    envs = OneSeatVecEnv(game, _STOCK_ENVS, opponents="greedy", reward="score")
    model = MaskablePPO("MlpPolicy", envs, seed=0, device="cpu")
    trained = 0.0
    envs.reset()
    envs.step(envs.action_masks().argmax(1))  # so that compiling is not timed

    def learn(seconds: float) -> tuple[Agent, float]:
        nonlocal trained
        zero = time.perf_counter() - trained
        while time.perf_counter() - zero < seconds:
            # One rollout and its update. Only the time limit cuts a rollout short.
            model.learn(1, lambda *_: time.perf_counter() - zero < limit, reset_num_timesteps=False)
        trained = time.perf_counter() - zero
        return Sb3Agent(model, game, seed=0), trained

    return learn


def _race(name: str, learn: Learner, game: Game, bench: Bench) -> Iterator[Row]:
    """The clock stops for a match every second, and later at every tenth more of the time."""
    limit = 60 * bench.minutes
    seconds = share = 0.0
    while share < MARK and seconds < limit:
        bench.show(seconds / limit)
        agent, seconds = learn(min(limit, max(seconds + 1, seconds * 1.1)))
        share = evaluate(game, agent, "greedy", _MATCH_GAMES, seed=0).win_share
    yield Row(name, REACHED if share >= MARK else GAVE_UP, "s", runs=[seconds])
    yield Row(name, "win share by then", "%", runs=[100 * share])


def learning(bench: Bench) -> list[Row]:
    if not _can_train(bench, "sb3_contrib"):
        return []
    game = load_game("pick_a_pen", level=1, players=2)
    with TemporaryDirectory() as folder:
        rows = list(_race(game.variant, partial(_ours, game, Path(folder, "run")), game, bench))
    return [*rows, *_race(STOCK, _stock(game, 60 * bench.minutes), game, bench)]
