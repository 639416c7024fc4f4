"""`llm:MODEL`, through OpenAI's client, against a stand-in server."""

import json
import pickle
import time
import traceback
from pathlib import Path

import pytest

from gamenight.agents import load_agent
from gamenight.envs import GamenightError, read_records
from gamenight.envs.core.records import record_line
from gamenight.training import AgentError, evaluate
from tests.agents.language.stand_in import completion, some_move
from tests.agents.language.test_agent import ROLL, penk
from tests.scenes import scene

KEY = "sk-very-secret-0123456789"
AT_ONCE = ("retry-after-ms", 1)
MATCH = "evaluate pick_a_pen -o rows=2 -o columns=2 --against random --games 4"


def move_of(name):
    agent = load_agent(name, "penk")
    return penk().describe(agent.act(penk())), agent


def test_penk_sends_the_model_and_only_the_settings_that_are_given(server):
    _, agent = move_of(" LLM: Org/Model:8b , Max-Tokens=50, concurrency=2,temperature=0.0,")
    move_of("llm:plain")
    sent = [{key: one[key] for key in one.keys() - {"messages", "key"}} for one in server.requests]
    assert sent == [{"model": "Org/Model:8b", "temperature": 0, "max_tokens": 50}, {"model": "plain"}]
    assert (agent.name, agent.concurrency) == ("llm:Org/Model:8b,temperature=0,max_tokens=50", 2)


@pytest.mark.parametrize(
    "fault",
    [
        (429, {}, AT_ONCE),
        (503, b"busy", AT_ONCE),
        "hang up",
        {"choices": []},
        {"error": {"message": "the provider failed"}},
        (200, b'{"choices": [{"mess'),
        (200, b'{"choices": "\xff"}'),
        completion("Move: keep 1", "error"),
    ],
)
def test_penk_asks_again_after_a_passing_fault_which_is_not_the_models(server, fault):
    server.answers_first(fault, completion("Move: keep 4"))
    move, agent = move_of("llm:m")
    assert (move, agent.replies, agent.bad_replies, len(server.requests)) == ("keep 4", 1, 0, 2)
    server.answer = lambda prompt: fault
    with pytest.raises(GamenightError, match=r"127\.0\.0\.1"):
        move_of("llm:m,retries=1")
    assert len(server.requests) == 4


