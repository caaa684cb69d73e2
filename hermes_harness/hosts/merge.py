"""Merges another machine's last report into this machine's status.

A host that has gone quiet raises no alarm and shows nothing as going on, since laptops sleep and travel. It
is not judged, so it ends no alert either.
"""

from collections.abc import Container
from typing import NamedTuple

from ..alerts import causes
from ..alerts.findings import happenings
from ..alerts.findings.items import MAX_OWN_ID, Finding, Subject, id_on
from ..base import values
from ..base.survey import Problem
from ..base.vocabulary import BUSY
from ..probes.cron.jobs import Job
from ..probes.limits import Limit
from ..rules import attention, sources
from ..rules.coverage import Coverage, Setup
from ..rules.gateways import Gateway
from ..rules.sessions import Session
from ..rules.sources import Unjudged
from ..rules.status_object import Host, Item, News, Omitted, Profile
from ..rules.usage import Usage

FRESH_SECONDS = 180
MAX_SOURCES = 8  # of one item; they are stored with its alert


class Report(NamedTuple):
    """A host's status, cleaned.

    It is stored, so a field that is added here, or to a record in here, needs a default.
    """

    skew: float  # the seconds that were added to its times
    version: str
    present: bool  # it has a Hermes
    private: bool
    profiles: list[Profile]
    sessions: list[Session]
    cron: list[Job]
    usage: Usage
    attention: list[Item]
    problems: list[Problem]
    omitted: Omitted
    setup: Setup | None
    unjudged: list[str] = []
    coverage: Coverage | None = None
    happenings: list[News] = []  # with its unread news, if it runs a notifier
    limits: list[Limit] = []
    sent_at: float = 0  # by the host's own clock


def is_fresh(received_at: float, now: float) -> bool:
    # A time in the future dates from before this clock was set back.
    return abs(now - received_at) < FRESH_SECONDS


def judge(
    name: str,
    report: Report,
    received_at: float,
    now: float,
    hidden: Container[str],
    *,
    has_hook: bool = False,
) -> tuple[Host, list[Finding]]:
    """Return the host as the status lists it, and its findings under ids and keys of this machine."""
    items = attention.ranked((_item_here(name, item, has_hook=has_hook) for item in report.attention), hidden)
    host = Host(
        name=name,
        fresh=True,
        received_at=values.iso(received_at),
        state=attention.overall_state(report.present, report.sessions, items),
        version=report.version,
        private=report.private,
        profiles=report.profiles,
        sessions=[_unmarked(session) for session in report.sessions],
        cron=report.cron,
        usage=report.usage,
        problems=report.problems,
        omitted=report.omitted,
        setup=report.setup and _setup_on(name, report.setup, hidden),
        coverage=report.coverage,
        has_hook=has_hook,
        limits=report.limits,
    )
    if not is_fresh(received_at, now):
        return _quiet(host), [Unjudged(sources.key("host", name))]
    unjudged = [Unjudged(sources.key("host", name, key)) for key in report.unjudged]
    return host, [*items, *unjudged]


def happened(host: Host, report: Report, received_at: float) -> list[News]:
    """Return what has happened on a host. Of a quiet one, that is only that it went quiet while busy."""
    if host.fresh:
        return [happenings.on_host(entry, host.name, has_hook=host.has_hook) for entry in report.happenings]
    busy = [session for session in report.sessions if session.activity in ("waiting", "working")]
    if not busy:
        return []
    at = received_at + FRESH_SECONDS
    entry = happenings.about(busy[0], "host-quiet", f"{at:.0f}", at=at)
    return [happenings.on_host(entry, host.name, has_hook=host.has_hook)]


def _item_here(name: str, item: Item, *, has_hook: bool) -> Item:
    return item._replace(
        id=id_on(name, Subject(item.kind, item.profile, item.id).id()),
        host=name,
        action=causes.action_on_host(has_session=bool(item.session_id), has_hook=has_hook),
        sources=sources.on_host(name, item.sources[:MAX_SOURCES]),
    )


def _unmarked(session: Session) -> Session:
    """Return the session without the host's own mark of a turn, which nothing here could clear."""
    return session._replace(turn=session.turn._replace(unseen=False) if session.turn else None)


def _setup_on(name: str, note: Setup, hidden: Container[str]) -> Setup:
    note_id = id_on(name, note.id[:MAX_OWN_ID])
    return note._replace(id=note_id, hidden=note_id in hidden)


def _quiet(host: Host) -> Host:
    unknown = Gateway(running=None, platforms=[])
    return host._replace(
        fresh=False,
        state="unknown",
        profiles=[profile._replace(gateway=unknown) for profile in host.profiles],
        sessions=[_at_rest(session) for session in host.sessions],
        cron=[job._replace(has_gateway=None, running_since=None) for job in host.cron],
        problems=[],
        omitted=host.omitted._replace(attention=0, problems=0, platforms=0),
        setup=None,
        coverage=None,
    )


def _at_rest(session: Session) -> Session:
    is_over = session.turn and session.turn.state not in (*BUSY, "failed")
    return session._replace(
        activity="closed" if session.activity == "closed" else "unknown",
        turn=session.turn if is_over else None,
        queued=None,
        watched=None,
        background=None,
        branch=None,
    )
