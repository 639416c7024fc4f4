"""Training policies, and measuring how strong they are."""

from gamenight.training.evaluation.matches import MatchResult, evaluate
from gamenight.training.evaluation.tables import AgentError

__all__ = ["AgentError", "MatchResult", "evaluate"]
