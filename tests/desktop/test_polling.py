"""How the widget keeps its watcher, and what it does when that fails."""

import json
import shutil
import time

import pytest

from tests.desktop.driver import MIDDLE, PLUGIN, ROOT, texts
from tests.support import eventually

# Takes the watcher's place. It logs each start, and prints ~/lines in place of the real one if that is there.
WRAPPER = """
import os, sys, time
print(time.time(), file=open("/home/user/starts", "a"), flush=True)
if os.path.exists("/home/user/lines"):
    print(open("/home/user/lines").read(), flush=True)
    sys.stdin.read() if os.path.exists("/home/user/stay") else None
    sys.exit(1)
os.execv(sys.executable, [sys.executable, "-I", __file__ + "-real", *sys.argv[1:]])
"""


@pytest.fixture
def desktop(desktop):
    script = desktop.home / PLUGIN / "scripts/hermes-status"
    script.rename(f"{script}-real")
    script.write_text(WRAPPER)
    desktop.settings(refreshIntervalSec=300)
    return desktop


def watchers(desktop):
    return desktop.call("pgrep", "-f", "hermes-status.* --serv[e]")[1].split()


def signal(desktop, name):
    (pid,) = watchers(desktop)
    desktop.sh("kill", f"-{name}", pid)
    return pid


def has_recovered(widget):
    return "hermes-status" not in " ".join(texts(widget))


def test_malformed_output_and_a_failed_start_keep_the_last_status(desktop, tmp_path):
    python = tmp_path / "python"
    shutil.copy((ROOT / "usr/bin/python3").resolve(), python)
    desktop.mounts = ["--bind", python, f"/usr/bin/{(ROOT / 'usr/bin/python3').resolve().name}"]
    desktop.start().open()
    desktop.write("stay", "")

    def fails_with(message):
        signal(desktop, "KILL")
        desktop.until(lambda widget: not has_recovered(widget))
        desktop.press("r")
        assert "This status is" in desktop.shows(message)["text"]
        assert "demo-model" in texts(desktop.widget())
        assert "Out of date" in desktop.widget()["tooltip"]

    for output, message in [
        ("not json", "malformed output"),
        (json.dumps({"protocol": 99}), "restart shell"),
    ]:
        desktop.write("lines", output)
        fails_with(message)
    (desktop.home / "lines").unlink()
    python.chmod(0o644)
    fails_with("could not be started")
    python.chmod(0o755)
    desktop.press("r")
    desktop.until(has_recovered)
    (desktop.home / "shell.log").write_text("")  # Quickshell rightly warned of the failed start


def test_a_killed_watcher_is_back_by_itself_and_one_that_keeps_dying_less_and_less_often(desktop):
    desktop.start()
    first = signal(desktop, "KILL")
    eventually(lambda: watchers(desktop) not in ([], [first]), 10)
    desktop.until(lambda widget: widget["tooltip"] == "Hermes: Ready")
    desktop.write("lines", "")
    signal(desktop, "KILL")
    eventually(lambda: len(desktop.lines("starts")) == 5, 40)
    one, two, three = map(float, desktop.lines("starts")[2:])
    assert (two - one >= 3.5, three - two >= 7) == (True, True)


def test_a_hung_watcher_is_replaced_and_privacy_does_not_wait_for_that(desktop):
    desktop.jobs({"name": "SECRET", "last_status": "error"})
    desktop.start().open()
    desktop.shows("SECRET")
    hung = signal(desktop, "STOP")
    desktop.settings(refreshIntervalSec=300, privacy=True)
    desktop.until(lambda widget: "SECRET" not in str(widget), 10)
    assert "SECRET" not in str(desktop.until(lambda widget: "job failed" in widget["tooltip"], 75))
    assert (len(watchers(desktop)), hung in watchers(desktop)) == (1, False)


def test_requests_and_rings_while_it_is_busy_merge_and_the_last_is_not_lost(desktop):
    desktop.write(".hermes/hermes-harness/installed", "")
    desktop.write(".hermes/hermes-harness/bell", "")
    desktop.start()
    pid = desktop.background("sleep", "600")
    before = len(desktop.lines("systemctl.log"))
    signal(desktop, "STOP")
    for _ in range(10):
        desktop.click(button=MIDDLE)
        desktop.record_turn("s", "working", pid)
    desktop.record_turn("s", "approval", pid)
    signal(desktop, "CONT")
    desktop.turns("red")
    assert 2 <= len(desktop.lines("systemctl.log")) - before <= 6  # two calls a poll


def test_the_bell_of_a_reinstalled_companion_is_heard(desktop):
    desktop.write(".hermes/hermes-harness/installed", "")
    desktop.start()
    for action in ("remove", "install"):
        desktop.sh(f"{PLUGIN}/scripts/hermes-companion", action)
    time.sleep(2)
    desktop.record_turn("s", "working", desktop.background("sleep", "600"))
    desktop.turns("accent")


def test_a_slow_hermes_node_delays_nothing_else(desktop):
    desktop.program(
        "hermes-node", 'echo >>"$HOME/asked"; until [ -e "$HOME/go" ]; do sleep 0.05; done; cat "$HOME/go"'
    )
    desktop.start().open()
    desktop.write(".hermes/config.yaml", "model: changed")
    desktop.press("r")
    desktop.shows("changed")
    assert ("Checking" in texts(desktop.widget()), len(desktop.lines("asked"))) == (True, 1)
    desktop.write("answer", "a: online\nb: offline\n").replace(desktop.home / "go")
    desktop.shows("1/2 online")
    desktop.write("go", "no such thing\n")
    desktop.press("r")
    desktop.shows("printed no line like")
    assert not [text for text in texts(desktop.widget()) if text.endswith(" online")]


def test_two_monitors_share_one_watcher_which_ends_with_the_last_widget_and_with_the_shell(desktop):
    desktop.program("hermes-node", 'echo >>"$HOME/asked"')  # at each interval
    desktop.settings(refreshIntervalSec="1")  # a string, and below the least
    desktop.start().sh("swaymsg", "create_output")
    eventually(lambda: [widget["tooltip"] for widget in desktop.look()["widgets"]] == ["Hermes: Ready"] * 2)
    before = len(desktop.lines("asked"))
    eventually(lambda: len(desktop.lines("asked")) > before, 60)
    frames = desktop.look()["frames"]
    time.sleep(13)
    assert (len(desktop.lines("asked")), desktop.look()["frames"]) == (before + 2, frames)
    assert (len(watchers(desktop)), len(desktop.lines("starts"))) == (1, 1)
    desktop.settings(present=False)
    eventually(lambda: not watchers(desktop))
    time.sleep(3)
    assert len(desktop.lines("starts")) == 1

    desktop.settings()
    eventually(lambda: watchers(desktop))
    desktop.sh("kill", "-9", str(desktop.shell))
    eventually(lambda: not watchers(desktop))
