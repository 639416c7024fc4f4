"""What the tests share: every table of every game, and playing moves in notation."""

from gamenight.envs import load_game
from gamenight.envs.core import registry
from gamenight.envs.core.game import variants

# Taken on import, before any test registers a game of its own.
GAMES = registry.names()


def all_variants(*names):
    return [variant for name in names or GAMES for variant in variants(name)]


def full_variants(*names):
    """Without the small table, which seats only two."""
    return [game for game in all_variants(*names) if len(game.player_counts) > 1]


def all_tables(*names):
    return [game.with_options(players=n) for game in all_variants(*names) for n in game.player_counts]


def three(game):
    """With three players, if it seats them."""
    return game.with_options(players=min(3, game.player_counts[-1]))


def brief(game):
    """Random play at Code Omega hardly ever solves a code, and would run for all 50 rounds."""
    return game.with_options(rounds=2 if game.players == 2 else 1) if game.name == "code_omega" else game


def label(game):
    return f"{game.variant}-{game.players}p"


def play(state, *moves):
    """Plays moves in notation; one string may hold several, parted by semicolons or lines."""
    for move in ";".join(moves).replace("\n", ";").split(";"):
        if move.strip():
            state.apply(move)
    return state


def scene(name, *moves, **options):
    return play(load_game(name, **options).new_state(), *moves)


def offered(state):
    """The notation of every legal action or possible outcome."""
    moves = state.legal_actions() or [outcome for outcome, _ in state.chance_outcomes()]
    return [state.describe(move) for move in moves]
