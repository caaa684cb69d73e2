"""`hermes-harness go`: works out the target, goes there on this machine or a host, and marks it as seen."""

from contextlib import suppress

from ..acts import read
from ..acts.notify import notifier
from ..alerts.findings.items import Item
from ..base.environment import Environment
from ..base.errors import ActError
from ..rules.alerts.news import News
from ..rules.sessions import Session
from ..rules.status_object import Status
from . import go, remote


def session(
    env: Environment, status: Status, session_id: str, profile: str | None, host_name: str | None
) -> str:
    """Go to a session, and return what is left to tell the user."""
    if host := remote.host_of_session(status.harness, host_name, session_id):
        message = remote.to_session(env, host, session_id, profile)
        _mark_read(env, status, None, (host.name, session_id))
        return message
    _arrive(env, status, go.to_session(env, status, session_id, profile))
    return ""


def target(env: Environment, status: Status, wanted: Item | News) -> str:
    """Do the action of an item or of news, and return what is left to tell the user.

    News counts as opened even if that fails, as for a session that has been deleted. It could never go else.
    """
    _mark_read(env, status, wanted.id, None)
    if wanted.host:
        message = remote.to_target(env, remote.named(status.harness, wanted.host), wanted)
        _mark_read(env, status, None, (wanted.host, wanted.session_id))
        return message
    if reached := go.to_target(env, status, wanted):
        _arrive(env, status, reached)
    return ""


def _arrive(env: Environment, status: Status, reached: Session) -> None:
    _mark_read(env, status, None, (None, reached.id))
    if reached.turn and reached.turn.unseen:
        notifier.mark_seen(env, reached.turn.id)


def _mark_read(
    env: Environment, status: Status, opened: str | None, place: tuple[str | None, str | None] | None
) -> None:
    """Mark the news that was opened, and that of the place, which is a host and a session."""

    def is_read(entry: News) -> bool:
        is_there = (entry.host, entry.session_id) == place and entry.is_read_by("going there")
        return is_there or (entry.id == opened and entry.is_read_by("opening"))

    if any(map(is_read, status.harness.unread_news())):
        with suppress(ActError, OSError):
            read.mark(env, is_read)
