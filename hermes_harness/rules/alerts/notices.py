"""Words the notices that a status calls for: one for each item, piece of news and mark of the budget."""

import time
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ...alerts import causes
from ...alerts.findings import happenings
from ...alerts.findings.items import Item
from ...base import values, words
from ...base.vocabulary import TERMINALS
from .. import budget, sources
from ..sessions import Session
from ..status_object import Harness, Host
from ..usage import Month
from . import news
from .lifecycle import About, Memory
from .news import News

Mode = Literal["off", "attention", "all"]

HOLD_SECONDS = 30  # a wait that is in view but unanswered for so long has no user in front of it
REMINDER_SECONDS = 300  # for a wait with no deadline
FRESH_SECONDS = 360  # for the toast of news; longer than the widget's longest interval

_BUDGET_TITLES = {80: "80% of the month's budget is spent", 100: "The month's budget is spent"}


class Notice(NamedTuple):
    id: str
    sources: list[str]
    about: About
    detail: str  # the user's words
    body: str
    wanted: bool = True  # by the mode, and neither hidden nor read
    stays: bool = False  # its cause is critical
    pid: int | None = None  # of a Hermes in a terminal, at which the user may be looking
    hold_until: float = 0  # for one that stays: how long it is held back while that terminal is in view
    remind_at: float = 0  # likewise
    deadline: str | None = None
    target: tuple[str, ...] = ()  # the arguments of `hermes-harness go`, for a click
    turn: str | None = None  # the id of a turn that has finished
    news: News | None = None  # to store when the notice is raised, unless its terminal is in view

    def headline(self) -> str:
        host, title = self.about.host, self.about.title
        return f"Hermes on {host}: {title}" if host else f"Hermes: {title}"


def of_status(harness: Harness, memory: Memory, mode: Mode, now: float) -> list[Notice]:
    """Return every notice that this status could raise, wanted or not, the most pressing first."""
    of_items = [_of_item(harness, item, mode) for item in harness.all_items()]
    stored = {entry.id: entry for entry in memory.news}
    unread = [entry for entry in memory.news if not entry.read]
    of_news = [_of_news(harness, entry, mode, now) for entry in [*unread, *harness.happenings]]
    of_budgets: list[Notice] = []
    machines: list[Harness | Host] = [harness, *(host for host in harness.hosts if host.fresh)]
    for machine in machines:
        host = machine if isinstance(machine, Host) else None
        of_news += _of_finished_work(harness, host, mode, now)
        of_budgets += _of_budget(machine.usage.month, host and host.name, mode)
    by_id = {notice.id: _as_remembered(notice, stored, memory.news_since) for notice in of_news}
    found = [*of_items, *by_id.values(), *of_budgets]
    return [notice._replace(wanted=False) if notice.id in memory.hidden else notice for notice in found]


def summary(count: int, *, follows_others: bool) -> Notice:
    """Return one notice that stands for several."""
    title = f"{count} {'more ' if follows_others else ''}things to look at"
    return Notice(id="", sources=[], about=About("news", None, title), detail="", body="")


def budget_id(host: str | None, month: str, mark: int) -> str:
    """`month` is as 2026-12."""
    return f"budget:{month}:{mark}:{host or ''}"


def _of_item(harness: Harness, item: Item, mode: Mode) -> Notice:
    cause = causes.find(item.kind, item.cause)
    session = None if item.host else harness.session(None, item.profile, item.session_id)
    since, deadline = values.epoch(item.since), values.epoch(item.deadline)
    began = since or harness.time()
    is_in_terminal = session and session.surface in TERMINALS
    hold_seconds = min(HOLD_SECONDS, (deadline - since) / 2) if since and deadline else HOLD_SECONDS
    body = [item.detail, harness.item_profile_note(item), item.reason, _time_allowed(since, deadline)]
    body.append(words.retry(values.epoch(item.retry_at)))
    return Notice(
        id=item.id,
        sources=item.sources,
        about=About(item.kind, item.cause, item.title, item.profile, item.host, item.session_id, item.job_id),
        detail=item.detail,
        body=words.joined(*body),
        wanted=mode != "off" and not item.hidden,
        stays=cause.urgency == "critical",
        pid=session.pid if session and is_in_terminal and cause.urgency != "high" else None,
        hold_until=began + hold_seconds,
        remind_at=deadline - (deadline - began) / 3 if deadline else began + REMINDER_SECONDS,
        deadline=item.deadline,
        target=_target(session) if session and cause.destination == "session" else (f"--item={item.id}",),
    )


