"""The mark of a turn that has finished out of view: what clears it, and what brings it back."""

import time

import pytest

from hermes_harness.alerts import ledger
from hermes_harness.alerts.findings.happenings import finished_id
from hermes_harness.base.survey import Survey
from tests.support import eventually
from tests.support.callbacks import omarchy
from tests.support.records import NOW, ago, last_turn, session, table
from tests.support.stepper import Stepper

SHORT_AND_LONG = pytest.mark.parametrize("seconds", [2, 45])


def finished(seconds):
    return {"sessions": [session(surface="cli", turn=last_turn(seconds=seconds))]}


# What is so after a minute, and whether the mark then clears.
ARRIVALS = {
    "input in view": ({"in_view": True, "typed": 59}, True),
    "in view, where input is not observed": ({"in_view": True}, True),
    "in view, with no input since": ({"in_view": True, "typed": -5}, False),
    "in view, long after the last input": ({"in_view": True, "typed": 5}, False),
    "input elsewhere": ({"typed": 59}, False),
    "input on the lock screen": ({"in_view": True, "typed": 59, "away": True}, False),
    "perhaps in view": ({"in_view": None, "typed": 59}, False),
    "the next prompt": (
        {"sessions": [session(turn=last_turn(id="u", state="working", since=ago(-50)))]},
        True,
    ),
}


@pytest.mark.quick
@SHORT_AND_LONG
@table(("then", "clears"), ARRIVALS)
def test_what_clears_it(seconds, then, clears):
    stepper = Stepper()
    stepper.poll(0, **finished(seconds))
    stepper.poll(60, **finished(seconds) | then)
    assert stepper.listing().unseen == (set() if clears else {"t"})
    assert stepper.news() == [("finished", clears)] * (seconds > 30)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("at", "fields", "pause"),
    [(900, {"typed": 899}, 3), (900, {"typed": 800}, 15), (100, {}, 3), (900, {}, 15)],
)
def test_it_is_looked_for_often_only_while_the_user_may_well_come(at, fields, pause):
    stepper = Stepper()
    stepper.poll(0, **finished(2))
    stepper.poll(at, **finished(2), **fields)
    assert stepper.last.due_at == NOW + at + pause
    stepper.change(read_at=NOW + at)
    stepper.poll(at + 1, **finished(2), **fields)
    assert stepper.last.due_at is None


def test_news_that_is_unread_again_is_told_to_nobody(machine):
    def act(*words):
        ledger.STORE.edit(machine.environment(), lambda _: stepper.file.ledger)
        machine.act(*words)
        stepper.file.ledger = ledger.STORE.read(Survey(machine.environment()))

    machine.clocks["now"] = NOW + 1
    stepper = Stepper(has_phone=True)
    assert stepper.poll(0, typed=-1, **finished(45)) == "toast raised"
    act("read")
    assert stepper.poll(1, typed=-1, **finished(45)) == "withdraw ended"
    act("unread", "finished:t")
    act("unhide")
    assert [stepper.poll(at, typed=-1, away=True, **finished(45)) for at in (2, 90)] == ["", ""]
    assert (stepper.news(), stepper.listing().unseen) == ([("finished", False)], {"t"})
    act("read")
    assert stepper.poll(91, typed=-1, **finished(45)) == ""


def marks(machine):
    turns = {row["id"]: row["turn"] for row in machine.harness()["sessions"] if row["turn"]}
    return {name: finished_id(None, turn["id"]) for name, turn in turns.items() if turn["unseen"]}


def test_read_and_unread_take_several_marks(machine, desk, database):
    store = database()
    machine.notify()
    for name, seconds in {"a": 1, "b": 1, "c": 45}.items():
        store.session(name)
        machine.record_turn(name, "finished", desk.window()[1], seconds=seconds)
    machine.notify(mode="off")
    ids = marks(machine)
    machine.act("read", ids["a"], ids["c"])
    assert (list(marks(machine)), machine.harness()["unread"]) == (["b"], 0)
    machine.act("read")
    machine.notify(mode="off")
    assert marks(machine) == {}
    done = machine.run("hermes-harness", "unread", "gone", *ids.values())
    assert (done.returncode, "'gone'" in done.stderr) == (1, True)
    assert (marks(machine), machine.harness()["unread"]) == (ids, 1)


def test_switching_to_its_tmux_window_by_hand_clears_it(machine, desk, database):
    database().session("s")
    omarchy(machine)
    pid = int(desk.tmux("new-session -d -P -F '#{pane_pid}' 'sleep 600'"))
    desk.tmux("new-window 'sleep 600'")
    desk.look_at(desk.window("tmux", "-S", desk.socket, "attach")[0])
    eventually(lambda: desk.tmux("list-clients"))
    machine.record_turn("s", "finished", pid)
    machine.serve().ask(input={"at": time.time(), "isActive": True, "since": time.time() - 900})
    eventually(lambda: marks(machine))
    desk.tmux("previous-window")
    eventually(lambda: not marks(machine))
