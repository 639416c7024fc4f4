"""The agent's name `llm:MODEL,KEY=VALUE,...`."""

from typing import Literal, NamedTuple

from pydantic import Field

from gamenight.agents.language.agent import MOST_AT_ONCE, LanguageAgent
from gamenight.agents.language.prompts import checked_version
from gamenight.envs import Game, GamenightError
from gamenight.envs.core.settings import Settings
from gamenight.envs.support.errors import quote
from gamenight.envs.support.extras import require_extra

_SENT = {"temperature", "max_tokens", "max_completion_tokens", "reasoning_effort"}
_TRANSPORT = {"concurrency", "retries", "timeout"}  # which change no move


class LlmSettings(Settings):
    """What is None is not sent, so the server's default holds."""

    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int | None = Field(None, ge=1, le=10**7)
    max_completion_tokens: int | None = Field(None, ge=1, le=10**7)
    reasoning_effort: str | None = Field(None, pattern="^[a-z]+$", title="a word such as low or high")
    attempts: int = Field(3, ge=1, le=100)
    on_failure: Literal["forfeit", "random", "raise"] = "forfeit"
    prompt: str = "prompt"
    concurrency: int = Field(8, ge=1, le=MOST_AT_ONCE)
    retries: int = Field(4, ge=0, le=100)
    timeout: float = Field(600, gt=0, le=86_400)


def is_llm(name: str) -> bool:
    kind, colon, _ = name.partition(":")
    return bool(colon) and kind.strip().lower() == "llm"


class Llm(NamedTuple):
    model: str
    settings: LlmSettings

    @classmethod
    def named(cls, text: str) -> "Llm":
        model, *pairs = (part.strip() for part in text.partition(":")[2].split(","))
        if not model or "=" in model:
            raise GamenightError("name the model first, as in llm:MODEL or llm:MODEL,temperature=0")
        given: dict[str, str] = {}
        for pair in filter(None, pairs):
            key, equals, value = (part.strip().lower() for part in pair.partition("="))
            key = key.replace("-", "_")
            if not equals:  # it is not quoted, since it may be a key
                raise GamenightError(
                    "after llm:MODEL, write each setting as KEY=VALUE, such as temperature=0"
                )
            if given.setdefault(key, value) != value:
                raise GamenightError(f"the llm setting {quote(key)} is given twice")
        settings = LlmSettings.checked(given, "llm setting")
        checked_version(settings.prompt)
        require_extra("llm", "llm:MODEL", "openai")
        return cls(model, settings)

    @property
    def name(self) -> str:
        """With the settings that decide its play, in one order. The others may change on resuming."""
        chosen = self.settings.model_dump(exclude=_TRANSPORT, exclude_defaults=True)
        pairs = (f"{key}={str(value).removesuffix('.0')}" for key, value in chosen.items())
        return ",".join([f"llm:{self.model}", *pairs])

    def agent(self, game: Game, seed: int | None) -> LanguageAgent:
        from gamenight.agents.language.chat import ChatModel  # needs the extra

        settings = self.settings
        request = settings.model_dump(include=_SENT, exclude_none=True)
        return LanguageAgent(
            ChatModel(self.model, request, settings.retries, settings.timeout),
            attempts=settings.attempts,
            on_failure=settings.on_failure,
            concurrency=settings.concurrency,
            prompt=settings.prompt,
            seed=seed,
            name=self.name,
        )
