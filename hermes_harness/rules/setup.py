"""Builds the note that the companion is absent, not enabled, outdated or not loaded. It can be hidden."""

from collections.abc import Container
from typing import NamedTuple

from ..base import values
from ..base.fields import Label
from ..base.vocabulary import NO_COMPANION_ID, NOT_ENABLED_ID
from ..probes.home import Home
from .coverage import Running


class Setup(NamedTuple):
    id: Label
    title: Label
    detail: Label
    hidden: bool = False
    needs_install: bool = True  # `hermes-companion install --enable` is its remedy


def note(homes: list[Home], processes: list[Running], hidden: Container[str]) -> Setup | None:
    """Return the note on what the companion needs first, or None if it needs nothing.

    `hidden` holds the ids that the user has hidden.
    """
    # Only a profile's config says whether the companion is enabled there.
    readable = [home for home in homes if home.config_is_read]
    not_enabled = [home.name for home in readable if home.companion != "enabled"]
    outdated = [home.name for home in readable if home.companion_outdated]

    def in_profiles(names: list[str]) -> str:
        return f" in {', '.join(names)}" if len(homes) > 1 else ""

    if not_enabled and all(home.companion == "absent" for home in homes):
        note_id, title = NO_COMPANION_ID, "Set up the companion"
        detail = "Without it, approvals and questions are not seen."
    elif not_enabled:
        note_id, title = NOT_ENABLED_ID, "Enable the companion"
        detail = f"It is not enabled{in_profiles(not_enabled)}, so approvals are not seen."
    elif outdated:
        note_id, title = "companion:outdated", "Update the companion"
        detail = f"It is outdated{in_profiles(outdated)}."
    elif unwatched := [each for each in processes if not each.watched]:
        note_id, title = "companion:not-loaded", "Restart Hermes"
        detail = f"Not watched: {_names(unwatched)}. Approvals there go unseen until a restart."
    elif behind := [each for each in processes if each.is_outdated]:
        note_id, title = "companion:not-reloaded", "Restart Hermes"
        detail = f"An older companion still runs in: {_names(behind)}. It can freeze Hermes."
    else:
        return None
    return Setup(
        note_id,
        title,
        values.text(detail),
        hidden=note_id in hidden,
        needs_install=bool(not_enabled or outdated),
    )


def _names(processes: list[Running]) -> str:
    return ", ".join("the gateway" if each.is_gateway else f"pid {each.pid}" for each in processes)
