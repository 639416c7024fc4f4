"""How the files beside it were written: in an empty folder, with release 0.1.0 (dda3b81) and no later."""

import json
import pickle
import shutil
from contextlib import suppress
from pathlib import Path

from sb3_contrib import MaskablePPO

from gamenight.envs import load_game, make
from gamenight.envs.contract.playing import transcript
from gamenight.training import evaluate, tournament, train
from gamenight.training.sb3 import ActionScorerPolicy, OneSeatVecEnv, PackedRolloutBuffer, Sb3Agent

PENS = load_game("pick_a_pen", players=2, rows=2, columns=3)
SMALL = {"num_envs": 8, "horizon": 8, "minibatch": 32, "check_games": 0, "threads": 1}
NARROW = {"position_width": 2, "action_width": 4}
RUNS = {
    "selfplay": (PENS, NARROW | {"opponents": ["greedy"], "td_lambda": 0.1}),  # a key that it never read
    "league": (PENS, NARROW | {"algo": "league", "exploiters": 1, "exploiter_envs": 8}),
    "sb3": (PENS, NARROW | {"algo": "sb3"}),
    "ntuple": (PENS, {"algo": "lookahead"}),
    "afterstate": (load_game("penk", players=2), {"algo": "lookahead", "position_width": 2}),
}


def stop(*_):
    raise KeyboardInterrupt


expected = {}
for name, (game, config) in RUNS.items():
    run = train(game, SMALL | config, steps=128, out=name)
    shutil.rmtree(Path(name, "tensorboard"))
    shutil.copytree(name, "resumed")
    later = train(game, steps=192, out="resumed", resume=True)
    shutil.rmtree("resumed")
    match = evaluate(game, name, "greedy", 4)
    expected[name] = {"config": run.config, "score": match.mean_score, "next_row": later.metrics[-1]}

AGENTS = ["greedy", "selfplay"]
with suppress(KeyboardInterrupt):
    tournament(PENS, AGENTS, 8, workers=1, out="tournament", progress=stop)
expected["tournament"] = tournament(PENS, AGENTS, 8, workers=1).win_matrix

for name, options in {
    "pick_a_pen": {},
    "penk": {},
    "super_hack_override": {},
    "code_omega": {"rounds": 1},
}.items():
    match = evaluate(load_game(name, **options), "greedy", "greedy", 2, record=f"{name}.jsonl")
    env = make(name, render_mode="human" if name == "penk" else None, **options)
    env.reset(seed=0)
    transcript(env, most=3)
    Path(f"{name}.pickle").write_bytes(pickle.dumps(env))
    expected[name] = {"score": match.mean_score, "transcript": transcript(env, most=20)}

envs = OneSeatVecEnv(PENS, 2, action_features=True)
settings = {"n_steps": 32, "policy_kwargs": NARROW, "rollout_buffer_class": PackedRolloutBuffer, "seed": 0}
model = MaskablePPO(ActionScorerPolicy, envs, **settings).learn(64)
model.save("model.zip")
expected["model"] = evaluate(PENS, Sb3Agent(model, PENS, seed=0), "greedy", 4).mean_score
Path("expected.json").write_text(json.dumps(expected, indent=1) + "\n")
