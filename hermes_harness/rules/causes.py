"""Whether the cause behind an id is over. One that is over is news again if it comes back."""

from .caps import MAX_ITEMS
from .report import Harness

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
    profile = rest.partition(":")[0]
    if kind == "companion":  # a user who does not want it is not asked again
        return not item_id.endswith("outdated") or bool(harness.problems)
    if kind == "budget":  # once a month, whatever becomes of the cost or the budget
        return rest.startswith(harness.month())
    sources = ("profiles", *_SOURCES.get(kind, _OF_TURNS))
    unread = any(
        problem.source in sources and problem.profile in (None, profile) for problem in harness.problems
    )
    starting = any(each.name == profile and each.gateway.starting for each in harness.profiles)
    return unread or (starting and "gateway" in sources)
