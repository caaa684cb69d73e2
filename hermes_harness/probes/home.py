"""Reads everything that a profile's home holds.

Each home has a thread, so that a stalled one costs only itself.
"""

from typing import NamedTuple

from ..base.environment import Environment
from ..base.survey import Source, Survey
from ..base.vocabulary import DEFAULT, Presence
from . import (
    config,
    cron,
    error_log,
    gateway,
    install,
    limits,
    plugin,
    profiles,
    registry,
    reviews,
    state_db,
)
from .state_db import StateDb

# Healthy homes are read fastest one after another, as their threads would fight over the interpreter.
# One that takes longer than this is left to run beside the rest.
HEAD_START_SECONDS = 0.02

# What stands in for a database that cannot be read, and for one that does not exist.
UNREAD_DATABASE = StateDb(
    conversations=[],
    unlisted=set(),
    working={},
    subagents={},
    abandoned={},
    leases=None,
    admissions={},
    last_messages={},
    goals={},
    release=0,
)
NO_DATABASE = UNREAD_DATABASE._replace(session_count=0)


class Home(NamedTuple):
    name: str
    config: config.Config
    gateway: gateway.Traces
    schedule: cron.Schedule
    state_db: StateDb = UNREAD_DATABASE
    openings: dict[str, registry.Opening] = {}
    checks: list[install.UpdateCheck] = []
    context_lengths: dict[str, int] = {}
    config_is_read: bool = False
    companion_outdated: bool = False
    paused: bool = False
    companion: Presence = "absent"
    nous_refusal: limits.Refusal | None = None
    to_review: tuple[reviews.Review, ...] = ()
    errors: error_log.ErrorLog | None = None  # None if the log cannot be read
    commands: dict[str, str] = {}  # the session key of each background command, by its id

    def is_database_unread(self) -> bool:
        return self.state_db is UNREAD_DATABASE


_UNREAD = Home(
    name="",
    config=config.Config(),
    gateway=gateway.Traces(unreadable=True, is_partial=True),
    schedule=cron.Schedule([], jobs_are_read=False),
)
SOURCE = Source[Home](
    "profiles", remedy="Check the disk or mount that it lies on.", describe=lambda _: "read", seconds=6
)


def gather(survey: Survey, found: profiles.Profiles, request: state_db.Request) -> dict[str, Home]:
    def read(_env: Environment, folder: str, name: str, own: Survey) -> Home:
        reading = config.gather(own, folder)
        settings = reading.value or config.Config()
        presence = plugin.presence(folder, settings.companion_enabled)
        root = found.folders[DEFAULT]
        stored = state_db.gather(own, folder, request)
        database = UNREAD_DATABASE if stored.problem else stored.value or NO_DATABASE
        return Home(
            name=name,
            config=settings,
            gateway=gateway.gather(own, folder),
            schedule=cron.gather(own, folder, name),
            openings=registry.gather_openings(own, folder),
            checks=install.gather_checks(own, folder) if name in (DEFAULT, found.selected) else [],
            paused=profiles.is_paused(folder, root),
            context_lengths=config.gather_context_lengths(own, folder) if presence == "enabled" else {},
            config_is_read=reading.problem is None,
            companion=presence,
            companion_outdated=presence != "absent" and plugin.gather_outdated(own, root, name, folder),
            state_db=database,
            errors=error_log.gather(own, folder, database.replied_at),
            nous_refusal=limits.gather_nous(own, folder),
            to_review=tuple(reviews.gather(own, folder)),
            commands=registry.gather_commands(own, folder),
        )

    readings = {}
    for name, folder in found.folders.items():
        if name not in found.stalled:
            own = survey.of(name)
            readings[name] = own.start(SOURCE, read, folder, name, own)
            readings[name].wait(HEAD_START_SECONDS)
    homes = {name: reading.value for name, reading in readings.items()}
    return {name: homes.get(name) or _UNREAD._replace(name=name) for name in found.folders}
