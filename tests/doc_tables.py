"""The generated parts of the docs, between `<!-- generated: NAME -->` and `<!-- end -->`."""

import inspect
import json
import re
from pathlib import Path

from gamenight.envs.core.settings import allowed
from gamenight.training.config import algorithms
from gamenight.training.config.settings import RunConfig
from tests.scenes import all_variants

FOLDER = Path(__file__).parents[1] / "docs" / "games"
TRAINING = FOLDER.parent / "training.md"
BLOCK = re.compile(r"(<!-- generated: ([\w.]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(heads, rows):
    lines = [heads, ["---"] * len(heads), *rows]
    return "".join(
        "| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |\n" for line in lines
    )


def span(start, stop):
    return f"{start}-{stop - 1}" if stop - start > 1 else str(start)


def options(game):
    def default(name):
        text = json.dumps(game.options[name], separators=(",", ":")).strip('"')
        return f"`{text}`" if len(text) < 40 else "see above"

    fields = game.definition.options.model_fields.items()
    rows = [(f"`{name}`", default(name), allowed(field), field.description) for name, field in fields]
    return table(("Option", "Default", "Values", "Meaning"), rows)


def actions(game):
    rows, start = [], 0
    for block in game.definition.actions(game.settings):
        rows.append((span(start, start + block.ids), f"`{block.notation}`", block.meaning))
        start += block.ids
    return f"{game.num_actions} actions.\n\n" + table(("Ids", "Notation", "Meaning"), rows)


def shape(part):
    return " x ".join(map(str, part.shape)) or "1"


def observations(game):
    features, raw = game.encoder(), game.encoder("raw")
    rows = [
        (
            f"`{name}`",
            shape(part),
            *(span(*e.slices[name][:2]) if name in e.slices else "" for e in (features, raw)),
            part.meaning,
        )
        for name, part in (raw.slices | features.slices).items()
    ]
    sizes = f"`{features.name}` has {features.size} floats, and `{raw.name}` {raw.size}.\n\n"
    return sizes + table(("Slice", "Shape", "In `features`", "In `raw`", "Meaning"), rows)


def action_features(game):
    layout = game.action_encoder
    rows = [(f"`{name}`", shape(part), span(*part[:2]), part.meaning) for name, part in layout.slices.items()]
    return f"`{layout.name}` has {layout.size} floats a row.\n\n" + table(
        ("Slice", "Shape", "At", "Meaning"), rows
    )


SECTIONS = {section.__name__: section for section in (options, actions, observations, action_features)}


def generated(name, section):
    games = all_variants(name)
    if section == "options" or len({SECTIONS[section](game) for game in games}) == 1:
        return SECTIONS[section](games[0])
    return "".join(
        f"<details><summary>{game.variant}</summary>\n\n{SECTIONS[section](game)}\n</details>\n"
        for game in games
    )


def training_page():
    def default(field):
        return "" if field.default in (None, {}, ()) else f"`{json.dumps(field.default)}`"

    def keys(name):
        """Those that the settings of this name add to the ones that they extend."""
        kind = RunConfig if name == "RunConfig" else getattr(algorithms, name)
        fields = {
            key: kind.model_fields[key] for key in inspect.get_annotations(kind) if key in kind.model_fields
        }
        rows = [
            (f"`{key}`", default(field), allowed(field), field.description) for key, field in fields.items()
        ]
        return table(("Key", "Default", "Values", "Meaning"), rows)

    return BLOCK.sub(lambda block: block[1] + keys(block[2]) + block[3], TRAINING.read_text(encoding="utf-8"))


def page(name):
    """A game's page with its generated parts up to date."""
    text = (FOLDER / f"{name}.md").read_text(encoding="utf-8")
    return BLOCK.sub(lambda block: block[1] + generated(name, block[2]) + block[3], text)
