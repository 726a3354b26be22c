"""Imports run one way."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import driver_monitor
from driver_monitor.cli.main import COMMANDS

PACKAGE = Path(driver_monitor.__file__).parent
# A part may import itself and those before it. A module's own entry goes before its folder's.
LAYERS = [
    "arrays", "errors", "writing", "model_file", "expression.catalogue", "expression.emotions",
    "checked", "config", "messages.schema", "camera", "face", "expression", "state", "messages",
    "self_test", "monitor", "service", "views", "bench", "training", "cli",
    "__main__", "__init__",
]  # fmt: skip


def imports():
    """Each module's imports from the package, those within functions too."""
    found = {}
    for path in PACKAGE.rglob("*.py"):
        found[".".join(path.relative_to(PACKAGE).with_suffix("").parts)] = {
            name.partition(".")[2] or "__init__"
            for node in ast.walk(ast.parse(path.read_text()))
            if isinstance(node, ast.Import | ast.ImportFrom)
            for name in (
                [getattr(node, "module", None)]
                if isinstance(node, ast.ImportFrom)
                else [a.name for a in node.names]
            )
            if name.startswith("driver_monitor")
        }
    return found


def layer(module):
    return LAYERS.index(module if module in LAYERS else module.partition(".")[0])


def test_no_module_imports_a_later_layer():
    graph = imports()
    assert "face.finder" in graph["monitor"]
    backwards = [(a, b) for a, used in graph.items() for b in used if layer(b) > layer(a)]
    assert backwards == []
    TopologicalSorter(graph).prepare()  # It raises on a cycle within a layer.


@pytest.mark.parametrize("words", [["main"], ["bench"], *(["main", name] for name in COMMANDS)])
def test_help_has_an_example_and_loads_nothing_heavy(words):
    program = f"from driver_monitor.cli.{words[0]} import main; main()"
    command = [sys.executable, "-X", "importtime", "-c", program, *words[1:], "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition(" ")[2] for line in result.stderr.splitlines()}
    assert "Example: " in result.stdout
    assert loaded & {"click", "numpy", "msgspec", "zmq", "cv2"} == {"click"}
