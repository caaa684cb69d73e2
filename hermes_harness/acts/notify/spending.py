"""Stores the month's cost as each status shows it. See `rules/budget.py` for why."""

from contextlib import suppress

from ...base.environment import Environment
from ...base.survey import Survey
from ...rules.alerts.lifecycle import is_before
from ...rules.budget import Seen
from ...rules.status_object import Harness
from ...rules.usage import ProfileUsage
from ...status import Options, collect
from ...store import spending


def note(env: Environment, harness: Harness) -> None:
    """Store what has changed. The caller holds the notifiers' lock."""
    survey = Survey(env)
    file = spending.gather(survey, harness.time())
    if harness.root is None or survey.problems() or is_before(harness, file.at, env.now):
        return
    stored = file.roots.get(harness.root, {})
    profiles = _profiles(harness)
    if harness.private and any(
        (each.tokens or 0) != stored.get(each.name, Seen()).tokens for each in profiles
    ):
        own = collect(Survey(env), Options(skip_nodes=True)).harness  # that status has no amounts
        profiles = _profiles(own) if own.root == harness.root else []
    whole = [
        each for each in profiles if each.removed_usd is not None and (each.tokens or each.name in stored)
    ]
    seen = stored | {
        each.name: Seen(each.tokens or 0, each.cost_usd or 0, each.removed_usd or 0) for each in whole
    }
    if seen != stored:
        with suppress(OSError):  # the next status tries again
            spending.write(env, file._replace(at=harness.time(), roots=file.roots | {harness.root: seen}))


def _profiles(harness: Harness) -> list[ProfileUsage]:
    return harness.usage.month.profiles if harness.usage.month else []
