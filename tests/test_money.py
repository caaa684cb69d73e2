"""What each session and job has cost, and a budget that a deletion cannot undo."""

import json
import os
import shutil
import sqlite3
import time
from contextlib import closing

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


def delete(store, name):
    for table, key in (("sessions", "id"), ("session_model_usage", "session_id"), ("messages", "session_id")):
        store.db.execute(f"DELETE FROM {table} WHERE {key} = ?", [name])


def figures(machine, *flags):
    machine.notify_here()
    month = machine.harness(*flags)["usage"]["month"]
    return month["costUsd"], month["removedUsd"]


def test_a_session_that_comes_back_from_a_backup_counts_once(machine, store):
    spend(store, "s", 60)
    with closing(sqlite3.connect(":memory:")) as backup:
        store.db.backup(backup)
        assert figures(machine) == (60, 0)
        delete(store, "s")
        assert figures(machine) == (0, 60)
        backup.backup(store.db)
    assert figures(machine) == (60, 0)


def test_a_profile_that_is_renamed_counts_once_and_one_that_is_deleted_still_counts(machine, database):
    work = database(machine.profile("work"))
    spend(work, "s", 60)
    work.close()
    assert figures(machine) == (60, 0)
    renamed = work.path.parent.rename(machine.root / "profiles/old")
    database(machine.profile("work"))
    assert figures(machine) == (60, 0)
    shutil.rmtree(renamed)
    assert figures(machine) == (0, 60)


def test_a_correction_beside_a_new_session_has_removed_nothing(machine, store):
    spend(store, "s", 9, age=99)
    for number in range(40):
        spend(store, f"later{number}", 0)
    for _ in range(2):  # the first save makes the cache anew
        machine.notify_here()
    for table in ("sessions", "session_model_usage"):
        store.db.execute(f"UPDATE {table} SET estimated_cost_usd = 2 WHERE estimated_cost_usd = 9")
    spend(store, "new", 0.5)
    assert (figures(machine), machine.harness("--budget=10")["usage"]["month"]["budgetReached"]) == (
        (2.5, 0),
        None,
    )


LAST_MONTH = 35 * 86_400


@pytest.mark.parametrize("is_watched", [False, True])
@pytest.mark.parametrize("had_the_usage_table", ["never", "since this month", "always"])
def test_last_months_cost_stays_there_when_a_model_with_no_price_goes_on(
    machine, store, is_watched, had_the_usage_table
):
    store.session("s", None, started_at=time.time() - LAST_MONTH - 9)
    store.call("s", 1000, LAST_MONTH, cost=1.89)
    if had_the_usage_table != "always":
        store.db.execute("DELETE FROM session_model_usage")
    if is_watched:
        machine.notify_here()
    for age in (2, 1):
        store.call("s", 1000, age, model="local")
    if had_the_usage_table == "never":
        store.db.execute("DROP TABLE session_model_usage")
    harness = machine.harness()
    month, (session,) = harness["usage"]["month"], harness["sessions"]
    assert (month["tokens"], month["costUsd"]) == (2000, None)
    assert (session["costUsd"], session["costPartial"]) == (1.89, True)


@pytest.mark.parametrize("is_watched", [False, True])
def test_replies_that_a_compression_stores_again_move_nothing_into_this_month(machine, store, is_watched):
    store.db.execute("ALTER TABLE messages ADD COLUMN active DEFAULT 1")
    store.session("s", None, started_at=time.time() - LAST_MONTH - 99)
    for number in range(8):
        store.call("s", 1000, LAST_MONTH + 9 - number, reply=f"Reply {number}")
    if is_watched:
        machine.notify_here()
    store.call("s", 1000, 9, reply="Today's")
    store.db.execute("UPDATE messages SET active = 0")
    for number, text in enumerate(["A summary", "Reply 6", "Reply 7", "Today's"]):
        query = "INSERT INTO messages (session_id, role, content, timestamp) VALUES ('s', ?, ?, ?)"
        store.db.execute(query, ["assistant" if number else "user", text, int(time.time()) + number * 1e-6])
    store.call("s", 1000, reply="After it")
    assert machine.harness()["usage"]["month"]["tokens"] == 2000


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"input_tokens": 1050, "estimated_cost_usd": -1050, "cost_status": "estimated"}, None),
        ({"input_tokens": 1050, "estimated_cost_usd": 1e300, "cost_status": "estimated"}, None),
        ({"input_tokens": 1050, "actual_cost_usd": "dear", "cost_status": "actual"}, None),
        ({}, None),
        ({"cost_status": "included"}, 0),
        ({"input_tokens": 1050, "estimated_cost_usd": 0, "cost_status": "estimated"}, 0),
    ],
    ids=["negative", "absurd", "no number", "no counts", "no counts on a plan", "free"],
)
def test_a_cost_that_cannot_be_known_is_not_zero(machine, store, columns, expected):
    store.session("s", 0, **columns)
    harness = machine.harness()
    assert (harness["usage"]["month"]["costUsd"], harness["sessions"][0]["costUsd"]) == (expected, expected)


