"""Decides what to send, what to withdraw and what to store. `acts/notify/` only carries that out.

**Raising.** A notice that has no stored alert is raised once. Its alert then owes a toast, and the hook is
told. There are three exceptions:

- One that stays (a wait) is held back while the user looks at its terminal, until its `hold_until`.
- Any other is stored with no toast if the user looks at its terminal.
- One that is not wanted, by the mode or because it is hidden, is stored with no toast. So another mode or an
  `unhide` replays nothing.

**Sending.** A toast is owed until it has gone out, so a send that fails is tried again.

- A wait's toast goes out by itself, with a sound, unless Do Not Disturb is on. It is owed again at its
  `remind_at`, and without the sound when the user comes back. The old toast comes down once the new is up.
- Of the others, at most BURST go out in WINDOW_SECONDS, the last of them as a summary of the rest.

**Withdrawing.** A toast is withdrawn when its alert is over (see `lifecycle.py`), and when its notice is no
longer wanted: it was hidden or read, the mode has changed, news has grown old, or a higher mark of the budget
is reached. No deadline withdraws one. When privacy is turned on, a wait's toast is replaced by one without
the user's words. A few alerts are kept after their cause has gone: see `_lasting_ids`.
"""

import time
from typing import Literal, NamedTuple

from ...alerts.findings import happenings
from ...alerts.findings.items import id_on
from ...base.vocabulary import NO_COMPANION_ID, NOT_ENABLED_ID
from .. import budget, sources
from ..status_object import Harness
from . import lifecycle, news_life, notices
from .lifecycle import About, Alert, Alerts, Memory, Provenance, Screen, Telling, Toast
from .notices import Mode, Notice

BURST = 4
WINDOW_SECONDS = 30
SOUND_GAP_SECONDS = 3  # waits that come within it share one sound
QUIET_LOOK_SECONDS = 5  # between two looks whether Do Not Disturb has ended
TIME_ZONES_SECONDS = 2 * 86_400  # by which a host's month may begin or end apart from ours


class Send(NamedTuple):
    notice: Notice
    ids: list[str]  # of the alerts whose toast it is; several for a summary


class Event(NamedTuple):
    """What the user's hook is told."""

    name: Literal["raised", "reminder", "ended"]
    id: str
    about: About
    detail: str
    deadline: str | None = None


class Decision(NamedTuple):
    memory: Memory  # to store, before anything is sent
    withdraw: list[Alert]  # each has a toast
    send: list[Send]
    events: list[Event]
    sound: bool = False
    waiting: int = 0  # how many notices are held back or wait their turn
    due_in: float | None = None  # the seconds after which the same status may call for more


def decide(
    memory: Memory, harness: Harness, mode: Mode, now: float, screen: Screen, *, is_newest: bool = True
) -> Decision:
    """Return what this status calls for.

    A status that is older than the last change to the alerts calls for nothing. One that is not the newest of
    a backlog ends alerts, but raises none, since what it shows may have been answered.
    """
    decision = Decision(memory, withdraw=[], send=[], events=[])
    if lifecycle.is_before(harness, memory.changed_at, now):
        return decision
    read = memory._replace(news=news_life.updated(memory.news, harness, screen, now))
    possible = notices.of_status(harness, read, mode, now)
    decision = _end_alerts(decision._replace(memory=read), possible, harness, mode, now, screen)
    if is_newest:
        decision = _raise_alerts(decision, possible, harness, now, screen)
        decision = _add_owed_news(decision, possible, now)
        decision = _remind(decision, possible, now)
        decision = _send_what_is_owed(decision, possible, now, screen)
    stored = decision.memory._replace(news_since=memory.news_since or harness.time())
    if stored.alerts.keys() != memory.alerts.keys():
        stored = stored._replace(changed_at=harness.time())
    return decision._replace(memory=stored)


def after_sending(memory: Memory, send: Send, toast: Toast, harness: Harness, now: float) -> Memory:
    """Return the memory after a toast has gone out. A summary is never withdrawn."""
    alerts = memory.alerts | {each: memory.alerts[each].told(owes_toast=False) for each in send.ids}
    if send.notice.id in send.ids:
        alerts[send.notice.id] = alerts[send.notice.id]._replace(toast=toast)
    sent_at = memory.sent_at if toast.stays else [*_in_window(memory.sent_at, now), now]
    return memory._replace(alerts=alerts, sent_at=sent_at, changed_at=harness.time())


