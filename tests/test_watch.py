import json
import select
import subprocess
import time

import pytest

from tests.support import eventually
from tests.support.machine import validated


@pytest.fixture
def watch(machine):
    def start(*args):
        command = machine.command("hermes-status", "--watch", *args)
        return machine.spawn(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)

    return start


def next_line(watcher):
    assert select.select([watcher.stdout], [], [], 15)[0], "nothing was printed"
    return watcher.stdout.readline().decode()


def test_it_prints_a_change_but_not_the_passing_of_time(machine, watch):
    watcher = watch("--interval", "1")
    assert validated(next_line(watcher))["activeModel"] == ""
    eventually(lambda: len(machine.lines("systemctl.log")) >= 6)
    machine.write("draft", "model: demo").replace(machine.root / "config.yaml")
    assert validated(next_line(watcher))["activeModel"] == "demo"


def test_the_companion_wakes_it_even_while_hermes_node_hangs(machine, watch):
    machine.program("hermes-node", "sleep 17")
    machine.run("hermes-companion", "install")
    watcher, pid = watch("--format", "waybar", "--interval", "3600"), machine.process().pid
    assert json.loads(next_line(watcher))["class"] == "ready"
    for state, expected in (("working", "working"), ("approval", "waiting")):
        machine.record_turn("s", state, pid)
        assert json.loads(next_line(watcher))["class"] == expected


def test_hiding_an_item_wakes_it(machine, watch):
    machine.jobs({"last_status": "error"})
    watcher = watch("--format", "line", "--interval", "3600")
    assert next_line(watcher) == "Hermes: 1 fault\n"
    machine.act("hide", machine.harness()["attention"][0]["id"])
    assert next_line(watcher) == "Hermes: Nothing new\n"


def test_the_nodes_answer_is_printed_when_it_comes(machine, watch):
    machine.program("hermes-node", 'until [ -e "$HOME/go" ]; do sleep 0.05; done; echo "a: online"')
    watcher = watch("--interval", "3600")
    assert validated(next_line(watcher))["nodesOnline"] == 0
    machine.write("go", "")
    assert validated(next_line(watcher))["nodesOnline"] == 1


def test_it_ends_quietly_with_its_reader(watch):
    watcher = watch("--interval", "3600")
    next_line(watcher)
    watcher.stdout.close()
    assert (watcher.wait(15), watcher.stderr.read()) == (0, b"")


def test_constant_ringing_costs_four_looks_a_second(machine, watch):
    machine.run("hermes-companion", "install")
    watcher = watch("--interval", "3600")
    next_line(watcher)
    began, looks = time.monotonic(), 0
    while looks < 16:
        machine.write("draft", f"model: m{time.time_ns()}").replace(machine.root / "config.yaml")
        machine.write(".hermes/hermes-harness/bell", "!")
        if select.select([watcher.stdout], [], [], 0.01)[0]:
            looks += bool(next_line(watcher))
    assert looks <= 4 * (time.monotonic() - began) + 8


def test_repeat_prints_at_each_interval_though_nothing_changes(watch):
    watcher = watch("--repeat", "--interval", "1")
    assert len({validated(next_line(watcher))["harness"]["generatedAt"] for _ in range(4)}) >= 3


def test_a_hosts_change_wakes_it_and_a_repeat_prints_nothing(machine, far, watch):
    machine.receive(far.output())
    watcher = watch("--interval", "1")
    assert validated(next_line(watcher))["harness"]["state"] == "ready"
    time.sleep(1)
    machine.receive(far.output())
    time.sleep(1.5)
    far.jobs({"last_status": "error"})
    machine.receive(far.output())
    assert validated(next_line(watcher))["harness"]["state"] == "trouble"
