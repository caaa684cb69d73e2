"""Keeps each month's cost as the notifier last saw it, so that a deletion cannot undo it."""

import time
from collections.abc import Callable
from typing import NamedTuple

from .base.environment import Environment
from .base.survey import Survey
from .migrate import files
from .rules.budget import Seen
from .rules.status_object import Harness
from .store import Store

MAX_MONTHS = 24

Profiles = dict[str, Seen]


class Spent(NamedTuple):
    version: int = 1
    at: float = 0  # the time of the status that last changed it
    months: dict[str, dict[str, Profiles]] = {}  # by month, as 2026-12, and then by `harness.root`

    def of(self, moment: float, root: str | None) -> Profiles:
        stored = self.months.get(_month(moment), {}).get(root or "", {})
        return {name: seen for name, seen in stored.items() if min(seen[:3]) >= 0}


STORE = Store("spent", Spent(), files.SPENT)


def note(env: Environment, harness: Harness, poll: Callable[[], Harness]) -> None:
    """Store what has changed. A private status has no amounts, so for a change `poll` gives one that has."""
    if harness.private:
        stored = STORE.read(Survey(env)).of(harness.time(), harness.root)
        if _without_amounts(stored | _shown(harness, stored)) == _without_amounts(stored):
            return
        harness = poll()
    STORE.edit(env, lambda spent: _noted(spent, harness, env.now))


def _noted(spent: Spent, harness: Harness, now: float) -> Spent:
    stored = spent.of(harness.time(), harness.root)
    seen = stored | _shown(harness, stored)
    if harness.root is None or seen == stored or harness.is_before(spent.at, now):
        return spent
    month = _month(harness.time())
    months = spent.months | {month: spent.months.get(month, {}) | {harness.root: seen}}
    return spent._replace(at=harness.time(), months=dict(list(months.items())[-MAX_MONTHS:]))


def _shown(harness: Harness, stored: Profiles) -> Profiles:
    """Return the month of each profile whose sums are whole, unless it has never spent anything."""
    profiles = harness.usage.month.profiles if harness.usage.month else []
    return {
        each.name: Seen(each.tokens or 0, each.cost_usd or 0, each.removed_usd or 0, each.sessions_key)
        for each in profiles
        if each.sessions_key and (each.tokens or each.name in stored)
    }


def _without_amounts(seen: Profiles) -> Profiles:
    return {name: each._replace(cost_usd=0, removed_usd=0) for name, each in seen.items()}


def _month(moment: float) -> str:
    return time.strftime("%Y-%m", time.localtime(moment))
