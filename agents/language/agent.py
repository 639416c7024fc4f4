"""Asking a language model for a move, and asking again when it names no legal one."""

from collections.abc import Callable, Mapping

from gamenight.agents.agent import Seeded
from gamenight.agents.language.replies import UnreadableError, read_move
from gamenight.envs import GamenightError, View, text_observation
from gamenight.envs.adapters.text import legal_moves
from gamenight.envs.support.errors import one_of, quote, whole_number

_REQUEST = 'Choose one of your legal moves. End your reply with a line of "Move:" and that move, as listed.'
_QUOTED_CHARACTERS = 300


class LanguageAgent(Seeded):
    """Plays any game through `ask(prompt) -> reply`. Each prompt stands alone, so `ask` needs no memory.

    After `attempts` bad replies in one position it raises, or plays at random if `on_failure="random"`.
    """

    def __init__(
        self,
        ask: Callable[[str], str | None],
        *,
        attempts: int = 3,
        on_failure: str = "raise",
        seed: int | None = None,
        name: str = "language",
    ) -> None:
        if not callable(ask):
            raise GamenightError(f"ask must be a function from a prompt to a reply, not {quote(ask)}")
        self.name = name
        self.decisions = 0  # positions that were put to the model
        self.replies = 0
        self.bad_replies = 0
        self.failures = 0  # decisions in which every reply was bad
        self._ask = ask
        self._attempts = whole_number("attempts", attempts, 1, 100)
        self._raises = one_of("on_failure", on_failure, ("random", "raise")) == "raise"
        super().__init__(seed)

    def act(self, view: View) -> int:
        observation, moves = text_observation(view), legal_moves(view)
        if not moves:
            raise GamenightError(f"seat {view.seat} is not to move in this view, so there is nothing to ask")
        if len(moves) == 1:
            return view.legal_actions[0]
        self.decisions += 1
        return self.choose(observation, moves)

    def choose(self, observation: str, moves: Mapping[str, int]) -> int:
        complaints: list[str] = []
        for _ in range(self._attempts):
            reply = self._reply("\n\n".join([observation, *complaints, _REQUEST]))
            try:
                return read_move(reply, moves)
            except UnreadableError as error:
                self.bad_replies += 1
                ending = " ".join(reply[-_QUOTED_CHARACTERS:].split())
                # Earlier complaints stay, or a model that does not sample would be sent one prompt twice.
                complaints.append(f'Your reply ending "{ending}" was refused: {error}.')
                fault = f"the last, {quote(reply)}, was refused: {error}"
        self.failures += 1
        if self._raises:
            raise GamenightError(f"{self.name} used up its attempts ({self._attempts}); {fault}")
        return int(self.rng.choice(list(moves.values())))

    def _reply(self, prompt: str) -> str:
        reply = self._ask(prompt)
        if not isinstance(reply, str | None):  # chat services give None for a refusal
            raise GamenightError(f"ask must return the reply's text, not {quote(reply)}")
        self.replies += 1
        return (reply or "").removeprefix(prompt)  # completion models repeat the prompt

    def __repr__(self) -> str:
        replies = f"{self.bad_replies} of {self.replies} replies bad"
        return f"<Agent {self.name}: {replies}, {self.failures} of {self.decisions} decisions failed>"
