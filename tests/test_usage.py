import sqlite3
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

DAY = 86_400


@pytest.fixture(autouse=True)
def noon(monkeypatch):
    """So that no test straddles a midnight."""
    now = datetime.now().replace(day=20, hour=12).timestamp()
    monkeypatch.setattr("time.time", lambda: now)


def column(machine, name):
    return [day[name] for day in machine.harness()["usage"]["days"]]


def test_tokens_are_spread_by_assistant_messages(machine, database):
    store = database()
    store.session("long", 30 * DAY, 2 * DAY, 2 * DAY, 1, input_tokens=4000, model="big")
    store.message("long", role="user")
    store.session("odd", 3 * DAY, DAY, 1, input_tokens=100, model="small")
    store.session("past", 7 * DAY, input_tokens=999)
    usage = machine.harness()["usage"]
    assert column(machine, "tokens") == [0, 0, 0, 33, 2000, 33, 1034]
    assert [(row["model"], row["tokens"]) for row in usage["models"]] == [("big", 3000), ("small", 100)]
    assert (usage["estimated"], usage["days"][-1]["date"]) == (
        True,
        time.strftime("%F", time.localtime(time.time())),
    )


def test_every_session_of_every_profile_counts(machine, database):
    store = database()
    store.session("parent", input_tokens=1)
    for number in range(12):
        store.session(f"child{number}", parent_session_id="parent", input_tokens=1)
    store.session("job", source="cron", input_tokens=100)
    database(machine.profile("work")).session("no-reply", None, archived=1, input_tokens=1000)
    assert column(machine, "tokens")[-1] == 1113


def test_unknown_cost_is_kept_apart_from_zero(machine, database):
    store = database()
    unpriced = {"input_tokens": 1, "estimated_cost_usd": 0.0, "cost_status": "unknown"}
    priced = {"input_tokens": 1, "estimated_cost_usd": 2.0, "cost_status": "estimated"}
    store.session("a", 4 * DAY, **unpriced)
    store.session("b", 3 * DAY, **unpriced | {"cost_status": "included"})
    store.session("c", 2 * DAY, **priced | {"actual_cost_usd": 1.5, "cost_status": "actual"})
    store.session("d", DAY, 1, **priced)
    store.session("e", 1, **unpriced)
    assert column(machine, "costUsd") == [0, 0, None, 0, 1.5, 1, 1]
    assert column(machine, "costPartial") == [False] * 6 + [True]


def test_an_unreadable_database_is_not_a_zero(machine):
    assert column(machine, "tokens") == [0] * 7
    db = sqlite3.connect(machine.root / "state.db")
    db.execute("CREATE TABLE other (x)")
    db.close()
    assert column(machine, "tokens") == column(machine, "costUsd") == [None] * 7


def test_days_are_local_across_a_change_of_clocks(machine, database, monkeypatch):
    sunday_night = datetime(
        2026, 10, 25, 23, 30, tzinfo=ZoneInfo("Europe/Berlin")
    ).timestamp()  # 25 hours long
    monkeypatch.setattr("time.time", lambda: sunday_night)
    database().session("one", 24.25 * 3600, 24.75 * 3600, input_tokens=2)
    with monkeypatch.context() as zone:
        zone.setenv("TZ", "Europe/Berlin")
        time.tzset()
        machine.env["TZ"] = "Europe/Berlin"
        days = machine.harness()["usage"]["days"]
    time.tzset()
    assert [(day["date"], day["tokens"]) for day in days[-2:]] == [("2026-10-24", 1), ("2026-10-25", 1)]


def models(machine):
    return {row["model"]: (row["tokens"], row["costUsd"]) for row in machine.harness()["usage"]["models"]}


def test_a_fallback_has_its_own_cost_between_calls_on_a_subscription(machine, database):
    store = database()
    store.session("one", None, model="plan", started_at=time.time() - 100)
    store.call("one", 1000, 90, "plan", status="included")
    store.call("one", 900_000, 60, "metered", cost=5)
    store.call("one", 1000, 30, "plan", status="included")
    assert models(machine) == {"metered": (900_000, 5), "plan": (2000, 0)}
    assert (column(machine, "costUsd")[-1], column(machine, "costPartial")[-1]) == (5, False)


@pytest.mark.parametrize(("status", "partial"), [("included", False), ("unknown", True)])
def test_without_the_usage_table_the_last_calls_status_hides_no_cost(machine, database, status, partial):
    database(release=18).session("one", input_tokens=9, estimated_cost_usd=5, cost_status=status)
    assert (column(machine, "costUsd")[-1], column(machine, "costPartial")[-1]) == (5, partial)


