"""What users stored with each release still opens, and means what it meant."""

import json
import time
from datetime import datetime

import jsonschema
import pytest

from hermes_harness.base import formats, shapes
from hermes_harness.base.environment import Environment
from hermes_harness.hosts import store as hosts
from hermes_harness.rules.status_object import Harness
from hermes_harness.store import hidden as hidden_file
from hermes_harness.store import news, outcomes, spending, visits, waking
from hermes_harness.store import notices as notices_file
from tests.support import RELEASED, RELEASES, trouble
from tests.support.machine import kill, kinds
from tests.support.plugin import Plugin

STATE = ".local/state/hermes-harness"
WIDGET = f"{STATE}/widget.json"


def sample(name, version="1.0"):
    return json.loads((RELEASED / version / name).read_text())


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


@pytest.mark.parametrize(("version", "count"), [("1.0", 4), ("1.1", 2)])
def test_its_status_can_be_notified_once(machine, version, count):
    line = json.dumps(sample("status.json", version))
    assert (len(machine.notify(line)), machine.notify(line)) == (count, [])


def test_the_companion_of_1_0_is_named_for_as_long_as_it_runs(machine):
    hermes = machine.process()
    live = {"pid": hermes.pid, "startTime": machine.start_ticks(hermes.pid)}
    machine.write(
        f".hermes/hermes-harness/{hermes.pid}-{time.time_ns()}.json", sample("companion.json") | live
    )
    harness = machine.harness()
    (problem,) = harness["problems"]
    assert f"pid {hermes.pid} runs the companion of release 1.0" in problem["message"]
    assert ("hermes-companion install" in problem["hint"], harness["attention"]) == (True, [])
    kill(hermes)
    assert machine.harness()["problems"] == []


def test_another_cause_is_news_although_release_1_0_gave_it_the_same_id(troubled):
    troubled.notify()
    assert hidden(troubled) == [True] * 6
    troubled.jobs({"last_status": "error", "last_error": "RuntimeError: Error code: 401 - no"})
    assert [item["detail"][-3:] for item in troubled.harness()["attention"] if not item["hidden"]] == ["401"]


def cut_to(found, released):
    """The data without the keys that the release did not have."""
    if isinstance(released, dict):
        return {key: cut_to(found[key], value) for key, value in released.items()}
    if isinstance(released, list):
        return [cut_to(*pair) for pair in zip(found, released, strict=True)]
    return found


@pytest.mark.parametrize(("name", "store"), [("hidden.json", hidden_file), ("notices.json", notices_file)])
def test_a_file_of_1_1_opens_whole(name, store):
    file = store.read(Environment({}), str(RELEASED / "1.1" / name))
    assert cut_to(shapes.dump(file), sample(name, "1.1")) == sample(name, "1.1")


FILES_OF_1_2 = {
    "hidden.json": hidden_file.HiddenFile,
    "notices.json": notices_file.NoticesFile,
    "news.json": news.NewsFile,
    "spending.json": spending.SpendingFile,
    "visits.json": visits.VisitsFile,
    "outcomes.json": outcomes.OutcomesFile,
    "waking.json": waking.Waking,
    "host.json": hosts.Delivery,
}


@pytest.mark.parametrize("name", FILES_OF_1_2)
def test_a_file_of_1_2_opens_whole(name):
    stored = sample(name, "1.2")
    file = formats.load(FILES_OF_1_2[name], stored["version"], stored, name)
    assert cut_to(shapes.dump(file), stored) == stored


def test_what_1_2_stored_shows_in_the_status(machine):
    for name in FILES_OF_1_2:
        machine.write(f"{STATE}/{name}".replace("host.", "hosts/box."), sample(name, "1.2"))
    pid = machine.process().pid
    live = {"pid": pid, "startTime": machine.start_ticks(pid)}
    machine.write(f".hermes/hermes-harness/p{pid}-0.json", sample("companion.json", "1.2") | live)
    machine.clocks["now"] = sample("host.json", "1.2")["receivedAt"]
    harness = machine.harness()
    approvals = {item["host"] for item in harness["attention"] if item["kind"] == "approval"}
    assert (harness["problems"], harness["news"], approvals) == (
        [],
        sample("news.json", "1.2")["news"],
        {None, "box"},
    )


def test_a_status_of_1_1_opens_whole():
    harness = sample("status.json", "1.1")["harness"]
    assert cut_to(shapes.dump(shapes.load(Harness, harness)), harness) == harness


@pytest.mark.parametrize(("name", "is_hidden"), [("hidden.json", True), ("notices.json", False)])
def test_what_1_1_hid_or_notified_is_not_sent(machine, name, is_hidden):
    trouble.furnish(machine, machine.process("hermes gateway run").pid)
    machine.write(f"{STATE}/{name}", (RELEASED / "1.1" / name).read_bytes())
    for _ in range(2):
        assert (hidden(machine), machine.notify()) == ([is_hidden] * 6, [])


def test_the_file_of_1_1s_companion_gives_the_sessions_that_it_gave_then(machine, database):
    then, pid = sample("status.json", "1.1")["harness"], machine.process().pid
    store = database()
    for row in then["sessions"]:
        store.session(row["id"], time.time() - datetime.fromisoformat(then["generatedAt"]).timestamp() + 9)
    live = {"pid": pid, "startTime": machine.start_ticks(pid)}
    machine.write(f".hermes/hermes-harness/p{pid}-0.json", sample("companion.json", "1.1") | live)
    machine.write(f".hermes/hermes-harness/p{pid}-0.lock", "")
    machine.clocks["now"] = datetime.fromisoformat(then["generatedAt"]).timestamp()

    def told(harness):
        return {
            row["id"]: (
                [row["turn"][field] for field in ("state", "seconds", "cause", "reason", "tool")],
                (row["activity"], row["context"], row["missed"] and row["missed"]["reason"]),
            )
            for row in harness["sessions"]
        }

    now = machine.harness()
    assert (told(now), kinds(now), now["problems"]) == (told(then), ["approval", "turn"], [])


def test_the_note_that_1_1_left_in_a_linked_profile_leads_to_the_root(machine):
    home = machine.write("linked/config.yaml", "model: demo").parent
    (machine.root / "profiles").mkdir()
    (machine.root / "profiles/linked").symlink_to(home)
    machine.run("hermes-companion", "install")
    note = sample("profile.json", "1.1") | {"folder": str(machine.root / "hermes-harness")}
    machine.write(home / "plugins/hermes-harness/profile.json", note)
    Plugin(home).approval()
    harness = machine.until(kinds)
    assert (harness["attention"][0]["profile"], harness["profiles"][1]["companionOutdated"]) == (
        "linked",
        False,
    )


@pytest.mark.parametrize("flags", [[], ["--private"]], ids=["plain", "private"])
def test_a_rich_status_fits_each_released_schema(troubled, far, database, flags):
    troubled.notify()
    for each in (far, troubled):
        database(each.root).session("s", 5, title="Plan", input_tokens=9, estimated_cost_usd=2)
        each.record_turn("s", "approval", each.process().pid)
        each.record_turn("t", "finished", each.process().pid, seconds=45, age=-2)
        each.write(".hermes/processes.json", "{")
    troubled.receive(far.output())
    troubled.notify()
    status = troubled.status("--budget=1", *flags)
    assert all(status["harness"][name] for name in ("attention", "news", "hosts", "problems", "cron"))
    for version in RELEASES:
        jsonschema.validate(status, sample("status.schema.json", version))
