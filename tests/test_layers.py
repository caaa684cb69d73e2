"""The layout of docs/architecture.md."""

import ast
import graphlib

import pytest

from tests.support import REPO

pytestmark = pytest.mark.quick

PACKAGE = REPO / "hermes_harness"
# From the bottom up.
LAYERS = [
    ["__init__", "__version__"],
    ["base"],
    ["safe_io", "own_files"],
    ["cache", "hooks"],
    ["probes"],
    ["money"],
    ["rules", "enabling"],
    ["migrate"],
    ["store"],
    ["alerts", "waking"],
    ["hosts", "board"],
    ["status"],
    ["search", "navigate"],
    ["presence", "views"],
    ["loop"],
    ["cli", "launch"],
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
TREES = {
    path.relative_to(PACKAGE).with_suffix("").parts: ast.parse(path.read_text())
    for path in PACKAGE.rglob("*.py")
}
OPENERS = {"open", "os.open", "os.listdir", "os.scandir", "sqlite3.connect"}
IMPURE_ALERTS = ("ledger", "notifier", "receivers", "phone")


def imports(module):
    """Everything that a module imports, as dotted paths. Those of the package start with a dot."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = ["", *module[: -node.level]] if node.level else []
            yield from (".".join([*start, *filter(None, [node.module]), alias.name]) for alias in node.names)


def modules_used(module):
    for name in imports(module):
        parts = tuple(name.split(".")[1:]) if name.startswith(".") else ()
        forms = [parts, (*parts, "__init__"), parts[:-1], (*parts[:-1], "__init__")]
        yield from [form for form in forms if parts and form in TREES][:1]


def layers_used(module):
    return {name.split(".")[1] for name in imports(module) if name.startswith((".", "hermes_harness."))}


def calls(module):
    return {ast.unparse(node.func) for node in ast.walk(TREES[module]) if isinstance(node, ast.Call)}


def within(*names):
    found = [module for module in TREES if module[0] in names]
    assert found
    return found


def test_no_layer_imports_from_one_above_it():
    outside_hermes = [module for module in TREES if module[0] != "companion"]
    uses = {(module, layer) for module in outside_hermes for layer in layers_used(module) - {module[0]}}
    assert (("status",), "rules") in uses
    assert [(module, layer) for module, layer in uses if LEVEL[layer] >= LEVEL[module[0]]] == []


def test_no_import_goes_in_a_circle():
    graph = {module: set(modules_used(module)) for module in TREES}
    assert ("alerts", "life") in graph["alerts", "step"]
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(TREES)


def test_the_companion_stands_alone():
    assert {layer for module in within("companion") for layer in layers_used(module)} == {"companion"}


def test_the_rules_and_the_step_are_pure():
    for module in within("rules") + [each for each in within("alerts") if each[1] not in IMPURE_ALERTS]:
        assert layers_used(module) <= {"base", "probes", "money", "rules", "alerts"}, module
        assert not [name for name in imports(module) if name.split(".")[0] in ("os", "sqlite3")], module
        assert not [name for name in calls(module) if name.endswith((".gather", "time.time", ".now"))], module


def test_only_safe_io_and_own_files_open_a_file_or_start_a_process():
    others = [module for module in TREES if module[0] not in ("safe_io", "own_files", "companion")]
    others.remove(("cli", "command"))  # which opens /dev/null
    assert calls(("safe_io",)) & OPENERS
    assert [module for module in others if calls(module) & OPENERS or "subprocess" in imports(module)] == []
