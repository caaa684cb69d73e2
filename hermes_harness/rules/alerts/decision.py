"""Decides what to send, what to withdraw and what to store. `acts/notify/` only carries that out.

A toast is sent once for each notice that has no stored alert:

- One that stays (an approval, a question) goes out by itself. While the user looks at its terminal it is held
  back, until they look away or its `hold_until` has come.
- Any other is dropped if the user looks at its terminal. At most BURST go out in WINDOW_SECONDS, the last of
  them as a summary of the rest. Later ones wait their turn.
- One that is not wanted, by the mode or because it is hidden, is stored without a toast. So another mode or
  an `unhide` replays nothing.
- A send that fails stores nothing, so its notice is due again.

A toast is withdrawn when its alert is over (see `lifecycle.py`), and when its notice is no longer wanted: it
was hidden, the mode has changed, a finished turn has grown old, or a higher mark of the budget is reached. No
deadline withdraws one. When privacy is turned on, a toast that stays is withdrawn and sent again without the
user's words.

A few alerts are kept after their cause has gone, so that they are not raised again: see `_lasting_ids`.
"""

import time
from collections.abc import Callable

from ...base.tuples import NamedTuple
from ...base.vocabulary import NO_COMPANION_ID, NOT_ENABLED_ID
from ..status_object import Harness
from ..usage import BUDGET_MARKS
from . import lifecycle, notices, sources
from .items import id_on
from .lifecycle import Alert, Alerts, Memory, Provenance, Toast
from .notices import Mode, Notice

BURST = 4
WINDOW_SECONDS = 30
TIME_ZONES_SECONDS = 2 * 86_400  # by which a host's month may begin or end apart from ours

# Whether the user is looking at the terminal of a pid; None if that cannot be told.
InView = Callable[[int], bool | None]


class Send(NamedTuple):
    notice: Notice
    alerts: Alerts  # to store once it has gone out; several for a summary


class Decision(NamedTuple):
    memory: Memory  # to store, before anything is sent
    withdraw: list[Alert]  # each has a toast
    send: list[Send]
    waiting: int  # how many notices are held back or wait their turn


def decide(
    memory: Memory, harness: Harness, mode: Mode, now: float, in_view: InView, *, is_newest: bool = True
) -> Decision:
    """Return what this status calls for.

    A status that is older than the last change to the alerts calls for nothing. One that is not the newest of
    a backlog ends alerts, but raises none, since what it shows may have been answered.
    """
    if lifecycle.is_before(harness, memory.changed_at, now):
        return Decision(memory, withdraw=[], send=[], waiting=0)
    possible = [
        notice._replace(wanted=False) if notice.id in memory.hidden else notice
        for notice in notices.of_status(harness, mode, now)
    ]
    kept, withdraw = _end_alerts(memory, possible, harness, now)
    new = [notice for notice in possible if is_newest and notice.id not in kept.alerts]
    decision = _raise_alerts(kept, new, harness, now, in_view)
    stored = decision.memory
    if stored.alerts.keys() != memory.alerts.keys():
        stored = stored._replace(changed_at=harness.time())
    return decision._replace(memory=stored, withdraw=withdraw)


def after_sending(memory: Memory, send: Send, toast: Toast, harness: Harness, now: float) -> Memory:
    """Return the memory with the alerts of a toast that has gone out. A summary is never withdrawn."""
    alerts = memory.alerts | send.alerts
    if send.notice.id in send.alerts:
        alerts[send.notice.id] = alerts[send.notice.id]._replace(toast=toast)
    sent_at = memory.sent_at if toast.stays else [*_in_window(memory.sent_at, now), now]
    return memory._replace(alerts=alerts, sent_at=sent_at, changed_at=harness.time())


def hideable(harness: Harness) -> dict[str, Provenance]:
    """Return the ids that the user can hide, which are those of the items and of the notes on the setup."""
    keys = {item.id: item.sources for item in harness.all_items()}
    for host, note in [(None, harness.setup), *((host.name, host.setup) for host in harness.hosts)]:
        if note:
            keys[note.id] = sources.on_host(host, [sources.SETUP])
    return {each: Provenance(harness.root, its_keys) for each, its_keys in keys.items()}


def _end_alerts(
    memory: Memory, possible: list[Notice], harness: Harness, now: float
) -> tuple[Memory, list[Alert]]:
    """Return the memory without what is over, and the alerts whose toasts must come down."""
    lasting = _lasting_ids(harness)
    present = {notice.id: Provenance(harness.root, notice.sources) for notice in possible}
    alerts = lifecycle.surviving(memory.alerts, present, lasting, harness, now)
    unwanted = {notice.id for notice in possible if not notice.wanted}
    withdraw = []
    for alert_id, alert in memory.alerts.items():
        if alert.toast is None:
            continue
        shows_too_much = harness.private and alert.toast.stays and not alert.toast.private
        if alert_id not in alerts or shows_too_much:
            withdraw.append(alert)
            alerts.pop(alert_id, None)
        elif alert_id in unwanted:
            withdraw.append(alert)
            alerts[alert_id] = alerts[alert_id]._replace(toast=None)
    kept = memory._replace(
        alerts=alerts,
        hidden=lifecycle.surviving(memory.hidden, hideable(harness), lasting, harness, now),
        unseen=[turn for turn in memory.unseen if notices.finished_id(None, turn) in alerts],
    )
    return kept, withdraw


def _raise_alerts(
    memory: Memory, new: list[Notice], harness: Harness, now: float, in_view: InView
) -> Decision:
    """Sort the new notices into those to send, those to store without a toast, and those that wait."""
    alerts, unseen = dict(memory.alerts), list(memory.unseen)
    critical, ordinary = [], []
    held_back = 0
    for notice in new:
        alert = {notice.id: Alert(harness.time(), Provenance(harness.root, notice.sources))}
        is_in_view = in_view(notice.pid) if notice.pid and (notice.wanted or notice.turn) else None
        if notice.turn and is_in_view is False:
            unseen.append(notice.turn)
        if not notice.wanted or (is_in_view and not notice.stays):
            alerts |= alert
        elif not notice.stays:
            ordinary.append(Send(notice, alert))
        elif is_in_view and now < notice.hold_until:
            held_back += 1
        else:
            critical.append(Send(notice, alert))
    room = BURST - len(_in_window(memory.sent_at, now))
    return Decision(
        memory=memory._replace(alerts=alerts, unseen=unseen),
        withdraw=[],
        send=critical + _fitted(ordinary, room),
        waiting=held_back + (0 if room > 0 else len(ordinary)),
    )


def _fitted(sends: list[Send], room: int) -> list[Send]:
    """Return at most `room` sends. The last one stands for all that do not fit."""
    if room <= 0:
        return []
    if len(sends) <= room:
        return sends
    first, rest = sends[: room - 1], sends[room - 1 :]
    alerts = {alert_id: alert for send in rest for alert_id, alert in send.alerts.items()}
    return [*first, Send(notices.summary(len(rest), follows_others=bool(first)), alerts)]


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
        ids |= {notices.budget_id(host, month, mark) for month in months for mark in BUDGET_MARKS}
    return ids
