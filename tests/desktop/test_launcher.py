import subprocess

from tests.desktop import driver
from tests.support.machine import validated


def test_run_by_hand_it_finds_the_pyyaml_that_only_the_system_has(desktop):
    """Here because the desktop's tree has a system Python with PyYAML, as Omarchy does."""
    script = f"""
        python3 -m venv --without-pip shim && PATH=$PWD/shim/bin:$PATH
        ! python3 -c 'import yaml' 2>/dev/null && {driver.PLUGIN}/scripts/hermes-status"""
    output = subprocess.check_output([*driver.sandbox(desktop.home), "sh", "-c", script], text=True)
    assert validated(output)["activeModel"] == "demo-model"
