"""When the adapter is run, and what the widget does when it fails."""

import shutil
import time

import pytest

from tests.desktop.driver import MIDDLE, PLUGIN, ROOT, texts
from tests.support import eventually

# Takes the adapter's place, logs each run, and misbehaves as ~/mode says.
WRAPPER = """
import subprocess, sys, time
def note(word):
    with open("/home/user/runs", "a") as log:
        print(word, "poll" if "--skip-nodes" in sys.argv else "plain", file=log)
mode = lambda: open("/home/user/mode").read()
note("start")
if mode().startswith("print "):
    print(mode()[6:])
    sys.exit()
done = subprocess.run([sys.executable, "-I", __file__ + "-real", *sys.argv[1:]], stdout=subprocess.PIPE)
while mode() == "hang":
    time.sleep(0.02)
note("end")
sys.stdout.buffer.write(done.stdout)
sys.exit(done.returncode)
"""


@pytest.fixture
def desktop(desktop):
    for name in ("widget-poll", "hermes-status"):
        script = desktop.home / PLUGIN / "scripts" / name
        script.rename(f"{script}-real")
        script.write_text(WRAPPER)
    desktop.write("mode", "")
    desktop.settings(refreshIntervalSec=300)
    return desktop


def settled(desktop):
    """The number of polls so far, once none has run for a second."""
    for _ in range(60):
        before = desktop.lines("runs")
        time.sleep(1)
        if desktop.lines("runs") == before and before.count("start poll") == before.count("end poll"):
            return before.count("start poll")
    raise AssertionError(f"the polls never settled: {before}")


def test_malformed_output_and_a_failed_start_keep_the_last_status(desktop, tmp_path):
    python = tmp_path / "python"
    shutil.copy((ROOT / "usr/bin/python3").resolve(), python)
    desktop.mounts = ["--bind", python, f"/usr/bin/{(ROOT / 'usr/bin/python3').resolve().name}"]
    desktop.start().open()

    def fails_with(message):
        desktop.press("r")
        assert "This status is" in desktop.shows(message)["text"]
        assert "demo-model" in texts(desktop.widget())
        assert "Out of date" in desktop.widget()["tooltip"]
        desktop.write("mode", "")
        python.chmod(0o755)
        desktop.press("r")
        desktop.until(lambda widget: "hermes-status" not in " ".join(texts(widget)))

    for output in ("not json", "null", '{"version": "", "harness": {"schemaVersion": 1}}'):
        desktop.write("mode", f"print {output}")
        fails_with("malformed output")
    desktop.write("mode", 'print {"harness": {"schemaVersion": 2}}')
    fails_with("restart shell")
    python.chmod(0o644)
    fails_with("could not be started")
    (desktop.home / "shell.log").write_text("")  # Quickshell rightly warned of the failed start


def test_a_hang_is_killed_and_the_next_run_recovers(desktop):
    desktop.start().open()
    settled(desktop)
    desktop.write("mode", "hang")
    desktop.press("r")
    desktop.shows("did not answer", seconds=60)
    assert "demo-model" in texts(desktop.widget())
    assert desktop.call("pgrep", "-f", "scripts/widget-pol[l]")[0] == 1
    desktop.write("mode", "")
    desktop.press("r")
    desktop.until(lambda widget: "did not answer" not in " ".join(texts(widget)))


def test_privacy_hides_the_old_status_without_waiting_for_a_new_one(desktop):
    desktop.jobs({"name": "SECRET", "last_status": "error"})
    desktop.start().open()
    desktop.shows("SECRET")
    settled(desktop)
    desktop.write("mode", "hang")
    desktop.settings(refreshIntervalSec=300, privacy=True)
    desktop.until(lambda widget: "SECRET" not in str(widget), 10)
    desktop.write("mode", "")
    assert "SECRET" not in str(desktop.until(lambda widget: "job failed" in widget["tooltip"]))


def test_requests_and_rings_during_a_run_merge_and_the_last_is_not_lost(desktop):
    desktop.write(".hermes/hermes-harness/installed", "")
    desktop.start()
    pid, before = desktop.background("sleep", "600"), settled(desktop)
    desktop.write("mode", "hang")
    desktop.click(button=MIDDLE)
    time.sleep(1)
    for _ in range(10):
        desktop.click(button=MIDDLE)
        desktop.record_turn("s", "working", pid)
    desktop.record_turn("s", "approval", pid)
    time.sleep(0.5)
    desktop.write("mode", "")
    desktop.turns("red")
    assert settled(desktop) == before + 2
    assert desktop.lines("runs") == ["start poll", "end poll"] * (before + 2)


def test_the_bell_of_a_reinstalled_companion_is_heard(desktop):
    desktop.write(".hermes/hermes-harness/installed", "")
    desktop.start()
    for action in ("remove", "install"):
        desktop.sh(f"{PLUGIN}/scripts/hermes-companion", action)
    desktop.click(button=MIDDLE)
    settled(desktop)
    desktop.record_turn("s", "working", desktop.background("sleep", "600"))
    desktop.turns("accent")


def test_a_slow_hermes_node_delays_nothing_else(desktop):
    desktop.program("hermes-node", 'until [ -e "$HOME/go" ]; do sleep 0.05; done; cat "$HOME/go"')
    desktop.start().open()
    desktop.write(".hermes/config.yaml", "model: changed")
    desktop.press("r")
    desktop.shows("changed")
    assert ("Checking" in texts(desktop.widget()), desktop.lines("runs").count("start plain")) == (True, 1)
    desktop.write("answer", "a: online\nb: offline\n").replace(desktop.home / "go")
    desktop.shows("1/2 online")
    desktop.write("go", "no such thing\n")
    desktop.press("r")
    desktop.shows("printed no line like")
    assert not [text for text in texts(desktop.widget()) if text.endswith(" online")]


def test_two_monitors_share_one_poller_which_stops_with_the_last_widget(desktop):
    desktop.settings(refreshIntervalSec="1")  # a string, and below the least
    desktop.start().sh("swaymsg", "create_output")
    eventually(lambda: [widget["tooltip"] for widget in desktop.look()["widgets"]] == ["Hermes: Ready"] * 2)
    before = settled(desktop)
    eventually(lambda: settled(desktop) > before, 60)
    polls, frames = settled(desktop), desktop.look()["frames"]
    eventually(lambda: settled(desktop) > polls, 60)
    assert (settled(desktop), desktop.look()["frames"]) == (polls + 1, frames)
    desktop.settings(present=False)
    eventually(lambda: (seen := desktop.look()) and not seen["widgets"])
    last = settled(desktop)
    time.sleep(11)
    assert settled(desktop) == last


def test_constant_ringing_costs_two_polls_a_second(desktop):
    desktop.write(".hermes/hermes-harness/installed", "")
    desktop.start()
    before, began = settled(desktop), time.monotonic()
    while (polls := desktop.lines("runs").count("start poll") - before) < 8:
        desktop.write(".hermes/hermes-harness/bell", "!")
        time.sleep(0.01)
    assert polls <= 2 * (time.monotonic() - began) + 2
