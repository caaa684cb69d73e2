"""Rules for what has happened lately. A poll stores nothing, so the notifier turns these into news."""

from collections.abc import Iterator

from ...base import values, words
from ...base.values import digest
from ...probes.home import Home
from ...rules.evidence import Evidence
from ...rules.sessions import Session
from ...rules.status_object import News
from .. import causes
from ..causes import Destination
from .items import MAX_OWN_ID, id_on

_REVIEWS: dict[str, tuple[str, str, Destination]] = {
    "memory": ("A memory awaits review", "Type /memory pending in Hermes", "hermes"),
    "skills": ("A skill awaits review", "Type /skills pending in Hermes", "hermes"),
    "pairing": ("Someone asks to pair", "", "pairing"),
}


def of_home(home: Home) -> Iterator[News]:
    for job in home.schedule.results:
        at = values.epoch(job.last_run and job.last_run.at)
        key = f"{digest(f'{home.name} {job.id}')}:{at or 0:.0f}"
        yield of_cause("job-result", key, at=at, profile=home.name, detail=job.name)._replace(job_id=job.id)
    for review in home.to_review:
        title, detail, destination = _REVIEWS[review.topic]
        key = digest(f"{home.name} {review.topic} {review.name}")
        yield of_cause(
            "review",
            key,
            at=review.at,
            profile=home.name,
            detail=detail,
            in_title=title,
            destination=destination,
        )


def of_fallback(evidence: Evidence, session: Session) -> Iterator[News]:
    """Yield one entry for a session and a model. Hermes tries the first model again and again."""
    own = evidence.own_turn()
    if own and own.fallback:
        model, at = own.fallback
        key = digest(f"{own.session_id} {model}")
        yield about(session, "fallback", key, at=at, in_title=model)


def of_finished_work(session: Session) -> News | None:
    """Return the news of any finished turn in a terminal or Desktop. It needs only the status."""
    turn = session.turn
    in_desktop = (session.surface or session.source) == "desktop"
    if not (turn and turn.state == "finished" and (turn.in_terminal or in_desktop)):
        return None
    if session.activity == "working" or (session.goal and session.goal.state == "active"):
        return None  # a subagent goes on, or the goal will
    duration = words.duration(max(1, work_seconds(session)))
    return about(session, "finished", turn.id, at=values.epoch(turn.since), in_title=duration)


def about(session: Session, cause: str, key: str, *, at: float | None, in_title: str = "") -> News:
    """Return news that leads to a session."""
    entry = of_cause(cause, key, at=at, profile=session.profile, detail=session.title, in_title=in_title)
    return entry._replace(session_id=session.id)


def finished_id(host: str | None, turn_id: str) -> str:
    return id_on(host, f"finished:{turn_id}")


def work_seconds(session: Session) -> int:
    return (session.turn.work_seconds or session.turn.seconds) if session.turn else 0


def of_cause(
    cause: str,
    key: str,
    *,
    at: float | None,
    profile: str,
    detail: str,
    in_title: str = "",
    destination: Destination | None = None,
) -> News:
    """Return news with the title and the action of its cause. `key` tells it from others of that cause."""
    row = causes.ROWS["news", cause]
    return News(
        id=f"{cause}:{key}",
        cause=cause,
        title=values.text(row.title.format(in_title)),
        detail=values.text(detail),
        at=values.iso(at),
        profile=profile,
        action=causes.ACTIONS[destination or row.destination],
        destination=destination or row.destination,
    )


def on_host(entry: News, host: str, *, has_hook: bool) -> News:
    """Return another machine's news as this machine lists it."""
    action = causes.action_on_host(has_session=bool(entry.session_id), has_hook=has_hook)
    return entry._replace(id=id_on(host, entry.id[:MAX_OWN_ID]), host=host, action=action)
