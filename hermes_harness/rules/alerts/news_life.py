"""When stored news is added to and read. Which event reads which cause is in `causes.NEWS_TABLE`."""

from ...alerts import causes
from ...alerts.findings import happenings
from ...alerts.findings.items import Item
from ..sessions import Session
from ..sources import digest
from ..status_object import Harness
from . import news
from .lifecycle import About, Screen
from .news import News


def added(entries: list[News], entry: News, now: float) -> list[News]:
    """Return the list with a new entry, and without those that it outdates."""
    if any(map(entry.repeats, entries)):
        return entries
    return news.current([entry, *(each for each in entries if not _outdates(entry, each))], now)


def updated(entries: list[News], harness: Harness, screen: Screen, now: float) -> list[News]:
    """Return the list with what this status shows to be read, and without what has grown old."""
    return [
        entry._replace(read=entry.read or _is_read(entry, harness, screen))
        for entry in news.current(entries, now)
    ]


def is_worth_telling(ended: About, harness: Harness) -> bool:
    """Return whether an item's end is news. It is not if its subject now only fails in another way."""
    successors = [
        item
        for item in harness.all_items()
        if item.kind == ended.kind and _subject(item) == _subject(ended)
        if item.kind != "platform" or item.title == ended.title  # only the title names the platform
    ]
    return ended.cause != "test" and not successors


def over(alert_id: str, about: About, harness: Harness) -> News:
    """Return the news of an item that came and ended while the user was away."""
    entry = news.of_cause(
        "over",
        f"{digest(alert_id)}:{harness.time():.0f}",
        at=harness.time(),
        profile=about.profile,
        detail=detail_of(about, harness),
        in_title=about.title,
        destination=_destination_afterwards(about),
    )._replace(session_id=about.session_id, job_id=about.job_id)
    host = harness.host(about.host)
    return news.on_host(entry, about.host, has_hook=bool(host and host.has_hook)) if about.host else entry


def detail_of(about: About | News, harness: Harness) -> str:
    """Return the title of the session or the name of the job, if the status still has it."""
    if session := harness.session(about.host, about.profile, about.session_id):
        return session.title
    machine = harness.host(about.host) if about.host else harness
    jobs = machine.cron if machine else []
    return next((job.name for job in jobs if (job.profile, job.id) == (about.profile, about.job_id)), "")


def watched_session(entry: News, harness: Harness) -> Session | None:
    """Return the session whose coming into view would read the entry."""
    session = harness.session(entry.host, entry.profile, entry.session_id)
    return session if session and session.pid and entry.is_read_by("seeing") and not entry.read else None


def _destination_afterwards(about: About) -> causes.Destination:
    """Return where its item led, unless that was a remedy, which is no longer needed."""
    destination = causes.find(about.kind, about.cause).destination if about.kind != "news" else "hermes"
    return "hermes" if destination in ("login", "task") else destination


def _outdates(new: News, old: News) -> bool:
    """Return whether it does. Only the latest result of a job is kept, and the latest end of a fault."""
    is_alike = new.title == old.title and _subject(new) == _subject(old)
    return new.id == old.id or (is_alike and new.cause in ("job-result", "over"))


def _subject(about: About | Item | News) -> tuple[str | None, ...]:
    return about.host, about.profile, about.session_id, about.job_id


def _is_read(entry: News, harness: Harness, screen: Screen) -> bool:
    if entry.is_read_by("its end"):
        return _has_ended(entry, harness)
    session = harness.session(entry.host, entry.profile, entry.session_id)
    if entry.is_read_by("next prompt") and session and session.turn:
        finished = happenings.finished_id(entry.host, session.turn.id)
        if finished != entry.id and session.turn.is_later_than(entry.time()):
            return True
    watched = watched_session(entry, harness)
    return bool(watched and watched.pid and screen.is_in_view(watched.pid))


def _has_ended(entry: News, harness: Harness) -> bool:
    machine = harness.host(entry.host) if entry.host else harness
    if machine is None:  # the host has been forgotten
        return True
    is_quiet = not getattr(machine, "fresh", True)
    is_unread = any(problem.source in ("reviews", "profiles") for problem in machine.problems)
    if entry.host is None and harness.root is None:  # Hermes's folder may be away only for a while
        return False
    return not is_quiet and not is_unread and all(each.id != entry.id for each in harness.happenings)
