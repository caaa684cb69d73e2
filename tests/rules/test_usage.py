from datetime import date, datetime

import pytest

from hermes_harness.base.environment import Environment
from hermes_harness.money.amounts import NANOS, Amounts, Cost, Price, Spend, Split, summed, with_own_price
from hermes_harness.money.reading import Spending
from hermes_harness.rules import usage
from tests.support.records import table

pytestmark = pytest.mark.quick


def spend(on="2027-01-15", model="demo", tokens=10, cost=None, **fields):
    amounts = Amounts(tokens, calls=1, nanos=round((cost or 0) * NANOS))
    return Spend(on, "default", "", "s", "", model, "no" if cost is None else "yes", False, amounts)._replace(
        **fields
    )


def total(*spends, profiles=("default",), whole=("default",), budget=None, today="2027-01-15"):
    env = Environment({"HOME": "/home/user"}, now=datetime.fromisoformat(f"{today}T12:00").timestamp())
    labels = dict.fromkeys(profiles, usage.Labels())
    return usage.total(env, Spending(frozenset(whole), list(spends)), labels, budget)


# The usage. Then the tokens, cost and cost_partial of today and of the month, and `incomplete`.
TOTALS = {
    "nothing": (total(), (0, 0, False), False),
    "two profiles": (total(spend(cost=0.5), spend(cost=0.25, profile="work")), (20, 0.75, False), False),
    "nothing has a price": (total(spend()), (10, None, False), False),
    "no counts": (total(spend(tokens=0)), (0, None, False), False),
    "some has no price": (total(spend(), spend(cost=0)), (20, 0, True), False),
    "the last call had none": (total(spend(cost=1, priced="partly")), (10, 1, True), False),
    "dated next week by a wrong clock": (total(spend("2027-01-22", cost=1)), (10, 1, False), False),
    "dated next month": (total(spend("2027-02-01", cost=1)), (0, 0, False), False),
    "one database of two is unread": (total(spend(cost=1), profiles=["default", "b"]), (10, 1, False), True),
    "the only database is unread": (total(whole=[]), (None, None, False), True),
}


@table(("found", "amounts", "incomplete"), TOTALS)
def test_unknown_is_kept_apart_from_zero(found, amounts, incomplete):
    for period in (found.days[-1], found.month):
        assert (period.tokens, period.cost_usd, period.cost_partial) == amounts
    assert (found.incomplete, found.month.forecast_usd is None) == (
        incomplete,
        incomplete or amounts[1] is None,
    )


HISTORY = [spend("2026-12-31", tokens=1), spend("2027-01-01", tokens=20), spend("2027-01-03", tokens=300)]

# Today. Then the first date and the tokens of the week, and those of the month.
PERIODS = {
    "the week reaches into last month": ("2027-01-03", ("2026-12-28", 321), ("2027-01-01", 320)),
    "the month is longer than the week": ("2027-01-09", ("2027-01-03", 300), ("2027-01-01", 320)),
}


@table(("today", "week", "month"), PERIODS)
def test_the_days_of_the_week_and_of_the_month(today, week, month):
    found = total(*HISTORY, today=today)
    for period, (first_date, tokens) in ((found, week), (found.month, month)):
        assert (period.days[0].date, period.days[-1].date) == (first_date, today)
        assert sum(day.tokens for day in period.days) == period.models[0].tokens == tokens
    assert usage.first_day(date.fromisoformat(today)).isoformat() == min(week[0], month[0])


def test_each_profile_has_its_own_total_for_the_month():
    gone = spend(cost=2, is_gone=True)
    profiles = total(
        *HISTORY, gone, profiles=["default", "new", "unread"], whole=["default", "new"]
    ).month.profiles
    assert [(each.tokens, each.removed_usd) for each in profiles] == [(320, 2), (0, 0), (None, None)]


def test_models_are_ordered_by_tokens_and_then_by_name():
    found = total(spend(model="b"), spend(model="c", cost=2), spend(model="a", cost=1), spend(model="c"))
    assert [each[:4] for each in found.models] == [
        ("c", 20, 2, True),
        ("a", 10, 1, False),
        ("b", 10, None, False),
    ]


def test_the_five_costliest_have_their_names():
    spends = [spend(cost=number, owner=f"s{number}") for number in range(4)]
    spends += [spend(cost=9, owner="", job="j"), spend(cost=8, owner="api:"), spend(cost=99, is_gone=True)]
    titles = [each.title for each in total(*spends).month.top]
    assert titles == ["Job j", "API requests", "Session s3", "Session s2", "Session s1"]


# What is there, what has been deleted, and the budget. Then the mark that is reached.
BUDGETS = {
    "no budget": (5, 0, None, None),
    "no price": (None, 0, 10, None),
    "just under 80%": (7.99, 0, 10, None),
    "80%": (8, 0, 10, 80),
    "80%, which floats make a little less": (2.32, 0, 2.9, 80),
    "with what was deleted": (2, 8, 10, 100),
    "all that has a price was deleted": (None, 9, 10, 80),
}


@table(("cost", "removed", "budget", "reached"), BUDGETS)
def test_the_percentage_of_the_budget_that_is_reached(cost, removed, budget, reached):
    month = total(spend(cost=cost), spend(cost=removed, is_gone=True), budget=budget).month
    assert (month.cost_usd, month.removed_usd, month.budget_reached) == (cost, removed, reached)


USED = Amounts(1_000_000, 100_000, 2_000_000, 10_000)
OWN_PRICES = {
    "Hermes has no price": (spend(model="ACME", amounts=USED), (5.1375, True)),
    "a plan's $0 stays": (spend(model="acme", cost=0), (0, False)),
    "another model": (spend(model="other"), (None, False)),
    "no counts": (spend(model="acme", tokens=0), (None, False)),
}


@table(("spent", "expected"), OWN_PRICES)
def test_the_users_price_counts_only_where_hermes_has_none(spent, expected):
    cost = summed([with_own_price(spent, {"acme": Price(3, 15, 0.3, 3.75)})])
    assert (cost.usd, cost.own_prices) == expected


def test_the_split():
    assert summed([spend(amounts=USED)] * 2) == Cost(6_220_000, None, split=Split(2e6, 2e5, 4e6, 2e4))
