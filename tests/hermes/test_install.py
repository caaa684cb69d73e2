import shutil
import subprocess
import sys

import pytest

from tests.support import REPO, clone, eventually, tree
from tests.support.callbacks import Ntfy, untouched
from tests.support.homes import TEMPLATE
from tests.support.machine import SENDER, Served, validated


def installed(origin, folder):
    """Installs a copy of the checkout in a new environment, and deletes the copy. Returns the `bin`."""
    source, venv = clone(folder / "source"), folder / "venv"
    requirement = f"git+file://{source}"
    if origin == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--wheel", source], check=True)
        (requirement,) = source.glob("dist/*.whl")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    subprocess.run([sys.executable, "-m", "pip", "--python", venv, "install", requirement], check=True)
    (package,) = venv.glob("lib/python*/site-packages/hermes_harness")
    assert files_in(package) == files_in(source / "hermes_harness")
    shutil.rmtree(source)
    return venv / "bin"


def files_in(package):
    return {path.relative_to(package) for path in package.rglob("*.*") if path.suffix != ".pyc"}


@pytest.mark.parametrize("release", ["0.19.0"])
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_package_runs_the_status_the_companion_the_watcher_and_the_phone(
    hermes, bare, tmp_path, origin, release
):
    programs = installed(origin, tmp_path)

    def run(command, *args):
        options = {"env": bare.env, "cwd": "/", "stdin": subprocess.DEVNULL, "text": True}
        return subprocess.check_output([programs / command, *args], **options)

    before = tree(bare.root)
    status = validated(run("hermes-status"))
    assert tree(bare.root) == before
    assert (status["version"], status["activeModel"]) == (
        hermes.run("--version").splitlines()[0],
        "mock-model",
    )
    assert "$defs" in run("hermes-status", "--schema")
    assert run("hermes-safe-io", "run", "30", "10", "--", "/bin/echo", "hi") == "hi\n"
    assert run("hermes-harness", "unhide") == ""
    run("hermes-companion", "install")
    assert "hermes-harness" in hermes.run("plugins", "list", "--plain")

    bare.program("notify-send", SENDER)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    widget = Served(bare.spawn(programs / "hermes-status", "--serve", cwd="/", **pipes))
    assert widget.ask().frame()["state"] == "ready"

    server = Ntfy(bare).start()  # Without ntfy, only the rest is skipped.
    assert "A test push has been sent." in run("hermes-harness", "phone", "--server", server.url)
    bare.jobs({"last_status": "error"})
    widget.ask(input=untouched(200))
    assert eventually(server.showing) == ["Hermes: Scheduled job failed"]
    assert widget.close() == 0


@pytest.mark.parametrize(
    "config", [TEMPLATE, "model: qwen3:8b", "\ufeffmodel:\r\n  name: demo\r\n"], ids=range(3)
)
def test_the_model_is_the_one_that_hermes_reports(hermes, bare, config):
    bare.write(".hermes/config.yaml", config)
    (line,) = [line for line in hermes.run("dump").splitlines() if line.startswith("model:")]
    assert bare.status()["activeModel"] == line.split()[1]


def test_hermes_loads_the_skill(hermes, bare):
    (bare.root / "skills").mkdir()
    (bare.root / "skills/hermes-harness").symlink_to(REPO / "skill")
    assert "hermes-harness" in hermes.run("skills", "list")
