"""`hermes-harness go`: works out the target, goes there on this machine or a host, and marks it as seen."""

from contextlib import suppress
from typing import NamedTuple

from .. import board
from ..alerts import ledger
from ..base.environment import Environment
from ..base.errors import ActError
from ..base.survey import Survey
from ..board import Mark
from ..rules.status_object import Harness, Host, News, Status
from ..status import for_an_act
from . import go, remote

# For how long a target is skipped after a visit. A wait that is still open soon comes first again.
WAIT_SECONDS = 60
OTHER_SECONDS = 600


class Wanted(NamedTuple):
    """The arguments of `go`. With no target, it leads to the next in the queue."""

    session: str | None = None
    item: str | None = None
    job: str | None = None
    waiting: bool = False
    profile: str | None = None
    host: str | None = None
    folder: str | None = None  # in which to resume the session


def visit(env: Environment, wanted: Wanted) -> str:
    """Go there, and return what is left to tell the user."""
    status = for_an_act(env, None if wanted.host else wanted.profile, wanted.session)
    host = remote.named(status.harness, wanted.host) if wanted.host else None
    if wanted.session is not None:
        return _to_session(env, status, wanted.session, wanted, host)
    if wanted.job is not None and host:
        return remote.to_job(env, host, wanted.job, wanted.profile)
    if wanted.job is not None:
        go.to_job(env, status, wanted.job, wanted.profile)
    elif target := _target(env, status.harness, wanted):
        return _to_target(env, status, target)
    elif host:
        return f"Nothing on {host.name} is known to need you."
    else:
        go.to_hermes(env, status, wanted.profile)
    return ""


def _target(env: Environment, harness: Harness, wanted: Wanted) -> Mark | None:
    if wanted.item is not None:
        marks = [mark for line in board.lines(harness) for mark in line.marks]
        for target in [*marks, *harness.all_items(), *harness.news]:
            if target.id == wanted.item:
                return target
        raise ActError("that item is over; `hermes-status --format text` shows what needs you now")
    if wanted.waiting:  # even a hidden one
        return min(filter(board.is_wait, harness.all_items()), key=board.urgency, default=None)
    return _advance(env, harness, wanted.profile, wanted.host)


def _to_session(env: Environment, status: Status, session_id: str, wanted: Wanted, host: Host | None) -> str:
    if host := host or remote.holding(status.harness, session_id):
        message = remote.to_session(env, host, session_id, wanted.profile)
        _arrive(env, host.name, session_id)
        return message
    _arrive(env, None, go.to_session(env, status, session_id, wanted.profile, wanted.folder).id)
    return ""


def _to_target(env: Environment, status: Status, target: Mark) -> str:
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


def _advance(env: Environment, harness: Harness, profile: str | None, host: str | None) -> Mark | None:
    """Return the next mark of the board. After the last, return None and start over.

    A profile that is named without a host is this machine's.
    """
    targets = [line.marks[0] for line in board.lines(harness) if line.marks]
    if profile or host:
        targets = [each for each in targets if each.host == host and profile in (None, each.profile)]
    stored = ledger.STORE.read(Survey(env)).skip_until
    skipped = {each: until for each, until in stored.items() if 0 < until - env.now <= OTHER_SECONDS + 1}
    if len(targets) == 1 and board.is_wait(targets[0]) and skipped.keys() <= {targets[0].id}:
        return targets[0]  # there is no round to make, and no better Hermes to open
    target = next((each for each in targets if each.id not in skipped), None)
    seconds = WAIT_SECONDS if board.is_wait(target) else OTHER_SECONDS
    skip_until = skipped | {target.id: env.now + seconds} if target else {}
    ledger.STORE.edit(env, lambda before: before._replace(skip_until=skip_until))
    return target
