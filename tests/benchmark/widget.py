"""What the widget costs in a running shell, and how soon it shows an approval, from here or from a host."""

import json
import os
import re
import shutil
import statistics
import time

from tests.benchmark.adapter import USUAL
from tests.desktop import driver, scenes
from tests.support import eventually, homes, release
from tests.support.machine import Machine

APPROVALS = 11
IDLE_SECONDS = 60

# Prints the shell's own CPU time over some seconds.
SAMPLER = """
import sys, time
cpu = lambda: 10 * sum(map(int, open(f"/proc/{sys.argv[1]}/stat").read().rpartition(") ")[2].split()[11:13]))
start = cpu()
time.sleep(float(sys.argv[2]))
print(f"shell CPU {cpu() - start} ms")
"""


def report(scratch):
    print("host:", "the real Omarchy shell" if driver.REAL_OMARCHY else "the stand-in")
    if driver.REAL_OMARCHY:
        openings(scratch)
    far = Machine(scratch / "far").install()
    homes.history(far.root, USUAL)
    desktops = {name: driver.Desktop(scratch / f"desktop {name}") for name in ("today", "release 1.2")}
    shutil.rmtree(desktops["release 1.2"].home / driver.PLUGIN)
    release("1.2", desktops["release 1.2"].home / driver.PLUGIN)
    try:
        for name, desktop in desktops.items():
            desktop.service = "omarchy" if driver.REAL_OMARCHY else "mako"
            desktop.use_real_hermes()
            homes.history(desktop.root / "profiles/history", USUAL)
            desktop.start()
            print(f"idle {IDLE_SECONDS} s, {name}: {idle(desktop)}")
            desktop.open_hermes_in_tmux()
            desktop.background("dbus-monitor", "member=Notify", log="bus.log")
        rounds = [[approval_delays(desktop) for desktop in desktops.values()] for _ in range(APPROVALS)]
        for name, delays in zip(desktops, zip(*rounds, strict=True), strict=True):
            summarise(f"{name}: an approval", delays)
        ratio = statistics.median(today[1] / before[1] for today, before in rounds)
        print(f"an approval to its toast, against release 1.2: {ratio:.2f} (at most 0.5)")
        summarise("today: a host's line", host_delays(desktops["today"], far))
    finally:
        for machine in (*desktops.values(), far):
            machine.close()


def summarise(event, delays):
    for name, samples in zip(("icon", "toast"), zip(*delays, strict=True), strict=True):
        print(
            f"{event} to its {name}: median {statistics.median(samples):.0f} ms, worst {max(samples):.0f} ms"
        )


def openings(scratch):
    """From the call that a click makes to the first frame with rows, in turn with Omarchy's Agents panel."""
    desktop = driver.Desktop(scratch / "desktop with two panels")

    def opening(widget):
        desktop.sh("qs", "ipc", "-p", "/opt/omarchy/shell", "call", "spy", "timeOpening", widget)
        time.sleep(1)
        taken = desktop.look()["openedIn"]
        assert taken > 0, "its first frame had no rows"
        desktop.press("Escape")
        time.sleep(0.5)
        return taken

    try:
        desktop.add_agents_panel()
        scenes.usual(desktop)
        rounds = [(opening(driver.PLUGIN_ID), opening(driver.AGENTS)) for _ in range(APPROVALS)]
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        print(f"opening the panel: median {ours:.0f} ms, and the Agents panel {theirs:.0f} ms")
    finally:
        desktop.close()


def idle(desktop):
    time.sleep(5)
    before = desktop.look()["frames"]
    assert before > 0, "the start's own frames were not counted"
    processes = desktop.sh("python3", "-c", SAMPLER, str(desktop.shell), str(IDLE_SECONDS)).strip()
    return f"{desktop.look()['frames'] - before} redraws of the bar, {processes}"


def approval_delays(desktop):
    """From the time that the hook took."""

    def waiting_since():
        turns = [
            turn
            for path in desktop.root.glob("hermes-harness/*.json")
            for turn in json.loads(path.read_text())["turns"]
        ]
        return next((turn["since"] for turn in turns if turn["state"] == "approval"), None)

    desktop.type_in_tmux("DANGER")
    delays = delays_since(desktop, eventually(waiting_since, 120))
    desktop.type_in_tmux("")
    desktop.turns("foreground")
    time.sleep(1)
    return delays


def host_delays(desktop, far):
    """From the time that a line with an approval is written to the receiver."""
    pid = far.process().pid
    os.mkfifo(desktop.home / "pipe")
    desktop.background("sh", "-c", f"{driver.PLUGIN}/scripts/hermes-harness receive box <pipe")
    delays = []
    with (desktop.home / "pipe").open("w", buffering=1) as pipe:
        for _ in range(APPROVALS):
            far.record_turn("s", "finished", pid)
            pipe.write(far.output())
            desktop.turns("foreground")
            time.sleep(2)
            far.record_turn("s", "approval", pid)
            line = far.output()
            sent_at = time.time()
            pipe.write(line)
            delays.append(delays_since(desktop, sent_at))
    return delays


def delays_since(desktop, start):
    """Until the icon's colour changed, and until the toast was sent, in ms."""
    time.sleep(1)
    desktop.turns("red")
    icon = desktop.look()["changedAt"] - start
    calls = re.findall(r"time=([\d.]+) .* member=Notify", "\n".join(desktop.lines("bus.log")))
    toast = float(calls[-1]) - start
    assert toast > 0, "no toast was sent"
    return icon * 1000, toast * 1000
