"""After `omarchy plugin update`, the earlier QML runs over the new Python until the shell restarts."""

import shutil

import pytest

from tests.desktop.driver import MIDDLE, PLUGIN, count
from tests.support import RELEASED, clone, eventually, release, trouble


def update(desktop, scratch):
    clone(scratch / "today")
    shutil.rmtree(desktop.home / PLUGIN)
    shutil.move(scratch / "today", desktop.home / PLUGIN)
    desktop.reload_plugins()


@pytest.mark.parametrize("version", ["1.1", "1.2"])
def test_an_update_and_a_restart_of_the_shell_lose_and_repeat_nothing(desktop, tmp_path, version):
    shutil.rmtree(desktop.home / PLUGIN)
    release(version, desktop.home / PLUGIN)
    desktop.write(".hermes/hermes-harness/installed", "")
    desktop.start()
    pid = desktop.background("sleep", "600")
    desktop.record_turn("s", "approval", pid)
    (before,) = eventually(desktop.notifications)
    eventually(lambda: "headline" in "".join(desktop.lines(".local/state/hermes-harness/notices.json")))

    update(desktop, tmp_path)
    desktop.record_turn("t", "question", pid)
    desktop.click(button=MIDDLE)
    desktop.until(
        lambda widget: count(widget) == 2 if version == "1.1" else "Out of date" in widget["tooltip"]
    )
    if version == "1.1":  # its QML runs only documented commands
        eventually(lambda: len(desktop.notifications()) == 2)

    desktop.restart_shell()
    assert count(desktop.turns("red")) == 2
    eventually(lambda: len(desktop.notifications()) == 2)
    desktop.record_turn("t", "working", pid)
    eventually(lambda: desktop.notifications() == [before])
    desktop.record_turn("s", "working", pid)
    eventually(lambda: desktop.notifications() == [])


def test_what_the_widget_of_1_0_hid_stays_hidden(desktop):
    desktop.start()
    pid = desktop.background("python3", "-c", "import time; time.sleep(600)", "hermes", "gateway", "run")
    desktop.sh("kill", "-9", str(desktop.shell))
    eventually(lambda: desktop.call("pgrep", "-f", "hermes-status --serv[e]")[0] == 1)
    shutil.rmtree(desktop.home / ".local/state/hermes-harness")
    trouble.furnish(desktop, pid)
    desktop.write(".local/state/hermes-harness/widget.json", (RELEASED / "1.0/widget.json").read_bytes())
    desktop.record_turn("s", "approval", pid)
    desktop.start_shell()
    assert count(desktop.turns("red")) == 1
    assert [each["summary"] for each in eventually(desktop.notifications)] == ["Hermes: Approval needed"]