def after_storing_news(memory: Memory) -> Memory:
    """Return the memory after its news has been written. Until then, each status adds that news again."""
    owing = {alert_id: alert for alert_id, alert in memory.alerts.items() if alert.telling.owes_news}
    told = {alert_id: alert.told(owes_news=False) for alert_id, alert in owing.items()}
    return memory._replace(alerts=memory.alerts | told)


def after_asking(memory: Memory, decision: Decision, screen: Screen) -> Memory:
    """Return the memory with whether the user is away for each item. It comes last, to delay no toast."""
    alerts = dict(memory.alerts)
    just_sent = {send.notice.id for send in decision.send}
    for alert_id, alert in memory.alerts.items():
        was_away = alert.telling.is_away
        if was_away is False:
            continue
        is_away = screen.is_away()
        if was_away and is_away is False and alert.toast and alert.toast.stays and alert_id not in just_sent:
            alert = alert.told(owes_toast=True)  # a service may have taken it down meanwhile
        alerts[alert_id] = alert.told(is_away=bool(was_away) if is_away is None else is_away)
    return memory._replace(alerts=alerts)


def hideable(harness: Harness) -> dict[str, Provenance]:
    """Return the ids that the user can hide, which are those of the items and of the notes on the setup."""
    keys = {item.id: item.sources for item in harness.all_items()}
    for host, note in [(None, harness.setup), *((host.name, host.setup) for host in harness.hosts)]:
        if note:
            keys[note.id] = sources.on_host(host, [sources.SETUP])
    return {each: Provenance(harness.root, its_keys) for each, its_keys in keys.items()}


def _end_alerts(
    decision: Decision, possible: list[Notice], harness: Harness, mode: Mode, now: float, screen: Screen
) -> Decision:
    """Forget what is over, and withdraw its toasts and those that are no longer wanted."""
    memory = decision.memory
    lasting = _lasting_ids(harness)
    present = {notice.id: Provenance(harness.root, notice.sources) for notice in possible}
    alerts = lifecycle.surviving(memory.alerts, present, lasting, harness, now)
    unwanted = {notice.id for notice in possible if not notice.wanted}
    withdraw, events, news = [], [], memory.news
    for alert_id, alert in memory.alerts.items():
        toast, telling = alert.toast, alert.telling
        is_over = alert_id not in alerts
        shows_too_much = bool(toast and toast.stays and harness.private and not toast.private)
        if toast and (is_over or shows_too_much or alert_id in unwanted):
            withdraw.append(alert)
        if is_over and telling.about and telling.is_raised and mode != "off":
            events.append(
                Event("ended", alert_id, telling.about, news_life.detail_of(telling.about, harness))
            )
        was_missed = is_over and telling.is_away and screen.is_away()
        if was_missed and telling.about and news_life.is_worth_telling(telling.about, harness):
            news = news_life.added(news, news_life.over(alert_id, telling.about, harness), now)
        if alert_id in unwanted:
            alerts[alert_id] = alerts[alert_id]._replace(toast=None).told(owes_toast=False, owes_sound=False)
        elif shows_too_much and not is_over:
            alerts[alert_id] = alerts[alert_id]._replace(toast=None).told(owes_toast=True)
    kept = memory._replace(
        alerts=alerts,
        hidden=lifecycle.surviving(memory.hidden, hideable(harness), lasting, harness, now),
        unseen=[turn for turn in memory.unseen if happenings.finished_id(None, turn) in alerts],
        news=news,
    )
    return decision._replace(memory=kept, withdraw=withdraw, events=events)


def _raise_alerts(
    decision: Decision, possible: list[Notice], harness: Harness, now: float, screen: Screen
) -> Decision:
    """Store an alert for each new notice that is not held back."""
    memory = decision.memory
    alerts, unseen = dict(memory.alerts), list(memory.unseen)
    events = list(decision.events)
    held_back = 0
    for notice in possible:
        if notice.id in alerts:
            continue
        is_in_view = screen.is_in_view(notice.pid) if notice.pid and (notice.wanted or notice.turn) else None
        if notice.stays and is_in_view and now < notice.hold_until:
            held_back += 1
            continue
        is_raised = notice.wanted and (notice.stays or not is_in_view)
        telling = Telling(
            about=notice.about,
            is_raised=is_raised,
            owes_toast=is_raised,
            owes_sound=is_raised and notice.stays,
            owes_news=notice.news is not None and not is_in_view,
            is_reminded=now >= notice.remind_at,
            is_away=False if notice.about.kind == "news" else None,
        )
        alerts[notice.id] = Alert(harness.time(), Provenance(harness.root, notice.sources), telling=telling)
        if is_raised:
            events.append(Event("raised", notice.id, notice.about, notice.detail, notice.deadline))
        if notice.turn and is_in_view is False:
            unseen.append(notice.turn)
    stored = memory._replace(alerts=alerts, unseen=unseen)
    return decision._replace(memory=stored, events=events, waiting=held_back)


