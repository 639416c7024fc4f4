"""What a review's page shows of each game: the chances through it, and pictures of the marked moves."""

import base64
import heapq
import io
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gamenight.envs import State
from gamenight.envs.core.game import stored_game
from gamenight.envs.pictures import picture
from gamenight.envs.support.extras import from_render_extra
from gamenight.training.reviews.results import Decision, GameReview, Review

MOST_GAMES, MOST_PICTURED = 20, 60  # on a page


class Pictured(NamedTuple):
    """The positions are PNG files in base 64, as the mover sees them."""

    decision: Decision
    before: str
    played: str
    better: str


def review_page(review: Review) -> dict[str, Any]:
    """The values of the template."""
    games = review.games[:MOST_GAMES]
    marked = ((game.number, one) for game in games for one in game.decisions if one.mark)
    worst = heapq.nlargest(MOST_PICTURED, marked, lambda pair: pair[1].loss)
    sections = [_section(game, [one for number, one in worst if number == game.number]) for game in games]
    return {"review": review, "sections": sections}


def _section(game: GameReview, pictured: Sequence[Decision]) -> dict[str, Any]:
    shares = [player.win_share for player in game.players]
    return {
        "game": game,
        "seats": [f"seat {player.seat}: {player.agent}" for player in game.players],
        "chances": [one.chances for one in game.decisions] + [shares] * (None not in shares),
        "marks": [
            (one.number - 1, one.seat, f"move {one.number}: {one.remark}")
            for one in game.decisions
            if one.mark
        ],
        "pictured": list(_pictures(game, {one.number: one for one in pictured})),
    }


def _pictures(game: GameReview, wanted: dict[int, Decision]) -> Iterator[Pictured]:
    state, number = stored_game(game.game, game.game_version, game.options).new_state(), 0
    for move in game.moves:
        number += not state.is_chance
        if not state.is_chance and (decision := wanted.get(number)):
            yield Pictured(
                decision, _after(state), _after(state, decision.move), _after(state, decision.best)
            )
        state.apply(move)


def _after(state: State, move: str | None = None) -> str:
    after, file = state.clone(), io.BytesIO()
    if move:
        after.apply(move)
    image = from_render_extra("PIL.Image")
    image.fromarray(picture(after, state.player)).quantize(method=image.Quantize.FASTOCTREE).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()
