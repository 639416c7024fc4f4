import tracemalloc

import h5py
import minari
import numpy as np
import pytest

from gamenight.envs import GamenightError, load_game, make
from gamenight.training import AgentError, write_dataset
from tests.scenes import GAMES, brief


@pytest.fixture(autouse=True)
def _root(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "root"))


class Last:
    def act(self, view):
        return view.legal_actions[-1]


@pytest.mark.parametrize("name", GAMES)
def test_each_episode_is_what_the_aec_environment_shows_that_seat(name):
    game = brief(load_game(name, players=3))
    dataset = minari.load_dataset(write_dataset(game, "random", Last(), games=4))
    assert dataset.id == f"gamenight/{game.variant}/random-v0"
    env = make(name, action_features=True, **game.options)
    summaries = list(dataset.storage.get_episode_metadata(range(4)))
    assert [one["seat"] for one in summaries] == [0, 1, 2, 0]
    for episode, about in zip(dataset, summaries, strict=True):
        env.reset(seed=int(about["chance_seed"]))
        agent, step = f"player_{about['seat']}", 0
        while not (is_over := env.game_state.is_terminal) or step == len(episode):
            if env.agent_selection == agent or is_over:
                for key, array in env.observe(agent).items():
                    np.testing.assert_array_equal(episode.observations[key][step], array)
                step += 1
            if not is_over:
                is_ours = env.agent_selection == agent
                env.step(episode.actions[step - 1] if is_ours else env.game_state.legal_actions()[-1])
        assert step == len(episode) + 1
        assert episode.rewards.tolist() == [0] * (len(episode) - 1) + [
            env.game_state.payoffs()[about["seat"]]
        ]
        assert episode.terminations.nonzero()[0].tolist() == [len(episode) - 1]
        assert about["score"] == env.game_state.scores()[about["seat"]]


@pytest.mark.parametrize("flags", ["", "--against EXPERT-v0 --no-action-features --encoder raw"])
def test_in_pick_a_pen_self_play_every_seat_has_an_episode_and_the_environment_comes_back(command, flags):
    status, out, _ = command(f"dataset pick_a_pen --agent expert --players 3 --games 5 --out root {flags}")
    name = "gamenight/pick_a_pen_level1/expert-v0"
    assert (status, name in out, list(minari.list_local_datasets())) == (0, True, [name])
    dataset = minari.load_dataset(name)
    assert (dataset.total_episodes, dataset.total_steps) == (15, 15 * 16)
    env, episode = dataset.recover_environment(), dataset[0]
    assert (env.observation_space, env.unwrapped.game.players) == (dataset.observation_space, 3)
    assert episode.infos["action_mask"][np.arange(16), episode.actions].all()


def test_a_pick_a_pen_dataset_is_whole_or_absent_and_is_never_replaced(game, tmp_path):
    class Tiring(Last):
        left = 5000

        def act(self, view):
            self.left -= 1
            return super().act(view) if self.left else None

    with pytest.raises(AgentError):
        write_dataset(game, Tiring(), "random", 600, action_features=False, name="x")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
    name = write_dataset(game, "random", games=1, name="x")
    with pytest.raises(GamenightError, match="already exists"):
        write_dataset(game, "greedy", games=9, name="x")
    assert minari.load_dataset(name).total_episodes == 2


def test_a_users_pick_a_pen_agent_is_not_run_by_the_datasets_environment(game):
    dataset = minari.load_dataset(write_dataset(game, f"{__name__}:Last", games=1))
    assert "opponents" not in dataset.env_spec.kwargs


@pytest.mark.parametrize(
    ("given", "message"), [({"name": "../x"}, "name is 1 to 64"), ({"games": 0}, "games must")]
)
def test_bad_arguments_are_refused(game, given, message):
    with pytest.raises(GamenightError, match=message):
        write_dataset(game, "random", **given)


@pytest.mark.slow
def test_pick_a_pen_memory_does_not_grow_with_the_games():
    game, peaks = load_game("pick_a_pen", rows=2, columns=2), []
    for games in (1, 512, 2048):
        tracemalloc.start()
        write_dataset(game, "random", "greedy", games, name=f"n{games}")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


def test_a_pick_a_pen_file_has_the_kind_of_group_whose_episodes_are_counted_at_once(game):
    data = minari.load_dataset(write_dataset(game, "random", games=1)).storage.data_path
    with h5py.File(data / "main_data.hdf5") as file:
        assert file["/"].id.get_create_plist().get_link_creation_order()