def _add_owed_news(decision: Decision, possible: list[Notice], now: float) -> Decision:
    alerts, news = decision.memory.alerts, decision.memory.news
    for notice in possible:
        if notice.news and notice.id in alerts and alerts[notice.id].telling.owes_news:
            news = news_life.added(news, notice.news, now)
    return decision._replace(memory=decision.memory._replace(news=news))


def _remind(decision: Decision, possible: list[Notice], now: float) -> Decision:
    alerts, events = dict(decision.memory.alerts), list(decision.events)
    for notice in _unreminded(alerts, possible):
        if now >= notice.remind_at:
            alerts[notice.id] = alerts[notice.id].told(is_reminded=True, owes_toast=True, owes_sound=True)
            events.append(Event("reminder", notice.id, notice.about, notice.detail, notice.deadline))
    due_in = min((notice.remind_at - now for notice in _unreminded(alerts, possible)), default=None)
    return decision._replace(memory=decision.memory._replace(alerts=alerts), events=events, due_in=due_in)


def _unreminded(alerts: Alerts, possible: list[Notice]) -> list[Notice]:
    waits = [notice for notice in possible if notice.stays and notice.wanted and notice.id in alerts]
    tellings = [(notice, alerts[notice.id].telling) for notice in waits]
    return [notice for notice, telling in tellings if telling.is_raised and not telling.is_reminded]


def _send_what_is_owed(decision: Decision, possible: list[Notice], now: float, screen: Screen) -> Decision:
    memory = decision.memory
    alerts = dict(memory.alerts)
    owed = [notice for notice in possible if notice.id in alerts and alerts[notice.id].telling.owes_toast]
    waits = [notice for notice in owed if notice.stays and not screen.is_quiet()]
    others = [notice for notice in owed if not notice.stays]
    owes_sound = any(alerts[notice.id].telling.owes_sound for notice in waits)
    sound = owes_sound and abs(now - memory.sounded_at) >= SOUND_GAP_SECONDS
    for notice in waits:
        alerts[notice.id] = alerts[notice.id].told(owes_sound=False)
    room = BURST - len(_in_window(memory.sent_at, now))
    is_silenced = len(waits) + len(others) < len(owed)
    return decision._replace(
        memory=memory._replace(alerts=alerts, sounded_at=now if sound else memory.sounded_at),
        send=[Send(notice, [notice.id]) for notice in waits] + _fitted(others, room),
        sound=sound,
        due_in=min(decision.due_in or QUIET_LOOK_SECONDS, QUIET_LOOK_SECONDS)
        if is_silenced
        else decision.due_in,
        waiting=decision.waiting + (0 if room > 0 else len(others)),
    )


def _fitted(owed: list[Notice], room: int) -> list[Send]:
    """Return at most `room` sends. The last one stands for all that do not fit."""
    sends = [Send(notice, [notice.id]) for notice in owed]
    if room <= 0:
        return []
    if len(sends) <= room:
        return sends
    first, rest = sends[: room - 1], owed[room - 1 :]
    summary = notices.summary(len(rest), follows_others=bool(first))
    return [*first, Send(summary, [notice.id for notice in rest])]


def looks_at_screen(memory: Memory, harness: Harness) -> bool:
    """Return whether a look at the screen may change something, so that it should be repeated."""
    is_away = any(alert.telling.is_away for alert in memory.alerts.values())
    return is_away or any(news_life.watched_session(entry, harness) for entry in memory.news)


def _in_window(sent_at: list[float], now: float) -> list[float]:
    return [moment for moment in sent_at if abs(now - moment) < WINDOW_SECONDS]


def _lasting_ids(harness: Harness) -> set[str]:
    """Return the ids whose alerts stay although their cause has gone.

    A mark of the budget is told once a month, whatever becomes of the cost. A user who has hidden the offer
    of the companion is not asked again.
    """
    moments = [harness.time() - TIME_ZONES_SECONDS, harness.time() + TIME_ZONES_SECONDS]
    months = [time.strftime("%Y-%m", time.localtime(moment)) for moment in moments]
    ids = set()
    for host in [None, *(host.name for host in harness.hosts)]:
        ids |= {id_on(host, NO_COMPANION_ID), id_on(host, NOT_ENABLED_ID)}
        ids |= {notices.budget_id(host, month, mark) for month in months for mark in budget.MARKS}
    return ids
