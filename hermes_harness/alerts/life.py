"""When an alert begins, is read and ends. `telling.py` says who hears of that.

- An alert begins when a status first raises it. Later statuses renew its words, and those of news for as
  long as its session is listed.
- It ends only on evidence: a status of its Hermes root has judged all its sources, and no longer raises it.
  If an item then comes back, that is a new alert.
- Only the user reads news, by the events in its row of `causes.py`.
- Nothing is deleted for its age, so a wrong clock loses nothing. Ended alerts go when there are too many.
"""

from ..rules.status_object import Harness
from . import escalation, listing, raising, returning
from .alert import Alert, Ledger
from .findings import happenings
from .screen import Screen

FRESH_SECONDS = 360  # for which news is worth a toast; longer than the widget's longest interval
AGAIN_SECONDS = 4  # a turn that ends so much later has been carried on; a host's clock may wobble by less
RECENT_INPUT_SECONDS = 30  # without input, nobody has switched to a terminal, and the screen is not asked
MAX_ALERTS = 2000
MAX_ENDED = 50  # besides the news. They keep a late status from raising them again


def updated(ledger: Ledger, raised: list[Alert], harness: Harness, screen: Screen, now: float) -> Ledger:
    """Return the ledger after a status, which raises these alerts."""
    # A time in the future dates from before the clock was set back.
    news_since = ledger.news_since if ledger.news_since and ledger.news_since <= now else harness.time()
    alerts = with_reading(ended(ledger, raised, harness, screen, now).alerts, harness, screen)
    alerts = [_after_looking(_renamed(alert, harness, now), harness, screen, now) for alert in alerts]
    latest = {alert.id: index for index, alert in enumerate(alerts) if alert.belongs_to(harness.root)}
    for new in raised:
        index = latest.get(new.id)
        if index is not None and _is_same(alerts[index], new, harness, now):
            alerts[index] = _renewed(alerts[index], new, harness, now)
        else:
            is_history = ledger.news_since is None or new.began() < int(news_since)
            alerts = returning.added(alerts, _begun(new, harness, screen, now, is_history=is_history))
    return ledger._replace(alerts=_bounded(returning.tidied(alerts, harness)), news_since=news_since)


def ended(ledger: Ledger, raised: list[Alert], harness: Harness, screen: Screen, now: float) -> Ledger:
    """Return the ledger with the alerts ended that this status shows to be over."""
    present = {alert.id for alert in raised}
    unjudged = raising.unjudged(harness)
    alerts = list(ledger.alerts)
    for index, alert in enumerate(ledger.alerts):
        may_end = alert.ended_at is None and alert.row().ends and alert.id not in present
        if may_end and _would_be_raised(alert, harness, now) and unjudged.isdisjoint(alert.sources):
            alerts[index] = alerts[index]._replace(ended_at=harness.time())
            is_missed = screen.has_no_answer_to(alert) or (
                alert.is_away and (screen.defers or screen.is_away())
            )
            if is_missed and (news := returning.now_over(alert, harness)):
                alerts = returning.added(alerts, news)
    return ledger._replace(alerts=alerts)


def with_reading(alerts: list[Alert], harness: Harness, screen: Screen) -> list[Alert]:
    """Return the alerts with the news marked that the user has read by now."""
    return [
        alert._replace(read_at=harness.time())
        if alert.is_unread() and alert.belongs_to(harness.root) and _has_been_read(alert, harness, screen)
        else alert
        for alert in alerts
    ]


def _would_be_raised(alert: Alert, harness: Harness, now: float) -> bool:
    """Return whether the status is of the alert's Hermes, and from after the alert began."""
    has_its_hermes = alert.subject.host is not None or harness.root is not None
    return has_its_hermes and alert.belongs_to(harness.root) and not harness.is_before(alert.since, now)


def _is_same(stored: Alert, new: Alert, harness: Harness, now: float) -> bool:
    """Return whether `new` is the stored alert with its id, and not a second one."""
    if stored.cause in ("finished", "short-turn"):  # work that Hermes carries on keeps its id
        return stored.at is None or new.began() < stored.at + AGAIN_SECONDS
    if stored.ended_at is None or stored.kind == "news" or harness.is_before(stored.ended_at, now):
        return True
    # A clock that was fast may have made the very same occurrence seem too old.
    return stored.ended_at > now and stored.at is not None and stored.at == new.at


