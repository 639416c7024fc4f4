"""`gamenight list`."""

from gamenight.agents.loading import agent_names
from gamenight.envs import GamenightError
from gamenight.envs.core import registry
from gamenight.envs.core.game import variants
from gamenight.envs.core.settings import spell
from gamenight.scripts.output import print_table, tell


def command() -> None:
    """List the games, with their variants, options and built-in agents."""
    rows = []
    for name in registry.names():
        try:
            versions = registry.versions(name)
        except GamenightError as error:  # one broken package must not hide the others
            tell(f"warning: {error}")
            continue
        for game in (game for version in versions for game in variants(f"{name}-v{version}")):
            players = "-".join(map(str, dict.fromkeys((game.player_counts[0], game.player_counts[-1]))))
            others = [key for key in game.options if key != "players" and key not in game.given_options]
            shown = game.id if len(versions) > 1 else name
            options = spell(game.given_options)
            rows.append([shown, options, players, ", ".join(others), ", ".join(agent_names(game))])
    heads = ["Game", "Variant", "Players", "Other options", "Agents"]
    print_table("Choose a variant and set options with -o KEY=VALUE.", heads, rows, len(heads))
