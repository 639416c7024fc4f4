"""Trains and plays on a Ray cluster of two nodes, and then on the Ray that `--workers` starts by itself.

Usage: integrations/loopback-only python integrations/check_ray.py [cluster|local]
"""

import ipaddress
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import ray.cluster_utils

from gamenight.agents.checkpoint import read_checkpoint
from gamenight.envs import load_game
from gamenight.training import evaluate, sweep, tournament, train
from gamenight.training.ray.connection import connected, cpus_of_nodes, kept_private
from gamenight.training.run.metrics import read_metrics

import psutil  # isort: skip (Ray brings it)

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))  # for the tests' threads

STEPS, GAMES = 200_000, 4000
GAMENIGHT = [sys.executable, "-c", "import sys, gamenight.scripts.main as m; sys.exit(m.main())"]


def cluster():
    """The driver works in a file system that is mounted for it alone, so no node can see its files."""
    with kept_private(), tempfile.TemporaryDirectory() as folder:
        nodes = ray.cluster_utils.Cluster(initialize_head=True, head_node_args={"include_dashboard": False})
        try:
            nodes.add_node()
            hidden = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && cd "$0" && exec "$@"']
            script = [sys.executable, Path(__file__).resolve(), "driver", nodes.address]
            subprocess.run([*hidden, folder, *script], check=True, timeout=900)
        finally:
            started = psutil.Process().children(recursive=True)
            nodes.shutdown()
    assert_ended(started)


def driver(address):
    warnings.simplefilter("error", UserWarning)  # as when a node cannot load an agent
    game = load_game("pick_a_pen", players=2)
    policy = training(game, address).checkpoint.resolve()
    playing(game, [policy, "greedy", "random"], address)
    sweeping(game, address)
    busy(game, address)


def sweeping(game, address):
    """Each node has one CPU, so both are used."""

    def stop(fraction, done, total):
        if done > 1:
            raise KeyboardInterrupt

    config = {
        "snapshot_steps": 4000,
        "horizon": 8,
        "save_seconds": 0.5,
        "check_games": 20,
        "report_games": 200,
    }
    asked = {"grid": {"algo": ["selfplay", "lookahead"]}, "config": config, "seeds": 2, "steps": 12_000}
    with suppress(KeyboardInterrupt):
        sweep(game, out="sweep-ray", ray_address=address, progress=stop, **asked)
    assert not Path("sweep-ray/report.html").exists()
    on_ray = sweep(game, out="sweep-ray", ray_address=address, resume=True)
    here = sweep(game, out="sweep-here", **asked)
    assert not on_ray.failures, on_ray.failures
    assert (on_ray.shares, on_ray.differences) == (here.shares, here.differences)
    for theirs, ours in zip(on_ray.runs, here.runs, strict=True):
        assert [one.win_share for one in theirs.curve] == [one.win_share for one in ours.curve]
    files = [path.relative_to(here.folder) for path in here.folder.rglob("*.safetensors")]
    policies = [name for name in files if name.name != "resume.safetensors"]
    assert len(policies) == 16
    assert all((on_ray.folder / name).read_bytes() == (here.folder / name).read_bytes() for name in policies)
    print(f"ray: a sweep of {len(here.runs)} runs, stopped and resumed, equals a local one")


def busy(game, address):
    with connected(address, 0), patch("gamenight.training.ray.worker_group._START_SECONDS", 3):
        holder = ray.remote(num_cpus=1)(type("Holder", (), {}))
        holders = [holder.remote() for _ in range(sum(cpus_of_nodes()))]
        ray.get([one.__ray_ready__.remote() for one in holders])
        said = "nothing"
        try:
            train(game, workers=2, steps=1, ray_address=address)
        except ChildProcessError as error:
            said = str(error)
    assert "still busy" in said, said
    print(f"ray: with every CPU taken, {said}")