def _renewed(stored: Alert, new: Alert, harness: Harness, now: float) -> Alert:
    """Return the alert with the status's words and sources. A private status has no words to give."""
    if harness.is_before(stored.ended_at or stored.since, now):
        return stored
    worded = stored if harness.private else new
    return new._replace(
        since=stored.since,
        at=stored.at or new.at if stored.kind == "news" else new.at,
        detail=worded.detail,
        name=worded.name,
        project=worded.project,
        branch=worded.branch,
        is_listed=stored.is_listed,
        is_unseen=stored.is_unseen,
        is_away=stored.is_away,
        hidden_at=stored.hidden_at,
        read_at=stored.read_at or new.read_at,
        seen_at=stored.seen_at,
        escalated_at=stored.escalated_at,
        weighed_by=stored.weighed_by,
        told=stored.told,
    )


def _renamed(alert: Alert, harness: Harness, now: float) -> Alert:
    """Return news with its session's present title and project, even if no status raises it any more."""
    if not alert.is_listed or not alert.belongs_to(harness.root) or harness.is_before(alert.since, now):
        return alert
    host, profile, session_id, _ = alert.subject
    session = harness.session(host, profile, session_id)
    if session is None or (harness.host(host) or harness).private:
        return alert
    return alert._replace(
        detail=session.title, name=session.title, project=session.project, branch=session.branch
    )


def _begun(new: Alert, harness: Harness, screen: Screen, now: float, *, is_history: bool) -> Alert:
    """Return a new alert as it is stored. What happened before the first status is no news."""
    alert = new._replace(detail="", name="", project=None, branch=None) if harness.private else new
    if alert.cause in ("finished", "short-turn") and now - alert.began() < FRESH_SECONDS:
        is_unseen = screen.shows(alert, harness) is False
        return alert._replace(is_unseen=is_unseen, is_listed=alert.is_listed and not is_history)
    return alert._replace(is_listed=False, read_at=now) if alert.is_listed and is_history else alert


def _after_looking(alert: Alert, harness: Harness, screen: Screen, now: float) -> Alert:
    """Return the alert with what the screen and its session now say of it.

    This first happens in the step after the alert's own, so that no question delays its toast.
    """
    if not alert.belongs_to(harness.root):
        return alert
    alert = escalation.updated(alert, harness, screen, now)
    if alert.ended_at or screen.defers or alert.is_away is False:
        return alert
    is_away = screen.is_away()
    delivery = alert.told.get("toast")
    if alert.is_away and is_away is False and alert.is_wait() and delivery and delivery.toast:
        alert = alert.with_delivery("toast", delivery._replace(round=0))  # a service may have taken it down
    return alert._replace(is_away=bool(alert.is_away) if is_away is None else is_away)


def _has_been_read(alert: Alert, harness: Harness, screen: Screen) -> bool:
    read_by = alert.row().read_by
    subject = alert.subject
    session = harness.session(subject.host, subject.profile, subject.session_id)
    if "next prompt" in read_by and session and (turn := session.turn):
        is_another_turn = happenings.finished_id(subject.host, turn.id) != alert.id
        if is_another_turn and turn.is_later_than(alert.began()) and not turn.automatic:
            return not screen.is_away()
    if "seeing" not in read_by:
        return False
    if not screen.is_observed():
        return bool(screen.shows(alert, harness))
    is_input_recent = (screen.input_at or 0) > max(alert.since, harness.time() - RECENT_INPUT_SECONDS)
    return is_input_recent and bool(screen.shows(alert, harness)) and not screen.is_away()


def _bounded(alerts: list[Alert]) -> list[Alert]:
    """Return the alerts without the oldest of those that have ended, are not listed and owe nothing."""
    spare = [
        alert
        for alert in alerts
        if alert.ended_at
        and not any(delivery.is_open or delivery.sending for delivery in alert.told.values())
    ]
    news = {id(alert) for alert in listing.kept_news(alerts)}
    by_end = sorted(
        (alert for alert in spare if id(alert) not in news), key=lambda alert: alert.ended_at or 0
    )
    dropped = {id(alert) for alert in by_end[:-MAX_ENDED]}
    return [alert for alert in alerts if id(alert) not in dropped][-MAX_ALERTS:]
