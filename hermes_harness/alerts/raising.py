"""Makes an alert of each item, note on the setup, piece of news and mark of the budget in a status."""

from collections.abc import Iterator

from ..base import values, words
from ..base.vocabulary import NO_COMPANION_ID, NOT_ENABLED_ID, PHONE_OFFER_ID
from ..rules import budget, sources
from ..rules.status_object import Harness, Host, Item, News
from . import causes
from .alert import Alert, Subject
from .findings import happenings

LONG_WORK_SECONDS = 30

_BUDGET_TITLES = {80: "80% of the month's budget is spent", 100: "The month's budget is spent"}


def of_status(harness: Harness) -> list[Alert]:
    """Return the alerts as they are when new, the most pressing first."""
    raised = [_of_item(harness, item) for item in harness.all_items()]
    raised += [_of_happening(harness, entry) for entry in harness.happenings]
    for host in [None, *(host for host in harness.hosts if host.fresh)]:
        raised += _of_finished_work(harness, host)
        raised += _of_budget(harness, host)
        raised += _of_setup(harness, host)
    return list({alert.id: alert for alert in raised}.values())


def phone_offer(harness: Harness) -> Alert:
    """Return the panel's offer of a phone, which is stored only to be hidden."""
    return _new(harness, PHONE_OFFER_ID, "setup", "offer", "", Subject())._replace(root=None)


def unjudged(harness: Harness) -> set[str]:
    """Return the keys of the sources that the status says nothing of."""
    keys = set(harness.unjudged)
    for host in [None, *harness.hosts]:
        if any(problem.source in ("reviews", "profiles") for problem in (host or harness).problems):
            keys.add(_reviews_key(host and host.name))
    return keys


def of_news(harness: Harness, entry: News) -> Alert:
    subject = Subject(entry.host, entry.profile, entry.session_id, entry.job_id)
    located = harness.session(entry.host, entry.profile, entry.session_id) or entry
    return _new(harness, entry.id, "news", entry.cause, entry.title, subject)._replace(
        sources=sources.on_host(entry.host, []),
        at=values.epoch(entry.at),
        detail=entry.detail,
        project=located.project,
        branch=located.branch,
        note=harness.item_profile_note(entry),
        destination=entry.destination,
        action=entry.action,
        is_listed=True,
    )


def _new(
    harness: Harness, alert_id: str, kind: causes.AlertKind, cause: str | None, title: str, subject: Subject
) -> Alert:
    root = None if subject.host else harness.root
    return Alert(alert_id, kind, cause, title, harness.time(), subject, root, name=_name(harness, subject))


def _of_item(harness: Harness, item: Item) -> Alert:
    subject = Subject(item.host, item.profile, item.session_id, item.job_id)
    return _new(harness, item.id, item.kind, item.cause, item.title, subject)._replace(
        sources=item.sources,
        at=values.epoch(item.since),
        deadline=values.epoch(item.deadline),
        retry_at=values.epoch(item.retry_at),
        detail=item.detail,
        project=item.project,
        branch=item.branch,
        note=harness.item_profile_note(item),
        reason=item.reason,
        is_away=None,
        escalated_at=harness.time() if item.cause == "test" else None,
    )


def _of_happening(harness: Harness, entry: News) -> Alert:
    alert = of_news(harness, entry)
    is_review = entry.cause == "review"
    return alert._replace(sources=[*alert.sources, _reviews_key(entry.host)]) if is_review else alert


def _of_finished_work(harness: Harness, host: Host | None) -> Iterator[Alert]:
    """Yield an alert for each finished turn. A short one is no news, but is marked if it was out of view."""
    for session in (host or harness).sessions:
        if entry := happenings.of_finished_work(session):
            entry = happenings.on_host(entry, host.name, has_hook=host.has_hook) if host else entry
            keys = [
                sources.COMPANION_FOLDER,
                sources.COMPANION_FILES,
                sources.key("sessions", session.profile),
            ]
            alert = of_news(harness, entry)._replace(sources=sources.on_host(entry.host, keys))
            is_long = happenings.work_seconds(session) >= LONG_WORK_SECONDS
            yield alert if is_long else alert._replace(cause="short-turn", is_listed=False)


def _of_budget(harness: Harness, host: Host | None) -> Iterator[Alert]:
    """Yield an alert for each mark that the cost has reached. All but the highest count as read."""
    month = (host or harness).usage.month
    if month is None or month.budget_reached is None:
        return
    subject = Subject(host and host.name)
    amounts = ""
    if month.budget_usd:
        spent = words.cost(month.spent_usd(), month.cost_partial)
        amounts = words.joined(spent, words.budget(month.spent_usd(), month.cost_partial, month.budget_usd))
    for mark in budget.MARKS:
        if mark <= month.budget_reached:
            alert_id = f"budget:{month.days[0].date[:7]}:{mark}:{subject.host or ''}"
            alert = _new(harness, alert_id, "news", "budget", _BUDGET_TITLES[mark], subject)
            yield alert._replace(
                detail=amounts, read_at=None if mark == month.budget_reached else alert.since
            )


def _of_setup(harness: Harness, host: Host | None) -> Iterator[Alert]:
    if note := (host or harness).setup:
        subject = Subject(host and host.name)
        cause = "offer" if note.id.endswith((NO_COMPANION_ID, NOT_ENABLED_ID)) else "note"
        alert = _new(harness, note.id, "setup", cause, note.title, subject)
        yield alert._replace(sources=sources.on_host(subject.host, [sources.SETUP]))


def _name(harness: Harness, subject: Subject) -> str:
    if session := harness.session(subject.host, subject.profile, subject.session_id):
        return session.title
    machine = harness.host(subject.host) if subject.host else harness
    jobs = machine.cron if machine and subject.job_id else []
    return next((job.name for job in jobs if (job.profile, job.id) == (subject.profile, subject.job_id)), "")


def _reviews_key(host: str | None) -> str:
    return sources.key("reviews", host or "")
