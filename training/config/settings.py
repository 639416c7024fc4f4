"""The settings that every run has. An algorithm's own extend them."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, field_validator, model_validator

from gamenight.agents.checkpoint import is_own_algo
from gamenight.envs.compiler.threads import MAX_THREADS
from gamenight.envs.core.settings import Settings
from gamenight.envs.core.streams import MAX_SEED

BUDGET = ("minutes", "steps")
# What may change when a run is resumed: none of it alters how well a given number of steps is learned from.
FREE_ON_RESUME = (
    *BUDGET,
    "device",
    "threads",
    "workers",
    "save_seconds",
    "check_seconds",
    "check_steps",
    "snapshot_steps",
    "check_games",
    "report_games",
)


class RunConfig(Settings):
    """The keys of every run, as a pydantic model. A subclass adds an algorithm's own, or changes defaults."""

    # What a stored run means by leaving a key out, where that is not the default.
    if_not_stored: ClassVar[Mapping[str, Any]] = {}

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

    algo: str = Field(
        "selfplay",
        title="an algorithm's name",
        description="`selfplay`, `league`, `sb3`, `lookahead`, `auto`, or your own as `MODULE:CLASS`.",
    )
    init: str | None = Field(
        None,
        title="a path, or `pretrained`",
        description="The checkpoint or run whose weights it starts from.",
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
    temperature: float | None = Field(
        None,
        ge=0,
        le=10,
        description="In play, 0 takes the best move and 1 samples. By default 1 in a game with secrets.",
    )
    num_envs: int = Field(256, ge=8, le=2**20, description="Games played side by side.")
    horizon: int = Field(32, ge=1, le=4096, description="Decisions in each, for one iteration.")
    minibatch: int = Field(512, ge=8, le=2**24, description="Decisions for one gradient step.")
    learning_rate: float = Field(3e-3, gt=0, le=1, description="Adam's, at the start.")
    half_life: int = Field(
        1_000_000,
        ge=1,
        le=10**15,
        description="Steps until the learning rate, `entropy` and `score_weight` are halfway to their ends.",
    )
    score_unit: float = Field(
        10.0,
        gt=0,
        le=10**6,
        description="Points of lead over the mean other seat that count as a margin of 1.",
    )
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

    save_seconds: float = Field(20.0, ge=0, le=10**6, description="Time between saves.")
    check_seconds: float = Field(
        5.0,
        ge=0,
        le=10**6,
        description="The least time between live matches, which get at most 5% of the run.",
    )
    check_steps: int | None = Field(
        None, ge=1, le=10**15, description="Instead, live matches at each multiple of these steps."
    )
    snapshot_steps: int | None = Field(
        None, ge=1, le=10**15, description="Keeps a checkpoint at each multiple of these steps."
    )
    check_games: int = Field(200, ge=0, le=10**6, description="Games in each live match.")
    report_games: int = Field(
        2000, ge=0, le=10**6, description="Games against each baseline in the closing table, over all counts."
    )

    @field_validator("algo")
    @classmethod
    def _in_lower_case(cls, algo: str) -> str:
        return algo.strip() if is_own_algo(algo) else algo.strip().lower()

    @model_validator(mode="after")
    def _one_budget(self) -> Self:
        if self.minutes is not None and self.steps is not None:
            raise ValueError("give minutes or steps, not both")
        return self

    @property
    def fixed_opponents(self) -> list[str]:
        return list(self.opponents)

    def anneal(self, steps: int, start: float, end: float = 0.0) -> float:
        """From `start` towards `end`, and halfway there after `half_life` steps.

        It ignores the budget, so a run that is extended equals a longer one.
        """
        return end + (start - end) * (self.half_life / (self.half_life + steps))
