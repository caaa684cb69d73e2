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

# Healthy homes are read fastest one after another, as their threads would fight over the interpreter.
# One that takes longer than this is left to run beside the rest.
HEAD_START_SECONDS = 0.02


class Home(NamedTuple):
    name: str
    config: config.Config
    gateway: gateway.Traces
    schedule: cron.Schedule
    openings: dict[str, registry.Opening]
    checks: list[install.UpdateCheck]
    context_lengths: dict[str, int]
    config_is_read: bool = False
    companion_outdated: bool = False
    paused: bool = False
    companion: Presence = "absent"
    state_db: "state_db.StateDb | None" = None
    state_db_unread: bool = False
    nous_refusal: limits.Refusal | None = None
    to_review: tuple[reviews.Review, ...] = ()
    errors: error_log.ErrorLog | None = None  # None if the log cannot be read
    commands: dict[str, str] = {}  # the session key of each background command, by its id

    def session_count(self) -> int | None:
        if self.state_db:
            return self.state_db.session_count
        return None if self.state_db_unread else 0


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
        return Home(
            name=name,
            config=settings,
            gateway=gateway.gather(own, folder),
            schedule=cron.gather(own, folder, name),
            openings=registry.gather(own, folder),
            checks=install.gather_checks(own, folder) if name in (DEFAULT, found.selected) else [],
            paused=profiles.is_paused(folder, root),
            context_lengths=config.gather_context_lengths(own, folder) if presence == "enabled" else {},
            config_is_read=reading.problem is None,
            companion=presence,
            companion_outdated=presence != "absent" and plugin.gather_outdated(own, root, name, folder),
            state_db=stored.value,
            state_db_unread=stored.problem is not None,
            errors=error_log.gather(own, folder),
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
    return {name: homes.get(name) or _unread(name) for name in found.folders}


def _unread(name: str) -> Home:
    return Home(
        name=name,
        config=config.Config(),
        gateway=gateway.Traces(unreadable=True, is_partial=True),
        schedule=cron.Schedule([], jobs_are_read=False),
        openings={},
        checks=[],
        context_lengths={},
        state_db_unread=True,
    )
