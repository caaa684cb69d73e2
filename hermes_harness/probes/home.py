"""Everything that is read from the profiles' homes."""

from collections.abc import Sequence
from typing import NamedTuple

from ..base.survey import Survey
from ..base.vocabulary import DEFAULT, Holder, Presence
from . import companion, config, cron, gateway, ledger, profiles, registry

# Healthy databases are read fastest one after another, as their threads would fight over the interpreter.
# One that takes longer than this is left to run beside the rest.
HEAD_START_SECONDS = 0.01


class Home(NamedTuple):
    name: str
    config: config.Config
    gateway: gateway.Traces
    schedule: cron.Schedule
    holders: dict[str, Holder]
    paused: bool
    companion: Presence
    ledger: ledger.Ledger | None
    ledger_unread: bool


def gather(
    survey: Survey, folders: dict[str, str], midnights: list[float], busy: Sequence[str]
) -> dict[str, Home]:
    ledgers = {}
    for name, folder in folders.items():
        ledgers[name] = ledger.gather(survey.of(name), folder, midnights, busy)
        ledgers[name].wait(HEAD_START_SECONDS)
    homes = {}
    for name, folder in folders.items():
        own = survey.of(name)
        settings = config.gather(own, folder).value or config.Config()
        homes[name] = Home(
            name=name,
            config=settings,
            gateway=gateway.gather(own, folder),
            schedule=cron.gather(own, folder, name),
            holders=registry.gather(own, folder),
            paused=profiles.is_paused(folder, folders[DEFAULT]),
            companion=companion.presence(folder, settings.companion_enabled),
            ledger=ledgers[name].value,
            ledger_unread=ledgers[name].problem is not None,
        )
    return homes
