"""The layout of docs/architecture.md."""

import ast

import pytest

from tests.support import REPO

pytestmark = pytest.mark.quick

PACKAGE = REPO / "hermes_harness"
# From the bottom up.
LAYERS = [
    ["__init__"],
    ["base"],
    ["safe_io"],
    ["cache"],
    ["probes"],
    ["rules"],
    ["store"],
    ["status"],
    ["search"],
    ["acts"],
    ["views"],
    ["cli", "safe_io_cli", "companion_cli", "harness_cli", "launch"],
    ["widget_cli"],
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names} | {"__version__": 0}
TREES = {
    path.relative_to(PACKAGE).with_suffix("").parts: ast.parse(path.read_text())
    for path in PACKAGE.rglob("*.py")
}
OPENERS = {
    "open",
    "os.open",
    "os.listdir",
    "os.scandir",
    "os.posix_spawn",
    "os.posix_spawnp",
    "sqlite3.connect",
}


def outside_functions(node):
    """As `ast.walk`, but only what runs when the module is imported."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef):
            yield from outside_functions(child)


def imports(module, walk=ast.walk):
    """Everything that a module imports, as dotted paths. Those of the package start with a dot."""
    for node in walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = ["", *module[: -node.level]] if node.level else []
            yield from (".".join([*start, *filter(None, [node.module]), alias.name]) for alias in node.names)


def layers_used(module, walk=ast.walk):
    return {name.split(".")[1] for name in imports(module, walk) if name.startswith((".", "hermes_harness."))}


def calls(module):
    return {ast.unparse(node.func) for node in ast.walk(TREES[module]) if isinstance(node, ast.Call)}


def within(*names):
    found = [module for module in TREES if module[0] in names]
    assert found
    return found


def test_no_layer_imports_from_one_above_it():
    outside_hermes = [module for module in TREES if module[0] not in ("companion", "compat")]
    uses = {
        (module, layer) for module in outside_hermes for layer in layers_used(module) - {module[0], "compat"}
    }
    assert (("status",), "rules") in uses
    assert [(module, layer) for module, layer in uses if LEVEL[layer] >= LEVEL[module[0]]] == []


def test_compat_is_imported_only_inside_functions_and_never_by_rules():
    users = [module for module in TREES if module[0] != "compat" and "compat" in layers_used(module)]
    assert "rules" in layers_used(("status",), outside_functions)
    assert ("status",) in users
    assert [module for module in users if "compat" in layers_used(module, outside_functions)] == []
    assert [module for module in users if module[0] == "rules"] == []


def test_the_companion_stands_alone():
    assert {layer for module in within("companion") for layer in layers_used(module)} == {"companion"}


def test_rules_are_pure():
    for module in within("rules"):
        assert layers_used(module) <= {"base", "probes", "rules"}, module
        assert not [name for name in imports(module) if name.split(".")[0] in ("os", "sqlite3")], module
        assert not [name for name in calls(module) if name.endswith((".gather", "time.time", ".now"))], module


def test_only_safe_io_opens_a_file_or_starts_a_process():
    others = within(
        "base", "cache", "probes", "rules", "store", "compat", "status", "search", "acts", "views"
    )
    assert calls(("safe_io",)) & OPENERS
    assert [module for module in others if calls(module) & OPENERS or "subprocess" in imports(module)] == []
