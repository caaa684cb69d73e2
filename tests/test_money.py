"""What each session and job has cost, and a budget that a deletion cannot undo."""

import shutil
import time

import pytest

RUN = "cron_job0_20270101_00000{}"


@pytest.fixture
def store(database):
    return database()


def spend(store, name, cost, age=0, **columns):
    store.session(name, None, **columns)
    store.call(name, 100, age, cost=cost)


def test_a_sessions_cost_has_its_links_subagents_and_side_calls_but_not_its_branches(machine, store):
    spend(store, "first", 1, age=90 * 86_400, end_reason="compression")
    spend(store, "chat", 2, parent_session_id="first", title="SECRET plan")
    store.call("chat", 10, cost=0.25, task="title")
    spend(store, "helper", 4, parent_session_id="chat", source="subagent")
    spend(store, "its helper", None, parent_session_id="helper", source="subagent")
    spend(store, "branch", 0.5, parent_session_id="chat", model_config='{"_branched_from": "chat"}')
    spend(store, "free", None)
    machine.jobs({"name": "SECRET digest"}, {})
    for number in range(3):
        spend(store, RUN.format(number), 3, source="cron")
    spend(store, "run's helper", 1, parent_session_id=RUN.format(0), source="subagent")

    harness = machine.harness()
    costs = {row["id"]: (row["costUsd"], row["costPartial"]) for row in harness["sessions"]}
    assert costs == {"chat": (7.25, True), "branch": (0.5, False), "free": (None, False)}
    assert [job["monthCostUsd"] for job in harness["cron"]] == [10, 0]
    month = harness["usage"]["month"]
    assert [(row["sessionId"], row["jobId"], row["title"], row["costUsd"]) for row in month["top"]] == [
        (None, "job0", "SECRET digest", 10),
        ("chat", None, "SECRET plan", 6.25),
        ("branch", None, "branch", 0.5),
        ("free", None, "free", None),
    ]
    assert (month["costUsd"], "cost unknown  free" in machine.output("--format=text")) == (16.75, True)
    private = [machine.output("--private", f"--format={view}") for view in ("json", "text", "waybar")]
    assert [
        word for word in ("SECRET", "$", "7.25", "6.25", 'Usd":1', 'Usd":0') if word in str(private)
    ] == []


@pytest.mark.parametrize("flags", [[], ["--private"]])
def test_deleting_a_session_does_not_undo_the_budget(machine, store, flags):
    def month():
        machine.notify(machine.output("--budget=10", *flags))
        shutil.rmtree(machine.home / ".cache")
        found = machine.harness("--budget=10")["usage"]["month"]
        return found["costUsd"], found["removedUsd"], found["budgetReached"]

    spend(store, "kept", 1)
    spend(store, "deleted", 7.5)
    assert month() == (8.5, 0, 80)
    store.db.execute("DELETE FROM sessions WHERE id = 'deleted'")
    assert month() == (1, 7.5, 80)
    store.call("kept", 100, cost=2)
    assert month() == (3, 7.5, 100)
    assert len(machine.lines("toasts")) == 2


def removed(machine):
    machine.notify()
    return machine.harness()["usage"]["month"]["removedUsd"]


def test_a_deletion_counts_although_a_new_session_has_used_more_tokens(machine, store):
    spend(store, "deleted", 7.5)
    machine.notify()
    store.db.execute("DELETE FROM sessions")
    store.session("new")
    store.call("new", 5000, cost=0.5)
    assert removed(machine) == 7


def test_a_retry_that_moves_the_estimate_to_last_month_has_removed_nothing(machine, store):
    store.session("long", None, started_at=time.time() - 41 * 86_400)
    for age in (40 * 86_400, 0, 0):
        store.call("long", 100, age, cost=1)
    machine.notify()
    store.db.execute("DELETE FROM messages WHERE id = 3")
    assert (removed(machine), machine.harness()["usage"]["month"]["costUsd"]) == (0, 1.5)


def test_what_was_removed_outlasts_its_profile(machine, database):
    work = database(machine.profile("work"))
    spend(work, "deleted", 7.5)
    machine.notify()
    work.db.execute("DELETE FROM sessions")
    machine.notify()
    shutil.rmtree(work.path.parent)
    assert removed(machine) == 7.5


def test_a_database_that_is_away_for_a_while_has_removed_nothing(machine, store):
    spend(store, "s", 5)
    store.close()
    machine.notify()
    moved = store.path.rename(machine.home / "moved")
    machine.notify()
    moved.rename(store.path)
    assert machine.harness()["usage"]["month"]["removedUsd"] == 0


def test_the_next_month_starts_with_nothing_removed(machine, store):
    spend(store, "s", 5)
    machine.notify()
    path = machine.home / ".local/state/hermes-harness/spent.json"
    store.db.executescript("DELETE FROM sessions; DELETE FROM session_model_usage")
    assert machine.harness()["usage"]["month"]["removedUsd"] == 5
    machine.write(path, path.read_text().replace(time.strftime('"%Y-%m"'), '"2001-01"'))
    assert machine.harness()["usage"]["month"]["removedUsd"] == 0


@pytest.mark.parametrize("days", [-32, 32])
def test_a_poll_with_the_clock_in_another_month_forgets_nothing_that_was_removed(machine, store, days):
    spend(store, "s", 5)
    machine.notify()
    store.db.executescript("DELETE FROM sessions; DELETE FROM session_model_usage")
    spend(store, "t", 1)
    machine.notify()
    machine.clocks["now"] = time.time() + days * 86_400
    machine.notify_here()
    del machine.clocks["now"]
    assert machine.harness()["usage"]["month"]["removedUsd"] == 4


def test_the_sum_follows_a_corrected_cost_within_a_day_however_busy_the_machine_is(machine, store):
    noon = time.mktime((*time.localtime()[:2], 10, 12, 0, 0, 0, 0, -1))

    def cost_after(hours):
        machine.clocks["now"] = now = noon + hours * 3600
        store.session(f"s{hours}", time.time() - now)
        return machine.harness()["usage"]["month"]["costUsd"]

    store.session(
        "old", time.time() - noon + 7 * 86_400, input_tokens=9, estimated_cost_usd=9, cost_status="estimated"
    )
    assert [cost_after(hours) for hours in range(10)] == [9] * 10
    store.db.execute("UPDATE sessions SET estimated_cost_usd = 2 WHERE id = 'old'")
    assert [cost_after(hours) for hours in range(10, 35)][-1] == 2
