"""Agents that play by reading and writing text."""

from gamenight.agents.language.agent import LanguageAgent, Reply

__all__ = ["LanguageAgent", "Reply"]
