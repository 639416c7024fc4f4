"""The tables of docs/api.md, from the public modules' signatures and docstrings and the commands' help."""

import inspect
import re
from dataclasses import is_dataclass
from importlib import import_module

import typer

from gamenight.scripts.main import app
from tests.doc_tables import BLOCK, FOLDER, table

PAGE = FOLDER.parent / "api.md"
# Users make these. Other classes are handed to them or subclassed, so their constructors are no promise.
CONSTRUCTED = {
    *(
        "BatchEnv",
        "Baseline",
        "LanguageAgent",
        "ActionBlock",
        "Encoding",
        "GameDefinition",
        "Rules",
        "Patterns",
    ),
    *("OneSeatVecEnv", "Sb3Agent"),
    *("ActionScorer", "Decisions", "Memory", "ReplayBuffer", "SeatSequences"),
}
# The inner interface of the core, which docs/architecture.md describes. It is no promise to users.
INNER = {
    "Game": "definition settings given_options kernels position_dtype setup encoders spaces has_secrets "
    "for_matches move_limit is_drawn",
    "State": "position move_ids known_history notation identify apply_unchecked advance legal_mask "
    "draw encoded known_position known_text known_drawing",
    "Canvas": "targets",
    "Views": "games positions untouched",
    "BatchEnv": "positions last_positions game_ids bare_state first_illegal select_views abandon "
    "last_state last_views distinct_games layout "
    "state_dict load_state_dict stored_positions start_from",
    "Algorithm": "takes_own_parts fine_tuning_rate network_names network_for settings_for fine_tuning "
    "require_fit unread_keys memory_needs stored_plan agent_of checkpoint warm_up",
    "TorchAlgorithm": "checked_network network_with",
    "PolicyNetwork": "seal is_altered outputs player loaded_from export_weights import_weights",
    "ActionScorer": "stored_name embed observe pool trunk context mix head score value gru recall forward",
    "Inputs": "between",
    "Memory": "steps",
    "Plan": "network_name network encoder earlier_opponents threads threads_each training_games report_games "
    "seeded_globals description",
    "RunConfig": "fixed_opponents checked model_config",
    "TrainingEnvs": "admit_exploiters",
    "MatchResult": "mark",
    "Review": "json_parts",
    "Sb3Agent": "choose rng reseed made_of",
    "LanguageAgent": "rng reseed answer",
    "GameRecord": "line",
    "Usage": "of counts",
}
KIT = ("gamenight.training.algorithms", "gamenight.training.config")
EXTENDED = ("Algorithm", "TorchAlgorithm", "PolicyNetwork", "RunConfig")
# For names that have no docstring of their own.
MEANINGS = {
    "CHANCE": "A position's `player` when a roll or a draw is next.",
    "CHECKS": "Each check by its name, as a function of a `Game`.",
    "Box": "A rectangle on a `Canvas`.",
    "Canvas": "A picture to draw smooth shapes and text on.",
    "Flags": "The type of a NumPy array of booleans.",
    "MAX_SEED": "The largest seed.",
    "Pixels": "The type of a picture: uint8, by rows, columns and RGB.",
    "Records": "The type of a NumPy array of records.",
    "scenery": "A module of the parts that our pictures share: the table, the seats' panels and small marks.",
    "style": "A module of our pictures' colours and measures.",
    "Floats": "The type of a NumPy array of floats.",
    "GameDefinition": "All that the library is told of a game.",
    "Ints": "The type of a NumPy array of integers.",
    "MOST_FRAMES": "The limit on a GIF's frames.",
    "Progress": "What `progress=` is given after each iteration of training.",
    "Run": "What `train` returns.",
    "Stream": "A random stream, for `below` to draw from.",
    "TERMINAL": "A position's `player` once the game is over.",
}


def summary(thing):
    """A docstring's first paragraph. Those that Python makes up for tuples and dataclasses do not count."""
    text = " ".join(inspect.cleandoc(thing.__doc__ or "").split("\n\n")[0].split())
    return "" if re.match(r"[A-Z]\w+\(", text) else text


class Bare(str):
    __repr__ = str.__str__