def test_a_nonsense_price_spoils_nothing_that_was_seen_before_it(machine, store):
    spend(store, "s", 2)
    machine.notify_here()
    store.call("s", 100, cost=-1050)
    for _ in range(2):
        machine.notify_here()
        shutil.rmtree(machine.home / ".cache")
        month = machine.harness()["usage"]["month"]
        assert (month["costUsd"], month["costPartial"]) == (2, True)


def test_a_session_that_goes_on_with_no_counts_is_unknown_in_each_month(machine, store):
    store.session("s", LAST_MONTH)
    assert figures(machine) == (0, 0)
    for role in ("user", "assistant"):
        store.message("s", role=role)
    assert figures(machine) == (None, 0)
    delete(store, "s")
    assert figures(machine) == (0, None)


def test_an_older_backup_takes_a_session_back_and_what_it_then_adds_is_new(machine, store):
    store.session("s", None, started_at=time.time() - LAST_MONTH - 9)
    store.call("s", 200, LAST_MONTH, cost=20)
    with closing(sqlite3.connect(":memory:")) as backup:
        store.db.backup(backup)
        store.call("s", 400, 9, cost=40)
        machine.notify_here()
        backup.backup(store.db)
    assert figures(machine) == (0, 0)
    store.call("s", 50, cost=5)
    assert (figures(machine), machine.harness()["sessions"][0]["costUsd"]) == ((5, 0), 25)


def test_a_request_that_gets_the_id_of_a_deleted_one_is_another(machine, store):
    for cost, age in ((60, 99), (5, 0)):
        delete(store, "api-1")
        spend(store, "api-1", cost, source="api_server", started_at=time.time() - age)
        machine.notify_here()
    (found,) = json.loads(machine.run("hermes-harness", "find", "api-1").stdout)
    assert (figures(machine), found["costUsd"]) == ((5, 60), 5)


def test_a_session_that_comes_back_with_its_own_row_alone_keeps_its_months(machine, store):
    store.session("s", None, started_at=time.time() - LAST_MONTH - 9)
    for age, cost in ((LAST_MONTH, 50), (0, 10)):
        store.call("s", 100, age, cost=cost)
        machine.notify_here()
    store.db.execute("DELETE FROM session_model_usage")
    assert figures(machine) == (10, 0)


def test_a_side_call_counts_alike_in_the_list_and_in_the_month(machine, store):
    spend(store, "s", 1)
    store.call("s", 50, task="title")
    harness = machine.harness()
    month = harness["usage"]["month"]
    (found,) = json.loads(machine.run("hermes-harness", "find", "s").stdout)
    assert {each["tokens"] for each in (harness["sessions"][0], found, month, month["top"][0])} == {150}


def test_a_worktree_that_has_been_removed_still_counts_to_its_repository(machine, store):
    api = machine.repository("acme/api")
    machine.git(api, "worktree", "add", "../../topic")
    for name, cost, folder in (("a", 1, "acme/api/src"), ("b", 2, "topic"), ("c", 4, "client/api")):
        spend(store, name, cost, cwd=str(machine.home / folder))
    spend(store, "helper", 0.5, parent_session_id="b", source="subagent")
    spend(store, "chat", 0.25)
    machine.notify_here()
    shutil.rmtree(machine.home / "topic")
    shutil.rmtree(machine.home / ".cache")
    projects = machine.harness()["usage"]["month"]["projects"]
    assert [(row["name"], row["costUsd"]) for row in projects] == [
        ("client/api", 4),
        ("acme/api", 3.5),
        (None, 0.25),
    ]
    assert "api" not in str(machine.harness("--private")["usage"])


