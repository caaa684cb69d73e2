"""Changes the list of hidden items, which every view goes by."""

from collections.abc import Iterator
from contextlib import contextmanager

from .. import cache, safe_io
from ..base import shapes
from ..base.environment import Environment
from ..base.errors import ActError
from ..base.survey import Survey
from ..rules.alerts import lifecycle
from ..rules.status_object import Harness
from ..store import hidden

MAX_IDS = 200


def hide(env: Environment, item_id: str, harness: Harness) -> None:
    if item_id not in harness.hideable_ids():
        raise ActError(f"no item has the id {item_id!r}; `hermes-status --format text` shows the ids")
    with _editing(env) as ids:
        ids.pop(item_id, None)
        ids[item_id] = env.now
    cache.ring(env)


def unhide(env: Environment, item_id: str | None) -> None:
    with _editing(env) as ids:
        if item_id is None:
            ids.clear()
        else:
            ids.pop(item_id, None)
    cache.ring(env)


def forget_ended(env: Environment, harness: Harness) -> None:
    """Drops the items that have ended since they were hidden, and those that have also come back."""
    if any(problem.source == "hidden" for problem in harness.problems):
        return
    shown = {each.id for each in harness.hideables() if not each.hidden}
    with _editing(env) as ids:
        for item_id, since in list(ids.items()):
            if harness.is_after(since, env.now) and (item_id in shown or lifecycle.is_over(item_id, harness)):
                del ids[item_id]


@contextmanager
def _editing(env: Environment) -> Iterator[hidden.Hidden]:
    with safe_io.locked(f"{env.state}/hidden.lock"):
        survey = Survey(env)
        choices = hidden.gather_choices(survey, hidden.gather_widget_memory(survey))
        ids = dict(choices.hidden)
        yield ids
        if ids == choices.hidden:
            return
        for reading in survey.readings:
            if reading.source is hidden.CHOICES and reading.problem:
                raise ActError(f"{reading.problem.message}. {reading.problem.hint}")
        newest = dict(list(ids.items())[-MAX_IDS:])
        safe_io.write_json(hidden.path(env), shapes.dump(choices._replace(hidden=newest)))
