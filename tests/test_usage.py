import sqlite3
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

DAY = 86_400


@pytest.fixture(autouse=True)
def noon(monkeypatch):
    """So that no test straddles a midnight."""
    now = datetime.now().replace(hour=12).timestamp()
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
    assert usage["models"] == [{"model": "big", "tokens": 3000}, {"model": "small", "tokens": 100}]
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
