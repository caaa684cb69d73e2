"""Rules for sessions: an item for each open request, halted turn, paused goal, missed wait and dead login."""

from collections.abc import Iterator
from typing import NamedTuple

from ...base import values
from ...base.environment import Environment
from ...base.vocabulary import API, OPEN, TEST_SESSION, Kind
from ...probes.companion import Recorded, RefusedLogin, Turn
from ...probes.home import Home
from ...rules import halts, sessions, sources, turns
from ...rules.evidence import Evidence
from ...rules.halts import Halt
from ...rules.sessions import Session
from ...rules.sources import Unjudged
from ...rules.status_object import Item
from .items import Finding, Subject, moment

_MISSED_WORDS = {"approval": "Approval", "password": "Password"}
_GUESSED_TITLES = {
    "approval": "A tool seems to be asking for approval",
    "question": "A tool seems to be asking for a password",
}

OTHER_PROVIDER_SECONDS = 60  # for another key or provider to answer instead
RESENDING_SECONDS = 16 * 60  # a little more than Hermes waits at most to send a reply again
SETTLING_SECONDS = 5  # within which Hermes itself notes the refusal in its files


def of_session(env: Environment, evidence: Evidence, session: Session) -> Iterator[Item]:
    found = [
        *_open_requests(env, evidence),
        *_halted_turn(env, evidence),
        *_paused_goals(env, evidence, session),
        *_missed_wait(evidence, session),
    ]
    for item in found:
        yield item._replace(profile=session.profile, session_id=session.id, detail=session.title)


def of_companion(recorded: Recorded) -> Iterator[Finding]:
    if not recorded.folder_is_read:
        yield Unjudged(sources.COMPANION_FOLDER)
    for name in recorded.unread_files:
        yield Unjudged(sources.COMPANION_FILES)
        yield Unjudged(sources.key("companion", name))


def of_home(home: Home) -> Iterator[Finding]:
    if home.is_database_unread():
        yield Unjudged(sources.key("sessions", home.name))
    if home.errors is None:
        yield Unjudged(sources.key("log", home.name))
    if not home.config_is_read:
        yield Unjudged(sources.key("config", home.name))
        yield Unjudged(sources.SETUP)


def _halt_sources(home: Home, halt: Halt) -> list[str]:
    topics = ["sessions", "log"] if halt.cause == "rate-limited" else ["sessions"]
    return sources.in_profile(home.name, *topics) + (
        _companion_sources(halt.reported.file) if halt.reported else []
    )


def _open_requests(env: Environment, evidence: Evidence) -> Iterator[Item]:
    """Yield an item for each wait. It needs no source but the companion, and no deadline ends it."""
    for wait in evidence.open_waits():
        kind: Kind = "approval" if wait.state == "approval" else "question"
        item = _subject(kind, wait).item(
            _cause_of(wait, kind),
            sources=_companion_sources(wait.file),
            episode=turns.turn_id(wait),
            since=values.iso(wait.since),
        )
        yield item._replace(
            title=_GUESSED_TITLES[kind] if wait.guessed else item.title,
            deadline=sessions.deadline(evidence, wait, env.now),
            reason=wait.reason,
        )


def _cause_of(wait: Turn, kind: Kind) -> str:
    if wait.session_id == TEST_SESSION and kind == "approval":
        return "test"
    return "password" if wait.cause == "password" else kind


def _halted_turn(env: Environment, evidence: Evidence) -> Iterator[Item]:
    halt = halts.of_session(env, evidence)
    if halt is None or halt.cause == "login":  # that is the profile's trouble; see `of_login`
        return
    if _is_failed_request(evidence, halt):  # see `of_api`
        return
    in_database = Subject("turn", evidence.home.name, evidence.stored.ids[0])
    subject = _subject("turn", halt.reported) if halt.reported else in_database
    keys = _halt_sources(evidence.home, halt)
    item = subject.item(halt.cause, sources=keys, episode=halt.id, since=values.iso(halt.since))
    yield item._replace(reason=halt.reason, retry_at=values.iso(halt.retry_at))


def _paused_goals(env: Environment, evidence: Evidence, session: Session) -> Iterator[Item]:
    """Yield an item for a goal or a loop that has paused itself, unless the user has left its session."""
    for goal in evidence.goals:
        may_be_open = session.activity == "unknown" and halts.is_recent(env, goal.at)
        if goal.has_paused_itself() and (session.activity in OPEN or may_be_open):
            item = Subject("turn", session.profile, session.id).item(
                "goal-paused",
                in_title=goal.kind.capitalize(),
                sources=sources.in_profile(session.profile, "sessions"),
                episode=f"{goal.kind} {goal.at}",
                since=values.iso(values.epoch(goal.at)),
            )
            yield item._replace(reason=goal.pause)


def _missed_wait(evidence: Evidence, session: Session) -> Iterator[Item]:
    missed, turn = session.missed, turns.latest_own(evidence.turns)
    if missed and turn:
        item = _subject("turn", turn).item(
            "missed",
            in_title=_MISSED_WORDS.get(missed.kind, "Question"),
            sources=sources.in_profile(session.profile, "sessions", "config") + _companion_sources(turn.file),
            episode=moment(missed.at),
            since=missed.at,
        )
        yield item._replace(reason=missed.reason)


