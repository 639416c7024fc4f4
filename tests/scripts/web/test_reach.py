"""Who can reach the server, and what the browser can reach through it."""

import json
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import psutil
import pytest

from gamenight.agents.pretrained import shipped_path
from gamenight.envs import load_game
from gamenight.envs.core.records import record_line
from gamenight.scripts.main import main
from gamenight.scripts.web.app import LARGEST_UPLOAD
from tests.browser.driving import serving
from tests.scenes import scene
from tests.scripts.web.tabs import Tab

NEW_GAME = {"variant": "penk", "seats": ["human", "random"]}
PLANTED = "open('imported', 'w').close()\ndef agent(): ...\n"


def a_run(folder):
    Path(folder).mkdir(parents=True)
    shutil.copy(shipped_path("pretrained", load_game("penk")), Path(folder, "policy.safetensors"))
    rows = ({"steps": steps, "win_share/<i>expert": steps / 10} for steps in (1, 2))
    Path(folder, "metrics.jsonl").write_text("\n".join(map(json.dumps, rows)))


def a_record(*seats):
    return record_line(scene("penk"), seats, 1)


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "games.example"},
        {"host": "127.0.0.1.games.example:8642", "origin": "http://127.0.0.1.games.example:8642"},
        {"origin": "http://games.example"},
        {"origin": "http://127.0.0.1:8000"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_other_hosts_and_origins_are_refused(client, headers):
    assert client.get("/api/start", headers=headers).status_code in (400, 403)
    assert client.post("/api/games", json=NEW_GAME, headers=headers).status_code in (400, 403)
    assert list(Path().iterdir()) == []


def test_its_own_pages_are_served_through_a_tunnel_too_and_load_nothing_else(client):
    answer = client.get("/api/start", headers={"host": "localhost:9000", "origin": "http://localhost:9000"})
    assert answer.is_success
    assert answer.headers["content-security-policy"].startswith("default-src 'self';")
    assert [client.get(path).status_code for path in ("/docs", "/redoc", "/static/%2e%2e/app.py")] == [
        404
    ] * 3


@pytest.mark.slow
def test_penk_stops_at_ctrl_c_while_an_agent_thinks(tmp_path):
    program = "import os, time\nclass Bot:\n def act(self, view):\n  os.mkdir('began')\n  time.sleep(10**4)"
    (tmp_path / "stuck.py").write_text(program)
    with ThreadPoolExecutor(1) as pool, serving(tmp_path, "--agent=stuck:Bot") as address:
        client = httpx2.Client(base_url=address, timeout=300, trust_env=False)
        stepped = pool.submit(Tab.begin(client, "penk", "stuck:Bot", "human").post, "/api/step")
        while not (tmp_path / "began").exists() and not stepped.done():
            time.sleep(0.05)
    assert isinstance(stepped.exception(), httpx2.TransportError)


@pytest.mark.slow
def test_it_listens_on_loopback_alone(tmp_path):
    with serving(tmp_path) as address:
        processes = psutil.Process().children()
        heard = [
            one.laddr for child in processes for one in child.net_connections() if one.status == "LISTEN"
        ]
        assert [f"http://{ip}:{port}" for ip, port in heard] == [address]


def test_a_taken_port_and_an_unknown_agent_are_refused_at_the_start(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, _, error = command(f"serve --no-browser --port {port}")
        assert (status, f"cannot listen on port {port}" in error) == (2, True)
        assert "cannot load agent absent:bot" in command(f"serve --port {port} --agent absent:bot")[2]


@pytest.mark.parametrize(
    "name",
    [
        "planted:agent",
        " planted:agent:x",
        "llm:org/m",
        "../far",
        "search:4: ../far",
        "link",
        "hollow",
        "{parent}/far",
    ],
)
def test_penk_seats_no_module_and_no_checkpoint_from_outside(client, name):
    Path("planted.py").write_text(PLANTED)
    a_run("../far")
    Path("link").symlink_to("../far")
    Path("hollow").mkdir()
    Path("hollow/policy.safetensors").symlink_to("../../far/policy.safetensors")
    name = name.format(parent=Path.cwd().parent)
    uploaded = Tab(client, client.post("/api/uploads", content=a_record(name, "human")).json()["file"])
    answers = [
        client.post("/api/games", json=NEW_GAME | {"seats": ["human", name]}),
        uploaded.post("/api/step"),
        uploaded.post("/api/reseat", seat=0, agent=name),
    ]
    assert all("not a built-in agent or a checkpoint in the served folder" in one.text for one in answers)
    assert not Path("imported").exists()
    assert client.get("/api/start").json()["runs"] == []
    uploaded.post("/api/reseat", seat=0, agent="random")
    uploaded.wait()


def test_penk_offers_runs_and_the_command_lines_agents_where_they_fit(serve):
    a_run("runs/first")
    a_run("random")
    shutil.copytree(Path(__file__).parents[2] / "stored" / "selfplay", "of_a_small_sheet")
    a_run("../far")
    client = serve("../far")
    offered = {game["variant"]: set(game["opponents"]) for game in client.get("/api/start").json()["games"]}
    assert offered["penk"] - offered["pick_a_pen_level1"] == {"../far", "./random", "./runs/first"}
    assert not any("./of_a_small_sheet" in names for names in offered.values())
    Tab.begin(client, "penk", "../far", "./random", "search:2:runs/first", "human").wait()
    curves = client.get("/run", params={"name": "./runs/first"}).text
    assert ("Learning curves" in curves, "<i>" in curves) == (True, False)


@pytest.mark.parametrize(
    "file", ["../far.jsonl", "{parent}/far.jsonl", "link.jsonl", "near.txt", "", "\0", "x" * 5000]
)
def test_penk_opens_no_record_outside_the_folder(client, file):
    for path in ("../far.jsonl", "near.txt"):
        Path(path).write_bytes(a_record("human", "random"))
    Path("link.jsonl").symlink_to("../far.jsonl")
    answer = client.get("/api/game", params={"file": file.format(parent=Path.cwd().parent)})
    assert answer.json()["error"].startswith("the served folder has no record")
    assert client.get("/api/start").json()["records"] == []


def test_penk_reports_are_served_without_scripts_and_other_pages_not_at_all(client):
    assert main(["evaluate", "penk", "--agent=random", "--against=random", "--games=2", "--out=match"]) == 0
    shutil.copy("match/report.html", "../far.html")
    Path("private.html").write_text("<!doctype html>\nnotes")
    a_run("../far")
    assert client.get("/api/start").json()["reports"] == [{"file": "match/report.html"}]
    report = client.get("/report", params={"file": "match/report.html"})
    assert report.content == Path("match/report.html").read_bytes()
    assert report.headers["content-security-policy"].startswith("sandbox; default-src 'none'")
    for path in ("/report?file=private.html", "/report?file=../far.html", "/run?name=../far"):
        assert client.get(path).status_code == 400


def test_penk_uploads_are_checked_limited_and_never_replace_a_file(client):
    record = a_record("human", "random")
    assert client.post("/api/uploads", content=b" " * LARGEST_UPLOAD + record).status_code == 413
    assert client.post("/api/uploads", content=b"").json() == {"error": "the file holds no games"}
    damaged = client.post("/api/uploads", content=record.replace(b'"moves":[]', b'"moves":["die 9"]'))
    assert damaged.json()["error"].startswith("the file, line 1: at move 1")
    assert list(Path().iterdir()) == []
    as_saved = b"\xef\xbb\xbf\r\n" + record.replace(b"human", b"Human").replace(b"\n", b"\r\n")
    files = [client.post("/api/uploads", content=content).json()["file"] for content in (record, as_saved)]
    assert files == ["upload-1.jsonl", "upload-2.jsonl"]
    assert Tab(client, files[0]).page == Tab(client, files[1]).page
