import time

import pytest

from hermes_harness.probes.limits import Limit
from hermes_harness.views import words
from hermes_harness.views.panel import pages, rows, usage
from tests.support import MARKUP
from tests.support.database import board
from tests.support.panel import frame, hints
from tests.support.panel import rows as rows_of
from tests.support.records import NOW, ago, harness, news, problem, profile, session

pytestmark = pytest.mark.quick


@pytest.fixture
def failing(machine):
    machine.jobs({"name": MARKUP, "last_status": "error"})
    return machine


@pytest.mark.parametrize(
    ("count", "text"),
    [(999, "999"), (1000, "1k"), (12_340, "12.3k"), (99_960, "100k"), (999_500, "1M"), (2.5e9, "2.5B")],
)
def test_tokens(count, text):
    assert words.tokens(count) == text


@pytest.mark.parametrize(
    ("age", "text"),
    [(0, "just now"), (59, "just now"), (7300, "2h ago"), (-30, "in under 1m"), (-90, "in 1m")],
)
def test_relative_times(age, text):
    assert words.relative(ago(age), NOW) == text


def test_ten_blocked_tasks_are_one_row_that_unfolds(failing):
    board(failing.root / "kanban.db", *[(f"t{number}", "Task", None, "blocked") for number in range(10)])
    job, cover, *tasks = rows_of(frame(failing).pages["Now"])["Needs you"]
    assert [(row.title, row.fold) for row in (job, cover)] == [
        ("Scheduled job failed", ""),
        ("10 tasks need you", ""),
    ]
    assert ([row.fold for row in tasks], cover.key) == ([cover.unfolds] * 10, tasks[0].key)


def test_live_rows_are_of_all_profiles_and_say_what_each_does(machine, database):
    store, pid = database(machine.profile("work")), machine.process().pid
    store.session("busy", 1, cwd="/srv/website")
    store.session("asking", 900)
    store.session("closed")
    context = {"tokens": 50, "limit": 200}
    machine.record_turn(
        "busy", "working", pid, age=130, seconds=0, tool="terminal", yolo=True, context=context
    )
    machine.record_turn("asking", "approval", pid, since=int(time.time()) - 60, reason="recursive delete")
    machine.clocks["now"] = int(time.time())
    shown = rows_of(frame(machine).pages["Now"])
    (busy,), (item,) = shown["Live"], shown["Needs you"]
    assert (busy.note, busy.gauge, busy.new_here[-1]) == ("working 2m", 0.25, "--folder=/srv/website")
    assert busy.detail.endswith("yolo · work · website · terminal")
    assert (item.title, item.note in ("4:00 left", "3:59 left")) == (
        "Approval needed · recursive delete",
        True,
    )


def test_a_page_and_a_row_have_their_hints(failing):
    page = frame(failing).pages["Now"]
    assert " · ".join(page.hints).replace("\u00a0", " ") == "1-4 pages · / search · ? all keys"
    assert hints(rows_of(page)["Needs you"][0]) == "↵ show the output · x hide"


def test_only_unread_news_is_listed_and_much_of_it_is_folded():
    status = harness(news=[news(id=str(number), read=number == 0, host="gone") for number in range(6)])
    shown = rows.news(status, NOW)
    assert [row.title for row in shown if not row.fold] == ["Title"] * 3 + ["and 2 more"]
    assert [row.dismiss for row in shown if not row.unfolds] == [["read", number] for number in "12345"]


def test_problems_with_one_message_are_separate_rows():
    assert len({row.key for row in rows.problems(harness(problems=[problem()] * 2))}) == 2


def test_the_tooltip_spoils_markup(failing):
    tooltip = frame(failing).tooltip
    assert (MARKUP in tooltip.replace("\u2060", ""), "<b" in tooltip) == (True, False)


def test_a_section_past_its_limit_says_what_it_leaves_out(machine):
    machine.jobs(*[{}] * 5)
    (section,) = frame(machine, most_rows=2).pages["Jobs"].upper
    assert (len(section.entries), section.remark) == (2, "and 3 more")


@pytest.mark.parametrize(
    ("count", "problems", "note", "remark"),
    [
        (0, [], "0", "No session"),
        (2, [], "2", ""),
        (30, [], "the first 30", ""),
        (1, [problem()], "1", "Message. H"),
    ],
)
def test_the_matches_of_a_search(count, problems, note, remark):
    status = harness(sessions=[session()] * count, problems=problems, profiles=[profile()])
    section = pages.matches(status, NOW)
    assert (len(section.entries), section.note, section.remark[:10]) == (count, note, remark)


def test_the_usage_page_keeps_unknown_apart_from_zero_and_private_hides_costs(machine, database):
    store = database()
    store.session(
        "priced", 0, model="lab/big", input_tokens=3000, estimated_cost_usd=2, cost_status="estimated"
    )
    store.session("unpriced", 0, model="small", input_tokens=1500)
    page = frame(machine, budget_usd=2.5).pages["Usage"].usage
    days, models = (chart.bars for chart in page.charts)
    assert [(bar.value, bar.cost) for bar in days[-2:]] == [("0", ""), ("4.5k", "$2.00+")]
    assert [(bar.label, bar.share, bar.cost) for bar in models] == [("big", 1, "$2.00"), ("small", 0, "?")]
    assert (page.outlook.label, page.outlook.share) == ("At least 80% of the $2.50 budget", 0.8)
    assert not set("$?") & set(str(frame(machine, private=True, budget_usd=2.5).pages["Usage"].usage))


@pytest.mark.parametrize(("private", "expected"), [(False, ["dear", "cheap"]), (True, ["cheap", "dear"])])
def test_bars_go_by_money_where_there_are_prices(machine, database, private, expected):
    store = database()
    for model, tokens, cost in (("cheap", 4000, 1), ("dear", 1000, 4)):
        store.session(
            model, 0, model=model, input_tokens=tokens, estimated_cost_usd=cost, cost_status="estimated"
        )
    bars = frame(machine, private=private).pages["Usage"].usage.charts[1].bars
    assert [(bar.label, bar.share) for bar in bars] == list(zip(expected, [1, 0.25], strict=True))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"used_percent": 80, "resets_at": ago(-7200)}, ("80% used", 0.8, "urgent", "in 2h · as of 1h ago")),
        (
            {"used_percent": 90, "resets_at": ago(0)},
            ("90% used", 0.9, "dim", "Has reset since · as of 1h ago"),
        ),
        ({"remaining_usd": 0}, ("$0.00 left", None, "", "as of 1h ago")),
        ({"source": "error"}, ("reached", 1, "urgent", "as of 1h ago")),
    ],
)
def test_a_limit_has_its_reset_and_its_age(fields, expected):
    gauge = usage.limit(Limit("work", None, "Week", ago(3600), "record")._replace(**fields), "", NOW)
    assert (gauge.value, gauge.share, gauge.tone, gauge.remark.rpartition(", ")[2]) == expected