def test_side_calls_count_and_so_does_what_only_the_sessions_row_has(machine, database):
    store = database()
    store.session("one", model="main", output_tokens=50)
    store.call("one", 1000, model="main", cost=1)
    store.call("one", 300, model="small", task="compression")
    assert models(machine) == {"main": (1050, 1), "small": (300, None)}
    assert column(machine, "costPartial")[-1] is True


@pytest.mark.parametrize("release", [18, 22])
@pytest.mark.parametrize("keeps_its_head", [False, True])
def test_retry_after_a_compaction_leaves_today_as_it_was(machine, database, release, keeps_its_head):
    store = database(release=22)
    store.session("long", None, started_at=time.time() - 89 * DAY - 100)
    for age in reversed(range(90 * 4)):
        store.call("long", 1000, age // 4 * DAY + age % 4)
    if release < 19:
        store.db.execute("DROP TABLE session_model_usage")
    assert column(machine, "tokens") == [4000] * 7
    store.db.execute("DELETE FROM messages WHERE id > ?", [keeps_its_head])
    for _ in range(4):
        store.message("long")
    assert column(machine, "tokens") == pytest.approx([4000] * 7, rel=0.02)


def test_lost_history_shows_even_where_no_calls_were_counted(machine, database):
    database().session("long", 1, 2, started_at=time.time() - 89 * DAY, input_tokens=90_000)
    assert column(machine, "tokens") == pytest.approx([1000] * 7, rel=0.02)


@pytest.mark.parametrize("nonsense", [0, -1, 2e8, 4e9, 1e300, "soon"])
def test_one_nonsense_timestamp_changes_nothing(machine, database, nonsense):
    store = database()
    store.session("recent", 2 * DAY, 1, input_tokens=200)
    store.session("old", 80 * DAY, input_tokens=999)
    for session in ("recent", "old"):
        query = "INSERT INTO messages (session_id, role, timestamp) VALUES (?, 'assistant', ?)"
        store.db.execute(query, [session, nonsense])
    assert column(machine, "tokens") == [0, 0, 0, 0, 100, 0, 100]


def test_a_branch_has_not_paid_for_the_messages_that_it_copied(machine, database):
    database().session("branch", 3 * DAY, 2 * DAY, 1, started_at=time.time() - 60, input_tokens=900)
    assert column(machine, "tokens") == [0] * 6 + [900]


def test_in_a_long_session_every_other_old_message_is_taken_for_a_reply(machine, database):
    store = database()
    store.session("long", *[DAY] * 900, *[1] * 300, input_tokens=1200)
    for age in [DAY] * 900 + [1] * 300:
        store.message("long", age, role="user")
    assert column(machine, "tokens")[-2:] == [900, 300]


def test_the_month_so_far_by_day_model_and_profile(machine, database):
    priced = {"estimated_cost_usd": 3, "cost_status": "estimated"}
    database().session("spans", 20 * DAY, 19 * DAY, 1, input_tokens=300, model="big", **priced)
    database(machine.profile("work")).session("other", 10 * DAY, input_tokens=50, model="small")
    machine.write(machine.profile("broken") / "state.db", "not a database, and long enough to say so")
    month = machine.harness()["usage"]["month"]
    assert (month["tokens"], month["costUsd"], month["costPartial"], month["budgetUsd"]) == (
        250,
        2,
        True,
        None,
    )
    assert {day["date"][-2:]: day["tokens"] for day in month["days"] if day["tokens"]} == {
        "01": 100,
        "10": 50,
        "20": 100,
    }
    assert len(month["days"]) == 20
    assert [(row["model"], row["tokens"], row["costUsd"]) for row in month["models"]] == [
        ("big", 200, 2),
        ("small", 50, None),
    ]
    assert [(row["name"], row["tokens"], row["costUsd"]) for row in month["profiles"]] == [
        ("default", 200, 2),
        ("broken", None, None),
        ("work", 50, None),
    ]


def test_the_cap_on_models_changes_no_sum_and_says_so(machine, database):
    store = database()
    for number in range(23):
        store.session(f"s{number}", model=f"model{number}", input_tokens=1)
    harness = machine.harness()
    month = harness["usage"]["month"]
    assert (month["tokens"], len(month["models"]), harness["omitted"]["models"]) == (23, 20, 3)