@pytest.mark.parametrize("name", ["spending", "spent"])
def test_what_release_1_2_stored_as_removed_is_kept_for_its_month(machine, store, name):
    spend(store, "s", 1)
    month, roots = time.strftime("%Y-%m"), {machine.harness()["root"]: {"gone": {"removedUsd": 7.5}}}
    file = {"month": month, "roots": roots} if name == "spending" else {"months": {month: roots}}
    machine.write(f".local/state/hermes-harness/{name}.json", {"version": 1} | file)
    assert figures(machine) == (1, 7.5)
    machine.clocks["now"] = time.time() + 32 * 86_400
    assert figures(machine) == (0, 0)


def test_a_session_at_the_users_price_is_among_the_costliest(machine, store):
    for number in range(6):
        spend(store, f"s{number}", 1 + number)
    spend(store, "local", None)
    machine.write(".config/hermes-harness/prices.yaml", "DEMO: {input: 45000, output: 0}")
    assert [row["costUsd"] for row in machine.harness()["usage"]["month"]["top"]] == [6, 5, 4.5, 4, 3]


def saved_book(machine):
    (path,) = machine.home.glob(".local/state/hermes-harness/spent-*.db")
    return path


def test_only_a_notifier_saves_and_nothing_of_a_title(machine, store):
    spend(store, "s", 5, title="SECRET")
    machine.harness()
    assert not (machine.home / ".local/state").exists()
    machine.notify_here()
    assert (saved_book(machine).stat().st_mode & 0o777, b"SECRET" in saved_book(machine).read_bytes()) == (
        0o600,
        False,
    )


def test_a_damaged_book_is_reported_and_set_aside_and_costs_only_the_deleted_sessions(machine, store):
    spend(store, "s", 5)
    machine.notify_here()
    saved_book(machine).write_text("not a database, and long enough to say so")
    for path in machine.home.glob(".cache/hermes-harness/book-*"):
        path.write_text("nor is this one a database")
    harness = machine.harness()
    assert ([each["source"] for each in harness["problems"]], harness["usage"]["month"]["costUsd"]) == (
        ["spent"],
        5,
    )
    for _ in range(2):
        machine.notify_here()
    delete(store, "s")
    assert (figures(machine), ".db.damaged" in machine.harness()["problems"][0]["message"]) == ((0, 5), True)


@pytest.mark.parametrize("kind", ["a later release's", "a pipe"])
def test_a_book_that_is_not_ours_to_read_is_left_alone(machine, store, kind):
    spend(store, "s", 5)
    machine.notify_here()
    path = saved_book(machine)
    if kind == "a pipe":
        path.unlink()
        os.mkfifo(path)
    else:
        with closing(sqlite3.connect(path)) as db:
            db.execute("PRAGMA user_version = 2")
    before = path.stat().st_mtime_ns
    shutil.rmtree(machine.home / ".cache")
    spend(store, "t", 1)
    assert (figures(machine), len(machine.harness()["problems"]), path.stat().st_mtime_ns) == (
        (6, 0),
        1,
        before,
    )


def test_with_a_cache_that_cannot_be_written_the_sums_are_the_same(machine, store):
    machine.env["XDG_CACHE_HOME"] = str(machine.write("a file", ""))
    spend(store, "s", 5)
    assert figures(machine) == (5, 0)
    delete(store, "s")
    assert figures(machine) == (0, 5)


def test_a_database_that_is_away_for_a_while_has_removed_nothing(machine, store):
    spend(store, "s", 5)
    store.close()
    machine.notify()
    moved = store.path.rename(machine.home / "moved")
    machine.notify()
    moved.rename(store.path)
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
    assert machine.harness()["usage"]["month"]["removedUsd"] == 5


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
