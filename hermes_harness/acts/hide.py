"""`hermes-harness hide` and `unhide`: changes the list of hidden items, which every view goes by."""

from .. import cache
from ..base.environment import Environment
from ..base.errors import ActError
from ..rules.alerts import decision
from ..rules.alerts.lifecycle import Alert
from ..rules.status_object import Harness
from ..store import hidden


def hide(env: Environment, item_id: str, harness: Harness) -> None:
    provenance = decision.hideable(harness).get(item_id)
    if provenance is None:
        raise ActError(f"no item has the id {item_id!r}; `hermes-status --format text` shows the ids")
    with hidden.editing(env) as alerts:
        alerts.pop(item_id, None)  # so that it counts as the newest
        alerts[item_id] = Alert(harness.time(), provenance)
    cache.ring(env)


def unhide(env: Environment, item_id: str | None) -> None:
    """Show an item again, or all of them."""
    with hidden.editing(env) as alerts:
        if item_id is None:
            alerts.clear()
        else:
            alerts.pop(item_id, None)
    cache.ring(env)
