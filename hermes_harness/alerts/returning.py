"""What the user finds on coming back: one row for each event, and nothing called over that is still broken.

- An item that came and ended while the user was away leaves the news "Now over", if there is evidence that it
  is mended. That news goes when it is no longer true.
- A session's missed request, or its later news, stands for what went before it.
- A job's further results are the same news, until that is read.
"""

from ..base import values
from ..rules.status_object import Harness
from . import causes, raising
from .alert import Alert
from .findings import happenings

# The other causes of a turn end by the user's own prompt, or lapse.
_MENDED_BY_HERMES = ("login", "rate-limited", "silent")


def now_over(alert: Alert, harness: Harness) -> Alert | None:
    """Return the news that an item has ended. It leads where the item led, unless that was a remedy."""
    if alert.cause == "test" or (alert.kind == "turn" and alert.cause not in _MENDED_BY_HERMES):
        return None
    subject, destination = alert.subject, alert.row().destination
    entry = happenings.of_cause(
        "over",
        f"{values.digest(alert.id)}:{harness.time():.0f}",
        at=harness.time(),
        profile=subject.profile,
        detail=alert.name,
        in_title=alert.title,
        destination="hermes" if destination in causes.REMEDIES else destination,
    )._replace(
        session_id=subject.session_id, job_id=subject.job_id, project=alert.project, branch=alert.branch
    )
    if subject.host:
        host = harness.host(subject.host)
        entry = happenings.on_host(entry, subject.host, has_hook=bool(host and host.has_hook))
    news = raising.of_news(harness, entry)._replace(ended_at=harness.time())
    return None if _is_broken(news, harness) else news


def added(alerts: list[Alert], new: Alert) -> list[Alert]:
    """Return the alerts with a new one at the end. The news that it outdates leaves the list."""
    if new.kind != "news":
        return [*alerts, new]
    for index, old in enumerate(alerts):
        if new.cause == "job-result" and _is_alike(new, old) and old.is_unread():
            later = old._replace(at=max(old.began(), new.began()))
            return [*alerts[:index], later, *alerts[index + 1 :], _outdated(new, new.since)]
    return [*(_outdated(old, new.since) if _outdates(new, old) else old for old in alerts), new]


def tidied(alerts: list[Alert], harness: Harness) -> list[Alert]:
    """Return the alerts without the news that is no longer true, or that an item stands for."""
    missed = {
        (item.host, item.profile, item.session_id)
        for item in harness.all_items()
        if item.cause == "missed" and not item.hidden
    }

    def is_needless(alert: Alert) -> bool:
        if not alert.is_unread() or not alert.belongs_to(harness.root) or harness.time() < alert.since:
            return False
        is_missed = alert.cause in ("finished", "over") and alert.subject[:3] in missed
        return is_missed or (alert.cause == "over" and _is_broken(alert, harness))

    return [_outdated(alert, harness.time()) if is_needless(alert) else alert for alert in alerts]


def _is_broken(news: Alert, harness: Harness) -> bool:
    """Return whether what the news calls over still fails, fails again, or has only gone out of sight."""
    host, profile, session_id, job_id = news.subject
    for item in harness.all_items():
        if (item.host, item.profile, item.session_id, item.job_id) == news.subject:
            is_gateways = item.kind == "gateway" and news.destination in causes.OF_A_GATEWAY
            if session_id or job_id or is_gateways or news.title.endswith(item.title):
                return True
    machine = harness.host(host) if host else harness
    if machine and job_id:
        return not any((job.profile, job.id, job.health) == (profile, job_id, "ok") for job in machine.cron)
    if machine and news.destination in causes.OF_A_GATEWAY:
        return any(each.name == profile and each.gateway.running is False for each in machine.profiles)
    return False


def _is_alike(new: Alert, old: Alert) -> bool:
    return new.is_listed and old.belongs_to(new.root) and (new.title, new.subject) == (old.title, old.subject)


def _outdates(new: Alert, old: Alert) -> bool:
    if new.id == old.id:
        return old.belongs_to(new.root)
    is_same_session = new.is_listed and new.subject.session_id and new.subject == old.subject
    if is_same_session and old.cause in ("finished", "over") and new.cause in ("finished", "over"):
        return old.belongs_to(new.root)
    return _is_alike(new, old) and new.cause in ("job-result", "over")


def _outdated(alert: Alert, moment: float) -> Alert:
    return alert._replace(is_listed=False, read_at=alert.read_at or moment, ended_at=alert.ended_at or moment)
