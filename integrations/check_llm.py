"""Evaluates a real chat model on each game from the command line, behind Transformers' server on loopback.

With `--full`, it follows the guide in docs/language-models.md, and rewrites that page's table.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
AGENT = f"llm:{MODEL},temperature=0,max_tokens=64"
GAMES = ("pick_a_pen", "penk", "super_hack_override", "code_omega")
BASELINES = ("random", "greedy", "expert")
FULL_GAMES, BASELINE_GAMES = 10, 40
START_SECONDS = 900  # the first start downloads 270 MB


@contextmanager
def serving(log: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [ROOT / ".venv-llm/bin/transformers", "serve", MODEL, "--host=127.0.0.1", f"--port={port}"]
    quiet = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=quiet, stdout=output, stderr=output) as server,
    ):
        try:
            deadline = time.monotonic() + START_SECONDS
            while not is_up(port):
                assert server.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def is_up(port: int) -> bool:
    with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
        return True
    return False


def gamenight(*words: object, status: int = 0) -> str:
    done = subprocess.run([ROOT / ".venv/bin/gamenight", *map(str, words)], capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


def evaluated(game: str, agent: str, games: int, folder: Path) -> dict[str, Any]:
    """The match against `random`, with the review of the agent's moves as `review`."""
    record = folder / "games.jsonl"
    flags = ("--against=random", f"--games={games}", "--adjust-luck", f"--out={folder}", f"--record={record}")
    options = ["--option=rounds=1"] * (game == "code_omega")
    print(gamenight("evaluate", game, *options, f"--agent={agent}", *flags), flush=True)
    result = json.loads((folder / "results.json").read_bytes())
    return result | {"review": json.loads(gamenight("review", record, "--json"))["agents"][agent]}


def check(game: str, games: int, folder: Path) -> dict[str, Any]:
    result = evaluated(game, AGENT, games, folder)
    usage = result["usage"]
    lines = [json.loads(line) for line in (folder / "games.jsonl").read_bytes().splitlines()]
    replies = [reply for line in lines for reply in line.get("replies", [])]
    assert result["games"] == len(lines) == games
    assert usage["calls"] == len(replies) > 0
    assert usage["forfeits"] == sum("forfeit" in line for line in lines) == result["review"]["forfeits"]
    assert all(reply["prompt_tokens"] > 200 and 0 < reply["completion_tokens"] <= 64 for reply in replies)
    assert all("cut off" in reply["fault"] for reply in replies if reply["completion_tokens"] == 64)
    assert replies[0]["reply"].strip().splitlines()[0] in gamenight(
        "replay", folder / "games.jsonl", "--no-marks"
    )
    return result


def rows(game: str, name: str, result: dict[str, Any]) -> str:
    review, usage = result["review"], result["usage"]
    share = "{:.1f} ({:.1f}-{:.1f})".format(
        *(100 * one for one in (result["adjusted_share"], *result["adjusted_ci95"]))
    )
    loss = "no move" if review["mean_loss"] is None else f"{100 * review['mean_loss']:.1f}"
    loss += " ({:.1f}-{:.1f})".format(*(100 * one for one in review["ci95"])) if review["ci95"] else ""
    faults = [usage["forfeits"], f"{usage['bad_replies']} of {usage['calls']}"] if usage else ["", ""]
    cells = [f"`{game}`", name, result["games"], share, f"{review['decisions']:,}", loss, *faults]
    return f"| {' | '.join(map(str, cells))} |\n"


def main() -> None:
    is_full = sys.argv[1:] == ["--full"]
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        del os.environ[name]
    os.environ["no_proxy"] = ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy")]))
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder, "server.log")) as address:
        os.environ["OPENAI_BASE_URL"] = address
        results = {game: check(game, FULL_GAMES if is_full else 2, Path(folder, game)) for game in GAMES}
        refusal = gamenight("evaluate", "penk", "--agent=llm:unknown", "--against=random", status=1)
        assert MODEL in refusal, refusal  # the server's own words, which name the model that it has
        if is_full:
            write_table(results, Path(folder))


def write_table(results: dict[str, dict[str, Any]], folder: Path) -> None:
    table = (
        "| Game | Agent | Games | Share | Moves judged | Mean loss | Forfeits | Bad replies |\n"
        + "|---" * 8
        + "|\n"
    )
    for game, result in results.items():
        table += rows(game, "the model", result)
        for name in BASELINES:
            table += rows(game, f"`{name}`", evaluated(game, name, BASELINE_GAMES, folder / f"{game}-{name}"))
    sys.path.append(str(ROOT / "tools"))
    from measurements import write_block

    write_block("docs/language-models.md", "scores", table)


if __name__ == "__main__":
    main()
