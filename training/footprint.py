"""How much memory a run will need, so that one that cannot fit is refused before it starts."""

from statistics import fmean

from gamenight.agents.boards import boards_of
from gamenight.agents.lookahead.foresight import Memory
from gamenight.agents.lookahead.inputs import reading_of
from gamenight.envs import GamenightError
from gamenight.envs.core.batch import legal_counts
from gamenight.envs.support.memory import memory_left
from gamenight.training.plan import Plan

_FLOAT = 4  # bytes
# Of the weights: the network, its average, its actor, its gradient and Adam's two, and again in each save.
_COPIES = 16
_ROLLOUTS = 3  # one being played, one being learned from, and their room to grow

Needs = dict[tuple[str, ...], float]  # bytes, by the config keys that decide them


def require_room_for(plan: Plan) -> None:
    needs = _of_lookahead(plan) if plan.config.algo == "lookahead" else _of_ppo(plan)
    total, left = sum(needs.values()), memory_left()
    if total > left:
        keys = max(needs, key=needs.__getitem__)
        named = " and ".join(f"{key} = {getattr(plan.config, key):,}" for key in keys)
        raise GamenightError(
            f"with {named}, this run needs about {total / 2**30:.1f} GiB, "
            f"and this process has {left / 2**30:.1f} left; choose less"
        )


def _of_ppo(plan: Plan) -> Needs:
    config, game, legal = plan.config, plan.games[0], fmean(legal_counts(plan.games))
    size, row = plan.description(0).observation_size, game.action_encoder.size
    wide, narrow = config.position_width, config.action_width
    games = config.num_envs / config.workers
    decision = _FLOAT * (size + legal * (row + 1) + 8 * plan.seats)
    at_once = max(games, min(config.minibatch / config.workers, games * config.horizon))
    copies = _COPIES + {"league": _COPIES + 3 * config.exploiters, "sb3": 3 * config.past_selves}.get(
        config.algo, 0
    )
    needs: Needs = {
        ("num_envs", "horizon"): _ROLLOUTS * games * config.horizon * decision,
        ("position_width", "position_layers"): _FLOAT
        * copies
        * wide
        * (size + wide * config.position_layers),
        ("action_width", "action_layers"): _FLOAT * copies * narrow * (row + narrow * config.action_layers),
    }
    batch_key = "num_envs" if at_once == games else "minibatch"
    needs[batch_key, "position_width"] = 2 * _FLOAT * at_once * wide * config.position_layers
    needs[batch_key, "action_width"] = 2 * _FLOAT * at_once * legal * narrow * config.action_layers
    if config.algo == "league":
        needs["exploiter_envs", "horizon"] = _ROLLOUTS * config.exploiter_envs * config.horizon * decision
    if config.algo == "sb3":  # its observations have a row for every action id
        needs["num_envs",] = 6 * _FLOAT * games * game.num_actions * row
    return needs


def _of_lookahead(plan: Plan) -> Needs:
    config, game = plan.config, plan.games[0]
    decisions = config.num_envs * config.horizon
    if boards := boards_of(game.name):
        return {("num_envs", "horizon"): _FLOAT * decisions * (3 * boards.slots + 128)}
    facts, wide = reading_of(game, config.encoder).facts, config.position_width
    leaf = game._position_dtype.itemsize + 32 * plan.seats + 16
    turn = sum(part.nbytes for part in Memory.of(game, 1))
    weights = wide * (facts.kinds + wide * (plan.seats + config.position_layers))
    at_once = min(config.minibatch, max(config.replay, decisions))
    return {
        ("num_envs", "horizon"): 2 * decisions * leaf + config.num_envs * turn,
        ("replay",): 2 * config.replay * leaf,
        ("position_width", "position_layers"): _FLOAT * _COPIES * weights,
        ("minibatch", "position_width"): 2 * _FLOAT * at_once * plan.seats * (facts.slots + wide),
    }