def _subject(kind: Kind, turn: Turn) -> Subject:
    """Return the session as the companion names it, so that an id outlasts a locked database."""
    return Subject(kind, turn.profile, turn.session_id)


def _companion_sources(file: str) -> list[str]:
    return [sources.COMPANION_FOLDER, sources.key("companion", file)]


def _is_failed_request(evidence: Evidence, halt: Halt) -> bool:
    return evidence.stored.source == API and halt.cause not in (*halts.STALLS, "login")


def of_api(env: Environment, home: Home, rows: list[Evidence], reported: list[Turn]) -> Iterator[Item]:
    """Yield one item for all requests to the profile's API that have failed since one last succeeded."""
    of_profile = [turn for turn in reported if turn.profile == home.name and turn.holder.surface == API]
    finished_at = [turn.since for turn in of_profile if turn.state == "finished"]
    answered_at = max([home.state_db.api_answered_at, *finished_at])
    failures = []
    for row in rows:
        halt = halts.of_session(env, row) if row.stored.source == API else None
        if halt and _is_failed_request(row, halt) and halt.since > answered_at:
            failures.append(halt)
    if failures:
        latest = max(failures, key=lambda halt: halt.since)
        keys = sorted({key for halt in failures for key in _halt_sources(home, halt)})
        since = values.iso(min(halt.since for halt in failures))
        item = Subject("turn", home.name, API).item("api-failed", sources=keys, since=since)
        yield item._replace(reason=latest.reason, count=sum(halt.failures for halt in failures))


def of_deliveries(env: Environment, home: Home) -> Iterator[Item]:
    """Yield an item for each platform that has refused replies which Hermes no longer tries to send."""
    by_platform: dict[str, list[float]] = {}
    for platform, at, may_be_retried in home.state_db.undelivered:
        if halts.is_recent(env, at) and not (may_be_retried and env.now - at < RESENDING_SECONDS):
            by_platform.setdefault(platform, []).append(at)
    keys = sources.in_profile(home.name, "sessions")
    for platform, times in by_platform.items():
        subject = Subject("turn", home.name, platform)
        item = subject.item("reply-undelivered", sources=keys, since=values.iso(min(times)))
        yield item._replace(reason=platform, count=len(times))


class _Refusal(NamedTuple):
    at: float
    tries_another: bool = False
    session: Session | None = None
    file: str | None = None  # the companion's, if that tells of it


def of_login(
    env: Environment, home: Home, listed: list[tuple[Evidence, Session]], reported: list[RefusedLogin]
) -> Iterator[Finding]:
    """Yield one item for a login that has run out, however many sessions run into it and however long ago.

    `listed` are the profile's sessions, and `reported` are the companion's refusals in it.
    """
    mended_at = _mended_at(home)
    can_tell = home.errors is not None and not home.is_database_unread()  # whether it has been mended
    refusals = _refusals(home, listed, reported)
    for refusal in refusals:
        has_waited = env.now - refusal.at > OTHER_PROVIDER_SECONDS
        is_due = not refusal.tries_another or (has_waited and not _is_worked_around(refusal, listed))
        is_fresh = refusal.session is not None and halts.is_recent(env, refusal.at)
        if is_due and refusal.at > mended_at and (can_tell or is_fresh):
            yield _login_item(home, refusal)
            return
    if any(refusal.at > mended_at for refusal in refusals):  # only a reply ends an item that has been raised
        yield Unjudged(sources.key("login", home.name))


def _is_worked_around(refusal: _Refusal, listed: list[tuple[Evidence, Session]]) -> bool:
    """Return whether a turn has gone on in spite of the refusal. If refused too, it tells so itself."""
    for row, _ in listed:
        own = row.own_turn()
        if own and not own.closed_at and own.state == "working":
            return True
        if own and own.started_at > refusal.at:
            return True
    return False


def _refusals(
    home: Home, listed: list[tuple[Evidence, Session]], reported: list[RefusedLogin]
) -> list[_Refusal]:
    """Return the refusals in sessions, the latest first, and then those in the log."""
    session_of = {link: session for row, session in listed for link in row.stored.ids}
    stored = [_Refusal(row.refused_at, session=session) for row, session in listed if row.refused_at]
    told = [
        _Refusal(each.at, each.tries_another, session_of.get(each.session_id), each.file) for each in reported
    ]
    in_log = home.errors.refusals if home.errors else []
    logged = [_Refusal(each.at, each.tries_another or home.config.has_fallback) for each in in_log]
    return sorted(told + stored, key=lambda refusal: refusal.at, reverse=True) + logged


def _login_item(home: Home, refusal: _Refusal) -> Item:
    session = refusal.session
    keys = sources.in_profile(home.name, "sessions", "log", "login")
    if refusal.file:
        keys += _companion_sources(refusal.file)
    detail = session.title if session else "Hermes cannot start a turn until you log in again."
    subject = Subject("turn", home.name, "login")
    item = subject.item("login", detail=detail, sources=keys, since=values.iso(refusal.at))
    return item._replace(session_id=session.id if session else None)


def _mended_at(home: Home) -> float:
    """Return the time before which a refusal is over: a model has answered, or the login has been changed."""
    changed_at = home.errors.login_changed_at if home.errors else 0
    return max(home.state_db.replied_at, changed_at - SETTLING_SECONDS)
