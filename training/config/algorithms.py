"""The settings of each built-in algorithm. A config file holds these and the shared ones, side by side."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from gamenight.agents.networks.afterstate.drafting import BREADTH, MOST_BREADTH
from gamenight.agents.networks.afterstate.turn_search import MAX_SIMULATIONS
from gamenight.training.config.settings import RunConfig

_Weight = Annotated[float, Field(ge=-1000, le=1000)]
_PastSelves = Annotated[int, Field(ge=1, le=64, description="The latest frozen copies that it plays.")]
_FreezeEvery = Annotated[int, Field(ge=1, le=10**6, description="Iterations between those copies.")]

_SmallestTableWeight = Annotated[
    int, Field(ge=1, le=64, description="Games at the smallest player count, for one at each other count.")
]

_TdLambda = Annotated[float, Field(ge=0, le=1, description="How far a value's return looks, by turns.")]
_Reuse = Annotated[int, Field(ge=1, le=100, description="How often an afterstate is learned from.")]
_MarginWeight = Annotated[
    float,
    Field(ge=0, le=1000, description="The margin's weight in an afterstate's value, beside the payoff's 1."),
]
_MarginLossWeight = Annotated[
    float,
    Field(ge=0, le=1000, description="Its squared error's weight, beside the cross-entropy of who wins."),
]


class ScorerConfig(RunConfig):
    """What our PPO and SB3's share."""

    position_width: int = Field(64, ge=1, le=4096, description="Units in the layers that read the position.")
    position_layers: int = Field(2, ge=1, le=16, description="How many of those there are.")
    action_width: int = Field(32, ge=1, le=1024, description="Units in the layers that read each action.")
    action_layers: int = Field(2, ge=2, le=16, description="How many of those there are.")

    epochs: int = Field(1, ge=1, le=100, description="Passes over an iteration's decisions.")
    entropy: float = Field(0.02, ge=0, le=10, description="The entropy bonus at the start.")
    final_entropy: float = Field(0.0, ge=0, le=10, description="The value that it approaches.")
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
    discount: float = Field(1.0, gt=0, le=1, description="For each of a seat's own decisions.")
    gae_lambda: float = Field(
        0.8, ge=0, le=1, description="How far an advantage looks along a seat's own decisions."
    )
    clip: float = Field(0.2, gt=0, le=10, description="PPO's limit on the change in an action's probability.")
    value_weight: float = Field(1.0, ge=0, le=100, description="The value loss's weight.")
    max_gradient: float = Field(1.0, gt=0, le=10**6, description="The gradient's norm is clipped to this.")


class PpoConfig(ScorerConfig):
    shapes_smallest_table: ClassVar[bool] = True  # whether rewards besides the payoff count there
    if_not_stored: ClassVar[Mapping[str, Any]] = {"afterstates": False}

    dtype: Literal["float32", "uint8"] = Field(
        "float32", title="`float32` or `uint8`", description="Of the observations that it learns from."
    )
    recurrent: bool = Field(
        False, description="Adds a GRU of `position_width` units, with a state for each seat of each game."
    )
    bonuses: dict[str, _Weight] = Field(
        {},
        title="a table of numbers from -1,000 to 1,000",
        description="Points of margin for each unit of these action features.",
    )
    magnet: float = Field(0.0, ge=0, le=100, description="The weight of the KL divergence from the magnet.")
    magnet_steps: int = Field(
        1_000_000,
        ge=1,
        le=10**15,
        description="The magnet averages the weights of about so many last steps.",
    )
    afterstates: bool = Field(True, description="Whether it values afterstates, where the game lists facts.")
    td_lambda: _TdLambda = 0.7
    reuse: _Reuse = 8
    margin_weight: _MarginWeight = 0.01
    margin_loss_weight: _MarginLossWeight = 0.05


