from datetime import datetime

import pytest

from hermes_harness.probes.limits import Limit
from hermes_harness.search import Found
from hermes_harness.views import words
from hermes_harness.views.panel import pages, rows, usage
from tests.support import MARKUP
from tests.support.panel import frame, hints, row_of
from tests.support.records import NOW, ago, harness, job, problem, profile, session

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
    [
        (0, "just now"),
        (59, "just now"),
        (7300, "2h ago"),
        (-30, "in under 1m"),
        (-80, "in 1m"),
        (-3590, "in 1h"),
        (-7140, "in 2h"),
    ],
)
def test_relative_times(age, text):
    assert words.relative(ago(age), NOW) == text


@pytest.mark.parametrize(("age", "note"), [(-7140, "in 2h"), (0, "due"), (90, "due")])
def test_a_job_says_when_it_runs_in_words(age, note):
    row = rows.job(job(schedule="0 9 * * 1-5", next_run_at=ago(age)), None, NOW)
    assert (row.detail, row.note) == ("Weekdays at 09:00 · not run yet", note)


def test_a_page_and_a_row_have_their_hints(failing):
    page = frame(failing).pages["Now"]
    assert " · ".join(page.hints).replace("\u00a0", " ") == "1-4 pages · / search · ? all keys"
    assert hints(row_of(page, "Scheduled job failed")) == "↵ show the output · x hide"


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
    section = pages.matches(Found(status, has_more=count == 30), NOW)
    assert (len(section.entries), section.note, section.remark[:10]) == (count, note, remark)


def test_history_has_a_heading_for_each_day():
    moments = [(2027, 1, 2, 0, 1), (2027, 1, 1, 23, 59), (2027, 1, 1, 0, 0), (2026, 12, 31, 23, 59)]
    sessions = [session(last_active_at=datetime(*moment).astimezone().isoformat()) for moment in moments]
    days = pages.older(harness(sessions=sessions), datetime(2027, 1, 2, 9).timestamp())
    counts = [(day.title, len(day.entries)) for day in days]
    assert counts == [("Today", 1), ("Yesterday", 2), ("Thu, Dec 31, 2026", 1)]


def test_the_usage_page_keeps_unknown_apart_from_zero_and_private_hides_costs(machine, database):
    store = database()
    store.session(
        "priced", 0, model="lab/big", input_tokens=3000, estimated_cost_usd=2, cost_status="estimated"
    )
    store.session("unpriced", 0, model="small", input_tokens=1500)
    page = frame(machine, budget_usd=2.5).pages["Usage"].usage
    models, days = (chart.bars for chart in page.charts)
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
    bars = frame(machine, private=private).pages["Usage"].usage.charts[0].bars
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
