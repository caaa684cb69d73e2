from datetime import date, datetime, timedelta

import pytest
from hermes_harness.probes.state_db.spending import NANOS, Spend

from hermes_harness.base.environment import Environment
from hermes_harness.probes.home import UNREAD_DATABASE
from hermes_harness.rules import usage
from hermes_harness.rules.budget import Seen
from tests.support.records import home, stored, table

pytestmark = pytest.mark.quick

NOW = datetime(2027, 1, 15, 12).timestamp()
FIRST_MIDNIGHT = date(2026, 12, 26)  # a spend's day is counted from it


def at(moment):
    return Environment({"HOME": "/home/user"}, now=moment)


def spend(on="2027-01-15", model="demo", tokens=10, cost=None):
    day = (date.fromisoformat(on) - FIRST_MIDNIGHT).days
    return Spend(day=day, model=model, tokens=tokens, nanos=cost and round(cost * NANOS))


def spent(*spends, name="default", is_summed=True):
    return home(name=name, state_db=stored(spending=list(spends), is_summed=is_summed))


UNREAD = home(name="unread", state_db=UNREAD_DATABASE)
NOT_SUMMED = home(name="large", state_db=stored(spending=None, is_summed=False))
UNKNOWN = (None, None, False)

# The homes. Then the tokens, cost and cost_partial of today and of the month, and `incomplete`.
TOTALS = {
    "no database": ([home()], (0, 0, False), False),
    "two profiles": (
        [spent(spend(cost=0.5)), spent(spend(cost=0.25), name="work")],
        (20, 0.75, False),
        False,
    ),
    "nothing has a price": ([spent(spend())], (10, None, False), False),
    "some has no price": ([spent(spend(), spend(cost=0))], (20, 0, True), False),
    "dated next week by a wrong clock": ([spent(spend("2027-01-22", cost=1))], (10, 1, False), False),
    "one database of two is unreadable": ([spent(spend(cost=1)), UNREAD], (10, 1, False), True),
    "the only database is unreadable": ([UNREAD], UNKNOWN, True),
    "partly summed": ([spent(spend(cost=1), is_summed=False)], (10, 1, False), True),
    "not summed at all": ([NOT_SUMMED], UNKNOWN, True),
}


@pytest.mark.parametrize(("homes", "amounts", "incomplete"), TOTALS.values(), ids=TOTALS)
def test_unknown_is_kept_apart_from_zero(homes, amounts, incomplete):
    total = usage.total(at(NOW), homes)
    for period in (total.days[-1], total.month):
        assert (period.tokens, period.cost_usd, period.cost_partial) == amounts
    assert (total.incomplete, total.estimated) == (incomplete, True)


HISTORY = spent(
    spend("2026-12-31", tokens=1),
    spend("2027-01-01", tokens=20),
    spend("2027-01-03", tokens=300),
)

# Today. Then the first date and the tokens of the week, and those of the month.
PERIODS = {
    "the week reaches into last month": ("2027-01-03", ("2026-12-28", 321), ("2027-01-01", 320)),
    "the month is longer than the week": ("2027-01-09", ("2027-01-03", 300), ("2027-01-01", 320)),
}


@pytest.mark.parametrize(("today", "week", "month"), PERIODS.values(), ids=PERIODS)
def test_the_days_of_the_week_and_of_the_month(today, week, month):
    total = usage.total(at(datetime.fromisoformat(f"{today}T12:00").timestamp()), [HISTORY])
    for period, (first_date, tokens) in ((total, week), (total.month, month)):
        assert (period.days[0].date, period.days[-1].date) == (first_date, today)
        assert sum(day.tokens for day in period.days) == period.models[0].tokens == tokens


def test_each_profile_has_its_own_total_for_the_month():
    profiles = usage.total(at(NOW), [HISTORY, home(name="new"), UNREAD, NOT_SUMMED]).month.profiles
    tokens = {profile.name: profile.tokens for profile in profiles}
    assert tokens == {"default": 320, "new": 0, "unread": None, "large": None}


def test_models_are_ordered_by_tokens_and_then_by_name():
    spends = [spend(model="b"), spend(model="c", cost=2), spend(model="a", cost=1), spend(model="c")]
    assert usage.total(at(NOW), [spent(*spends)]).models == [
        usage.ModelUsage("c", tokens=20, cost_usd=2, cost_partial=True),
        usage.ModelUsage("a", tokens=10, cost_usd=1),
        usage.ModelUsage("b", tokens=10, cost_usd=None),
    ]


BUDGETS = {
    "no budget": (5, None, None),
    "no price": (None, 10, None),
    "just under 80%": (7.99, 10, None),
    "80%": (8, 10, 80),
    "80%, which floats make a little less": (2.32, 2.9, 80),
    "all of it": (10, 10, 100),
}


@pytest.mark.parametrize(("cost", "budget", "reached"), BUDGETS.values(), ids=BUDGETS)
def test_the_percentage_of_the_budget_that_is_reached(cost, budget, reached):
    month = usage.total(at(NOW), [spent(spend(cost=cost))], budget).month
    assert (month.budget_usd, month.budget_reached) == (budget, reached)


# Now, the first midnight and the last.
MONTHS = {
    "the first moment of a month": ("2027-01-01T00:00", "2026-12-26", "2027-02-01"),
    "the last minute of that month": ("2027-01-31T23:59", "2026-12-26", "2027-02-01"),
    "February": ("2027-02-10T12:00", "2027-01-26", "2027-03-01"),
    "December": ("2027-12-10T12:00", "2027-11-25", "2028-01-01"),
}


@pytest.mark.parametrize(("now", "first", "last"), MONTHS.values(), ids=MONTHS)
def test_midnights_run_from_six_days_before_the_month_to_its_end(now, first, last):
    midnights = usage.midnights(datetime.fromisoformat(now).timestamp())
    start = datetime.fromisoformat(first)
    assert midnights == [(start + timedelta(days=day)).timestamp() for day in range(len(midnights))]
    assert date.fromtimestamp(midnights[-1]).isoformat() == last


SEEN = {"default": Seen(100, 8.5, 0.5, "before")}

# The homes. Then the month's `removed_usd`, what counts against a budget of $10, and the mark.
DELETIONS = {
    "nothing is deleted": ([spent(spend(cost=9))], (0.5, 9.5, 80)),
    "a session is deleted": ([spent(spend(cost=1))], (8, 9, 80)),
    "all that has a price is deleted": ([spent(spend())], (9, 9, 80)),
    "the sums are not whole": ([spent(spend(cost=1), is_summed=False)], (0.5, 1.5, None)),
    "the profile has gone": ([spent(spend(cost=9.5), name="work")], (0.5, 10, 100)),
}


@table(("homes", "expected"), DELETIONS)
def test_what_was_deleted_counts_against_the_budget(homes, expected):
    month = usage.total(at(NOW), homes, 10, SEEN).month
    assert (month.removed_usd, month.spent_usd(), month.budget_reached) == expected
