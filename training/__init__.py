"""Training policies, and measuring how strong they are."""

from gamenight.training.api import Progress, Run, load_policy, train
from gamenight.training.evaluation.matches import MatchResult, evaluate
from gamenight.training.evaluation.tables import AgentError

__all__ = ["AgentError", "MatchResult", "Progress", "Run", "evaluate", "load_policy", "train"]