def _of_news(harness: Harness, entry: News, mode: Mode, now: float) -> Notice:
    return Notice(
        id=entry.id,
        sources=sources.on_host(entry.host, []),
        about=About(
            "news", entry.cause, entry.title, entry.profile, entry.host, entry.session_id, entry.job_id
        ),
        detail="" if harness.private else entry.detail,
        body=words.joined(None if harness.private else entry.detail, harness.item_profile_note(entry)),
        wanted=mode == "all" and now - entry.time() < FRESH_SECONDS,
        target=(f"--item={entry.id}",),
        news=entry,
    )


def _of_finished_work(harness: Harness, host: Host | None, mode: Mode, now: float) -> Iterator[Notice]:
    """Yield a notice for each finished turn. A short one is no news, but is marked if it was out of view."""
    for session in (host or harness).sessions:
        entry = happenings.of_finished_work(session)
        if entry is None or session.turn is None:
            continue
        entry = news.on_host(entry, host.name, has_hook=host.has_hook) if host else entry
        notice = _of_news(harness, entry, mode, now)
        is_long = happenings.work_seconds(session) >= happenings.LONG_WORK_SECONDS
        keys = [sources.COMPANION_FOLDER, sources.COMPANION_FILES, sources.key("sessions", session.profile)]
        yield notice._replace(
            sources=sources.on_host(entry.host, keys),
            wanted=notice.wanted and is_long,
            pid=session.pid if now - entry.time() < FRESH_SECONDS else None,
            target=(*_target(session), f"--host={host.name}") if host else _target(session),
            turn=session.turn.id,
            news=entry if is_long else None,
        )


def _as_remembered(notice: Notice, stored: dict[str, News], news_since: float | None) -> Notice:
    """Return the notice of news without what has been read, and what is from before the first status.

    A turn that has only just finished still gets its toast.
    """
    if notice.id in stored and (notice.news is None or notice.news.repeats(stored[notice.id])):
        return notice._replace(wanted=notice.wanted and not stored[notice.id].read)
    if notice.news and (news_since is None or notice.news.time() < int(news_since)):
        return notice._replace(wanted=notice.wanted and bool(notice.turn), news=None)
    return notice


def _of_budget(month: Month | None, host: str | None, mode: Mode) -> Iterator[Notice]:
    """Yield a notice for each mark that the cost has reached. Only the highest is wanted."""
    if month is None or month.budget_reached is None:
        return
    amounts = ""
    if month.budget_usd:
        spent = words.cost(month.spent_usd(), month.cost_partial)
        amounts = words.joined(spent, words.budget(month.spent_usd(), month.cost_partial, month.budget_usd))
    for mark in budget.MARKS:
        if mark <= month.budget_reached:
            yield Notice(
                id=budget_id(host, month.days[0].date[:7], mark),
                sources=sources.on_host(host, []),
                about=About("news", "budget", _BUDGET_TITLES[mark], host=host),
                detail=amounts,
                body=amounts,
                wanted=mode != "off" and mark == month.budget_reached,
                target=("--usage",),
            )


def _time_allowed(since: float | None, deadline: float | None) -> str:
    if since is None or deadline is None:
        return ""
    until = time.strftime("%H:%M:%S", time.localtime(deadline))
    return f"{words.countdown(deadline - since)} to answer, until {until}"


def _target(session: Session) -> tuple[str, ...]:
    return f"--session={session.id}", f"--profile={session.profile}"
