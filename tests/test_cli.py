import json
import subprocess
import sys

import jsonschema
import pytest
import yaml

from hermes_harness import __version__
from tests.support import clone, tree
from tests.support.machine import SCHEMA, validated


def test_an_empty_machine_has_every_field_and_no_problem(bare):
    status = validated(bare.run("hermes-status").stdout)
    harness = status.pop("harness")
    assert status == {
        "installed": False,
        "version": "",
        "gatewayState": "unknown",
        "activeModel": "",
        "currentSessionId": "",
        "currentSessionTitle": "",
        "hermesNodeAvailable": False,
        "nodes": {},
        "nodesOnline": 0,
        "nodesTotal": 0,
    }
    assert (harness["state"], harness["problems"], harness["attention"]) == ("missing", [], [])


def test_help_version_and_schema(bare):
    assert "--skip-nodes" in bare.output("--help")
    assert bare.output("--version") == f"hermes-status {__version__}\n"
    assert json.loads(bare.output("--schema")) == SCHEMA
    jsonschema.Draft202012Validator.check_schema(SCHEMA)


@pytest.mark.parametrize(
    "args",
    [
        "--nonsense",
        "extra",
        "--profile",
        "--profile nobody",
        "--profile ..",
        "--profile=",
        "--format xml",
        "--interval 5",
        "--repeat",
        "--watch --interval 0",
        "--watch --profile nobody",
        "--doctor --watch",
        "--serve --private",
    ],
)
def test_a_wrong_call_gets_one_line_and_status_2(machine, args):
    done = machine.run("hermes-status", *args.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def test_a_bare_clone_is_never_written_and_its_bytecode_is_cached(machine, tmp_path):
    plugin = clone(tmp_path / "a plugin")
    (machine.bin / "python3").symlink_to(sys.executable)
    (machine.bin / "hermes-status").symlink_to(plugin / "scripts/hermes-status")
    machine.env["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    before = tree(plugin)
    for argv in ([machine.bin / "hermes-status"], [sys.executable, "-I", plugin / "scripts/hermes-status"]):
        assert validated(subprocess.check_output(argv, env=machine.env, text=True))["installed"]
    assert tree(plugin) == before
    assert list((tmp_path / "cache").rglob("hermes_harness/status.*.pyc"))


@pytest.fixture
def python_without_yaml(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "plain"], check=True)
    return tmp_path / "plain/bin/python3"


def test_without_pyyaml_only_the_model_is_lost(machine, python_without_yaml):
    machine.write(".hermes/config.yaml", "model: demo")
    argv = [python_without_yaml, *machine.command("hermes-status")[1:]]
    status = validated(subprocess.check_output(argv, env=machine.env, text=True))
    (problem,) = status["harness"]["problems"]
    assert (status["installed"], status["activeModel"]) == (True, "")
    assert "python-yaml" in problem["hint"]


def test_a_python_on_path_that_has_pyyaml_is_used(machine, python_without_yaml):
    machine.write(".hermes/config.yaml", "model: demo")
    machine.env["PYTHONPATH"] = yaml.__path__[0].removesuffix("/yaml")
    argv = [python_without_yaml, machine.command("hermes-status")[2], "--doctor"]
    report = subprocess.check_output(argv, env=machine.env, text=True)
    assert "a model is set" in report
    assert f"Python {sys.version.split()[0]}" in report


def test_a_poll_imports_nothing_heavy(machine, database):
    machine.write(".hermes/config.yaml", "model: demo")
    database().session("one")
    machine.status()
    argv = [sys.executable, "-X", "importtime", *machine.command("hermes-status")[1:]]
    report = subprocess.run(argv, env=machine.env, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in report.partition("| site\n")[2].splitlines()}
    assert "sqlite3" in imported
    assert not imported & {"yaml", "pathlib", "hashlib", "ctypes", "tempfile"}


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
@pytest.mark.parametrize(
    "call",
    [
        "hermes-status --format text",
        "hermes-status",
        "hermes-status --watch",
        "hermes-harness find word",
        "hermes-safe-io read 9999 /proc/version",
    ],
)
def test_output_that_cannot_be_written_gets_one_line_and_status_1(machine, call, redirection):
    done = machine.run(*call.split(), prefix=["sh", "-c", f'"$@" {redirection}', "sh"])
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
