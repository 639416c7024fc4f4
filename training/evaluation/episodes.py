"""Playing games, and keeping what one agent saw and did in each of its seats."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gamenight.agents.dispatch import Player
from gamenight.agents.networks.decisions import Decisions
from gamenight.agents.one_seat.observations import Observer
from gamenight.envs import BatchEnv, Game
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.view import movers_views
from gamenight.envs.support.arrays import Flags, Floats, Ints
from gamenight.training.evaluation.tables import play_tables


class Episode(NamedTuple):
    """One seat's game. `decisions` has one position more than `actions`: the last, with no legal action."""

    seed: int
    seat: int
    decisions: Decisions
    actions: Ints
    payoff: float
    score: int
    capped: bool


@dataclass
class _Recorder(Player):
    """It keeps positions, which are far smaller than what is encoded from them."""

    steps: list[tuple[Ints, Ints, bytes, Ints]] = field(default_factory=list)
    endings: dict[tuple[int, int], Floats] = field(default_factory=dict)  # by game and seat
    observer: Observer = field(kw_only=True)

    @property
    def has_memory(self) -> bool:
        return True

    def choose(self, batch: BatchEnv, turn: Flags) -> Ints:
        actions, views = super().choose(batch, turn), batch.select_views(turn, False)
        self.steps.append((np.flatnonzero(turn), views.seats, views.positions.records.tobytes(), actions))
        return actions

    def end_games(self, batch: BatchEnv, held: Flags, payoffs: Floats) -> None:
        games, seats = np.ascontiguousarray(held.nonzero())
        observations = self.observer.encode(batch.last_views(games, seats, False))
        self.endings |= zip(zip(games.tolist(), seats.tolist(), strict=True), observations, strict=True)
        Player(self.name, self.agent, self.generators).end_games(batch, held, payoffs)


def play_episodes(
    game: Game, agent: Player, against: Player, lineup: Ints, seeds: Ints, observer: Observer
) -> Iterator[Episode]:
    """`lineup` is 0 in the agent's seats. A seat that never moved has no episode."""
    recorder = _Recorder(agent.name, agent.agent, agent.generators, observer=observer)
    played = play_tables(game, [recorder, against], lineup, seeds)
    if not recorder.steps:
        return
    games, seats, positions, actions = zip(*recorder.steps, strict=True)
    records = np.frombuffer(bytearray().join(positions), game.position_dtype)
    owners, chosen = np.concatenate(games) * game.players + np.concatenate(seats), np.concatenate(actions)
    order = np.argsort(owners, stable=True)
    for rows in np.split(order, 1 + np.flatnonzero(np.diff(owners[order]))):
        index, seat = divmod(int(owners[rows[0]]), game.players)
        views = movers_views([game], Positions(records.take(rows), game.setup, np.zeros_like(rows)))
        decisions = Decisions(
            np.vstack([observer.encode(views), recorder.endings[index, seat]]),
            views.action_features() if observer.with_features else np.zeros((0, 0), np.float32),
            views.legal_actions,
            np.append(views.offsets, views.offsets[-1]),
        )
        ending = (
            float(played.payoffs[index, seat]),
            int(played.scores[index, seat]),
            bool(played.capped[index]),
        )
        yield Episode(int(seeds[index]), seat, decisions, chosen[rows].astype(np.int64), *ending)
