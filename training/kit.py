"""All that an algorithm imports. It needs torch."""

from gamenight.agents.networks.decisions import Decisions, encoded
from gamenight.agents.networks.sampling import sample, softmax
from gamenight.training.algorithms.base import Algorithm
from gamenight.training.algorithms.buffer import DecisionBuffer
from gamenight.training.algorithms.policy_network import Inputs, Memory, PolicyNetwork
from gamenight.training.algorithms.ppo.network import ActionScorer
from gamenight.training.algorithms.replay import ReplayBuffer, Transitions
from gamenight.training.algorithms.returns import seat_advantages
from gamenight.training.algorithms.sequences import SeatSequences
from gamenight.training.algorithms.torch_algorithm import TorchAlgorithm
from gamenight.training.algorithms.training_envs import TrainingEnvs
from gamenight.training.config.plan import Plan
from gamenight.training.config.settings import RunConfig

__all__ = [
    "ActionScorer",
    "Algorithm",
    "DecisionBuffer",
    "Decisions",
    "Inputs",
    "Memory",
    "Plan",
    "PolicyNetwork",
    "ReplayBuffer",
    "RunConfig",
    "SeatSequences",
    "TorchAlgorithm",
    "TrainingEnvs",
    "Transitions",
    "encoded",
    "sample",
    "seat_advantages",
    "softmax",
]