def parameters(function):
    def untyped(parameter):
        default = parameter.default
        if inspect.isfunction(getattr(default, "py_func", default)) or repr(default) == "<factory>":
            default = Bare("...")
        return parameter.replace(annotation=parameter.empty, default=default)

    listed = inspect.signature(function).parameters.values()
    public = [
        untyped(one) for one in listed if one.name not in ("self", "cls") and not one.name.startswith("_")
    ]
    return str(inspect.Signature(public)).replace("'", '"')


def members(kind):
    """Each public attribute and method of a class, in the order of the source, with its summary."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("gamenight.")]
    # What it inherits from another public class is listed there.
    parent = next((base for base in ours[1:] if base.__name__ in EXTENDED), None)
    ours = [base for base in ours if not (parent and issubclass(parent, base))]
    foreign = {name for base in kind.__mro__ if base not in ours for name in vars(base)}
    found = {}
    for base in ours:
        found |= dict.fromkeys(inspect.get_annotations(base), "")
        start = vars(base).get("__init__")
        if inspect.isfunction(start) and not is_dataclass(base):
            found |= dict.fromkeys(re.findall(r"self\.(\w+)(?::[^=\n]+)? = ", inspect.getsource(start)), "")
        for name, member in vars(base).items():
            if name.startswith("_") or name in foreign or name in found:
                continue
            member = getattr(member, "__func__", member) if kind.__module__.startswith(KIT) else member
            if inspect.isfunction(member):
                found[name + parameters(member)] = summary(member)
            elif getter := getattr(member, "fget", None) or getattr(member, "func", None):
                found[name] = summary(getter)
    in_signature = inspect.get_annotations(kind) if kind.__name__ in CONSTRUCTED else ()
    inner = " ".join(INNER.get(base.__name__, "") for base in kind.__mro__).split()
    inherited = {name.split("(")[0] for name in members(parent)} if parent else ()
    keys = getattr(kind, "model_fields", ()) if kind.__module__.startswith(KIT) else ()  # see training.md
    hidden = {*foreign, *in_signature, *inner, *inherited, *keys}
    return {name: text for name, text in found.items() if name[0] != "_" and name.split("(")[0] not in hidden}


def rows_of(name, thing):
    thing = getattr(thing, "py_func", thing)
    is_called = inspect.isfunction(thing) or name in CONSTRUCTED
    meaning = MEANINGS.get(name) or (summary(thing) if is_called or inspect.isclass(thing) else "")
    assert meaning, f"{name} needs a docstring, or a line in MEANINGS"
    inside = members(thing) if inspect.isclass(thing) and name != "Stream" else {}
    if plain := [f"`{member}`" for member, text in inside.items() if not text]:
        meaning += f" It has {', '.join(plain)}."
    yield f"`{name}{parameters(thing) if is_called else ''}`", meaning
    yield from ((f"`{name}.{member}`", text) for member, text in inside.items() if text)


def names(module_name):
    module = import_module(module_name)
    listed = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
    functions_first = sorted(listed, key=lambda name: not name.islower())
    rows = [row for name in functions_first for row in rows_of(name, listed[name])]
    return table(("Name", "Meaning"), rows)


def flag(parameter):
    value = "" if parameter.is_flag else f" {parameter.metavar or parameter.name.upper()}"
    spelled = ", ".join(f"`{name}{value}`" for name in (*parameter.opts, *parameter.secondary_opts))
    if parameter.required:
        return spelled, "required", parameter.help
    if parameter.is_flag:
        default = f"`{parameter.opts[0]}`" if parameter.default else ""
        return spelled, default, parameter.help
    return spelled, "" if parameter.default is None else f"`{parameter.default}`", parameter.help


def commands():
    sections = []
    for name, command in typer.main.get_command(app).commands.items():
        arguments = [one for one in command.params if one.param_type_name == "argument"]
        rows = [(f"`{one.metavar}`", "required" * one.required, one.help) for one in arguments]
        rows += [flag(one) for one in command.params if one not in arguments]
        flags = "\n" + table(("Argument", "Default", "Meaning"), rows) if rows else ""
        sections.append(f"### `gamenight {name}`\n\n{command.help}\n{flags}")
    return "\n".join(sections)


def page():
    def generated(block):
        return block[1] + (commands() if block[2] == "commands" else names(block[2])) + block[3]

    return BLOCK.sub(generated, PAGE.read_text(encoding="utf-8"))
