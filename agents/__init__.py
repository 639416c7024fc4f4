"""Players: baselines, search and trained policies. They see views, never states."""

from gamenight.agents.agent import Agent
from gamenight.agents.baseline import Baseline
from gamenight.agents.baselines import register_baseline
from gamenight.agents.language import LanguageAgent
from gamenight.agents.loading import load_agent

__all__ = ["Agent", "Baseline", "LanguageAgent", "load_agent", "register_baseline"]
