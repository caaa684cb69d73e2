"""After `omarchy plugin update`, the earlier QML runs over the new Python until the shell restarts."""

import shutil

from tests.desktop.driver import MIDDLE, PLUGIN, count
from tests.support import RELEASED, clone, eventually, release, trouble


def install_release(desktop, version):
    shutil.rmtree(desktop.home / PLUGIN)
    release(version, desktop.home / PLUGIN)
    desktop.write(".hermes/hermes-harness/installed", "")


def update(desktop, scratch):
    clone(scratch / "today")
    shutil.rmtree(desktop.home / PLUGIN)
    shutil.move(scratch / "today", desktop.home / PLUGIN)
    desktop.reload_plugins()


def test_the_widget_of_1_1_keeps_working_and_no_toast_is_repeated(desktop, tmp_path):
    install_release(desktop, "1.1")
    desktop.start()
    pid = desktop.background("sleep", "600")
    desktop.record_turn("s", "approval", pid)
    (before,) = eventually(desktop.notifications)

    update(desktop, tmp_path)
    (desktop.home / PLUGIN / "scripts/widget-poll").rename(tmp_path / "poll")  # which only today's QML runs
    desktop.record_turn("t", "question", pid)
    desktop.until(lambda widget: count(widget) == 2)
    eventually(lambda: len(desktop.notifications()) == 2)
    desktop.record_turn("t", "working", pid)
    eventually(lambda: desktop.notifications() == [before])

    (tmp_path / "poll").rename(desktop.home / PLUGIN / "scripts/widget-poll")
    desktop.restart_shell()
    assert (count(desktop.turns("red")), desktop.notifications()) == (1, [before])
    desktop.record_turn("s", "working", pid)
    eventually(lambda: desktop.notifications() == [])


def test_the_widget_of_1_0_keeps_working_and_hands_over_what_it_hid(desktop, tmp_path):
    install_release(desktop, "1.0")
    desktop.start()
    pid = desktop.background("python3", "-c", "import time; time.sleep(600)", "hermes", "gateway", "run")
    trouble.furnish(desktop, pid)
    desktop.write(".local/state/hermes-harness/widget.json", (RELEASED / "1.0/widget.json").read_bytes())
    desktop.restart_shell()

    update(desktop, tmp_path)
    desktop.record_turn("s", "approval", pid)
    desktop.click(button=MIDDLE)
    assert count(desktop.turns("red")) == 1
    assert [each["summary"] for each in eventually(desktop.notifications)] == ["Hermes: Approval needed"]
    desktop.open()
    desktop.press("j", "Return")
    desktop.shows(f"runs as pid {pid}")
    desktop.press("x")
    desktop.until(lambda widget: count(widget) == 0)
    state = desktop.home / ".local/state/hermes-harness"
    assert not (state / "notices.json").exists()  # so this was still the released QML

    eventually(lambda: (state / "widget.json").read_text().count("approval:") == 2)
    desktop.restart_shell()
    assert count(desktop.turns("red")) == 0
    desktop.record_turn("t", "question", pid)
    desktop.until(lambda widget: count(widget) == 1)
    eventually(lambda: "Hermes: Question for you" in [each["summary"] for each in desktop.notifications()])
    assert ((state / "notices.json").exists(), len(desktop.notifications())) == (True, 2)
