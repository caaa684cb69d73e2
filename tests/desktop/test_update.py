"""After `omarchy plugin update`, release 1.0's QML runs over today's Python until the shell restarts."""

import shutil

from tests.desktop.driver import MIDDLE, PLUGIN, count
from tests.support import RELEASED, clone, eventually, release, trouble


def test_the_released_widget_keeps_working_and_hands_over_what_it_hid(desktop, tmp_path):
    plugin = desktop.home / PLUGIN
    shutil.rmtree(plugin)
    release("1.0", plugin)
    desktop.write(".hermes/hermes-harness/installed", "")
    desktop.start()
    pid = desktop.background("python3", "-c", "import time; time.sleep(600)", "hermes", "gateway", "run")
    trouble.furnish(desktop, pid)
    desktop.write(".local/state/hermes-harness/widget.json", (RELEASED / "1.0/widget.json").read_bytes())
    desktop.restart_shell()

    clone(tmp_path / "today")
    shutil.rmtree(plugin)
    shutil.move(tmp_path / "today", plugin)
    desktop.reload_plugins()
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
    eventually((state / "notices.json").exists)
    assert (count(desktop.widget()), len(desktop.notifications())) == (1, 2)
