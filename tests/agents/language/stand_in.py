"""A chat server on loopback that plays legal moves. `tools/llm_concurrency.py` uses it too."""

import json
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def some_move(prompt):
    """Always the same for one prompt."""
    moves = prompt.split("## Your legal moves\n")[1].split("\n\n")[0].splitlines()
    return f"I see.\nMove: {moves[zlib.crc32(prompt.encode()) % len(moves)]}"


def completion(content, finish_reason="stop", **message):
    message = {"role": "assistant", "content": content} | message
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 7}}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request | {"key": self.headers["authorization"]})
        prompt = request["messages"][0]["content"]
        answer = self.server.answer(prompt) or completion(some_move(prompt))
        if answer == "hang up":
            self.close_connection = True
            return
        status, body, *headers = answer if isinstance(answer, tuple) else (200, answer)
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for header in (("content-type", "application/json"), ("content-length", len(content)), *headers):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class StandIn(ThreadingHTTPServer):
    """`answer(prompt)` gives None for a legal move, a body, a (status, body, *headers), or "hang up"."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.answer = lambda prompt: None

    def answers_first(self, *answers):
        script = iter(answers)
        self.answer = lambda prompt: next(script, None)

    def handle_error(self, *_):
        """A client that has timed out has gone."""


@contextmanager
def running():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
