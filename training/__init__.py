"""Training policies, and measuring how strong they are."""

from gamenight.training.api import Progress, Run, load_policy, train
from gamenight.training.evaluation.exploit import ExploitResult, exploit
from gamenight.training.evaluation.matches import evaluate
from gamenight.training.evaluation.report import write_report
from gamenight.training.evaluation.spreadsheet import write_csv
from gamenight.training.evaluation.tables import AgentError
from gamenight.training.evaluation.tallies import MatchResult
from gamenight.training.evaluation.tournaments import TournamentResult, tournament

__all__ = [
    "AgentError",
    "ExploitResult",
    "MatchResult",
    "Progress",
    "Run",
    "TournamentResult",
    "evaluate",
    "exploit",
    "load_policy",
    "tournament",
    "train",
    "write_csv",
    "write_report",
]
