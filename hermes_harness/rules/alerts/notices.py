"""Words the notices that a status calls for: one for each item, finished turn and mark of the budget."""

import time
from collections.abc import Iterator
from typing import Literal

from ...base import values, words
from ...base.tuples import NamedTuple
from ...base.vocabulary import TERMINALS
from ..sessions import Session
from ..status_object import Harness, Host
from ..usage import BUDGET_MARKS, Month
from . import causes, sources
from .items import Item, id_on

Mode = Literal["off", "attention", "all"]

LONG_TURN_SECONDS = 30
HOLD_SECONDS = 30  # a wait that is in view but unanswered for so long has no user in front of it
FRESH_SECONDS = 360  # for the end of a turn; longer than the widget's longest interval

_BUDGET_TITLES = {80: "80% of the month's budget is spent", 100: "The month's budget is spent"}


class Notice(NamedTuple):
    id: str
    sources: list[str]
    headline: str
    body: str
    wanted: bool = True  # by the mode, and not hidden
    stays: bool = False  # its cause is critical
    pid: int | None = None  # of a Hermes in a terminal, at which the user may be looking
    hold_until: float = 0  # for one that stays: how long it is held back while that terminal is in view
    target: tuple[str, ...] | None = ()  # the arguments of `hermes-harness go`, for a click
    turn: str | None = None  # the id of a turn that has finished


def of_status(harness: Harness, mode: Mode, now: float) -> list[Notice]:
    """Return every notice that this status could raise, wanted or not, the most pressing first."""
    notices = [_of_item(harness, item, mode) for item in harness.all_items()]
    machines: dict[str | None, Harness | Host] = {None: harness}
    machines |= {host.name: host for host in harness.hosts if host.fresh}
    for host, machine in machines.items():
        notices += _of_finished_turns(machine, host, mode, now)
        notices += _of_budget(machine.usage.month, host, mode)
    return notices


def summary(count: int, *, follows_others: bool) -> Notice:
    """Return one notice that stands for several."""
    headline = _headline(f"{count} {'more ' if follows_others else ''}things to look at", host=None)
    return Notice(id="", sources=[], headline=headline, body="")


def finished_id(host: str | None, turn_id: str) -> str:
    return id_on(host, f"finished:{turn_id}")


def budget_id(host: str | None, month: str, mark: int) -> str:
    """`month` is as 2026-12."""
    return f"budget:{month}:{mark}:{host or ''}"


def _of_item(harness: Harness, item: Item, mode: Mode) -> Notice:
    cause = causes.find(item.kind, item.cause)
    session = _own_session(harness, item)
    since, deadline = values.epoch(item.since), values.epoch(item.deadline)
    is_in_terminal = session and session.surface in TERMINALS
    hold_seconds = min(HOLD_SECONDS, (deadline - since) / 2) if since and deadline else HOLD_SECONDS
    body = [item.detail, harness.item_profile_note(item), item.reason, _time_allowed(since, deadline)]
    body.append(words.retry(values.epoch(item.retry_at)))
    return Notice(
        id=item.id,
        sources=item.sources,
        headline=_headline(item.title, item.host),
        body=words.joined(*body),
        wanted=mode != "off" and not item.hidden,
        stays=cause.urgency == "critical",
        pid=session.pid if session and is_in_terminal and cause.urgency != "high" else None,
        hold_until=(since or harness.time()) + hold_seconds,
        target=_target(session) if session and cause.destination == "session" else (f"--item={item.id}",),
    )


def _own_session(harness: Harness, item: Item) -> Session | None:
    """Return the item's session, if it is on this machine."""
    for session in harness.sessions:
        if (None, session.profile, session.id) == (item.host, item.profile, item.session_id):
            return session
    return None


def _of_finished_turns(machine: Harness | Host, host: str | None, mode: Mode, now: float) -> Iterator[Notice]:
    for session in machine.sessions:
        turn = session.turn
        if not (turn and turn.state == "finished" and turn.in_terminal):
            continue
        is_fresh = now - (values.epoch(turn.since) or 0) < FRESH_SECONDS
        keys = [sources.COMPANION_FOLDER, sources.COMPANION_FILES, sources.key("sessions", session.profile)]
        yield Notice(
            id=finished_id(host, turn.id),
            sources=sources.on_host(host, keys),
            headline=_headline(f"Finished after {words.duration(turn.seconds)}", host),
            body=words.joined(session.title, machine.profile_note(session.profile)),
            wanted=mode == "all" and is_fresh and turn.seconds >= LONG_TURN_SECONDS,
            pid=session.pid if is_fresh else None,
            target=(*_target(session), f"--host={host}") if host else _target(session),
            turn=turn.id,
        )


def _of_budget(month: Month | None, host: str | None, mode: Mode) -> Iterator[Notice]:
    """Yield a notice for each mark that the cost has reached. Only the highest is wanted."""
    if month is None or month.budget_reached is None:
        return
    amounts = ""
    if month.budget_usd:
        spent = words.cost(month.cost_usd, month.cost_partial)
        amounts = words.joined(spent, words.budget(month.cost_usd, month.cost_partial, month.budget_usd))
    for mark in BUDGET_MARKS:
        if mark <= month.budget_reached:
            yield Notice(
                id=budget_id(host, month.days[0].date[:7], mark),
                sources=sources.on_host(host, []),
                headline=_headline(_BUDGET_TITLES[mark], host),
                body=amounts,
                wanted=mode != "off" and mark == month.budget_reached,
                target=None,
            )


def _headline(title: str, host: str | None) -> str:
    return f"Hermes on {host}: {title}" if host else f"Hermes: {title}"


def _time_allowed(since: float | None, deadline: float | None) -> str:
    if since is None or deadline is None:
        return ""
    until = time.strftime("%H:%M:%S", time.localtime(deadline))
    return f"{words.countdown(deadline - since)} to answer, until {until}"


def _target(session: Session) -> tuple[str, ...]:
    return f"--session={session.id}", f"--profile={session.profile}"
