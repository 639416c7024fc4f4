"""Asking a language model for a move, and asking again when it names no legal one."""

import threading
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from gamenight.agents.agent import Seeded
from gamenight.agents.language.prompts import Prompt, checked_version, prompt_for
from gamenight.agents.language.replies import UnreadableError
from gamenight.agents.language.retrying import retried
from gamenight.envs import GamenightError, View
from gamenight.envs.core.records import Exchange
from gamenight.envs.support.errors import one_of, quote, whole_number

MOST_AT_ONCE = 256
_QUOTED_CHARACTERS = 300
_COUNTING = threading.Lock()


class Reply(NamedTuple):
    """What `ask` may return in place of plain text, to have its tokens counted or a cut-off reply refused."""

    text: str
    prompt_tokens: int = 0
    completion_tokens: int = 0
    fault: str | None = None  # why it is no answer, whatever it says, such as "it was cut off"


class Answer(NamedTuple):
    action: int | None  # None forfeits the game
    exchanges: tuple[Exchange, ...] = ()


class NoMoveError(GamenightError):
    """A model used up its attempts."""


class LanguageAgent(Seeded):
    """Plays any game through `ask(prompt) -> reply`. Each prompt stands alone, so `ask` needs no memory.

    After `attempts` bad replies in one position, it forfeits that game of a match; anywhere else it raises.
    `on_failure` may also be "raise" or "random". A match has up to `concurrency` calls of `ask` under way, on
    as many threads. A call that raises is tried `retries` more times, unless that cannot help.
    """

    def __init__(
        self,
        ask: Callable[[str], str | Reply | None],
        *,
        attempts: int = 3,
        on_failure: str = "forfeit",
        concurrency: int = 1,
        retries: int = 0,
        prompt: str = "prompt",
        seed: int | None = None,
        name: str = "language",
    ) -> None:
        if not callable(ask):
            raise GamenightError(f"ask must be a function from a prompt to a reply, not {quote(ask)}")
        self.name = name
        self.prompt = checked_version(prompt)
        self.concurrency = whole_number("concurrency", concurrency, 1, MOST_AT_ONCE)
        self.decisions = 0  # positions that were put to the model
        self.replies = 0
        self.bad_replies = 0
        self.failures = 0  # decisions in which every reply was bad
        self._ask = ask
        self._attempts = whole_number("attempts", attempts, 1, 100)
        self._retries = whole_number("retries", retries, 0, 100)
        self._on_failure = one_of("on_failure", on_failure, ("forfeit", "random", "raise"))
        super().__init__(seed)

    def act(self, view: View) -> int:
        action = self.answer(view, self.rng, may_forfeit=False).action
        assert action is not None
        return action

    def answer(self, view: View, rng: np.random.Generator, may_forfeit: bool) -> Answer:
        """Several threads may call it at once."""
        if not isinstance(view, View):
            raise GamenightError(f"expected a view from state.view(seat), not {quote(view)}")
        if not (legal := view.legal_actions):
            raise GamenightError(f"seat {view.seat} is not to move in this view, so there is nothing to ask")
        if len(legal) == 1:
            return Answer(legal[0])
        action, exchanges = self._conversation(prompt_for(view, self.prompt))
        with _COUNTING:
            self.decisions += 1
            self.replies += len(exchanges)
            self.bad_replies += sum(one.fault is not None for one in exchanges)
            self.failures += action is None
        if action is not None or (may_forfeit and self._on_failure == "forfeit"):
            return Answer(action, exchanges)
        if self._on_failure == "random":
            return Answer(int(rng.choice(legal)), exchanges)
        last = f"the last, {quote(exchanges[-1].reply)}, was refused: {exchanges[-1].fault}"
        raise NoMoveError(f"{self.name} used up its attempts ({self._attempts}); {last}")

    def _conversation(self, prompt: Prompt) -> Answer:
        complaints: list[str] = []
        exchanges: list[Exchange] = []
        for _ in range(self._attempts):
            reply = self._reply("\n\n".join([prompt.situation, *complaints, prompt.request]))
            action, fault = _reading(reply, prompt)
            exchanges.append(
                Exchange(self.prompt, reply.text, fault, reply.prompt_tokens, reply.completion_tokens)
            )
            if fault is None:
                break
            ending = " ".join(reply.text[-_QUOTED_CHARACTERS:].split())
            # Earlier complaints stay, or a model that does not sample would be sent one prompt twice.
            complaints.append(f'Your reply ending "{ending}" was refused: {fault}.')
        return Answer(action, tuple(exchanges))

    def _reply(self, prompt: str) -> Reply:
        given = retried(partial(self._ask, prompt), self._retries)
        reply = (
            given if isinstance(given, Reply) else Reply("" if given is None else given)
        )  # a refusal is None
        if not isinstance(reply.text, str) or not isinstance(reply.fault, str | None):
            raise GamenightError(f"ask must return the reply's text, or a Reply, not {quote(given)}")
        counts = (reply.prompt_tokens, reply.completion_tokens)
        sent, received = (whole_number("a reply's count of tokens", count, 0, 2**40) for count in counts)
        text = reply.text.removeprefix(prompt)  # completion models repeat the prompt
        return Reply(text.encode(errors="replace").decode(), sent, received, reply.fault or None)

    def __repr__(self) -> str:
        replies = f"{self.bad_replies} of {self.replies} replies bad"
        return f"<Agent {self.name}: {replies}, {self.failures} of {self.decisions} decisions failed>"


def _reading(reply: Reply, prompt: Prompt) -> tuple[int | None, str | None]:
    """The action, or else the fault."""
    try:
        return (None, reply.fault) if reply.fault else (prompt.read(reply.text), None)
    except UnreadableError as error:
        return None, str(error)
