"""The note that the companion is missing, switched off or outdated. The user may hide it like an item."""

from collections.abc import Container

from ..base import values
from ..base.tuples import NamedTuple
from ..base.vocabulary import NO_COMPANION_ID
from ..probes.home import Home


class Setup(NamedTuple):
    id: str
    title: str
    detail: str
    hidden: bool = False


def note(homes: list[Home], hidden: Container[str]) -> Setup | None:
    known = [home for home in homes if home.config_is_read]
    idle = [home.name for home in known if home.companion != "enabled"]
    outdated = [home.name for home in known if home.companion_outdated]

    def where(names: list[str]) -> str:
        return f" in {', '.join(names)}" if len(homes) > 1 else ""

    if idle and all(home.companion == "absent" for home in homes):
        found = Setup(
            NO_COMPANION_ID, "Set up the companion", "Without it, approvals and questions are not seen."
        )
    elif idle:
        detail = f"It is not enabled{where(idle)}, so approvals are not seen."
        found = Setup("companion:not-enabled", "Enable the companion", values.text(detail))
    elif outdated:
        found = Setup(
            "companion:outdated", "Update the companion", values.text(f"It is outdated{where(outdated)}.")
        )
    else:
        return None
    return found._replace(hidden=found.id in hidden)
