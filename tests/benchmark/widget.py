"""What the widget costs in a running shell, and how soon it shows an approval, from here or from a host."""

import json
import os
import re
import statistics
import time

from tests.benchmark.adapter import USUAL
from tests.desktop import driver
from tests.support import eventually, homes
from tests.support.machine import Machine

APPROVALS = 11
IDLE_SECONDS = 60

# Prints how often the shell had a child of ours, in how many separate spells, and the shell's own CPU time.
SAMPLER = """
import sys, time
shell, seconds = sys.argv[1], float(sys.argv[2])
read = lambda pid, name: open(f"/proc/{pid}/{name}").read()
cpu = lambda: 10 * sum(map(int, read(shell, "stat").rpartition(") ")[2].split()[11:13]))
def ours():
    try:
        return any("hermes" in read(pid, "cmdline") for pid in read(shell, f"task/{shell}/children").split())
    except OSError:
        return False
start, seen, end = cpu(), [], time.monotonic() + seconds
while time.monotonic() < end:
    seen.append(ours())
    time.sleep(0.01)
spells = sum(now and not before for before, now in zip([False, *seen], seen))
print(f"{spells} runs of ours, alive {sum(seen) / len(seen):.1%} of the time, shell CPU {cpu() - start} ms")
"""


def report(scratch):
    print("host:", "the real Omarchy shell" if driver.REAL_OMARCHY else "the stand-in")
    desktop = driver.Desktop(scratch / "desktop")
    far = Machine(scratch / "far").install()
    try:
        desktop.service = "omarchy" if driver.REAL_OMARCHY else "mako"
        desktop.use_real_hermes()
        homes.history(desktop.root / "profiles/history", USUAL)
        desktop.start()
        for present in (False, True):
            desktop.settings(present=present)
            desktop.restart_shell(widgets=int(present))
            print(f"idle {IDLE_SECONDS} s {'with' if present else 'without'} the widget: {idle(desktop)}")
        desktop.open_hermes_in_tmux()
        desktop.background("dbus-monitor", "member=Notify", log="bus.log")
        summarise("approval", [approval_delays(desktop) for _ in range(APPROVALS)], (300, 400))
        summarise("a host's line", host_delays(desktop, far), (500, 500))
    finally:
        desktop.close()
        far.close()


def summarise(event, delays, targets):
    for name, target, samples in zip(("icon", "toast"), targets, zip(*delays, strict=True), strict=True):
        median = statistics.median(samples)
        print(f"{event} to {name}: median {median:.0f} ms (under {target}), worst {max(samples):.0f} ms")
    ratio = statistics.median(toast / icon for icon, toast in delays)
    print(f"{event}, toast / icon: {ratio:.2f} (for an approval, at most 1.5)")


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
    homes.history(far.root, USUAL)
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
