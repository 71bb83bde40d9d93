"""Imports point one way."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import crowdplug.widgets
import pytest

import crowdplug

LAYERS = [
    {"errors", "_core"},
    {"kinds"},
    {"votes"},
    {"aggregation"},
    {"quality"},
    {"consensus"},
    {"jobs"},
    {"api", "comparison", "datasets"},
    {"files", "testing"},
    {"tables"},
    {"labelstudio"},
    {"training"},
    {"widgets"},
    {"cli"},
]
HEIGHT = {name: height for height, layer in enumerate(LAYERS) for name in layer}


def imported_parts(part):
    root = Path((crowdplug.widgets if part == "widgets" else crowdplug).__file__).parent
    folder = root if part == "widgets" else root / part
    for path in folder.rglob("*.py") if folder.is_dir() else [folder.with_suffix(".py")]:
        inner = [part, *path.relative_to(folder).parts[:-1]] if folder.is_dir() else []
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), ".".join(["crowdplug", *inner]))
                names = [f"{module}.{alias.name}" for alias in node.names]
                yield from (name.split(".")[1] for name in names if name.startswith("crowdplug."))


@pytest.mark.parametrize("part", HEIGHT)
def test_imports_only_from_below(part):
    # A name that is no layer is one of the package's own exports, which reach up to `training`.
    heights = {name: HEIGHT.get(name, HEIGHT["training"]) for name in imported_parts(part) if name != part}
    assert [name for name, height in heights.items() if height >= HEIGHT[part]] == []
