"""Players: baselines, search and trained policies. They see views, never states."""

from gamenight.agents.agent import Agent
from gamenight.agents.loading import load_agent

__all__ = ["Agent", "load_agent"]
