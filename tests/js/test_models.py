import json
import time
from datetime import datetime

import pytest

from hermes_harness.base.errors import UsageError
from hermes_harness.cli import status as cli
from tests.support import MARKUP
from tests.support.database import board

pytestmark = pytest.mark.quick

NOON = "2026-01-01T12:00:00+00:00"
NOON_MS = 1_767_268_800_000


@pytest.fixture
def status(machine, database):
    store = database()
    for number in range(7):
        store.session(f"s{number}", number + 1)
    machine.jobs({"name": MARKUP, "last_status": "error"})
    machine.record_turn("s6", "working", machine.process().pid)
    return machine.status()


@pytest.mark.parametrize(
    ("count", "text"),
    [(999, "999"), (1000, "1k"), (12_340, "12.3k"), (99_960, "100k"), (999_500, "1M"), (2.5e9, "2.5B")],
)
def test_tokens(js, count, text):
    assert js("Format.tokens", count) == text


@pytest.mark.parametrize(
    ("seconds_later", "text"),
    [(0, "just now"), (59, "just now"), (7300, "2h ago"), (-30, "in under 1m"), (-90, "in 1m")],
)
def test_relative_times(js, seconds_later, text):
    assert js("Format.relative", NOON, NOON_MS + seconds_later * 1000) == text


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (None, (15, "attention", False)),
        ({"refreshIntervalSec": "1", "notify": "ALL", "privacy": "true"}, (10, "all", True)),
        ({"refreshIntervalSec": 9999, "notify": False, "privacy": "false"}, (300, "off", False)),
        ({"refreshIntervalSec": "soon", "notify": "loud", "privacy": 1}, (15, "attention", True)),
    ],
)
def test_settings_are_coerced_and_clamped(js, raw, expected):
    settings = js("Status.settings", raw)
    assert (settings["refreshIntervalSec"], settings["notify"], settings["privacy"]) == expected


@pytest.mark.parametrize(
    ("run", "error"),
    [
        (["", -1, "could not be started"], "could not be started"),
        (["{}", 1, ""], "failed with exit status 1"),
        (["{", 0, ""], "printed malformed output"),
        (['{"harness": {"schemaVersion": 1}}', 0, ""], "printed malformed output"),
        (['{"harness": {"schemaVersion": 2}}', 0, ""], "is newer; run omarchy restart shell"),
    ],
)
def test_a_bad_run_gives_its_reason(js, run, error):
    assert js("Status.parse", *run) == {"status": None, "error": f"hermes-status {error}."}


def test_a_good_run_gives_its_status(js, status):
    assert js("Status.parse", json.dumps(status), 0, "") == {"status": status, "error": ""}


def test_ten_blocked_tasks_are_one_row_that_unfolds(js, machine, status):
    board(machine.root / "kanban.db", *[(f"t{number}", "Task", None, "blocked") for number in range(10)])
    status = machine.status()
    rows = js("Rows.attention", status, NOON_MS)
    assert [row["title"] for row in js("Rows.grouped", rows, [])] == [
        "Scheduled job failed",
        "10 tasks need you",
    ]
    assert len(js("Rows.grouped", rows, ["tasks"])) == 11


def test_live_rows_are_of_all_profiles_and_say_what_each_does(js, machine, database):
    store, pid = database(machine.profile("work")), machine.process().pid
    store.session("busy", 1, cwd="/srv/website")
    store.session("asking", 900)
    store.session("closed")
    context = {"tokens": 50, "limit": 200}
    machine.record_turn(
        "busy", "working", pid, age=130, seconds=0, tool="terminal", yolo=True, context=context
    )
    machine.record_turn("asking", "approval", pid, age=60, reason="recursive delete")
    status, now = machine.status(), time.time() * 1000
    (busy,) = js("Rows.live", status, now)
    assert (busy["note"], busy["gauge"]) == ("working 2m", 0.25)
    assert busy["detail"].endswith("yolo · work · website · terminal")
    deadline = datetime.fromisoformat(status["harness"]["attention"][0]["deadline"]).timestamp()
    (item,) = js("Rows.attention", status, (deadline - 75) * 1000)
    assert item["title"] == "Approval needed · recursive delete"
    assert item["note"] == "1:15 left"


def test_the_hints_follow_the_cursor(js, status):
    view = {"status": status, "place": js("Places.withKey", status, ""), "page": "Now"}
    (item,) = js("Rows.attention", status, NOON_MS)
    hints = [js("Pages.hints", view, entry).replace("\u00a0", " ") for entry in (None, item)]
    assert hints == ["1-4 pages · / search · ? all keys", "↵ show the output · x hide"]


