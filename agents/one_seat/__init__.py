"""Gymnasium environments: one seat at the table, with agents in all the others."""

from gamenight.agents.one_seat.env import OneSeatEnv
from gamenight.agents.one_seat.vector_env import OneSeatVectorEnv

__all__ = ["OneSeatEnv", "OneSeatVectorEnv"]
