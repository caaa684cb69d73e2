"""The rule for a login that has run out. A profile gets one item, however many sessions run into it."""

from collections.abc import Iterator

from ...base import values
from ...base.environment import Environment
from ...probes.home import Home
from ...rules import halts, sources
from ...rules.evidence import Evidence
from ...rules.sessions import Session
from ...rules.status_object import Item
from .items import Subject
from .session_items import halt_sources

OTHER_PROVIDER_SECONDS = 60  # for another key or provider to answer instead
SETTLING_SECONDS = 5  # within which Hermes itself notes the refusal in its files


def of_profile(env: Environment, home: Home, listed: list[tuple[Evidence, Session]]) -> Iterator[Item]:
    """`listed` are the profile's sessions, the most recently active first."""
    mended_at = _mended_at(home)
    subject = Subject("turn", home.name, "login")
    keys = sources.in_profile(home.name, "sessions", "log")
    for evidence, session in listed:
        halt = halts.of_session(env, evidence)
        if halt and halt.cause == "login" and halt.since > mended_at:
            keys = list(dict.fromkeys(keys + halt_sources(home, halt)))
            item = subject.item("login", detail=session.title, sources=keys, since=values.iso(halt.since))
            yield item._replace(session_id=session.id)
            return
    if home.errors is None or home.state_db_unread:  # it cannot be told whether a reply has come since
        return
    for refusal in home.errors.refusals:
        is_due = not refusal.tries_another or env.now - refusal.at > OTHER_PROVIDER_SECONDS
        if is_due and refusal.at > mended_at and halts.is_recent(env, refusal.at):
            detail = "Hermes cannot start a turn until you log in again."
            yield subject.item("login", detail=detail, sources=keys, since=values.iso(refusal.at))
            return


def _mended_at(home: Home) -> float:
    """Return the time before which a refusal is over: a model has answered, or the login has been changed."""
    messages = home.state_db.last_messages.values() if home.state_db else []
    replied_at = max((message.at for message in messages if message.ending in ("reply", "limit")), default=0)
    changed_at = home.errors.login_changed_at if home.errors else 0
    return max(replied_at, changed_at - SETTLING_SECONDS)
