"""Players: baselines, search and trained policies. They see views, never states."""

from gamenight.agents.agent import Agent
from gamenight.agents.analysis import Analysis
from gamenight.agents.baseline import Baseline, register_baseline
from gamenight.agents.language import LanguageAgent, Reply
from gamenight.agents.loading import load_agent
from gamenight.agents.networks.patterns import Patterns, register_patterns

__all__ = [
    "Agent",
    "Analysis",
    "Baseline",
    "LanguageAgent",
    "Patterns",
    "Reply",
    "load_agent",
    "register_baseline",
    "register_patterns",
]
