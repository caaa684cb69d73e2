"""What the widget's watcher costs: the CPU of a refresh beside release 1.2's, and its memory over time."""

import os
import resource
import statistics
import subprocess
import time
from pathlib import Path

from hermes_harness.alerts import ledger
from hermes_harness.base.survey import Survey
from tests.benchmark.adapter import USUAL, Subject
from tests.support import REPO, eventually
from tests.support.callbacks import Ntfy, ask, untouched
from tests.support.machine import Served

INTERVAL = 15
OPEN = "20 sessions are open in 10 repositories"
POLLS, ALERTS = 5000, 500
# The watcher without its limit of polls a second.
UNTHROTTLED = """
import sys
sys.path[:0] = [sys.argv[1]] * 2
sys.argv = [f"{sys.argv[1]}/scripts/hermes-status", "--serve"]
sys.dont_write_bytecode = True
sys.pycache_prefix = f"{__import__('os').environ['HOME']}/.cache/hermes-harness/bytecode"
from hermes_harness import launch, loop
loop.POLLS_A_SECOND = 1000
launch.launch("hermes_harness.cli.status", "entry_point")
"""


def cpu_of(pid):
    """The milliseconds of a process, with those of the children that it has waited for."""
    children = sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[13:15]))
    return 1000 * time.clock_gettime(~pid << 3 | 2) + children * 1000 / os.sysconf("SC_CLK_TCK")


def cpu_of_a_run(argv, env):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(argv, env=env, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def serve(subject, argv):
    subject.program("notify-send", "echo 7")
    return Served(subject.spawn(*argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0))


def report(scratch, python, earlier, rounds):
    push_delay(Subject(scratch / "phone", python, USUAL), python, rounds)
    refresh_cost(scratch, python, earlier, rounds)
    memory(Subject(scratch / "memory", python, USUAL), python)


def push_delay(subject, python, rounds):
    """From an escalation, as the ledger dates it, until a subscriber of a real ntfy has the push."""
    server = Ntfy(subject).start().set_up()
    widget = serve(subject, [python, "-I", REPO / "scripts/hermes-status", "--serve"])
    delays = []
    with server.subscription() as stream:
        for _ in range(rounds):
            ask(subject)
            widget.ask(input=untouched(200), sound=False)
            next(line for line in stream if b'"message"' in line)
            arrived_at = time.time()
            alerts = ledger.STORE.read(Survey(subject.environment())).alerts
            delays.append(1000 * (arrived_at - max(alert.escalated_at or 0 for alert in alerts)))
    figures = f"median {statistics.median(delays):.0f} ms, worst {max(delays):.0f} ms"
    print(f"an escalation until ntfy has its push: {figures} (median under 1,000)")
    subject.close()


def refresh_cost(scratch, python, earlier, rounds):
    """At the widget's own pace, so that systemctl is asked as often as it really is."""
    cases = {"nothing has changed": 0.1, "the database changes": 0.2, OPEN: 0.1}
    old = {case: Subject(scratch / f"old {case}", python, USUAL, code=earlier) for case in cases}
    new = {case: Subject(scratch / f"new {case}", python, USUAL) for case in cases}
    old[OPEN].open_sessions()
    new[OPEN].open_sessions()
    for subject in new.values():
        Ntfy(subject).set_up()
    poll = [python, "-I", earlier / "scripts/widget-poll", "attention", "--sound", "--skip-nodes"]
    widgets = {
        case: serve(new[case], [python, "-I", REPO / "scripts/hermes-status", "--serve"]) for case in cases
    }
    then, began = dict.fromkeys(cases, 0), {}
    for number in range(-3, rounds):
        started_at = time.monotonic()
        for case, widget in widgets.items():
            if number == 0:
                then[case], began[case] = 0, cpu_of(widget.pid)
            for subject in (old[case], new[case]) if "database" in case else ():
                subject.change()
            widget.ask(input=untouched(), budget="500").frame()
            time.sleep(0.5)
            then[case] += cpu_of_a_run(poll, old[case].env)
        time.sleep(max(0, started_at + (INTERVAL if number >= 0 else 3) - time.monotonic()))
    for case, target in cases.items():
        now = cpu_of(widgets[case].pid) - began[case]
        figures = f"{now / rounds:.1f} ms against {then[case] / rounds:.0f}: {now / then[case]:.3f}"
        print(f"CPU of the widget's refresh when {case}: {figures} (at most {target})")
    for subject in [*old.values(), *new.values()]:
        subject.close()


def memory(subject, python):
    subject.write(".config/hermes-harness/hooks/notice", '#!/bin/sh\necho >>"$HOME/hooked"').chmod(0o755)
    Ntfy(subject).start().set_up()
    subject.warm_up()
    subprocess.run(
        [python, "-I", REPO / "scripts/hermes-status", "--serve"], env=subject.env, input=b"", check=True
    )
    widget = serve(subject, [python, "-I", "-c", UNTHROTTLED, REPO])
    for number in range(1, POLLS + 1):
        step, count = number % (POLLS // ALERTS), -(-number // (POLLS // ALERTS))
        if step in (1, 6):
            subject.change()
            subject.record_turns([{"session": "s", "state": "approval", "since": time.time()}] * (step == 1))
        widget.ask(input=untouched(200), sound=False).frame()
        if step in (5, 0):
            eventually(lambda: len(subject.lines("hooked")) == 2 * count - (step == 5))  # noqa: B023
        if number % 1000 == 0:
            time.sleep(2)
            status = dict(
                line.split(":", 1) for line in Path(f"/proc/{widget.pid}/status").read_text().splitlines()
            )
            megabytes = int(status["VmRSS"].split()[0]) * 1024 / 1e6
            descriptors = len(os.listdir(f"/proc/{widget.pid}/fd"))
            counts = f"{status['Threads'].strip()} threads, {descriptors} descriptors"
            print(
                f"after {number} polls and {count} alerts: {megabytes:.1f} MB (at most 30), {counts}",
                flush=True,
            )
    subject.close()
