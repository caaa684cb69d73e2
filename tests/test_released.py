"""What users stored with release 1.0 still opens, and means what it meant."""

import json
import time

import pytest

from tests.support import RELEASED, trouble
from tests.support.machine import kinds

WIDGET = ".local/state/hermes-harness/widget.json"


def sample(name):
    return json.loads((RELEASED / "1.0" / name).read_text())


@pytest.fixture
def troubled(machine):
    trouble.furnish(machine, machine.process("hermes gateway run").pid)
    machine.write(WIDGET, (RELEASED / "1.0/widget.json").read_bytes())
    return machine


def hidden(machine):
    return [item["hidden"] for item in machine.harness()["attention"]]


def test_what_the_widget_hid_stays_hidden_through_every_act(troubled):
    assert (kinds(troubled.harness()), hidden(troubled)) == (trouble.KINDS, [True] * 6)
    troubled.notify()
    troubled.act("unhide", troubled.harness()["attention"][0]["id"])
    troubled.notify()
    assert hidden(troubled) == [False] + [True] * 5
    assert (troubled.home / WIDGET).read_bytes() == (RELEASED / "1.0/widget.json").read_bytes()


def test_what_the_widget_notified_is_not_sent_again(troubled):
    troubled.write(WIDGET, sample("widget.json") | {"hidden": []})
    assert (hidden(troubled), troubled.notify()) == ([False] * 6, [])


def test_what_the_old_widget_hides_after_the_update_counts_too(troubled):
    troubled.write(WIDGET, sample("widget.json") | {"hidden": sample("widget.json")["hidden"][:1]})
    troubled.act("unhide")
    troubled.write(WIDGET, sample("widget.json"))
    assert hidden(troubled) == [False] + [True] * 5


def test_its_status_can_be_notified(machine):
    assert len(machine.notify(json.dumps(sample("status.json")))) == 4


def test_its_companions_file_is_read(machine):
    state, pid = sample("companion.json"), machine.process().pid
    live = {"pid": pid, "startTime": machine.start_ticks(pid)}
    machine.write(f".hermes/hermes-harness/{pid}-{time.time_ns()}.json", state | live)
    (item,) = machine.harness()["attention"]
    assert (item["kind"], item["sessionId"]) == ("approval", state["sessions"][0]["id"])


def test_another_cause_is_news_although_release_1_0_gave_it_the_same_id(troubled):
    troubled.notify()
    assert hidden(troubled) == [True] * 6
    troubled.jobs({"last_status": "error", "last_error": "RuntimeError: Error code: 401 - no"})
    assert [item["detail"][-3:] for item in troubled.harness()["attention"] if not item["hidden"]] == ["401"]
