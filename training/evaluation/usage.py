"""What a language model cost in a match, and how often it failed."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

from gamenight.envs.core.records import Exchange


@dataclass(frozen=True)
class Usage:
    """A language model's totals in a match. Tokens are those that its server reported."""

    forfeits: int = 0  # games
    decisions: int = 0  # that were put to it, so without the forced ones
    failures: int = 0  # decisions in which every reply was bad
    calls: int = 0  # that were answered
    bad_replies: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    prompts: tuple[str, ...] = ()  # their versions

    @classmethod
    def of(cls, exchanges: Sequence[Exchange]) -> "Usage":
        """In one decision."""
        return cls(
            decisions=1,
            failures=int(exchanges[-1].fault is not None),
            calls=len(exchanges),
            bad_replies=sum(one.fault is not None for one in exchanges),
            prompt_tokens=sum(one.prompt_tokens for one in exchanges),
            completion_tokens=sum(one.completion_tokens for one in exchanges),
            prompts=(exchanges[0].prompt,),
        )

    @property
    def counts(self) -> tuple[int, ...]:
        return astuple(self)[:-1]

    def __add__(self, other: "Usage") -> "Usage":
        sums: list[Any] = [mine + theirs for mine, theirs in zip(self.counts, other.counts, strict=True)]
        return replace(Usage(*sums), prompts=tuple(sorted({*self.prompts, *other.prompts})))
