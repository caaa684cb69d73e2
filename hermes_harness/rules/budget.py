"""Reads a budget, and works out its marks and where the month is heading."""

import time
from datetime import date, timedelta

MARKS = (80, 100)  # percent
DAYS_WITHOUT_FORECAST = 3
FORM = "must be an amount of dollars from 0.01 up, such as 50 or 12.50"


def dollars(text: str) -> float | None:
    """Return the budget that a user has typed, or None if it is not of the FORM."""
    whole, _, cents = text.strip().removeprefix("$").partition(".")
    digits = whole + cents
    amount = float(f"{whole}.{cents}") if digits.isascii() and digits.isdecimal() else 0
    return amount if 0.01 <= amount < 1e9 else None


def mark_reached(spent_usd: float | None, budget_usd: float | None) -> int | None:
    """Return the highest of MARKS that the spending has reached, if any."""
    if spent_usd is None or budget_usd is None:
        return None
    percent = round(100 * spent_usd / budget_usd, 6)  # unrounded, 2.32 of 2.90 is just under 80
    return max((mark for mark in MARKS if percent >= mark), default=None)


def forecast(spent_usd: float | None, now: float) -> float | None:
    """Return the month's cost at its pace so far. It goes by whole hours, to stay the same between polls."""
    today = time.localtime(now)
    if spent_usd is None or today.tm_mday <= DAYS_WITHOUT_FORECAST:
        return None
    days_passed = today.tm_mday - 1 + (today.tm_hour + 1) / 24
    days = (date(today.tm_year + today.tm_mon // 12, today.tm_mon % 12 + 1, 1) - timedelta(days=1)).day
    return round(spent_usd * days / days_passed, 6)
