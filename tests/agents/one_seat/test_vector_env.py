import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from gamenight.agents.one_seat import OneSeatEnv, OneSeatVectorEnv
from gamenight.envs import GamenightError, IllegalMoveError, load_game
from tests.agents.one_seat.referee import Middling, pick, same
from tests.scenes import GAMES


def tidy(infos):
    """With the final observations as a dict by game, which `same` can compare.

    Gymnasium's own flags every key that an environment gives. Ours flags those that apply.
    """
    infos = {key: infos[key] for key in infos.keys() - {"_payoff", "_score", "_capped", "_skipped_games"}}
    if "final_info" in infos:
        infos["final_info"] = tidy(infos["final_info"])
    last = {game: row for game, row in enumerate(infos.get("final_obs", ())) if row is not None}
    return infos | {"final_obs": last}


@pytest.mark.parametrize("name", GAMES)
def test_make_vec_gives_the_native_environment(name):
    envs = gymnasium.make_vec(f"gamenight/{name}-v0", num_envs=3, players=3, opponents="greedy")
    assert isinstance(envs, OneSeatVectorEnv)
    observations, infos = envs.reset(seed=0)
    assert observations in envs.observation_space
    assert envs.step(infos["action_mask"].argmax(1))[0] in envs.observation_space


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("features", [False, True])
def test_it_equals_gymnasiums_own_vector_of_super_hack_override_environments(mode, features):
    """The games are so short that many end before the learner's move, and some moves forfeit."""
    games = [load_game("super_hack_override", players=count, max_turns=3) for count in (2, 3, 6)]
    settings = {"opponents": Middling(), "action_features": features, "on_illegal": "forfeit"}
    settings["reward"] = "score" if features else "win"
    native = OneSeatVectorEnv(games, 3, autoreset_mode=mode, **settings)
    stock = SyncVectorEnv([lambda g=g: OneSeatEnv(g, **settings) for g in games], autoreset_mode=mode)
    rng, endings, skipped = np.random.default_rng(0), 0, 0
    (ours, our_infos), (theirs, their_infos) = native.reset(seed=7), stock.reset(seed=7)
    assert same(ours, theirs)
    assert same(tidy(our_infos), tidy(their_infos))
    for _ in range(60):
        actions = pick(rng, native.action_masks() ^ (rng.random((3, 1)) < 0.1))
        (*ours, our_infos), (*theirs, their_infos) = native.step(actions), stock.step(actions)
        done = theirs[2]
        if mode == AutoresetMode.NEXT_STEP:  # the next action is ignored, so any will do
            their_infos["action_mask"][done] = 1
            if features:
                theirs[0]["action_mask"][done] = 1
        assert all(map(same, ours, theirs))
        assert same(tidy(our_infos), tidy(their_infos))
        assert same(our_infos.get("final_info", our_infos)["_payoff"], done)
        if mode == AutoresetMode.DISABLED and done.any():
            ours, our_infos = native.reset(options={"reset_mask": done})
            assert same(ours, stock.reset(options={"reset_mask": done})[0])
        endings += done.sum()
        skipped += np.sum(our_infos.get("skipped_games", 0))
    assert endings > 20
    assert skipped > 0


def test_episode_statistics_are_the_payoffs_and_old_arrays_are_left_alone(game):
    envs, rng = RecordEpisodeStatistics(OneSeatVectorEnv(game, 16)), np.random.default_rng(0)
    first, infos = envs.reset(seed=0)
    kept, returns = first.copy(), []
    for _ in range(34):
        _, _, done, _, infos = envs.step(pick(rng, infos["action_mask"]))
        if done.any():
            assert same(infos["episode"]["r"][done], infos["payoff"][done])
            returns += infos["payoff"][done].tolist()
    assert len(returns) == 32
    assert {-1, 1} <= set(returns)
    assert same(first, kept)


def test_one_bad_action_leaves_the_whole_batch_as_it_was(game):
    envs, twin = OneSeatVectorEnv(game, 3), OneSeatVectorEnv(game, 3)
    legal = envs.reset(seed=0)[1]["action_mask"].argmax(1)
    twin.reset(seed=0)
    for bad, message in (([*legal[:2], 999], "in game 2"), (legal[:2], "3 integer"), (legal / 1, "float64")):
        with pytest.raises(IllegalMoveError, match=message):
            envs.step(bad)
    assert same(envs.step(legal)[0], twin.step(legal)[0])


def test_a_list_of_seeds_seeds_each_game(game):
    observations, _ = OneSeatVectorEnv(game, 3, opponents=Middling()).reset(seed=[9, None, 9])
    assert same(observations[0], observations[2])
    assert same(observations[0], OneSeatEnv(game, opponents=Middling()).reset(seed=9)[0])


def test_misuse_is_refused(game):
    envs = OneSeatVectorEnv(game, 2, autoreset_mode="disabled", on_illegal="forfeit")
    with pytest.raises(GamenightError, match=r"call reset\(\) first"):
        envs.step([0, 0])
    with pytest.raises(GamenightError, match="a list of 2"):
        envs.reset(seed=[1])
    with pytest.raises(GamenightError, match="reset_mask must be 2 booleans"):
        envs.reset(options={"reset_mask": [0, 1]})
    envs.reset()
    envs.step([-1, -1])
    with pytest.raises(GamenightError, match="game 0 is over"):
        envs.step([0, 0])
    with pytest.raises(GamenightError, match="choose from next_step, same_step, disabled"):
        OneSeatVectorEnv(game, 2, autoreset_mode="never")
    with pytest.raises(GamenightError, match="games fit"):
        OneSeatVectorEnv(game, 2**24, action_features=True)
