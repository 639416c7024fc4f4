"""A training run's settings, and reading them from TOML."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from gamenight.envs import GamenightError
from gamenight.envs.compiler.threads import MAX_THREADS
from gamenight.envs.core.settings import Settings
from gamenight.envs.core.streams import MAX_SEED
from gamenight.envs.support.files import read_text

_MOST_MIB = 1
_MOST_DOTS = 16  # in a key. tomllib's time and memory grow with the square of their number.
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(rf"(?m)(?:^|[\[{{,])(?:{_KEY_PART}\.){{{_MOST_DOTS}}}")
BUDGET = ("minutes", "steps")
# What may change when a run is resumed: none of it alters how well a given number of steps is learned from.
FREE_ON_RESUME = (
    *BUDGET,
    "device",
    "threads",
    "workers",
    "save_seconds",
    "check_seconds",
    "check_games",
    "report_games",
)


class TrainConfig(Settings):
    game: str | None = Field(
        None, title="a game's name", description="If given, the file is refused for any other game."
    )
    options: dict[str, Any] = Field(
        {}, title="a table", description="Game options. Without `players`, every count is trained."
    )
    mixed_options: dict[str, Annotated[list[Any], Field(min_length=1, max_length=256)]] = Field(
        {},
        title="a table of lists of 1 to 256 values",
        description="Not for sb3: options whose values are dealt out among the games.",
    )
    report_options: dict[str, Any] = Field(
        {}, title="a table", description="Options that differ when the policy is evaluated."
    )

    algo: Literal["selfplay", "league", "sb3", "lookahead"] = Field(
        "selfplay",
        description="Our self-play PPO, that with exploiters, SB3's MaskablePPO, or a learned value.",
    )
    minutes: float | None = Field(
        None,
        gt=0,
        le=10**6,
        description="The run's total time, from the end of compiling; 1 without `steps`.",
    )
    steps: int | None = Field(
        None, ge=1, le=10**15, description="Its total decisions instead, rounded up to whole iterations."
    )
    seed: int = Field(0, ge=0, le=MAX_SEED, description="Decides the weights, the games and the sampling.")
    device: str = Field(
        "cpu",
        title="a torch device",
        description="Where the network runs: `cpu`, `cuda`, `cuda:1`, `mps` or `auto`.",
    )
    threads: int | None = Field(
        None,
        ge=1,
        le=MAX_THREADS,
        description="CPU threads; by default one a core, up to 4. On Ray, each worker's; by default 1.",
    )
    workers: int = Field(
        1, ge=1, le=1024, description="Above 1, Ray processes that split the games and each minibatch."
    )

    encoder: str = Field("features", title="an encoder's name", description="`features` or `raw`.")
    position_width: int = Field(64, ge=1, le=4096, description="Units in the layers that read the position.")
    position_layers: int = Field(2, ge=1, le=16, description="How many of those there are.")
    action_width: int = Field(32, ge=1, le=1024, description="Units in the layers that read each action.")
    action_layers: int = Field(2, ge=2, le=16, description="How many of those there are.")
    temperature: float | None = Field(
        None,
        ge=0,
        le=10,
        description="In play, 0 takes the best move and 1 samples. By default 1 in a game with secrets.",
    )

    num_envs: int = Field(256, ge=8, le=2**20, description="Games played side by side.")
    horizon: int = Field(32, ge=1, le=4096, description="Decisions in each, for one iteration.")
    epochs: int = Field(1, ge=1, le=100, description="Passes over an iteration's decisions.")
    minibatch: int = Field(512, ge=8, le=2**24, description="Decisions for one gradient step.")
    learning_rate: float = Field(3e-3, gt=0, le=1, description="Adam's, at the start.")
    half_life: int = Field(
        1_000_000,
        ge=1,
        le=10**15,
        description="Steps until the learning rate, `entropy` and `score_weight` are halfway to their ends.",
    )
    entropy: float = Field(0.02, ge=0, le=10, description="The entropy bonus at the start.")
    final_entropy: float = Field(0.0, ge=0, le=10, description="The value that it approaches.")
    score_unit: float = Field(
        10.0,
        gt=0,
        le=10**6,
        description="Points of lead over the mean other seat that count as a margin of 1.",
    )
    score_weight: float = Field(
        2.0, ge=0, le=1000, description="The margin's weight at the start, beside the payoff's 1."
    )
    final_score_weight: float = Field(0.0, ge=0, le=1000, description="The value that it approaches.")
    draw_cost: float = Field(
        0.0,
        ge=0,
        le=2,
        description="Taken from each winner's payoff, in training only, when a cap ends the game.",
    )
    bonuses: dict[str, Annotated[float, Field(ge=-1000, le=1000)]] = Field(
        {},
        title="a table of numbers from -1,000 to 1,000",
        description="For selfplay and league: points of margin for each unit of these action features.",
    )
    discount: float = Field(1.0, gt=0, le=1, description="For each of a seat's own decisions.")
    gae_lambda: float = Field(
        0.8, ge=0, le=1, description="How far an advantage looks along a seat's own decisions."
    )
    clip: float = Field(0.2, gt=0, le=10, description="PPO's limit on the change in an action's odds.")
    value_weight: float = Field(1.0, ge=0, le=100, description="The value loss's weight.")
    max_gradient: float = Field(1.0, gt=0, le=10**6, description="The gradient's norm is clipped to this.")
    averaging: float = Field(
        0.1, ge=0, le=1, description="The saved weights average about this last share of the run."
    )
    opponents: tuple[str, ...] = Field(
        (),
        max_length=32,
        title="a list of at most 32 agents' names",
        description="Fixed agents, each in the other seats of some games. For sb3, `self` is its past.",
    )
    opponent_share: float = Field(
        0.5,
        gt=0,
        le=1,
        description="The share of the policy's decisions made against them. For sb3 without `self`, all.",
    )
    exploiters: int = Field(4, ge=1, le=64, description="For league: the latest exploiters that it plays.")
    exploiter_share: float = Field(
        0.5, gt=0, le=0.9, description="For league: the share of `num_envs` that is played against them."
    )
    exploiter_start: int = Field(
        0,
        ge=0,
        le=10**15,
        description="For league: steps until the first. Till then its games are self-play.",
    )
    exploiter_life: int = Field(
        2_000_000, ge=1, le=10**15, description="For league: the policy's steps between new exploiters."
    )
    exploiter_envs: int = Field(
        128, ge=8, le=2**20, description="For league: the games in which an exploiter learns."
    )
    exploiter_learning_rate: float = Field(
        1e-3, gt=0, le=1, description="For league: an exploiter's, at its start."
    )
    past_selves: int = Field(4, ge=1, le=64, description="For sb3: the latest frozen copies that it plays.")
    freeze_every: int = Field(4, ge=1, le=10**6, description="For sb3: iterations between those copies.")
    td_lambda: float = Field(0.7, ge=0, le=1, description="For lookahead: how far a return looks, by turns.")
    replay: int = Field(
        65_536, ge=1, le=2**22, description="For lookahead: the most recent turns that it learns from."
    )
    reuse: int = Field(8, ge=1, le=100, description="For lookahead: how often a turn is drawn from those.")
    exploration: float = Field(
        1.0,
        ge=0,
        le=10**6,
        description="Lookahead on boards: a move this many points worse is played 1/e as often. It fades.",
    )
    margin_weight: float = Field(
        0.01, ge=0, le=1000, description="For lookahead: the margin's weight in play, beside the payoff's 1."
    )

    save_seconds: float = Field(20.0, ge=0, le=10**6, description="Time between saves.")
    check_seconds: float = Field(
        5.0,
        ge=0,
        le=10**6,
        description="The least time between live matches, which get at most 5% of the run.",
    )
    check_games: int = Field(200, ge=0, le=10**6, description="Games in each of them.")
    report_games: int = Field(
        2000, ge=0, le=10**6, description="Games against each baseline in the closing table, over all counts."
    )

    @model_validator(mode="after")
    def _one_budget(self) -> "TrainConfig":
        if self.minutes is not None and self.steps is not None:
            raise ValueError("give minutes or steps, not both")
        return self

    @property
    def fixed_opponents(self) -> list[str]:
        return [name for name in self.opponents if (self.algo, name.strip().lower()) != ("sb3", "self")]

    def fading(self, steps: int) -> float:
        """Falls from 1 towards 0. It ignores the budget, so a run that is extended equals a longer one."""
        return self.half_life / (self.half_life + steps)

    def entropy_at(self, fading: float) -> float:
        return self.final_entropy + (self.entropy - self.final_entropy) * fading

    def score_weight_at(self, fading: float) -> float:
        return self.final_score_weight + (self.score_weight - self.final_score_weight) * fading


def read_config(path: Path) -> dict[str, Any]:
    """The keys that a file gives, checked."""
    text = read_text(path, "config", _MOST_MIB)
    try:
        if _DEEP_KEY.search(text):
            raise GamenightError(f"a key has {_MOST_DOTS} dots or more")
        return TrainConfig.checked(_lower_keys(tomllib.loads(text)), "key").model_dump(exclude_unset=True)
    except GamenightError as error:
        raise GamenightError(f"config {path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise GamenightError(f"config {path} is not valid TOML: {error}") from None


def _lower_keys(table: dict[str, Any]) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        name = key.strip().lower().replace("-", "_")
        if name in lowered:
            raise GamenightError(f"{name} is given twice")
        lowered[name] = _lower_keys(value) if isinstance(value, dict) else value
    return lowered
