"""No folder of the source uses another's private names."""

import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
OF_NAMED_TUPLES = {"_asdict", "_fields", "_make", "_replace"}


def is_private(name):
    return name.startswith("_") and not name.startswith("__") and name not in OF_NAMED_TUPLES


def trespasses(sources):
    """Each private name that a folder reads or imports, and that only another folder defines."""
    defined, used = defaultdict(set), set()
    for path, text in sources.items():
        for node in ast.walk(ast.parse(text)):
            match node:
                case (
                    ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Name(id=name, ctx=ast.Store())
                ):
                    defined[name].add(path.parent)
                case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store()):
                    defined[name].add(path.parent)
                case ast.Attribute(attr=name) | ast.alias(name=name):
                    used.add((path, name))
    ours = {(path, name) for path, name in used if is_private(name) and defined[name]}
    return sorted(f"{path}: {name}" for path, name in ours if path.parent not in defined[name])


def test_no_folder_uses_anothers_private_names():
    folders = ("agents", "envs", "examples", "scripts", "tools", "training")
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    assert trespasses({path.relative_to(ROOT): path.read_text(encoding="utf-8") for path in paths}) == []


def test_a_use_from_another_folder_is_caught():
    owner = "class A:\n    def _run(self):\n        self._count = 0"
    user = "from a.x import _run\na._count = a._replace"
    found = trespasses({Path("a/x.py"): owner, Path("a/y.py"): user, Path("b/y.py"): user})
    assert found == ["b/y.py: _count", "b/y.py: _run"]
