"""A host's pipe under stress: loops, floods, large lines, several receivers and damaged files."""

import json
import subprocess
import time

import pytest

from tests.support import eventually
from tests.support.database import board
from tests.support.machine import RECORD, kinds, validated

STORED = ".local/state/hermes-harness/hosts/box.json"


def line_for_a_host(machine):
    watch = machine.spawn(
        *machine.command("hermes-status", "--watch", "--repeat"), stdout=subprocess.PIPE, text=True
    )
    return watch.stdout.readline()


def test_two_machines_that_watch_each_other_count_each_item_once(machine, far):
    for each in (machine, far):
        board(each.root / "kanban.db", *[(f"t{number}", "Task", None, "blocked") for number in range(30)])
    for _ in range(3):
        machine.receive(far.output())
        far.receive(machine.output())
    assert machine.output("--format=line").endswith(" 60 faults\n")
    sent = validated(line_for_a_host(far))["harness"]
    assert (sent["hosts"], len(sent["attention"]), sent["omitted"]["attention"]) == ([], 30, 0)


def test_a_line_always_fits_and_keeps_the_approval(machine, far, database):
    far.write(RECORD, {"padding": "x" * 900_000})
    for number in range(200):
        far.jobs(*[{"name": "🚀" * 40}] * 10, home=far.profile(f"p{number:03}"))
    database(far.root / "profiles/p199").session("s", 9000)
    far.record_turn("s", "approval", far.process().pid)
    line = line_for_a_host(far)
    validated(line)
    machine.receive(line)
    harness = machine.harness()
    (host,) = harness["hosts"]
    assert (kinds(harness), host["sessions"][0]["id"], host["profiles"][-1]["name"]) == (
        ["approval"],
        "s",
        "p199",
    )
    assert len(host["cron"]) + host["omitted"]["cron"] == 2000


def test_a_good_line_wins_over_any_number_of_others_after_it(machine, far):
    far.record_turn("s", "approval", far.process().pid)
    log = '{"level": "info", "harness": {}}\n'
    machine.run("hermes-harness", "receive", "box", stdin=log + far.output() + log * 30)
    assert kinds(machine.harness()) == ["approval"]


def test_the_newest_good_line_wins_whichever_receiver_has_it(machine, far):
    first, second = far.output(), far.output()
    slow = machine.spawn(
        *machine.command("hermes-harness", "receive", "box"), stdin=subprocess.PIPE, text=True
    )
    print(first, end="", file=slow.stdin, flush=True)
    eventually(lambda: machine.harness()["hosts"])
    far.record_turn("s", "approval", far.process().pid)
    machine.receive(far.output())
    slow.communicate(f"{second}a banner\n")
    assert kinds(machine.harness()) == ["approval"]


DAMAGE = {
    "a time in milliseconds": lambda stored: stored.update(receivedAt=time.time() * 1000),
    "a time that is none": lambda stored: stored["report"]["attention"][0].update(since="soon"),
    "no profile": lambda stored: stored["report"].update(profiles=[]),
    "too many problems": lambda stored: stored["report"].update(
        problems=[{"source": "s", "message": "m", "hint": "h", "profile": None}] * 31
    ),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_what_was_stored_is_checked_like_what_arrives(machine, far, damage):
    far.record_turn("s", "approval", far.process().pid)
    machine.receive(far.output())
    stored = json.loads((machine.home / STORED).read_text())
    damage(stored)
    machine.write(STORED, stored)
    assert "box.json cannot be used" in machine.problem("hosts")


def test_a_long_id_still_fits_the_schema(machine, far):
    status = far.status()
    status["harness"]["setup"]["id"] = "x" * 200
    machine.receive(json.dumps(status), name="n" * 64)
    assert machine.harness()["hosts"][0]["setup"]["id"].endswith("xxx")


@pytest.mark.parametrize("was_stored", [True, False])
def test_forget_leaves_nothing_of_a_killed_receiver(machine, far, was_stored):
    if was_stored:
        machine.receive(far.output())
    machine.receive(far.output(), name="box.json")
    leftover = machine.write(f"{STORED}.0123abcd.tmp", "a title")
    machine.act("forget", "box")
    assert [path.name for path in leftover.parent.iterdir()] == ["box.json.json"]
