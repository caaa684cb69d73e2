"""The widget's watcher, and what all three ends of the loop share."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from hermes_harness.cli.serve import MAX_FRAME
from tests.support import clone, eventually, is_running
from tests.support.machine import kill

pytestmark = pytest.mark.every_python

FAILED = {"last_status": "error", "last_error": "Disk full"}
BAD_REQUESTS = [b"{", b"[]", b'{"protocol": 1}', b'{"protocol": 2, "notify": 7}', b"\xff", b"[" * 100_000]


def asked(machine):
    return sum("is-active" in line for line in machine.lines("systemctl.log"))


def test_it_answers_a_request_and_a_bell_and_ends_with_its_input(machine):
    machine.run("hermes-companion", "install")
    widget = machine.serve().ask()
    assert widget.frame()["state"] == "ready"
    machine.record_turn("s", "approval", machine.process().pid)
    assert widget.frame(lambda frame: frame["state"] == "waiting")["rightClick"] == ["go", "--waiting"]
    assert (len(eventually(lambda: machine.lines("toasts"))), widget.close()) == (1, 0)
    assert machine.notify() == []


def test_a_malformed_request_gets_an_error_and_ends_nothing(machine):
    widget = machine.serve()
    for request in BAD_REQUESTS:
        widget.process.stdin.write(request + b"\n")
        assert "does not understand" in widget.answer()["error"]
    assert widget.ask().frame()["state"] == "ready"


def test_its_settings_take_effect_and_a_bad_budget_is_named(machine):
    machine.jobs(FAILED | {"name": "SECRET"})
    widget = machine.serve().ask(privacy=True, budget="lots")
    frame = widget.frame()
    assert ("SECRET" in str(frame), "such as 50" in frame["warnings"][0]) == (False, True)
    assert eventually(lambda: machine.lines("toasts")) == ["Hermes: Scheduled job failed|"]
    frame = widget.ask(budget="$5").frame(lambda frame: not frame["private"])
    assert ("SECRET" in frame["tooltip"], "of the $5 budget" in str(frame), frame["warnings"]) == (
        True,
        True,
        [],
    )


def test_a_line_has_a_cap(machine, far):
    far.record_turns(
        [{"session": f"{'😀' * 190}{n}", "state": "working", "since": time.time()} for n in range(200)]
    )
    machine.receive(far.output())
    widget = machine.serve().ask(place="default@box")
    frame = widget.frame()
    assert len(json.dumps(frame, ensure_ascii=False).encode()) < MAX_FRAME
    assert frame["pages"]["Now"]["upper"][0]["remark"] == "and 182 more"  # with two notes on the setup


@pytest.mark.parametrize("end", ["its input ends", "TERM"])
def test_it_leaves_no_child(machine, end):
    machine.program("hermes-node", 'sleep 300 & echo $! $$ >"$HOME/children"; sleep 300')
    machine.write(
        ".config/hermes-harness/hooks/notice", '#!/bin/sh\necho $$ >"$HOME/hook"; /bin/sleep 300'
    ).chmod(0o755)
    machine.jobs(FAILED)
    widget = machine.serve().ask()
    children = eventually(lambda: machine.lines("children"))[0].split() + eventually(
        lambda: machine.lines("hook")
    )
    widget.process.terminate() if end == "TERM" else widget.process.stdin.close()
    assert widget.process.wait(30) == (128 + signal.SIGTERM if end == "TERM" else 0)
    eventually(lambda: not any(map(is_running, children)), 4)  # well before their own deadlines


def test_systemctl_is_asked_again_only_for_a_refresh_or_a_gateways_change(machine):
    def settled():
        for _ in range(2):
            widget.ask().frame()
            time.sleep(1.1)
        widget.ask().frame()
        return asked(machine)

    gateway = machine.gateway()
    machine.unit("hermes-gateway")
    widget = machine.serve()
    before = settled()
    assert settled() == before
    widget.ask("refresh")
    eventually(lambda: asked(machine) > before)
    before = settled()
    kill(gateway)
    widget.ask()
    eventually(lambda: asked(machine) > before)


def test_its_threads_and_descriptors_stay_level(machine, database):
    def counts():
        return [len(os.listdir(f"/proc/{widget.pid}/{name}")) for name in ("task", "fd")]

    store, widget = database(), machine.serve()
    widget.ask().frame()
    level = eventually(lambda: (found := counts())[0] == 1 and found)
    for number in range(1, 7):
        store.session(f"s{number}")
        machine.record_turns([{"session": "s1", "state": "approval", "since": time.time()}])
        widget.ask()
        eventually(lambda: len(machine.lines("toasts")) == number)  # noqa: B023
    eventually(lambda: counts() <= level)
    assert Path(f"/proc/{widget.pid}/task/{widget.pid}/children").read_text() == ""


def update(code):
    """Moves a module that is imported late, and changes a headline, in several steps."""
    package = code / "hermes_harness"
    (package / "hosts/merge.py").rename(package / "hosts/merging.py")
    time.sleep(0.5)
    for path in package.rglob("*.py"):
        text = path.read_text().replace(".merge import", ".merging import")
        text = text.replace("import merge", "import merging as merge")
        path.write_text(
            text.replace("{counts[state]} {state}", "Is updated").replace('"Hermes{JOINER', '"Updated{JOINER')
        )


def test_each_end_takes_up_an_update_and_loses_no_line(machine, far, tmp_path):
    code = clone(tmp_path / "plugin")
    pipe = {"stdout": subprocess.PIPE, "bufsize": 0}
    watch = machine.spawn(*machine.command("hermes-status", "--watch", "--format=line", code=code), **pipe)
    widget = machine.serve(code).ask(notify="off", privacy=True)
    notify = machine.spawn(
        *machine.command("hermes-harness", "notify", code=code), stdin=subprocess.PIPE, bufsize=0
    )
    notify.stdin.write(machine.output().encode())
    assert (watch.stdout.readline(), widget.frame()["state"]) == (b"Hermes: Ready\n", "ready")
    eventually((machine.home / ".local/state/hermes-harness/alerts.json").exists)
    time.sleep(1)

    update(code)
    far.jobs(FAILED)
    machine.receive(far.output())
    line = machine.output().encode()
    for half in (line[:100], line[100:]):
        notify.stdin.write(half)
        time.sleep(0.2)
    while (shown := watch.stdout.readline()) != b"Hermes: Is updated\n":
        assert shown == b"Hermes: Ready\n"
    assert widget.frame(lambda frame: frame["itemCount"])["headline"] == "Is updated · Private"
    assert eventually(lambda: machine.lines("toasts")) == ["Updated on box: Scheduled job failed|"]
