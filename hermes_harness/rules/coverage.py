"""Finds the Hermes processes that the companion watches, and what it needs to watch the rest."""

from collections.abc import Container
from typing import NamedTuple

from ..base import values
from ..base.fields import Label
from ..base.vocabulary import NO_COMPANION_ID, NOT_ENABLED_ID
from ..probes.companion import Recorded, Reporter
from ..probes.home import Home


class Coverage(NamedTuple):
    open: int
    watched: int
    unprompted: int = 0  # chats that have no session yet

    def is_complete(self) -> bool:
        return self.watched >= self.open


class Running(NamedTuple):
    """A Hermes process."""

    pid: int | None  # None if it cannot be seen from here
    watched: bool
    started_at: float = 0  # 0 if that is not known
    is_gateway: bool = False
    is_outdated: bool = False  # its companion is
    is_unprompted: bool = False

    def needs_restart(self) -> bool:
        return self.is_outdated or not self.watched


def running(homes: list[Home], agents: dict[int, float], recorded: Recorded) -> list[Running]:
    """Return each process once, however many sources know it. `agents` has start times by pid.

    A command such as `hermes cron list` loads the companion too, so a report alone does not count.
    """
    in_use = {turn.file for turn in recorded.turns}
    reporters = [each for each in recorded.reporters if each.sessions() or each.file in in_use]
    watched = {reporter.pid for reporter in recorded.reporters}
    outdated = {reporter.pid for reporter in recorded.reporters if reporter.is_outdated}
    pids = {reporter.pid for reporter in reporters} | agents.keys()
    unprompted = {each.pid for each in reporters if _is_unprompted(each, homes, recorded)}
    gateways = {}
    for home in homes:
        pids |= {opening.holder.pid for opening in home.openings.values()}
        pids |= {holder.pid for holder in home.state_db.working.values()}
        live, state = home.gateway.live, home.gateway.state
        # One that is still starting has not yet loaded its plugins.
        if live and not (state and (state.pid != live.own_pid or state.phase == "starting")):
            gateways[live.pid] = live.started_at
    started_at = agents | gateways
    seen = [
        Running(
            pid,
            pid in watched,
            started_at.get(pid, 0),
            is_gateway=pid in gateways,
            is_outdated=pid in outdated,
            is_unprompted=pid in unprompted,
        )
        for pid in sorted(filter(None, pids | gateways.keys()))
    ]
    return seen + [Running(None, watched=True) for reporter in reporters if reporter.pid is None]


def _is_unprompted(reporter: Reporter, homes: list[Home], recorded: Recorded) -> bool:
    """Return whether the process shows a chat, and none of its chats is known to have had a prompt."""
    prompted = {turn.session_id for turn in recorded.turns}
    for home in homes:
        if home.is_database_unread():
            return False
        prompted |= home.state_db.unlisted
    is_chat = bool(reporter.sessions()) and not reporter.is_one_shot
    return is_chat and prompted.isdisjoint(reporter.sessions())


def count(processes: list[Running], holders: Container[int | None]) -> Coverage:
    """Count the processes. `holders` are the pids of those that have a listed session."""
    watched = [each for each in processes if each.watched]
    unprompted = [each for each in watched if each.is_unprompted and each.pid not in holders]
    return Coverage(len(processes), len(watched), len(unprompted))


class Setup(NamedTuple):
    """The note that the companion is absent, not enabled, outdated or not loaded. It can be hidden."""

    id: Label
    title: Label
    detail: Label
    hidden: bool = False
    needs_install: bool = True  # `hermes-companion install --enable` is its remedy


def setup_note(homes: list[Home], processes: list[Running], hidden: Container[str]) -> Setup | None:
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
