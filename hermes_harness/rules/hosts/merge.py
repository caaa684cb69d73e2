"""What another machine's last report means now.

One that has gone quiet raises no alarm and shows nothing as going on, since laptops sleep and travel.
"""

from collections.abc import Container

from ...base import values
from ...base.survey import Problem
from ...base.tuples import NamedTuple
from ...base.vocabulary import BUSY
from ...probes.cron.jobs import Job
from .. import waits
from ..alerts import attention
from ..alerts.items import Item, id_on, on_host
from ..gateways import Gateway
from ..sessions import Session
from ..setup import Setup
from ..status_object import Host, Omitted, Profile
from ..usage import Usage

FRESH_SECONDS = 180


class Report(NamedTuple):
    """It is stored, so a field that is added here, or to a record in here, needs a default."""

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


def is_fresh(received_at: float, now: float) -> bool:
    """A time in the future dates from before this clock was set back."""
    return abs(now - received_at) < FRESH_SECONDS


def judge(
    name: str, report: Report, received_at: float, now: float, hidden: Container[str]
) -> tuple[Host, list[Item]]:
    report = _without_expired(report, received_at, now)
    items = attention.ranked((on_host(name, item) for item in report.attention), hidden)
    host = Host(
        name=name,
        fresh=True,
        received_at=values.iso(received_at),
        state=attention.overall_state(report.present, report.sessions, items),
        version=report.version,
        private=report.private,
        profiles=report.profiles,
        sessions=report.sessions,
        cron=report.cron,
        usage=report.usage,
        problems=report.problems,
        omitted=report.omitted,
        setup=report.setup and _setup_on(name, report.setup, hidden),
    )
    return (host, items) if is_fresh(received_at, now) else (_quiet(host), [])


def _without_expired(report: Report, received_at: float, now: float) -> Report:
    """A wait whose time has run out since the report is over, though no line has said how it ended."""

    def is_over(deadline: str | None) -> bool:
        return waits.has_expired(deadline, now) and not waits.has_expired(deadline, received_at)

    return report._replace(
        attention=[item for item in report.attention if not is_over(item.deadline)],
        sessions=[
            _at_rest(row) if row.turn and is_over(row.turn.deadline) else row for row in report.sessions
        ],
    )


def _setup_on(name: str, note: Setup, hidden: Container[str]) -> Setup:
    note_id = id_on(name, note.id)
    return note._replace(id=note_id, hidden=note_id in hidden)


def _quiet(host: Host) -> Host:
    unknown = Gateway(running=None, platforms=[])
    return host._replace(
        fresh=False,
        state="unknown",
        profiles=[profile._replace(gateway=unknown) for profile in host.profiles],
        sessions=[_at_rest(session) for session in host.sessions],
        cron=[job._replace(has_gateway=None) for job in host.cron],
        problems=[],
        omitted=host.omitted._replace(attention=0, problems=0, platforms=0),
        setup=None,
    )


def _at_rest(session: Session) -> Session:
    is_over = session.turn and session.turn.state not in (*BUSY, "failed")
    return session._replace(
        activity="closed" if session.activity == "closed" else "unknown",
        turn=session.turn if is_over else None,
        queued=None,
    )
