"""Returns and advantages, kept apart for each seat."""

import numpy as np
from numpy.typing import ArrayLike

from gamenight.envs import GamenightError
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.core.seats import steps_to
from gamenight.envs.support.arrays import Flags, Floats, Ints


def seat_advantages(
    rewards: ArrayLike,
    values: ArrayLike,
    movers: ArrayLike,
    done: ArrayLike,
    players: ArrayLike,
    discount: float = 1.0,
    gae_lambda: float = 0.95,
    own: ArrayLike | None = None,
) -> tuple[Floats, Floats]:
    """GAE along each seat's own decisions. Returns advantages and returns, like `values` less its last step.

    `rewards` is by [step, game, seat], and `done` and `own` by [step, game]. `movers` and `values` have one
    step more. `players` is each game's number of seats, and `own` flags the learner's decisions.

    `values` is the mover's, by [step, game], or every seat's, by [step, game, seat from the mover]. With the
    mover's alone, a decision whose seat has no later value gets an advantage of 0. For several kinds of
    reward, give `rewards` and every seat's `values` one more axis, before the seats.
    """
    rewards, values = (np.ascontiguousarray(one, np.float32) for one in (rewards, values))
    movers, players = (np.ascontiguousarray(one, np.int64) for one in (movers, players))
    done = np.ascontiguousarray(done, np.bool_)
    own = np.ones_like(done) if own is None else np.ascontiguousarray(own, np.bool_)
    _check(rewards, values, movers, done, players, own)
    paid = rewards if rewards.ndim == 4 else rewards[:, :, None]
    estimates = values.reshape(*movers.shape, paid.shape[2], -1)
    decays = float(discount), float(gae_lambda)
    returns = _seat_returns(movers, own, paid, done, estimates, players, *decays).reshape(values[:-1].shape)
    return returns - values[:-1], returns


def _check(rewards: Floats, values: Floats, movers: Ints, done: Flags, players: Ints, own: Flags) -> None:
    if rewards.ndim not in (3, 4) or not rewards.size:
        raise GamenightError(f"rewards must be by [step, game, seat], not of the shape {rewards.shape}")
    steps, games, *kinds, seats = rewards.shape
    of_seats = (*kinds, values.shape[-1]) if kinds or values.ndim > 2 else ()
    for name, array, wanted in (
        ("values", values, (steps + 1, games, *of_seats)),
        ("movers", movers, (steps + 1, games)),
        ("done", done, (steps, games)),
        ("own", own, (steps, games)),
        ("players", players, (games,)),
    ):
        if array.shape != wanted:
            raise GamenightError(
                f"with rewards of the shape {rewards.shape}, {name} must have {wanted}, not {array.shape}"
            )
    valued = values.shape[-1] if of_seats and values.shape[-1] != 1 else seats
    if players.max() > min(seats, valued):
        raise GamenightError(f"rewards and values need a column for each of {players.max()} seats")
    if ((movers < 0) | (movers >= players)).any():
        raise GamenightError("each of the movers must be a seat of its game")


@kernel
def _seat_returns(
    movers: Ints,
    own: Flags,
    rewards: Floats,
    done: Flags,
    values: Floats,
    players: Ints,
    discount: float,
    gae_lambda: float,
) -> Floats:
    """A seat may move twice running and is paid on others' moves, so its estimates chain through its own
    decisions only. Where the steps run out, the last mover's estimate for that seat stands in, if it has one.
    """
    steps, games, kinds, _ = rewards.shape
    width = values.shape[3]
    returns = np.zeros((steps, games, kinds, width), np.float32)
    for game in range(games):
        for kind in range(kinds):
            for seat in range(players[game]):
                place = steps_to(movers[steps, game], seat, players[game])
                is_known = place < width
                ahead = values[steps, game, kind, place] if is_known else 0.0
                ahead *= discount if place == 0 else 1.0
                for step in range(steps - 1, -1, -1):
                    is_known |= done[step, game]
                    ahead = rewards[step, game, kind, seat] + (0.0 if done[step, game] else ahead)
                    place = steps_to(movers[step, game], seat, players[game])
                    if place == 0 and not is_known:
                        ahead, is_known = values[step, game, kind, 0], own[step, game]
                    if place < width:
                        returns[step, game, kind, place] = ahead
                    if place == 0 and own[step, game]:
                        value = values[step, game, kind, 0]
                        ahead = discount * (gae_lambda * ahead + (1 - gae_lambda) * value)
    return returns
