"""`hermes-harness go`: works out the target, goes there on this machine or a host, and marks it as seen."""

from contextlib import suppress
from typing import NamedTuple

from ..alerts import ledger
from ..base.environment import Environment
from ..base.errors import ActError
from ..rules.status_object import Item, News, Status
from ..status import for_an_act
from . import go, queue, remote


class Wanted(NamedTuple):
    """The arguments of `go`. With no target, it leads to the next in the queue."""

    session: str | None = None
    item: str | None = None
    job: str | None = None
    waiting: bool = False
    profile: str | None = None
    host: str | None = None


def visit(env: Environment, wanted: Wanted) -> str:
    """Go there, and return what is left to tell the user."""
    status = for_an_act(env, None if wanted.host else wanted.profile, wanted.session)
    host = remote.named(status.harness, wanted.host) if wanted.host else None
    if wanted.session is not None:
        return _to_session(env, status, wanted.session, wanted)
    if wanted.job is not None and host:
        return remote.to_job(env, host, wanted.job, wanted.profile)
    if wanted.job is not None:
        go.to_job(env, status, wanted.job, wanted.profile)
    elif target := _target(env, status, wanted):
        return _to_target(env, status, target)
    elif host:
        return f"Nothing on {host.name} is known to need you."
    else:
        go.to_hermes(env, status, wanted.profile)
    return ""


def _target(env: Environment, status: Status, wanted: Wanted) -> Item | News | None:
    if wanted.item is not None:
        return queue.by_id(status.harness, wanted.item)
    if wanted.waiting:
        return queue.first_wait(status.harness)
    return queue.advance(env, status.harness, wanted.profile, wanted.host)


def _to_session(env: Environment, status: Status, session_id: str, wanted: Wanted) -> str:
    if host := remote.host_of_session(status.harness, wanted.host, session_id):
        message = remote.to_session(env, host, session_id, wanted.profile)
        _arrive(env, host.name, session_id)
        return message
    _arrive(env, None, go.to_session(env, status, session_id, wanted.profile).id)
    return ""


def _to_target(env: Environment, status: Status, target: Item | News) -> str:
    """Do the action of an item or of news.

    News counts as opened even if that fails, as for a session that has been deleted. It could never go else.
    """
    if isinstance(target, News):
        with suppress(ActError):
            ledger.note_opening(env, target.id)
    if target.host:
        message = remote.to_target(env, remote.named(status.harness, target.host), target)
        _arrive(env, target.host, target.session_id)
        return message
    if target.session_id and not status.harness.session(None, target.profile, target.session_id):
        status = for_an_act(env, session=target.session_id)  # news outlasts its session's place in the list
    if reached := go.to_target(env, status, target):
        _arrive(env, None, reached.id)
    return ""


def _arrive(env: Environment, host: str | None, session_id: str | None) -> None:
    with suppress(ActError):  # the user is there all the same
        ledger.note_arrival(env, host, session_id)