def test_only_unread_news_is_listed_and_much_of_it_is_folded(js, status):
    entry = {
        "title": "T",
        "detail": "",
        "at": NOON,
        "host": "gone",
        "profile": "default",
        "action": "Open Hermes",
    }
    status["harness"]["news"] = [entry | {"id": str(number), "read": number == 0} for number in range(6)]
    assert [row["title"] for row in js("Rows.news", status, NOON_MS, [])] == ["T"] * 3 + ["and 2 more"]
    assert [row["reads"] for row in js("Rows.news", status, NOON_MS, ["news"])] == list("12345")


@pytest.mark.parametrize(("value", "is_on"), [(None, True), ("loud", True), (False, False), ("Off", False)])
def test_the_sound_is_on_unless_it_is_turned_off(js, value, is_on):
    assert js("Status.settings", {"sound": value})["sound"] is is_on


def test_problems_with_one_message_are_separate_rows(js):
    problems = [{"message": "Same", "hint": "Same"}] * 2
    assert (
        len({row["key"] for row in js("Rows.problems", {"harness": {"problems": problems, "hosts": []}})})
        == 2
    )


def test_the_tooltip_spoils_markup(js, status):
    tooltip = js("Format.tooltip", status, status["harness"]["attention"], "")
    assert (MARKUP in tooltip.replace("\u2060", ""), "<b" in tooltip) == (True, False)


@pytest.mark.parametrize(
    "value", [50, "12.50", " $8 ", ".5", "5.", 0, "0.001", -5, "lots", "1e3", "12,50", ".", True, 1e9]
)
def test_the_widget_takes_the_budgets_that_the_command_takes(js, value):
    settings = js("Status.settings", {"monthlyBudgetUsd": value})
    try:
        amount = cli.parse([f"--budget={value}"]).poll.budget_usd
    except UsageError:
        assert (settings["budget"], "such as 50" in settings["budgetError"]) == ("", True)
    else:
        assert (float(settings["budget"]), settings["budgetError"]) == (amount, "")


def test_the_usage_page_keeps_unknown_apart_from_zero_and_private_hides_costs(js, machine, database):
    store = database()
    store.session(
        "priced", 0, model="lab/big", input_tokens=3000, estimated_cost_usd=2, cost_status="estimated"
    )
    store.session("unpriced", 0, model="small", input_tokens=1500)
    page = js("Usage.page", machine.harness("--budget=2.5"))
    days, models = (chart["bars"] for chart in page["charts"])
    assert [(bar["value"], bar["cost"]) for bar in days[-2:]] == [("0", ""), ("4.5k", "$2.00+")]
    assert [(bar["label"], bar["share"], bar["cost"]) for bar in models] == [
        ("big", 1, "$2.00"),
        ("small", 0, "?"),
    ]
    assert (page["outlook"]["label"], page["outlook"]["share"]) == ("At least 80% of the $2.50 budget", 0.8)
    assert not set("$?") & set(str(js("Usage.page", machine.harness("--budget=2.5", "--private"))))


@pytest.mark.parametrize(("flags", "expected"), [([], ["dear", "cheap"]), (["--private"], ["cheap", "dear"])])
def test_bars_go_by_money_where_there_are_prices(js, machine, database, flags, expected):
    store = database()
    for model, tokens, cost in (("cheap", 4000, 1), ("dear", 1000, 4)):
        store.session(
            model, 0, model=model, input_tokens=tokens, estimated_cost_usd=cost, cost_status="estimated"
        )
    bars = js("Usage.page", machine.harness(*flags))["charts"][1]["bars"]
    assert [(bar["label"], bar["share"]) for bar in bars] == list(zip(expected, [1, 0.25], strict=True))


LIMIT = {"profile": "work", "provider": None, "label": "Week", "at": NOON, "source": "record"}
LIMIT |= dict.fromkeys(["usedPercent", "remainingUsd", "resetsAt"])


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (
            {"usedPercent": 80, "resetsAt": "2026-01-01T15:00:00+00:00"},
            ("80% used", 0.8, "urgent", "in 2h · as of 1h ago"),
        ),
        ({"usedPercent": 90, "resetsAt": NOON}, ("90% used", 0.9, "dim", "Has reset since · as of 1h ago")),
        ({"remainingUsd": 0}, ("$0.00 left", None, "", "as of 1h ago")),
        ({"source": "error"}, ("reached", 1, "urgent", "as of 1h ago")),
    ],
)
def test_a_limit_has_its_reset_and_its_age(js, fields, expected):
    gauge = js("Usage.limit", LIMIT | fields, False, NOON_MS + 3_600_000)
    assert (
        gauge["value"],
        gauge.get("share"),
        gauge["tone"],
        gauge["remark"].rpartition(", ")[2],
    ) == expected
