"""Many failures of one cause are one item, and what machines ask through the API stays out of the list."""

import time

import pytest

from hermes_harness.probes.state_db import served
from hermes_harness.probes.state_db.schema import Schema
from tests.support.records import DAY, table


def items(machine):
    return [(item["cause"], item["count"]) for item in machine.harness()["attention"]]


def listed(machine):
    return [session["id"] for session in machine.harness()["sessions"]]


@pytest.mark.parametrize("is_watched", [True, False], ids=["watched", "unwatched"])
def test_failed_requests_are_one_item_and_failed_chats_one_each(machine, database, is_watched):
    store = database()
    gateway = machine.gateway()
    machine.clocks["awake"] = time.monotonic() + 3600
    sources = {f"r{number}": "api_server" for number in range(8)} | {"a": "telegram", "b": "telegram"}
    for name, source in sources.items():
        store.session(name, None, source=source)
        if is_watched:
            store.message(name, 31, "user")
            machine.record_turn(name, "failed", gateway.pid, age=30, platform=source)
        else:
            store.close_turn(name, {"error": "no credit"}, age=30)
    assert items(machine) == [("failed", 1), ("failed", 1), ("api-failed", 8)]
    assert sorted(listed(machine)) == ["a", "b"]
    assert "8 times" in machine.output("--format=text")
    store.session("good", 5, source="api_server")
    assert items(machine) == [("failed", 1), ("failed", 1)]


def test_requests_that_succeed_push_no_chat_out_of_the_list(machine, database):
    store = database()
    store.session("chat", 600)
    for number in range(20):
        store.session(f"r{number}", 60, source="api_server")
    machine.record_turn("r0", "finished", machine.process().pid, platform="api_server")
    assert listed(machine) == ["chat"]


def test_only_the_latest_requests_are_read(database):
    """Counted in SQLite's own steps."""
    store, steps = database(), []
    store.db.execute("BEGIN")
    for number in range(5000):
        store.session(f"r{number}", source="api_server")
    store.db.set_progress_handler(lambda: steps.append(100), 100)
    assert served.requests(store.db, Schema(store.db)).answered_at
    assert sum(steps) < 5000


# The release, and each reply's chat, state, age and retries. Then the count of the item.
DELIVERIES = {
    "refused": (19, [("a", "failed", 9)], 1),
    "in two chats": (19, [("a", "failed", 9), ("b", "abandoned", 9)], 2),
    "on its way": (19, [("a", "attempting", 9)], 0),
    "a later one has arrived": (19, [("a", "failed", 9), ("a", "delivered", 5)], 0),
    "an earlier one had": (19, [("a", "failed", 9), ("a", "delivered", 60)], 1),
    "one has in another chat": (19, [("a", "failed", 9), ("b", "delivered", 5)], 1),
    "over a day ago": (19, [("a", "failed", DAY + 9)], 0),
    "to be sent again": (22, [("a", "failed", 60, 1)], 0),
    "sent again in vain": (22, [("a", "failed", 200, 2)], 1),
    "never sent again": (22, [("a", "failed", 1000)], 1),
}


@table(("release", "replies", "count"), DELIVERIES)
def test_a_reply_that_a_platform_refuses(machine, database, release, replies, count):
    machine.clocks["installed_at"] = time.time() - 9 * DAY
    store = database(release=release)
    for reply in replies:
        store.deliver(*reply)
    assert items(machine) == ([("reply-undelivered", count)] if count else [])
