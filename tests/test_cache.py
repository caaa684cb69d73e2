import json

import pytest

pytestmark = pytest.mark.quick

CHANGES = {
    "a list": lambda value: list(value.values()),
    "a wrong type": lambda value: value | {"model": 7},
    "a field less": lambda value: {"model": "stale"},
    "a field more": lambda value: value | {"model": "stale", "later": 1},
    "null": lambda value: None,
}


def edit(machine, change):
    machine.write(".hermes/config.yaml", "model: demo")
    machine.status()
    (path,) = machine.home.glob(".cache/hermes-harness/config-*.json")
    entry = json.loads(path.read_text())
    path.write_text(json.dumps(entry | {"value": change(entry["value"])}))


def test_a_sound_entry_is_used(machine):
    edit(machine, lambda value: value | {"model": "cached"})
    assert machine.status()["activeModel"] == "cached"


@pytest.mark.parametrize("change", CHANGES)
def test_an_entry_of_another_shape_is_made_anew(machine, change):
    edit(machine, CHANGES[change])
    assert machine.status()["activeModel"] == "demo"


def test_a_relative_xdg_folder_is_ignored(machine, tmp_path, monkeypatch):
    monkeypatch.chdir(machine.root)
    machine.env["XDG_CACHE_HOME"] = "relative"
    machine.write(".hermes/config.yaml", "model: demo")
    machine.run("hermes-status")
    assert not (machine.root / "relative").exists()
    assert list(machine.home.glob(".cache/hermes-harness/config-*.json"))
