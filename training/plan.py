"""What a run will do: its config, and the games that it names."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from gamenight.agents.boards import boards_of
from gamenight.agents.boards.value import network_name
from gamenight.agents.checkpoint import Description
from gamenight.agents.lookahead.inputs import reading_of
from gamenight.agents.lookahead.network import NETWORK as LOOKAHEAD
from gamenight.agents.policy import CUSTOM, OwnEncoder
from gamenight.agents.scorer import NETWORK
from gamenight.envs import Game, GamenightError, load_game
from gamenight.envs.compiler.threads import usable_cores
from gamenight.envs.support.errors import as_integer, quote
from gamenight.training.config import TrainConfig

if TYPE_CHECKING:
    from torch import nn

_LEAST_SHARE = 8  # of the games, and of a minibatch, for each worker
_PPO_KEYS = (
    *("action_width", "action_layers", "entropy", "final_entropy", "score_weight", "final_score_weight"),
    *("draw_cost", "discount", "gae_lambda", "clip", "value_weight", "max_gradient", "bonuses"),
)
_SB3_KEYS = ("past_selves", "freeze_every")
_LEAGUE_KEYS = tuple(key for key in TrainConfig.model_fields if key.startswith("exploiter"))
_VALUE_KEYS = ("replay", "reuse", "margin_weight")


@dataclass(frozen=True)
class Plan:
    config: TrainConfig
    games: tuple[Game, ...]  # one for each player count
    network: "nn.Module | None" = None
    encoder: OwnEncoder | None = None

    @property
    def threads(self) -> int:
        return self.config.threads or min(usable_cores(), 4)

    @property
    def threads_each(self) -> int:
        """For playing and for learning, which run side by side."""
        return max(1, self.threads // 2)

    @property
    def seats(self) -> int:
        return max(self.games[0].player_counts)

    @property
    def games_for_exploiters(self) -> int:
        return round(self.config.exploiter_share * self.config.num_envs)

    @cached_property
    def training_games(self) -> list[Game]:
        """`games` again and again, with the next of each of the `mixed_options`."""
        mixed, most = self.config.mixed_options, max(1, self.config.num_envs // len(self.games))
        return [
            game.with_options(**{key: values[turn % len(values)] for key, values in mixed.items()})
            for turn in range(min(most, max(map(len, mixed.values()), default=1)))
            for game in self.games
        ]

    @property
    def report_games(self) -> list[Game]:
        return [game.with_options(**self.config.report_options) for game in self.games]

    def description(self, steps: int) -> Description:
        game, config = self.games[0], self.config
        encoder = self.encoder or game.encoder(config.encoder)
        has_secrets = game._definition.rules.conceal is not None
        boards = boards_of(game.name)
        built_in = NETWORK if config.algo != "lookahead" else network_name(boards) if boards else LOOKAHEAD
        return Description(
            game=game.name,
            game_version=game.version,
            variant=game.variant,
            options={key: value for key, value in game.options.items() if key != "players"},
            player_counts=[table.players for table in self.games],
            encoder=CUSTOM + type(encoder).__name__ if self.encoder else game.encoder(config.encoder).name,
            observation_size=encoder.size,
            action_encoder=game.action_encoder.name,
            num_actions=game.num_actions,
            network=built_in if self.network is None else CUSTOM + type(self.network).__name__,
            temperature=float(has_secrets) if config.temperature is None else config.temperature,
            steps=steps,
            config=config.model_dump(mode="json", exclude={"workers"} if config.workers == 1 else None),
        )


def make_plan(config: TrainConfig, network: "nn.Module | None", encoder: OwnEncoder | None) -> Plan:
    game = load_game(config.game or "", **config.options)
    counts = (game.players,) if "players" in config.options else game.player_counts
    if encoder is not None and not (
        callable(getattr(encoder, "encode", None)) and (as_integer(getattr(encoder, "size", None)) or 0) > 0
    ):
        raise GamenightError(
            f"an encoder needs a whole number `size` and a method encode(view), unlike {quote(encoder)}"
        )
    plan = Plan(config, tuple(game.with_options(players=count) for count in counts), network, encoder)
    for key, others in (("report_options", plan.report_games), ("mixed_options", plan.training_games)):
        if any(other._spaces != game._spaces for other in others) or "players" in getattr(config, key):
            raise GamenightError(f"{key} may not change the variant, its shapes or the players")
    game.encoder(config.encoder)
    if config.algo in ("league", "lookahead") and not (network is None and encoder is None):
        raise GamenightError(f"{config.algo} takes no network or encoder of your own; use selfplay or sb3")
    if config.algo == "lookahead":
        _check_for_lookahead(plan)
    if config.algo == "league":
        _check_for_league(plan)
    return plan


def refuse_unread(plan: Plan, keys: Collection[str]) -> None:
    """An experiment with a key that is never read would compare a run with itself."""
    for reader, unread in _unread(plan).items():
        if found := [key for key in unread if key in keys]:
            raise GamenightError(f"{reader} does not read {', '.join(found)}; leave that out")
    config = plan.config
    tables = config.num_envs // len(plan.games)
    if "mixed_options" in keys and (most := max(map(len, config.mixed_options.values()), default=0)) > tables:
        raise GamenightError(f"mixed_options has {most} values, and num_envs has games for {tables} of them")


def _unread(plan: Plan) -> dict[str, tuple[str, ...]]:
    """The keys that would change nothing in this run, by what leaves them unread."""
    config, game, algo = plan.config, plan.games[0], plan.config.algo
    not_lookahead = ("td_lambda", "exploration", *_VALUE_KEYS)
    unread = {
        "selfplay": _SB3_KEYS + not_lookahead + _LEAGUE_KEYS,
        "league": _SB3_KEYS + not_lookahead,
        "sb3": (*not_lookahead, *_LEAGUE_KEYS, "bonuses", "mixed_options"),
        "lookahead": _PPO_KEYS + _SB3_KEYS + _LEAGUE_KEYS,
    }
    found = {f"algo {algo}": unread[algo]}
    if algo == "lookahead":
        is_raw = game.encoder(config.encoder) is not game.encoder()
        of_boards = ("position_width", "position_layers", *_VALUE_KEYS, *["encoder"] * is_raw)
        found[f"algo lookahead at {game.name}"] = (
            of_boards if boards_of(game.name) else ("epochs", "exploration")
        )
    if algo == "league" and len(plan.games) == 1:
        found["a league at one player count, where only the payoff counts,"] = ("bonuses", "draw_cost")
    if not config.fixed_opponents:
        found["a run without fixed opponents"] = ("opponent_share",)
    elif algo == "sb3" and len(config.fixed_opponents) == len(config.opponents):
        found["sb3 without the opponent self"] = ("opponent_share", *_SB3_KEYS)
    if plan.network is not None:
        found["a network of your own"] = ("position_layers", "action_width", "action_layers")
    if plan.encoder is not None:
        found["an encoder of your own"] = ("encoder",)
    return found


def check_for_ray(config: TrainConfig) -> None:
    if config.algo != "selfplay":
        raise GamenightError(f"only algo selfplay trains on Ray, not {config.algo}; leave out the workers")
    if config.device.strip().lower() not in ("cpu", "auto"):
        raise GamenightError(f"Ray's workers train on the cpu, not {quote(config.device)}")
    if min(config.num_envs, config.minibatch) < (least := _LEAST_SHARE * config.workers):
        raise GamenightError(
            f"{config.workers} workers need num_envs and minibatch of at least {least}, "
            f"not {config.num_envs} and {config.minibatch}: both are split among them"
        )


def _check_for_league(plan: Plan) -> None:
    config, theirs = plan.config, plan.games_for_exploiters
    if not config.exploiters <= theirs <= config.num_envs - len(plan.games):
        raise GamenightError(
            f"exploiter_share keeps {theirs} of {config.num_envs} games for {config.exploiters} exploiters, "
            f"and the rest for {len(plan.games)} player counts; each needs a game, so raise num_envs"
        )


def _check_for_lookahead(plan: Plan) -> None:
    config = plan.config
    reading_of(plan.games[0], config.encoder)
    if config.device.strip().lower() not in ("cpu", "auto"):
        raise GamenightError(f"lookahead runs on the cpu, not {quote(config.device)}; selfplay and sb3 can")
    if config.position_layers < 2:
        raise GamenightError(
            "lookahead needs position_layers of 2 or more: one for a seat, one for the table"
        )
