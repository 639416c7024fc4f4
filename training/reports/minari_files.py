"""Episodes as a Minari dataset, in the form in which the Gymnasium environment shows them."""

from collections.abc import Iterable, Iterator
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import gymnasium
import h5py
import numpy as np
from gymnasium.envs.registration import EnvSpec
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage

from gamenight.agents.one_seat.observations import Observer
from gamenight.envs import Game
from gamenight.training.evaluation.episodes import Episode

_AT_ONCE = 64  # episodes
_FILE = "main_data.hdf5"


def write_episodes(
    data: Path,
    game: Game,
    observer: Observer,
    spec: EnvSpec,
    about: dict[str, Any],
    episodes: Iterable[Episode],
) -> None:
    """`data` is the dataset's folder of that name, and `about` is its metadata."""
    actions = gymnasium.spaces.Discrete(game.num_actions)
    storage = MinariStorage.new(data, observer.new_space(), actions, spec, "hdf5", jpeg_encoding=False)
    storage.update_metadata(about | {"minari_version": version("minari")})
    # Minari counts the episodes before it adds each. In HDF5's older kind of group, that reads them all.
    h5py.File(data / _FILE, "w", track_order=True).close()
    episodes = iter(episodes)
    while some := list(islice(episodes, _AT_ONCE)):
        numbers = range(storage.total_episodes, storage.total_episodes + len(some))
        storage.update_episodes(_buffer(episode, game, observer.with_features) for episode in some)
        if observer.with_features:
            _add_action_features(data, observer, zip(numbers, some, strict=True))
        storage.update_episode_metadata(map(_summary, some), numbers)


def _buffer(episode: Episode, game: Game, with_features: bool) -> EpisodeBuffer:
    observation, _, legal, offsets = episode.decisions
    mask = np.zeros((len(observation), game.num_actions), np.int8)
    mask[np.repeat(np.arange(len(mask)), np.diff(offsets)), legal] = 1
    is_last = np.arange(len(episode.actions)) == len(episode.actions) - 1
    return EpisodeBuffer(
        observations={"observation": observation, "action_mask": mask} if with_features else observation,
        actions=episode.actions,
        rewards=np.where(is_last, episode.payoff, 0.0),
        terminations=is_last,
        truncations=np.zeros_like(is_last),
        infos={"action_mask": mask},
    )


def _add_action_features(data: Path, observer: Observer, episodes: Iterator[tuple[int, Episode]]) -> None:
    """Most rows are zeros, and Minari itself compresses nothing."""
    with h5py.File(data / _FILE, "a") as file:
        for number, episode in episodes:
            rows = observer.show(episode.decisions)["action_features"]  # type: ignore[call-overload]
            name = f"episode_{number}/observations/action_features"
            file.create_dataset(name, data=rows, chunks=(1, *rows.shape[1:]), compression=1)


def _summary(episode: Episode) -> dict[str, Any]:
    """The chance seed is not Minari's `seed`, which is to repeat the episode in the environment."""
    return {
        "chance_seed": np.uint64(episode.seed),
        "seat": episode.seat,
        "score": episode.score,
        "capped": episode.capped,
        "rewards_sum": episode.payoff,
    }
