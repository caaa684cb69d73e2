"""Whether the cause behind an id is over. One that is over is news again if it comes back."""

from .caps import MAX_ITEMS
from .report import Harness

# The sources that an id of each kind comes from.
_SOURCES = {
    "gateway": ("gateway", "systemctl"),
    "platform": ("gateway",),
    "cron": ("cron",),
    "kanban": ("kanban",),
}
_OF_TURNS = ("companion", "sessions")


def is_over(item_id: str, harness: Harness) -> bool:
    """Its absence says nothing while its source cannot be read, or its gateway is trying again."""
    may_be_cut = len(harness.attention) == MAX_ITEMS or harness.omitted.problems
    if may_be_cut or any(item.id == item_id for item in harness.attention):
        return False
    kind, _, rest = item_id.partition(":")
    profile = rest.partition(":")[0]
    sources = ("profiles", *_SOURCES.get(kind, _OF_TURNS))
    unread = any(
        problem.source in sources and problem.profile in (None, profile) for problem in harness.problems
    )
    starting = any(each.name == profile and each.gateway.starting for each in harness.profiles)
    return not unread and not (starting and "gateway" in sources)
