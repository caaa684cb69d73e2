"""What to notify, and for how long to remember that it was."""

import time
from collections.abc import Iterator
from typing import Literal

from ...base import values, words
from ...base.tuples import NamedTuple
from ...base.vocabulary import TERMINALS, WAITING
from .. import waits
from ..sessions import Session
from ..status_object import Harness, Host
from ..usage import BUDGET_MARKS, Month
from . import lifecycle
from .items import Item, id_on

Mode = Literal["off", "attention", "all"]

BURST = 4  # toasts in any window
WINDOW_SECONDS = 30
LONG_TURN_SECONDS = 30
HOLD_SECONDS = 30  # a wait that is in view but unanswered for so long has no user in front of it
FRESH_SECONDS = 360  # longer than the widget's longest interval

_BUDGET_TITLES = {80: "80% of the month's budget is spent", 100: "The month's budget is spent"}


class Notice(NamedTuple):
    ids: list[str]  # several for a summary
    headline: str
    body: str
    pid: int | None = None  # of a Hermes that has a window, where the user may be looking
    target: tuple[str, ...] | None = ()  # the arguments of `go`, for a click
    wanted: bool = True
    stays: bool = False  # it is for a wait, and so goes out at once
    hold_until: float = 0  # even if its pane is in view
    turn: str | None = None  # the id of one that has finished


def candidates(harness: Harness, mode: Mode, now: float) -> list[Notice]:
    """Those that are not wanted count as sent, so that a change of mode or an `unhide` replays nothing."""
    sessions = {(session.profile, session.id): session for session in harness.sessions}
    notices = []
    for item in harness.attention:
        session = None if item.host else sessions.get((item.profile, item.session_id or ""))
        notice = _of_item(harness, item, session)
        is_moot = item.hidden or waits.has_expired(item.deadline, now)
        notices.append(notice._replace(wanted=mode != "off" and not is_moot))
    machines: dict[str | None, Harness | Host] = {None: harness}
    machines |= {host.name: host for host in harness.hosts if host.fresh}
    for name, machine in machines.items():
        notices += _of_finished(machine, name, mode, now)
        notices += _of_budget(machine.usage.month, name, mode)
    return notices


def is_withdrawn(notice_id: str, seen_at: float, harness: Harness, notices: list[Notice], now: float) -> bool:
    """An answer may come within the second, so a status of the same time counts."""
    for notice in notices:
        if notice_id in notice.ids:
            return not notice.wanted
    return harness.is_after(seen_at - 1, now) and not lifecycle.is_unknown(notice_id, harness)


def ended(sent: dict[str, float], harness: Harness, notices: list[Notice], now: float) -> list[str]:
    """`sent` has the time of the status that each came from."""
    present = {notice_id for notice in notices for notice_id in notice.ids}
    return [
        notice_id
        for notice_id, seen_at in sent.items()
        if notice_id not in present
        and harness.is_after(seen_at, now)
        and lifecycle.is_over(notice_id, harness)
    ]


def recent(toasts: list[float], now: float) -> list[float]:
    return [sent_at for sent_at in toasts if abs(now - sent_at) < WINDOW_SECONDS]


def fitted(notices: list[Notice], room: int) -> list[Notice]:
    """At most `room` notices. The last one stands for all that do not fit."""
    if len(notices) <= room:
        return notices
    if room <= 0:
        return []
    rest = notices[room - 1 :]
    summary = Notice(
        ids=[notice_id for notice in rest for notice_id in notice.ids],
        headline=f"Hermes: {len(rest)} {'more ' if room > 1 else ''}things to look at",
        body="",
    )
    return [*notices[: room - 1], summary]


def _of_item(harness: Harness, item: Item, session: Session | None) -> Notice:
    since, deadline = values.epoch(item.since), values.epoch(item.deadline)
    notice = Notice(
        ids=[item.id],
        headline=_headline(item.title, item.host),
        body=words.joined(
            item.detail, harness.item_profile_note(item), item.reason, _time_allowed(since, deadline)
        ),
        # A missed wait shows that its user was not looking, whatever has the focus.
        pid=session.pid if session and session.surface in TERMINALS and item.cause != "missed" else None,
        target=_target(session) if session else (f"--item={item.id}",),
    )
    if item.kind not in WAITING:
        return notice
    patience = min(HOLD_SECONDS, (deadline - since) / 2) if since and deadline else HOLD_SECONDS
    return notice._replace(stays=True, hold_until=(since or harness.time()) + patience)


def _of_finished(machine: Harness | Host, host: str | None, mode: Mode, now: float) -> Iterator[Notice]:
    for session in machine.sessions:
        turn = session.turn
        if not (turn and turn.state == "finished" and turn.in_terminal):
            continue
        is_fresh = now - (values.epoch(turn.since) or 0) < FRESH_SECONDS
        yield Notice(
            ids=[id_on(host, f"finished:{turn.id}")],
            headline=_headline(f"Finished after {words.duration(turn.seconds)}", host),
            body=words.joined(session.title, machine.profile_note(session.profile)),
            pid=session.pid if is_fresh else None,
            target=(*_target(session), f"--host={host}") if host else _target(session),
            wanted=mode == "all" and is_fresh and turn.seconds >= LONG_TURN_SECONDS,
            turn=turn.id,
        )


def _of_budget(month: Month | None, host: str | None, mode: Mode) -> list[Notice]:
    """A cost that passes both marks at once is notified once."""
    if month is None or month.budget_reached is None:
        return []
    amounts = ""
    if month.budget_usd:
        spent = words.cost(month.cost_usd, month.cost_partial)
        amounts = words.joined(spent, words.budget(month.cost_usd, month.cost_partial, month.budget_usd))
    return [
        Notice(
            ids=[f"budget:{month.days[0].date[:7]}:{mark}:{host or ''}"],
            headline=_headline(_BUDGET_TITLES[mark], host),
            body=amounts,
            target=None,
            wanted=mode != "off" and mark == month.budget_reached,
        )
        for mark in BUDGET_MARKS
        if mark <= month.budget_reached
    ]


def _headline(title: str, host: str | None) -> str:
    return f"Hermes on {host}: {title}" if host else f"Hermes: {title}"


def _time_allowed(since: float | None, deadline: float | None) -> str:
    if since is None or deadline is None:
        return ""
    until = time.strftime("%H:%M:%S", time.localtime(deadline))
    return f"{words.countdown(deadline - since)} to answer, until {until}"


def _target(session: Session) -> tuple[str, ...]:
    return f"--session={session.id}", f"--profile={session.profile}"
