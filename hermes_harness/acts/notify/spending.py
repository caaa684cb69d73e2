"""Stores the month's cost as each status shows it. See `rules/budget.py` for why."""

from contextlib import suppress

from ...base.environment import Environment
from ...base.survey import Survey
from ...rules.alerts.lifecycle import is_before
from ...rules.budget import Seen
from ...rules.status_object import Harness
from ...status import Options, collect
from ...store import spending


def note(env: Environment, harness: Harness) -> None:
    """Store what has changed. The caller holds the notifiers' lock."""
    survey = Survey(env)
    file = spending.gather(survey, harness.time())
    if harness.root is None or survey.problems() or is_before(harness, file.at, env.now):
        return
    stored = file.roots.get(harness.root, {})
    shown = _shown(harness, stored)
    if harness.private:  # it has no amounts, so a change calls for a status that has
        if _without_amounts(stored | shown) == _without_amounts(stored):
            return
        own = collect(Survey(env), Options(skip_nodes=True)).harness
        shown = _shown(own, stored) if own.root == harness.root else {}
    seen = stored | shown
    if seen != stored:
        with suppress(OSError):  # the next status tries again
            spending.write(env, file._replace(at=harness.time(), roots=file.roots | {harness.root: seen}))


def _shown(harness: Harness, stored: dict[str, Seen]) -> dict[str, Seen]:
    """Return the month of each profile whose sums are whole, unless it has never spent anything."""
    profiles = harness.usage.month.profiles if harness.usage.month else []
    return {
        each.name: Seen(each.tokens or 0, each.cost_usd or 0, each.removed_usd or 0, each.sessions_key)
        for each in profiles
        if each.sessions_key and (each.tokens or each.name in stored)
    }


def _without_amounts(seen: dict[str, Seen]) -> dict[str, Seen]:
    return {name: each._replace(cost_usd=0, removed_usd=0) for name, each in seen.items()}