def test_penk_asks_again_after_a_time_out(server):
    server.answer = lambda prompt: time.sleep(5 * (len(server.requests) == 1)) or completion("keep 4")
    assert move_of("llm:m,timeout=0.5")[0] == "keep 4"


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (completion("Move: keep 2", "length"), "cut off at the limit"),
        (completion("Move: keep 2", "content_filter"), "content filter"),
        ({"choices": [{"finish_reason": "content_filter"}]}, "content filter"),
        (completion("Move: keep 2", "model_length"), "cut off (model_length)"),
        (completion(None, refusal="I will not. Move: keep 2"), "declines to answer"),
        (completion(None, "tool_calls"), "names none of the legal moves"),
    ],
)
def test_penk_reads_no_move_from_a_reply_that_is_cut_off_or_refused(server, answer, complaint):
    server.answers_first(
        answer, completion([{"type": "text", "text": "keep 2 2"}]) | {"usage": {"prompt_tokens": -1}}
    )
    move, agent = move_of("llm:m")
    assert (move, agent.bad_replies) == ("keep 2 2", 1)
    assert complaint in server.requests[1]["messages"][0]["content"]


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (401, "refused the key"),
        (403, "refused the key"),
        (404, "has no model m"),
        (400, "refused the request"),
    ],
)
def test_pick_a_pen_stops_at_once_for_a_bad_key_or_model_and_shows_no_key(
    server, command, monkeypatch, status, message
):
    monkeypatch.setenv("OPENAI_API_KEY", f" {KEY}\n")
    server.answer = lambda prompt: (status, {"error": {"message": f"Not with {KEY}"}})
    code, out, err = command(f"{MATCH} --agent llm:m,concurrency=1")
    assert (code, out, len(err.splitlines()), message in err, KEY in err) == (1, "", 1, True, False)
    assert [request["key"] for request in server.requests] == [f"Bearer {KEY}"]

    with pytest.raises(AgentError) as caught:
        evaluate("pick_a_pen", "llm:m,concurrency=4", "random", games=100)
    assert len(server.requests) <= 1 + 4
    assert caught.value.__cause__.__context__ is None
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_pick_a_pen_leaves_no_key_in_any_file(server, command, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", server.address.replace("//", f"//me:pass-{KEY[3:]}@"))
    server.answer = lambda prompt: completion(f"You sent {KEY} and pass-{KEY[3:]}. {some_move(prompt)}")
    code, out, err = command(f"{MATCH} --agent llm:m --out match --record match/games.jsonl")
    written = [path.read_bytes() for path in Path("match").iterdir()]
    everything = b"".join([*written, (out + err).encode(), pickle.dumps(load_agent("llm:m", "penk"))])
    assert (code, b"very-secret" in everything, b"You sent [secret]" in everything) == (0, False, True)


def test_pick_a_pen_shows_what_a_match_cost_wherever_it_shows_its_result(server, command):
    server.answers_first(*[completion("pass")] * 4)
    _, out, _ = command(f"{MATCH} --agent llm:m,concurrency=1 --out match --record games.jsonl")
    calls = len(server.requests)
    usage = json.loads(Path("match/results.json").read_bytes())["usage"]
    assert usage == {
        "forfeits": 1,
        "decisions": calls - 3,
        "failures": 1,
        "calls": calls,
        "bad_replies": 4,
        "prompt_tokens": 100 * calls,
        "completion_tokens": 7 * calls,
        "prompts": ["prompt-v1"],
    }
    cells = [f"{count:,}" for count in list(usage.values())[:-1]]
    assert (
        f"prompt-v1:\n  forfeits 1; decisions {calls - 3}; failed decisions 1; calls {calls}; bad replies 4"
        in out
    )
    assert "".join(f"<td>{cell}</td>" for cell in cells) in Path("match/report.html").read_text()
    assert ",".join(cell.replace(",", "") for cell in cells) in Path("match/results.csv").read_text()
    assert sum(len(talk.exchanges) for one in read_records("games.jsonl") for talk in one.replies) == calls


def test_pick_a_pen_resumes_with_another_concurrency_but_no_other_temperature(server, command):
    server.answer = lambda prompt: len(server.requests) > 5 and (402, {})
    assert command(f"{MATCH} --agent llm:m --out match")[0] == 1
    server.answer = lambda prompt: None
    assert "cannot resume" in command(f"{MATCH} --agent llm:m,temperature=1 --out match --resume")[2]
    assert command(f"{MATCH} --agent llm:m,concurrency=2,retries=9 --out match --resume")[0] == 0


def test_penk_is_not_compared_without_a_limit_on_the_games(server, command):
    assert "--max-games" in command("compare penk llm:m random")[2]
    assert server.requests == []


def test_penk_keeps_replies_when_it_is_played_but_a_record_cannot_call_a_model(server, command):
    Path("game.jsonl").write_bytes(record_line(scene("penk", ROLL), ["llm:org/m", "random"], 1))
    assert "may not run code or call a model" in command("play --resume game.jsonl")[2]
    assert server.requests == []
    assert command("play penk --watch --against llm:org/m --record watched.jsonl")[0] == 0
    (record,) = read_records("watched.jsonl")
    assert len(record.replies) == len(server.requests) > 0


@pytest.mark.parametrize(
    ("name", "variables", "message"),
    [
        ("llm:", {}, "name the model first"),
        ("llm:m,temprature=0", {}, "did you mean temperature"),
        ("llm:m,temperature=hot", {}, "temperature must be a number from 0 to 2"),
        ("llm:m,concurrency=257", {}, "from 1 to 256"),
        ("llm:m,retries=1,retries=2", {}, "given twice"),
        ("llm:m,prompt=prompt-v9", {}, "choose from prompt, prompt-v0, prompt-v1"),
        (f"llm:m,{KEY}", {}, "KEY=VALUE"),
        (f"llm:m,api_key={KEY}", {}, "unknown llm setting 'api_key'"),
        ("llm:m", {"OPENAI_API_KEY": f"{KEY}\N{HORIZONTAL ELLIPSIS}"}, "copy it again"),
        ("llm:m", {"OPENAI_BASE_URL": "localhost:8000"}, "must be an address"),
        ("llm:m", {"OPENAI_BASE_URL": " "}, "needs OPENAI_API_KEY, or OPENAI_BASE_URL"),
    ],
)
def test_bad_names_and_variables_are_refused_on_loading(monkeypatch, name, variables, message):
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value)
    with pytest.raises(GamenightError, match=message) as caught:
        load_agent(name, "penk")
    assert KEY not in str(caught.value)
