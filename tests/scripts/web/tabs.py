"""A browser's tab, as the requests that it makes."""

import json
from pathlib import Path

from gamenight.envs.core.records import record_line


class Tab:
    def __init__(self, client, file, **asked):
        self.client = client
        self.file = file
        self.asked = asked
        self.page = {}
        self.reload()

    @classmethod
    def begin(cls, client, variant, *seats):
        answer = client.post("/api/games", json={"variant": variant, "seats": seats})
        assert answer.is_success, answer.text
        return cls(client, answer.json()["file"])

    @classmethod
    def resume(cls, client, state, seats, seed=1, file="game.jsonl", **asked):
        Path(file).write_bytes(record_line(state, seats, seed))
        return cls(client, file, **asked)

    @property
    def record(self):
        return json.loads(Path(self.file).read_bytes())

    def get(self, path, **asked):
        return self.client.get(path, params=self._query(asked))

    def post(self, path, **fields):
        answer = self.client.post(path, params=self._query({}), json=fields)
        if answer.is_success:
            self.page = answer.json()
        return answer

    def reload(self, **asked):
        self.asked |= asked
        answer = self.get("/api/game")
        assert answer.is_success, answer.text
        self.page = answer.json()
        return self.page

    def go_on(self, choose=lambda moves: moves[-1]):
        """One request: a person's move, or the agents' next."""
        if self.page["turn"] == "agent":
            answer = self.post("/api/step")
        else:
            answer = self.post("/api/move", action=choose(self.page["moves"])["action"])
        assert answer.is_success, answer.text

    def wait(self):
        while self.page["turn"] == "agent":
            self.go_on()

    def play_out(self):
        while self.page["turn"]:
            self.go_on()

    def _query(self, asked):
        return {"file": self.file, "version": self.page.get("version", "")} | self.asked | asked
