"""`write_dataset`: an agent's games as a Minari dataset."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
from numpy.typing import DTypeLike

from gamenight.agents.checkpoint import POLICY_FILE
from gamenight.agents.dispatch import pretrained_among
from gamenight.agents.loading import AgentSource, AgentSpec, canonical_name, source_of
from gamenight.agents.one_seat.observations import Observer
from gamenight.agents.pretrained import newest, pinned
from gamenight.envs import Game, GamenightError
from gamenight.envs.core.game import as_game
from gamenight.envs.core.streams import checked_seed, derive_seed, derive_seeds
from gamenight.envs.support.errors import quote, whole_number
from gamenight.envs.support.extras import require_extra
from gamenight.envs.support.files import Location, claimed, writing
from gamenight.training.evaluation.episodes import Episode, play_episodes
from gamenight.training.evaluation.stats import package_version

MAX_GAMES = 10**7
FORMAT = 1
_AT_ONCE = 256  # games
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


def write_dataset(
    game: Game | str,
    agent: AgentSpec,
    against: AgentSpec | None = None,
    games: int = 1000,
    seed: int = 0,
    *,
    out: Location | None = None,
    name: str | None = None,
    encoder: str = "features",
    dtype: DTypeLike = "float32",
    action_features: bool = True,
    progress: Callable[[int], None] | None = None,
) -> str:
    """Writes an episode for each seat that `agent` held, under the Minari root `out`, and returns the id.

    The agent takes each seat in turn. Against itself, or without `against`, it holds them all. The id is
    `gamenight/VARIANT/NAME-v0`, where the name is by default the agent's. `progress` is told the games done.
    """
    require_extra("datasets", "a dataset", "minari", "h5py", "PIL")
    from minari.storage import get_dataset_path

    from gamenight.training.reports.minari_files import write_episodes

    game, seed = as_game(game), checked_seed(seed)
    games = whole_number("games", games, 1, MAX_GAMES)
    observer = Observer(game, game.encoder(encoder).name, action_features, dtype)
    first = source_of(agent, game)
    others = first if against is None or against is agent else source_of(against, game)
    name = _name_of(first, game) if name is None else _checked(name)
    dataset_id = f"gamenight/{game.variant}/{name}" + ("" if re.search(r".-v\d+$", name) else "-v0")
    is_self_play = _are_the_same(first, others, game)
    players = (
        first.player(game, derive_seed(seed, "agent")),
        others.player(game, derive_seed(seed, "opponents")),
    )

    def episodes() -> Iterator[Episode]:
        base = derive_seeds(seed, "dataset", 1)
        for start in range(0, games, _AT_ONCE):
            numbers = np.arange(start, min(start + _AT_ONCE, games))
            is_other = np.arange(game.players) != numbers[:, None] % game.players
            lineup = (is_other & (not is_self_play)).astype(np.int64)
            seeds = np.add(base, numbers.astype(np.uint64))
            yield from play_episodes(game, *players, lineup, seeds, observer)
            if progress:
                progress(start + len(numbers))

    spec = gymnasium.spec(f"gamenight/{game.id}")
    settings = {"encoder": game.encoder(encoder).name, "action_features": observer.with_features}
    if observer.dtype != np.float32:
        settings["dtype"] = observer.dtype.name
    # A dataset is passed around, so its environment seats only an agent that needs no code and no file.
    if others.is_built_in:
        settings["opponents"] = pinned(others.name, newest(game))
    played: dict[str, object] = {
        "game": game.id,
        "options": game.options,
        "agent": first.name,
        "against": others.name,
        "pretrained": pretrained_among(players),
    }
    played |= {"games": games, "seed": seed, "package_version": package_version()}
    about = {
        "dataset_id": dataset_id,
        "algorithm_name": first.name,
        "description": f"{games:,} games of {game.definition.title}: {first.name} against {others.name}.",
        "requirements": ["gamenight"],
        "gamenight": {"format": FORMAT} | played,
    }
    root = Path(get_dataset_path() if out is None else out).absolute()  # Minari cannot size a relative one
    with _whole_or_not_at_all(root / dataset_id) as folder:
        spec = replace(spec, kwargs=spec.kwargs | settings | game.options)
        write_episodes(folder / "data", game, observer, spec, about, episodes())
        for namespace in (root / dataset_id).parents[:2]:
            if not (marker := namespace / "namespace_metadata.json").exists():
                marker.write_text("{}", encoding="utf-8")
    return dataset_id


@contextmanager
def _whole_or_not_at_all(final: Path) -> Iterator[Path]:
    """Yields a hidden folder, which Minari does not list, and which becomes `final` if all goes well."""
    work = final.with_name(f".{final.name}.partial")
    _require_free(final)
    with claimed(work), writing(final):
        _require_free(final)
        folder = work / final.name
        shutil.rmtree(folder, ignore_errors=True)  # what a killed writer left
        try:
            folder.mkdir()
            yield folder
            folder.rename(final)
        finally:
            shutil.rmtree(work, ignore_errors=True)


def _require_free(final: Path) -> None:
    if os.path.lexists(final):
        raise GamenightError(f"{final} already exists; choose another name or root, or delete that dataset")


def _are_the_same(first: AgentSource, others: AgentSource, game: Game) -> bool:
    if first.is_object or others.is_object:
        return first is others
    return canonical_name(first.name, game) == canonical_name(others.name, game)


def _name_of(source: AgentSource, game: Game) -> str:
    """A checkpoint goes by its file's name, or its run's."""
    name = source.name.strip()
    if source.is_built_in:  # a bare `pretrained` stays bare, since the id's number is Minari's
        name = name.lower() if source.pretrained else canonical_name(name, game)
    elif not source.can_change:
        name = Path(canonical_name(name, game)).name.removesuffix(Path(POLICY_FILE).suffix)
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_-")[:64] or "agent"


def _checked(name: object) -> str:
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise GamenightError(f"a dataset's name is 1 to 64 letters, digits, _ and -, not {quote(name)}")
    return name
