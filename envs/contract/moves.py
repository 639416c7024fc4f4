"""Checks of states and batches: legality, notation, bounds, and that every interface plays the same game."""

import numpy as np

from gamenight.envs.contract.playing import env_of, play_on, positions, require
from gamenight.envs.core.batch import BatchEnv
from gamenight.envs.core.game import Game
from gamenight.envs.core.state import State
from gamenight.envs.support.errors import IllegalMoveError


def _accepts(state: State, move: int) -> bool:
    try:
        state.clone().apply(move)
    except IllegalMoveError:
        return False
    return True


def actions_are_accepted_exactly_when_their_bit_is_set(game: Game) -> None:
    rng = np.random.default_rng(0)
    for state in positions(game):
        legal = state.legal_actions()
        require(legal == sorted(set(legal)), "legal actions are not sorted and distinct", state)
        require(bool(legal) == (state.player >= 0), "only a live position must have an action", state)
        require(all(0 <= action < game.num_actions for action in legal), "an id is out of range", state)
        for seat in range(game.players):
            wanted = legal if seat == state.player else []
            mask = state.view(seat).action_mask
            require(np.flatnonzero(mask).tolist() == wanted, f"seat {seat}'s mask is wrong", state)
        if legal:
            for action in {
                -1,
                game.num_actions,
                *legal[::4],
                *rng.integers(game.num_actions, size=4).tolist(),
            }:
                require(_accepts(state, action) == (action in legal), f"the mask belies {action}", state)


def notation_round_trips(game: Game) -> None:
    for state in positions(game):
        moves = state.legal_actions() or [outcome for outcome, _ in state.chance_outcomes()]
        spelled = [state.notation(move) for move in moves]
        readings = {" ".join(notation.casefold().split()) for notation in spelled}
        require(len(readings) == len(moves), "two moves read alike", state)
        for move, notation in list(zip(moves, spelled, strict=True))[:: max(1, len(moves) // 4)]:
            by_id, by_name = state.clone(), state.clone()
            by_id.apply(move)
            by_name.apply(f" {notation.upper()} ")
            require(by_id.position.tobytes() == by_name.position.tobytes(), f"{notation} is misread", state)


def payoffs_are_zero_sum_win_shares(game: Game) -> None:
    rng = np.random.default_rng(1)
    for state in positions(game):
        require(state.is_terminal or not any(state.payoffs()), "a payoff comes before the end", state)
    for _ in range(3):
        *_, state = play_on(game.new_state(), rng)
        shares = (np.array(state.payoffs()) * (game.players - 1) + 1) / game.players
        winners = shares > 1e-9
        require(winners.any() and np.allclose(shares, winners / winners.sum()), "no share of one win", state)


def batch_state_and_environment_agree(game: Game) -> None:
    seeds = [11, 2**63 + 5]
    for encoder, reward in (("features", "win"), ("raw", "score")):
        settings = {"encoder": encoder, "action_features": True, "reward": reward}
        batch = BatchEnv(game, len(seeds), 0, encoder=encoder, action_features=True, reward=reward)
        step, env = batch.reset(seeds=seeds), env_of(game, **settings)
        env.reset(seed=seeds[1])
        while not step.done[1]:
            state, observed = env.game_state, env.observe(env.agent_selection)
            view, rows = state.view(state.player, encoder), slice(step.offsets[1], step.offsets[2])
            require(step.player[1] == state.player, "the batch has another seat to move", state)
            require(step.legal_actions[rows].tolist() == state.legal_actions(), "legal actions differ", state)
            features = np.zeros_like(view.action_features)
            features[step.legal_actions[rows]] = step.action_features[rows]
            batched = {"observation": step.observation[1], "action_mask": step.action_mask[1]}
            for name, value in (batched | {"action_features": features}).items():
                same = np.array_equal(value, observed[name]) and np.array_equal(value, getattr(view, name))
                require(same, f"the batch, the environment and the view differ in {name}", state)
            actions, mover = batch.sample_actions(), env.agent_selection
            step = batch.step(actions)
            env.step(actions[1])
            require(np.allclose(step.rewards[1], list(env.rewards.values())), "rewards differ", state)
            require(step.done[1] == state.is_terminal, "the endings differ", state)
        require(step.final_scores[1].tolist() == state.scores(), "final scores differ", state)
        require(step.final_payoffs[1].tolist() == state.payoffs(), "payoffs differ", state)
        last = env.observe(mover)["observation"]
        require(np.array_equal(step.final_observation[1], last), "final observations differ", state)


def bounds_hold_in_the_longest_games(game: Game) -> None:
    """Always playing the first or the last legal action tends to give the longest and strangest games."""
    for encoder in ("features", "raw"):
        batch = BatchEnv(game, 24, 0, encoder=encoder, action_features=encoder == "features")
        step = batch.reset()
        lengths, ended = np.zeros(24, np.int64), np.zeros(24, np.bool_)
        while not ended.all():
            actions = batch.sample_actions()
            actions[0] = step.action_mask[0].argmax()
            actions[1] = game.num_actions - 1 - step.action_mask[1, ::-1].argmax()
            step = batch.step(actions, where=~ended)
            lengths += ~ended
            ended |= step.done
            require(lengths.max() <= game.max_decisions, "a game outlasts max_decisions")
            for values in (step.observation, step.final_observation):
                require(values.min() >= 0 and values.max() <= 1, f"a {encoder} observation leaves [0, 1]")
            require((np.abs(step.action_features) <= 1).all(), "action features leave [-1, 1]")
    for state in positions(game):
        for seat in range(game.players):
            for values in map(state.view(seat).encode, ("features", "raw")):
                require(values.min() >= 0 and values.max() <= 1, "an observation leaves [0, 1]", state)


def spaces_are_the_same_at_every_table(game: Game) -> None:
    def spaces(table: Game) -> tuple[int, ...]:
        return table.num_actions, table.encoder().size, table.encoder("raw").size, table.action_encoder.size

    for players in game.player_counts:
        require(
            spaces(game.with_options(players=players)) == spaces(game), f"{players} players change a space"
        )


CHECKS = (
    actions_are_accepted_exactly_when_their_bit_is_set,
    notation_round_trips,
    payoffs_are_zero_sum_win_shares,
    batch_state_and_environment_agree,
    bounds_hold_in_the_longest_games,
    spaces_are_the_same_at_every_table,
)
