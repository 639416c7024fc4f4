"""Training policies, and measuring how strong they are."""

from gamenight.training.api.dataset import write_dataset
from gamenight.training.api.evaluate import evaluate
from gamenight.training.api.exploit import ExploitResult, exploit
from gamenight.training.api.exploit_exactly import ExactExploitResult
from gamenight.training.api.review import review
from gamenight.training.api.sweep import sweep
from gamenight.training.api.tournament import tournament
from gamenight.training.api.train import load_network, load_policy, train
from gamenight.training.evaluation.comparing import Comparison, compare
from gamenight.training.evaluation.stats import MatchResult
from gamenight.training.evaluation.tables import AgentError
from gamenight.training.evaluation.tournaments import TournamentResult
from gamenight.training.evaluation.usage import Usage
from gamenight.training.reports.page import write_report
from gamenight.training.reports.spreadsheet import write_csv
from gamenight.training.reviews.results import Review
from gamenight.training.run.results import Progress, Run
from gamenight.training.sweeps.results import SweepResult

__all__ = [
    "AgentError",
    "Comparison",
    "ExactExploitResult",
    "ExploitResult",
    "MatchResult",
    "Progress",
    "Review",
    "Run",
    "SweepResult",
    "TournamentResult",
    "Usage",
    "compare",
    "evaluate",
    "exploit",
    "load_network",
    "load_policy",
    "review",
    "sweep",
    "tournament",
    "train",
    "write_csv",
    "write_dataset",
    "write_report",
]
