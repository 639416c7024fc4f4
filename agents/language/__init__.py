"""An agent that plays by reading and writing text."""

from gamenight.agents.language.agent import LanguageAgent

__all__ = ["LanguageAgent"]
