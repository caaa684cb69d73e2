"""What the widget costs in a running shell, and how soon it shows an approval from real Hermes."""

import json
import re
import statistics
import time

from tests.benchmark.adapter import USUAL
from tests.desktop import driver
from tests.support import eventually, homes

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
        delays = [approval_delay(desktop) for _ in range(APPROVALS)]
        for name, target, samples in zip(
            ("icon", "toast"), (300, 400), zip(*delays, strict=True), strict=True
        ):
            median = statistics.median(samples)
            print(f"approval to {name}: median {median:.0f} ms (under {target}), worst {max(samples):.0f} ms")
    finally:
        desktop.close()


def idle(desktop):
    time.sleep(5)
    before = desktop.look()["frames"]
    assert before > 0, "the start's own frames were not counted"
    processes = desktop.sh("python3", "-c", SAMPLER, str(desktop.shell), str(IDLE_SECONDS)).strip()
    return f"{desktop.look()['frames'] - before} redraws of the bar, {processes}"


def approval_delay(desktop):
    """From the time that the hook took to the time at which the icon's colour changed, and the toast was
    sent, in ms.
    """

    def waiting_since():
        turns = [
            turn
            for path in desktop.root.glob("hermes-harness/*.json")
            for turn in json.loads(path.read_text())["turns"]
        ]
        return next((turn["since"] for turn in turns if turn["state"] == "approval"), None)

    desktop.type_in_tmux("DANGER")
    since = eventually(waiting_since, 120)
    time.sleep(1)
    desktop.turns("red")
    delay = (desktop.look()["changedAt"] - since) * 1000
    calls = re.findall(r"time=([\d.]+) .* member=Notify", "\n".join(desktop.lines("bus.log")))
    toast = (float(calls[-1]) - since) * 1000
    assert toast > 0, "no toast was sent"
    desktop.type_in_tmux("")
    desktop.turns("foreground")
    time.sleep(1)
    return delay, toast
