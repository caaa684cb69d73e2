"""What users stored with each release still opens, and means what it meant."""

import json
import time
from datetime import datetime

import jsonschema
import pytest

from hermes_harness import waking
from hermes_harness.alerts import ledger
from hermes_harness.alerts.phone import settings
from hermes_harness.base import shapes
from hermes_harness.base.survey import Survey
from hermes_harness.hosts import store
from hermes_harness.migrate import spent
from hermes_harness.money.amounts import summed
from tests.support import RELEASED, RELEASES, trouble
from tests.support.callbacks import PHONE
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
    assert not (troubled.home / WIDGET).exists()


def test_what_the_widget_notified_is_not_sent_again(troubled):
    troubled.write(WIDGET, sample("widget.json") | {"hidden": []})
    assert (hidden(troubled), troubled.notify()) == ([False] * 6, [])


@pytest.mark.parametrize("version", ["1.0", "1.1"])
@pytest.mark.parametrize("command", [["notify"], ["receive", "box"]])
def test_a_status_from_before_1_2_is_named_with_its_remedy(machine, version, command):
    done = machine.run("hermes-harness", *command, stdin=json.dumps(sample("status.json", version)))
    assert (done.returncode, "before 1.2; update Hermes Harness" in done.stderr) == (1, True)
    if "receive" in command:
        assert "before 1.2; update Hermes Harness" in machine.problem("hosts")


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


@pytest.mark.parametrize("version", ["1.1", "1.2", "1.3"])
def test_a_stored_host_opens_whole(version):
    stored = sample("host.json", version)
    opened = shapes.dump(store.load(str(RELEASED / version / "host.json")))
    assert cut_to(opened, stored) == stored


def test_the_files_of_1_3_open_whole(machine):
    machine.write(f"{STATE}/alerts.json", sample("alerts.json", "1.3"))
    machine.write(PHONE, sample("phone.json", "1.3"))
    survey = Survey(machine.environment())
    for name, opened in (("alerts", ledger.STORE.read(survey)), ("phone", settings.gather(survey).value)):
        stored = sample(f"{name}.json", "1.3")
        assert cut_to(shapes.dump(opened), stored) == stored


def test_the_book_of_1_3_opens_whole(machine, capsys):
    machine.write(f"{STATE}/spent-{machine.harness()['root']}.db", (RELEASED / "1.3/spent.db").read_bytes())
    machine.clocks["now"] = datetime(2027, 2, 15).timestamp()
    expected = {
        "2026-12": [("shop", 150, 4.75, False)],
        "2027-01": [("shop", 200, 4.75, True), ("api", 100, 1, False)],
    }
    for month, rows in expected.items():
        machine.act("usage", f"--month={month}", "--by=project", "--format=json")
        found = json.loads(capsys.readouterr().out)
        assert [(row["name"], row["tokens"], row["costUsd"], row["costPartial"]) for row in found] == rows


def stored_by_1_2(machine):
    for name in ("hidden", "notices", "news", "spending", "visits", "outcomes", "waking", "host"):
        machine.write(f"{STATE}/{name}.json".replace("host.", "hosts/box."), sample(f"{name}.json", "1.2"))


@pytest.mark.parametrize("is_written", [False, True], ids=["on reading", "after the first write"])
def test_the_files_of_1_2_open_whole(machine, is_written):
    stored_by_1_2(machine)
    then = {name: sample(f"{name}.json", "1.2") for name in ("hidden", "notices", "spending", "waking")}
    machine.clocks |= {"asleep": then["waking"]["asleep"], "awake": then["waking"]["awake"] + 7}
    env = machine.environment()
    if is_written:
        assert ledger.STORE.edit(env, lambda same: same)
    names = {path.stem for path in (machine.home / STATE).glob("*.json")}
    assert (names == {"alerts", "spending", "waking"}) == is_written

    opened = shapes.dump(ledger.STORE.read(Survey(env)))
    alerts = {alert["id"]: alert for alert in opened["alerts"]}
    assert {each: alert["since"] for each, alert in alerts.items()} == then["notices"]["sent"]
    assert {each: alert["hiddenAt"] for each, alert in alerts.items() if alert["hiddenAt"]} == then["hidden"][
        "hidden"
    ]
    for each, shown in then["notices"]["shown"].items():
        assert alerts[each]["told"]["toast"]["toast"].items() <= shown.items()
    for each, provenance in then["notices"]["provenance"].items():
        assert provenance.items() <= alerts[each].items()
    assert opened["skipUntil"] == sample("visits.json", "1.2")["skipUntil"]
    assert opened["outcomes"] == sample("outcomes.json", "1.2")["outcomes"]
    ((root, _),) = then["spending"]["roots"].items()
    (removed,) = spent.removed(Survey(env), root)
    assert (removed.day, removed.profile, summed([removed]).usd) == ("2026-12", "default", 7.5)
    assert round(waking.seconds_awake(Survey(env), waking.steps(env))) == 7


def test_a_damaged_file_of_1_2_costs_only_itself(machine):
    stored_by_1_2(machine)
    machine.clocks["now"] = sample("host.json", "1.2")["receivedAt"]
    machine.write(f"{STATE}/hidden.json", "{")
    assert ("hidden.json" in machine.problem("alerts"), len(machine.harness()["news"])) == (True, 1)
    machine.act("unhide")
    assert ("hidden.json.damaged" in machine.problem("store"), len(machine.harness()["news"])) == (True, 1)


def test_what_1_2_stored_shows_in_the_status(machine):
    stored_by_1_2(machine)
    pid = machine.process().pid
    live = {"pid": pid, "startTime": machine.start_ticks(pid)}
    machine.write(f".hermes/hermes-harness/p{pid}-0.json", sample("companion.json", "1.2") | live)
    machine.clocks["now"] = sample("host.json", "1.2")["receivedAt"]
    harness = machine.harness()
    approvals = {item["host"] for item in harness["attention"] if item["kind"] == "approval"}
    assert (harness["problems"], harness["news"], approvals) == (
        [],
        [entry | {"project": None, "branch": None} for entry in sample("news.json", "1.2")["news"]],
        {None, "box"},
    )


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
        each.write(".hermes/pending/memory/1.json", {})
        each.write(".hermes/processes.json", "{")
    troubled.receive(far.output())
    troubled.notify()
    status = troubled.status("--budget=1", *flags)
    assert all(status["harness"][name] for name in ("attention", "news", "hosts", "problems", "cron"))
    for version in [*RELEASES, "1.3"]:
        jsonschema.validate(status, sample("status.schema.json", version))
