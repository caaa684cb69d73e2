"""Sends the notices that one status calls for, each once, and withdraws those that are over."""

import copy
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ... import cache, safe_io
from ...base import shapes
from ...base.environment import Environment
from ...base.errors import ActError, SourceError
from ...base.survey import Survey
from ...rules.alerts import notices
from ...rules.alerts.notices import Notice
from ...rules.status_object import Harness
from ...store import hidden
from ...store import notices as journal
from ...store.notices import Journal, Shown
from ..navigate import terminals
from ..navigate.locations import Location
from . import toasts

MAX_IDS = 1000


class _Log:
    """The journal, while one notifier has it. Two of them must send a notice once."""

    def __init__(self, env: Environment) -> None:
        survey = Survey(env)
        self._path = journal.path(env)
        self.state = journal.gather(survey) or _inherited(survey)
        self._saved = copy.deepcopy(self.state)

    def save(self) -> None:
        if self.state != self._saved:
            newest = dict(list(self.state.sent.items())[-MAX_IDS:])
            safe_io.write_json(self._path, shapes.dump(self.state._replace(sent=newest)))
            self._saved = copy.deepcopy(self.state)


def announce(env: Environment, harness: Harness, mode: notices.Mode) -> int:
    """Returns how many notices have to wait. One that could not be sent stays due, too."""
    with _opened(env) as log:
        if harness.time() < log.state.ended_at <= env.now:
            return 0  # another notifier has seen a later status
        candidates = notices.candidates(harness, mode, env.now)
        if harness.private:
            _make_private(env, log)
        try:
            return _send_due(env, harness, log, candidates)
        finally:
            _withdraw(env, harness, log, candidates)
            _forget(env, harness, log, candidates)


def mark_seen(env: Environment, turn_id: str) -> None:
    with _opened(env) as log:
        log.state = log.state._replace(unseen=[each for each in log.state.unseen if each != turn_id])
    cache.ring(env)


@contextmanager
def _opened(env: Environment) -> Iterator[_Log]:
    with safe_io.locked(f"{env.state}/notices.lock"):
        log = _Log(env)
        try:
            yield log
        finally:
            log.save()


def _inherited(survey: Survey) -> Journal:
    """Without a sound file it starts from what release 1.0's widget has sent. At worst a notice repeats."""
    sent = dict.fromkeys(hidden.gather_widget_memory(survey).notified, 0.0)
    return Journal(version=journal.FORMAT_VERSION, sent=sent, shown={}, toasts=[], unseen=[], ended_at=0)


def _send_due(env: Environment, harness: Harness, log: _Log, candidates: list[Notice]) -> int:
    """Waits come first in the status, so each goes out before any other notice is even looked at."""
    held_back = 0
    ordinary = []
    failures = []
    for notice in candidates:
        if notice.ids[0] in log.state.sent:
            continue
        in_view = _look(env, log, notice)
        if not notice.wanted or (in_view and not notice.stays):
            log.state.sent[notice.ids[0]] = harness.time()
        elif not notice.stays:
            ordinary.append(notice)
        elif in_view and env.now < notice.hold_until:
            held_back += 1
        else:
            failures.append(_try_to_send(env, harness, log, notice))

    log.state = log.state._replace(toasts=notices.recent(log.state.toasts, env.now))
    for notice in notices.fitted(ordinary, notices.BURST - len(log.state.toasts)):
        if not any(failures):
            failures.append(_try_to_send(env, harness, log, notice))
    for failure in filter(None, failures):
        raise failure
    return held_back + sum(notice.ids[0] not in log.state.sent for notice in ordinary)


def _look(env: Environment, log: _Log, notice: Notice) -> bool | None:
    """Whether its session is in view. A turn that has ended out of view is noted."""
    if not notice.pid or not (notice.wanted or notice.turn):
        return None
    in_view = Location(env, notice.pid).is_in_view()
    if notice.turn and in_view is False and notice.turn not in log.state.unseen:
        log.state.unseen.append(notice.turn)
        log.save()
        cache.ring(env)
    return in_view


def _make_private(env: Environment, log: _Log) -> None:
    """A toast must not stay up with its title, so it is due again without."""
    for notice_id, shown in list(log.state.shown.items()):
        if shown.stays and not shown.private:
            _take_down(env, log, notice_id)
            log.state.sent.pop(notice_id, None)


def _try_to_send(env: Environment, harness: Harness, log: _Log, notice: Notice) -> Exception | None:
    taken = {shown.headline for shown in log.state.shown.values() if shown.stays}
    headline = toasts.distinct(notice.headline, taken) if notice.stays else notice.headline
    click = None if notice.target is None else _own_command(env, "go", *notice.target)
    toast = toasts.Toast(headline=headline, body=notice.body, click=click, stays=notice.stays)
    try:
        number = toasts.send(env, toast)
    except (ActError, SourceError) as error:
        return error
    log.state.sent.update(dict.fromkeys(notice.ids, harness.time()))
    if not notice.stays:
        log.state.toasts.append(env.now)
    if len(notice.ids) == 1:
        server = toasts.server(env) if number else ""
        shown = Shown(
            headline=headline, number=number, server=server, stays=notice.stays, private=harness.private
        )
        log.state.shown[notice.ids[0]] = shown
    log.save()
    return None


def _withdraw(env: Environment, harness: Harness, log: _Log, candidates: list[Notice]) -> None:
    for notice_id in list(log.state.shown):
        if notices.is_withdrawn(notice_id, log.state.sent.get(notice_id, 0), harness, candidates, env.now):
            _take_down(env, log, notice_id)


def _take_down(env: Environment, log: _Log, notice_id: str) -> None:
    shown = log.state.shown.pop(notice_id)
    if shown.stays:
        toasts.dismiss(env, shown.headline)
    if shown.number and shown.server and log.state.sent.get(notice_id, 0) >= env.booted_at - 1:
        toasts.close(env, shown.server, shown.number)


def _forget(env: Environment, harness: Harness, log: _Log, candidates: list[Notice]) -> None:
    for notice_id in notices.ended(log.state.sent, harness, candidates, env.now):
        del log.state.sent[notice_id]
        log.state = log.state._replace(ended_at=harness.time())
    current = {notice.turn for notice in candidates}
    log.state = log.state._replace(unseen=[turn for turn in log.state.unseen if turn in current])


def _own_command(env: Environment, *words: str) -> list[str]:
    isolated = ["-I"] if sys.flags.isolated else []
    return terminals.carried(env, [sys.executable, *isolated, os.path.abspath(sys.argv[0]), *words])
