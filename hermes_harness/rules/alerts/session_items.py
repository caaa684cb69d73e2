"""Rules for sessions: an item for each open request, for a failed turn, and for a wait that ran out."""

from collections.abc import Iterator

from ...base import values
from ...base.environment import Environment
from ...base.vocabulary import Kind
from ...probes.companion import Recorded, Turn
from ...probes.home import Home
from .. import turns
from ..sessions import Evidence, Session
from . import sources
from .items import Finding, Item, Subject
from .sources import Unjudged

_MISSED_WORDS = {"approval": "Approval", "password": "Password"}


def of_session(env: Environment, evidence: Evidence, session: Session) -> Iterator[Item]:
    found = [*_open_requests(env, evidence), *_failure(env, evidence), *_missed_wait(evidence, session)]
    for item in found:
        yield item._replace(profile=session.profile, session_id=session.id, detail=session.title)


def of_companion(recorded: Recorded) -> Iterator[Finding]:
    if not recorded.folder_is_read:
        yield Unjudged(sources.COMPANION_FOLDER)
    for name in recorded.unread_files:
        yield Unjudged(sources.COMPANION_FILES)
        yield Unjudged(sources.key("companion", name))


def of_home(home: Home) -> Iterator[Finding]:
    if home.state_db_unread:
        yield Unjudged(sources.key("sessions", home.name))
    if not home.config_is_read:
        yield Unjudged(sources.key("config", home.name))
        yield Unjudged(sources.SETUP)


def _open_requests(env: Environment, evidence: Evidence) -> Iterator[Item]:
    """Yield an item for each wait. It needs no source but the companion, and no deadline ends it."""
    for wait in evidence.open_waits():
        kind: Kind = "approval" if wait.state == "approval" else "question"
        item = _subject(kind, wait).item(
            "password" if wait.cause == "password" else kind,
            detail="",
            sources=_companion_sources(wait),
            episode=turns.turn_id(wait),
            since=values.iso(wait.since),
        )
        yield item._replace(deadline=evidence.deadline(wait, env.now), reason=wait.reason)


def _failure(env: Environment, evidence: Evidence) -> Iterator[Item]:
    """Yield an item if the user's own latest turn has failed, whatever its subagents still do."""
    home, stored = evidence.home, evidence.stored
    own = turns.most_pressing([turn for turn in evidence.turns if turn.is_own()], stored, home.state_db)
    last = turns.last_turn(env, own, stored, evidence.admissions())
    if last is None or last.state != "failed":
        return
    subject = Subject("turn", home.name, stored.ids[0])
    keys = sources.in_profile(home.name, "sessions")
    if own and last.id == turns.turn_id(own):  # else the gateway has recorded it in the database
        subject = _subject("turn", own)
        keys += _companion_sources(own)
    cause = "lost" if last.cause == "lost" else "failed"
    item = subject.item(cause, detail="", sources=keys, episode=last.id, since=last.since)
    yield item._replace(reason=last.reason)


def _missed_wait(evidence: Evidence, session: Session) -> Iterator[Item]:
    missed, turn = session.missed, turns.latest_own(evidence.turns)
    if missed and turn:
        item = _subject("turn", turn).item(
            "missed",
            in_title=_MISSED_WORDS.get(missed.kind, "Question"),
            detail="",
            sources=sources.in_profile(session.profile, "sessions", "config") + _companion_sources(turn),
            episode=missed.at or "",
            since=missed.at,
        )
        yield item._replace(reason=missed.reason)


def _subject(kind: Kind, turn: Turn) -> Subject:
    """Return the session as the companion names it, so that an id outlasts a locked database."""
    return Subject(kind, turn.profile, turn.session_id)


def _companion_sources(turn: Turn) -> list[str]:
    return [sources.COMPANION_FOLDER, sources.key("companion", turn.file)]
