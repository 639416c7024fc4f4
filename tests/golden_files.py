"""The golden files: playthroughs that pin rules and encoders, matches that pin baselines, and the prompts."""

import hashlib
import random
from itertools import product
from pathlib import Path

import numpy as np

from gamenight.agents import load_agent
from gamenight.agents.baseline import baselines_of
from gamenight.agents.language.prompts import PROMPTS, prompt_for
from gamenight.envs.core import registry
from gamenight.training import evaluate
from tests.scenes import GAMES, all_variants, brief

FOLDER = Path(__file__).parent / "golden"
SHOWN_IN_FULL = 3  # positions of each playthrough
MOST_LISTED = 250  # decisions; a longer game's others share one digest


def digest(*arrays):
    rounded = [np.round(np.asarray(array, np.float64) * 1e4).astype("<i4").tobytes() for array in arrays]
    return hashlib.sha256(b"".join(rounded)).hexdigest()[:6]


def nonzero(encoder, values):
    for name, part in encoder.unpack(values).items():
        if cells := [f"{list(at)}={part[at]:.3g}" for at in np.ndindex(part.shape) if part[at]]:
            yield f"{name}: {' '.join(cells).replace(', ', ',').replace('[]=', '')}"


def in_full(state, action):
    view, game = state.view(state.player), state.game
    lines = [*view.text.splitlines(), "", *nonzero(game.encoder(), view.observation), ""]
    lines += [
        f"{state.describe(action)}: {line}"
        for line in nonzero(game.action_encoder, view.action_features[action])
    ]
    return [f"    | {line}".rstrip() for line in lines]


def playthrough(game):
    # Python promises the sequence of random() on every platform and version.
    draw, state, decisions, steps = random.Random(game.players).random, game.new_state(), [], []
    while not state.is_terminal:
        if state.is_chance:
            outcomes, odds = zip(*state.chance_outcomes(), strict=True)
            move = outcomes[min(np.searchsorted(np.cumsum(odds), draw()), len(odds) - 1)]
            steps.append([f"chance {move}: {state.describe(move)}  p={odds[outcomes.index(move)]:.4f}"])
        else:
            legal, views = state.legal_actions(), [state.view(seat) for seat in range(game.players)]
            move = legal[int(draw() * len(legal))]
            encoded = [digest(*(view.encode(name) for view in views)) for name in ("features", "raw")]
            pinned = " ".join([digest(legal), *encoded, digest(views[state.player].action_features)])
            steps.append([f"seat {state.player} {move}: {state.describe(move)}  of {len(legal)}  {pinned}"])
            decisions.append((len(steps) - 1, state.clone(), move))
        state.apply(move)
    if len(decisions) > MOST_LISTED:
        cut, decisions = decisions[MOST_LISTED][0], decisions[:MOST_LISTED]
        steps[cut:] = [
            [f"{len(steps) - cut} more moves: {hashlib.sha256(repr(steps[cut:]).encode()).hexdigest()}"]
        ]
    for index in np.linspace(0, len(decisions) - 1, SHOWN_IN_FULL).astype(int):
        step, before, move = decisions[index]
        steps[step][:0] = in_full(before, move)
    encoders = f"{game.encoder().name}, {game.encoder('raw').name}, {game.action_encoder.name}"
    histories = repr([state.view(seat).history for seat in range(game.players)])
    return [
        repr(game),
        f"Each decision ends with digests of the legal ids, {encoders}.",
        *(line for step in steps for line in step),
        *(f"    | {line}".rstrip() for line in state.view(0).text.splitlines()),
        f"scores {state.scores()}, payoffs {np.round(state.payoffs(), 4).tolist()}",
        f"histories {hashlib.sha256(histories.encode()).hexdigest()[:12]}",
    ]


def matches(variant):
    lines = []
    for players in variant.player_counts:
        game = variant.with_options(players=players)
        for name in baselines_of(game):
            result = evaluate(game, name, "greedy", games=60, seed=0)
            lines.append(
                f"{players} players, {load_agent(name, game).name} against greedy: {result.wins} won, "
                f"{result.draws} drawn, {result.losses} lost, {result.mean_score:.3f} to "
                f"{result.mean_opponent_score:.3f}, lengths {digest(list(result.length_counts.items()))}"
            )
    return lines


def prompts(game):
    """Every version's, at the first decision and halfway through a game."""
    draw, state, views = random.Random(0).random, game.new_state(), []
    while not state.is_terminal:
        views += [] if state.is_chance else [state.view(state.player)]
        possible = state.legal_actions() or [outcome for outcome, _ in state.chance_outcomes()]
        state.apply(possible[int(draw() * len(possible))])
    texts = []
    for version, view in product(PROMPTS, (views[0], views[len(views) // 2])):
        prompt = prompt_for(view, version)
        texts.append(f"======== {version}\n{prompt.situation}\n\n{prompt.request}\n")
    return "\n".join(texts)


def golden_files(*names):
    """Each file's path, and a function that gives its text."""
    files = {}
    for variant in every_version(names or GAMES):
        variant = variant.with_options(split="all") if "split" in variant.options else variant
        folder = FOLDER / variant.name
        stem = variant.variant + f"-v{variant.version}" * bool(variant.version)
        files[folder / f"{stem}-matches.txt"] = lambda v=variant: "\n".join(matches(v)) + "\n"
        files[folder / f"{stem}-prompts.txt"] = lambda v=variant: prompts(brief(v))
        for players in (variant.player_counts[0], variant.player_counts[-1]):
            game = brief(variant.with_options(players=players))
            files[folder / f"{stem}-{players}p.txt"] = lambda game=game: "\n".join(playthrough(game)) + "\n"
    return files


def every_version(names):
    return all_variants(*(f"{name}-v{version}" for name in names for version in registry.versions(name)))
