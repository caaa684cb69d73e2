"""Chooses each core field's value, where both Hermes and Omarchy's provider record can give one."""

from ..base.vocabulary import Origin
from ..probes.install import UpdateCheck
from ..probes.nodes import Nodes
from ..probes.record import Record
from .sessions import Session


def model(configured: str | None, record: Record) -> tuple[Origin, str]:
    """Return the active model's origin and name: the configured model, else the record's."""
    if configured:
        return "live", configured
    if record.model:
        return "record", record.model
    return "none", ""


def session(sessions: list[Session], profile: str, record: Record) -> tuple[Origin, str, str]:
    """Return the current session's origin, id and title.

    The record wins if it has an id or a title. Otherwise it is the profile's first in `sessions`, which
    are ordered newest first.
    """
    if record.session_id or record.session_title:
        return "record", record.session_id, record.session_title
    for row in sessions:
        if row.profile == profile:
            return "live", row.id, row.title
    return "none", "", ""


def nodes(live: Nodes | None, record: Record) -> tuple[Origin, Nodes]:
    """Return the nodes' origin and the nodes: those that `hermes-node` listed, else the record's."""
    if live:
        return "live", live
    if record.nodes:
        return "record", record.nodes
    return "none", Nodes.counted({})


def update_available(checks: list[UpdateCheck], version: str, commit: str | None) -> bool | None:
    """Return whether Hermes's latest check of this install found an update, or None if that is not known."""
    relevant = [check for check in checks if _applies_to(check, version, commit)]
    latest = max(relevant, key=lambda check: check.checked_at, default=None)
    return latest.behind if latest else None


def _applies_to(check: UpdateCheck, version: str, commit: str | None) -> bool:
    """Return whether the check names no other version or commit than these.

    A check that was made for another says nothing about this install.
    """
    version_matches = not check.version or f"v{check.version}" in version.split()
    commit_matches = not check.commit or check.commit == commit
    return version_matches and commit_matches
