import sys

import pytest


@pytest.fixture
def typing(command, monkeypatch):
    """Runs `gamenight` with someone typing. An exception among the lines is raised, and a function called."""

    def run(line, *typed, terminal=False):
        lines = iter(typed)

        def answer(prompt):
            print(prompt, end="")
            entry = next(lines, EOFError())
            if isinstance(entry, BaseException):
                raise entry
            return entry() if callable(entry) else entry

        with monkeypatch.context() as patch:
            patch.setattr("builtins.input", answer)
            patch.setattr(sys.stdout, "isatty", lambda: terminal)
            patch.setattr(sys.stdin, "isatty", lambda: terminal)
            return command(line)

    for name, value in {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "40"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("NO_COLOR", raising=False)
    return run
