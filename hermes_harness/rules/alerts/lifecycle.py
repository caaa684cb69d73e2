"""Whether the cause behind an id is over. One that is over is news again if it comes back."""

import time

from ...base.vocabulary import WAITING
from ..caps import MAX_ITEMS
from ..status_object import Harness, Host

_TIME_ZONES_SECONDS = 2 * 86_400  # by which a host's month may end later than ours

# The sources that an id of each kind comes from.
_SOURCES = {
    "gateway": ("gateway", "systemctl"),
    "platform": ("gateway",),
    "cron": ("cron",),
    "kanban": ("kanban",),
    "approval": ("companion",),
    "question": ("companion",),
}
_OF_TURNS = ("companion", "sessions")


def is_over(item_id: str, harness: Harness) -> bool:
    may_be_cut = len(harness.attention) == MAX_ITEMS or harness.omitted.problems
    return not (may_be_cut or item_id in harness.hideable_ids() or is_unknown(item_id, harness))


def is_unknown(item_id: str, harness: Harness) -> bool:
    """Its absence says nothing while its source cannot be read, or its gateway is trying again."""
    kind, _, rest = item_id.partition(":")
    if kind == "companion":  # a user who does not want it is not asked again
        return not item_id.endswith("outdated") or bool(harness.problems)
    if kind == "budget":  # once a month, whatever becomes of the cost
        earliest_month = time.strftime("%Y-%m", time.localtime(harness.time() - _TIME_ZONES_SECONDS))
        return rest >= earliest_month
    if kind == "host":
        name, _, own_id = rest.partition(":")
        return _is_unknown_on_host(own_id, harness.host(name), harness)
    return _is_unread(item_id, harness)


def _is_unknown_on_host(item_id: str, host: Host | None, harness: Harness) -> bool:
    """A fault is no news when its host comes back. A wait is, since its toast has been taken down."""
    if host and host.fresh:
        return _is_unread(item_id, host)
    is_forgotten = host is None and not any(problem.source == "hosts" for problem in harness.problems)
    return not is_forgotten and not item_id.startswith(WAITING)


def _is_unread(item_id: str, machine: Harness | Host) -> bool:
    kind, _, rest = item_id.partition(":")
    profile = rest.partition(":")[0]
    sources = ("profiles", *_SOURCES.get(kind, _OF_TURNS))
    unread = any(
        problem.source in sources and problem.profile in (None, profile) for problem in machine.problems
    )
    starting = any(each.name == profile and each.gateway.starting for each in machine.profiles)
    return unread or (starting and "gateway" in sources)