def training(game, address):
    from tests.training.ray.thread_group import on_threads

    # The last save is that of the first iteration, however fast the machine is.
    config = {"steps": STEPS, "threads": 1, "save_seconds": 10**6, "check_seconds": 10**6, "check_games": 20}
    config |= {"afterstates": False}  # so many steps would take minutes with them
    with on_threads():
        unbroken = train(game, config, workers=2, out="threads")
        saved, killed = train(game, config, workers=2, steps=1, out="ray").steps, []

    def kill_one(now):
        if now.steps > 3 * saved and not killed:
            everyone = psutil.Process().parent().children(recursive=True)
            workers = [one for one in everyone if title(one).startswith("ray::TrainingWorker")]
            assert len({worker.ppid() for worker in workers}) == 2, "each node should have one worker"
            workers[-1].kill()
            killed.append(now.steps)

    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", UserWarning)
        run = train(game, steps=STEPS, ray_address=address, out="ray", resume=True, progress=kill_one)
    [lost] = (str(one.message) for one in warned if "lost a Ray worker" in str(one.message))
    assert f"from step {saved:,}" in lost
    assert run.checkpoint.read_bytes() == unbroken.checkpoint.read_bytes()
    assert "win_share/greedy" in [*read_metrics(run.folder)][-1]
    print(f"ray: killed a worker at step {killed[0]:,}, and got an unbroken run's policy ({lost})")

    plain = train(game, config)
    assert plain.steps == run.steps
    ours, theirs = (evaluate(game, one.agent, "greedy", GAMES) for one in (run, plain))
    for name, result in (("two nodes", ours), ("a plain run", theirs)):
        low, high = result.ci95
        print(f"ray: {name}, {run.steps:,} steps: {result.win_share:.1%} v greedy ({low:.1%} to {high:.1%})")
    assert ours.ci95[1] > theirs.ci95[0] > 0.75

    brief = {"steps": 4096, "num_envs": 64, "horizon": 16, "threads": 1, "check_games": 0}
    with on_threads():
        here = train(game, brief, workers=2, out="afterstates-threads")
    there = train(game, brief, workers=2, ray_address=address, out="afterstates-ray")
    assert there.checkpoint.read_bytes() == here.checkpoint.read_bytes()
    print("ray: two nodes learn the same afterstate value as two threads")
    return run


def playing(game, agents, address):
    def stop(done, total):
        if done > total / 3:
            raise KeyboardInterrupt

    seen, asked = [], {"games": 1100, "out": "tournament", "record": "ray.jsonl", "ray_address": address}
    with suppress(KeyboardInterrupt):
        tournament(game, agents, progress=stop, **asked)
    result = tournament(game, agents, resume=True, progress=lambda done, _: seen.append(done), **asked)
    assert seen[0] > result.games / 3, "it should have gone on, not begun again"
    assert result == tournament(game, agents, 1100, workers=1, record="here.jsonl")
    assert Path("ray.jsonl").read_bytes() == Path("here.jsonl").read_bytes()
    print(f"ray: a tournament of {result.games:,} games, stopped and resumed, equals a local one")


def local():
    with tempfile.TemporaryDirectory() as folder:
        line = ["train", "pick_a_pen", "--players", "2", "--workers", "2", "--minutes", "5", "--out", folder]
        with subprocess.Popen([*GAMENIGHT, *line], stderr=subprocess.PIPE, text=True, process_group=0) as run:
            try:
                while run.poll() is None and not any(read_metrics(Path(folder))):
                    time.sleep(0.2)
                assert run.poll() is None, run.stderr.read()
                started = psutil.Process(run.pid).children(recursive=True)
                doors = [one for one in psutil.net_connections() if one.status == psutil.CONN_LISTEN]
                outward = [(title(psutil.Process(one.pid)), one.laddr) for one in doors if is_open(one.laddr)]
                assert not any("dashboard.py" in title(one) for one in started)
                os.killpg(run.pid, signal.SIGINT)  # as a terminal sends Ctrl-C
                errors = run.communicate(timeout=120)[1]
            finally:
                run.kill()
        said = [line for line in errors.splitlines() if not line.startswith("Training")]
        assert (run.returncode, [line[:8] for line in said]) == (130, ["Stopped."]), errors
        steps = read_checkpoint(Path(folder)).description.steps
        assert steps == [*read_metrics(Path(folder))][-1]["steps"]
    assert_ended(started)
    assert doors
    assert not outward, outward
    print(f"ray: a local one listened on loopback only, saved {steps:,} steps at Ctrl-C, and left no process")


def is_open(door):
    host = ipaddress.ip_address(door.ip)
    return not (getattr(host, "ipv4_mapped", None) or host).is_loopback


def title(process):
    with suppress(psutil.Error):
        return " ".join(process.cmdline())
    return ""


def assert_ended(processes):
    deadline = time.monotonic() + 30
    while (left := [one for one in processes if one.is_running() and title(one)]) and (
        time.monotonic() < deadline
    ):
        time.sleep(0.2)
    titles = [title(one) for one in left]
    for one in left:
        one.kill()
    assert not left, titles


def main(part=None, *arguments):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("Ray looks outward for its address, so run this under integrations/loopback-only")
    # Ray would otherwise leave a token in the home folder, and each of its processes compile Ray again.
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex())
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for check in [{"cluster": cluster, "driver": driver, "local": local}[part]] if part else [cluster, local]:
        check(*arguments)
    names, counts = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    assert counts[names.index("OutNoRoutes")] == "0", "something tried to reach another machine"


if __name__ == "__main__":
    main(*sys.argv[1:])
