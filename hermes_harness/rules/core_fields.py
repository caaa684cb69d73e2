"""The core fields that both Hermes and the provider record can give, and which of the two is believed."""

from ..base.vocabulary import Origin
from ..probes.nodes import Nodes
from ..probes.record import Record
from ..probes.update import UpdateCheck
from .sessions import Session


def model(configured: str | None, record: Record) -> tuple[Origin, str]:
    if configured:
        return "live", configured
    if record.model:
        return "record", record.model
    return "none", ""


def session(sessions: list[Session], profile: str, record: Record) -> tuple[Origin, str, str]:
    """Its id and title. Here the record comes first, if it has either."""
    if record.session_id or record.session_title:
        return "record", record.session_id, record.session_title
    for row in sessions:
        if row.profile == profile:
            return "live", row.id, row.title
    return "none", "", ""


def nodes(live: Nodes | None, record: Record) -> tuple[Origin, Nodes]:
    if live:
        return "live", live
    if record.nodes:
        return "record", record.nodes
    return "none", Nodes.counted({})


def update_available(checks: list[UpdateCheck], version: str, commit: str | None) -> bool | None:
    """A check made for another version or commit says nothing about this one."""

    def is_current(check: UpdateCheck) -> bool:
        return (not check.version or f"v{check.version}" in version.split()) and check.commit in ("", commit)

    latest = max(filter(is_current, checks), key=lambda check: check.checked_at, default=None)
    return latest.behind if latest else None
