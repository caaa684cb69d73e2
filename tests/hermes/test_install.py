import shutil
import subprocess
import sys

import pytest

from tests.support import REPO, clone, tree
from tests.support.homes import TEMPLATE
from tests.support.machine import validated


@pytest.mark.parametrize("release", ["0.19.0"])
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_package_reads_real_hermes_and_leaves_its_home_alone(
    hermes, bare, tmp_path, origin, release
):
    source, venv = clone(tmp_path / "source"), tmp_path / "venv"
    requirement = f"git+file://{source}"
    if origin == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--wheel", source], check=True, capture_output=True)
        (requirement,) = source.glob("dist/*.whl")
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run([venv / "bin/pip", "install", "--quiet", requirement], check=True, capture_output=True)
    shutil.rmtree(source)

    def run(command, *args):
        return subprocess.check_output([venv / "bin" / command, *args], env=bare.env, cwd="/", text=True)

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