class LeagueConfig(PpoConfig):
    shapes_smallest_table = False  # an exploiter could take advantage of any reward besides winning

    if_not_stored: ClassVar[Mapping[str, Any]] = {
        **PpoConfig.if_not_stored,
        "exploiter_tables": "smallest",
        "past_share": 0.0,
    }

    smallest_table_weight: _SmallestTableWeight = 1

    exploiters: int = Field(4, ge=1, le=64, description="The latest exploiters that it plays.")
    exploiter_tables: Literal["every", "smallest"] = Field(
        "every", title="`every` or `smallest`", description="The player counts at which they sit."
    )
    exploiter_share: float = Field(
        0.5, gt=0, le=0.9, description="The share of `num_envs` that is played against them."
    )
    exploiter_start: int = Field(
        0,
        ge=0,
        le=10**15,
        description="Steps until the first. Till then its games are self-play.",
    )
    exploiter_life: int = Field(
        2_000_000, ge=1, le=10**15, description="The policy's steps between new exploiters."
    )
    exploiter_envs: int = Field(128, ge=8, le=2**20, description="The games in which an exploiter learns.")
    exploiter_learning_rate: float = Field(1e-3, gt=0, le=1, description="An exploiter's, at its start.")

    past_selves: _PastSelves = 4
    freeze_every: _FreezeEvery = 4
    past_share: float = Field(
        0.25, ge=0, le=0.9, description="Their share of the games that are not the exploiters'."
    )
    styles: dict[str, tuple[_Weight, _Weight]] = Field(
        {},
        title="a table of pairs of numbers from -1,000 to 1,000",
        description="A past self adds these action features to its logits, with weights from these ranges.",
    )

    @property
    def games_against_exploiters(self) -> int:
        return round(self.exploiter_share * self.num_envs)

    @property
    def games_against_past_selves(self) -> int:
        return round(self.past_share * (self.num_envs - self.games_against_exploiters))


class Sb3Config(ScorerConfig):
    past_selves: _PastSelves = 4
    freeze_every: _FreezeEvery = 4

    @property
    def fixed_opponents(self) -> list[str]:
        return [name for name in self.opponents if name.strip().lower() != "self"]


class LookaheadConfig(RunConfig):
    td_lambda: _TdLambda = 0.7


class AfterstateConfig(LookaheadConfig):
    position_width: int = Field(64, ge=1, le=4096, description="Units in the layers that read the position.")
    position_layers: int = Field(
        2, ge=2, le=16, description="One for a seat, one for the table, and any more."
    )
    facts_version: int | None = Field(
        None, ge=0, le=1000, description="Of the game's facts that it reads. Without it, the first."
    )
    skip_connection: bool = Field(
        False, description="Whether each seat's units also go straight into the margins."
    )
    replay: int = Field(
        65_536, ge=0, le=2**22, description="The most recent turns to draw from; with 0, passes over the new."
    )
    reuse: _Reuse = 8
    margin_weight: _MarginWeight = 0.01
    margin_loss_weight: _MarginLossWeight = 0.05
    adam_epsilon: float = Field(
        1e-5, ge=1e-12, le=1, description="A fact whose gradients are smaller than this learns slowly."
    )
    muon: bool = Field(False, description="Whether Muon trains the matrices between layers, in Adam's place.")
    weight_decay: float = Field(0.0, ge=0, le=100, description="AdamW's, which is times the learning rate.")
    move_noise: float = Field(
        0.0, ge=0, le=10, description="A move this much payoff worse is played 1/e as often. It is annealed."
    )
    turn_noise: float = Field(
        0.0, ge=0, le=10, description="With rerolls, the scale of the noise in an exploring turn's values."
    )
    restart_share: float = Field(
        0.0, ge=0, lt=1, description="Of new games, those that begin at a close position from the replay."
    )
    rival_noise: float = Field(
        0.0, ge=0, le=10, description="In a draft, it expects the others to pick with this much `move_noise`."
    )
    breadth: int = Field(
        BREADTH, ge=0, le=MOST_BREADTH, description="In a draft, the moves that it follows up in play."
    )
    simulations: int = Field(
        0,
        ge=0,
        le=MAX_SIMULATIONS,
        description="With rerolls, the most later turns to search for a move.",
    )
    smallest_table_weight: _SmallestTableWeight = 1


class NTupleConfig(LookaheadConfig):
    epochs: int = Field(1, ge=1, le=100, description="Passes over an iteration's decisions.")
    exploration: float = Field(
        1.0,
        ge=0,
        le=10**6,
        description="A move this many points worse is played 1/e as often. It is annealed.",
    )


# A run or a checkpoint of format 1 may hold all of these, whichever algorithm it is of.
ALL_DEFAULTS = {
    key: field.default
    for kind in (LeagueConfig, Sb3Config, AfterstateConfig, NTupleConfig)
    for key, field in kind.model_fields.items()
}
