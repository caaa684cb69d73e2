"""Tells the user's `notice` hook."""

from ... import hooks
from ...base import values
from ...base.environment import Environment
from ..letters import Letter, Receipt
from ..screen import Screen


def receive(env: Environment, letter: Letter, screen: Screen) -> Receipt:
    (alert,) = letter.alerts
    has_ended = letter.event == "ended"
    detail = alert.name if has_ended else alert.detail
    away = letter.is_away or screen.is_away()
    fields = {
        "event": letter.event,
        "id": alert.id,
        "kind": alert.kind,
        "cause": alert.cause,
        "title": alert.title,
        "detail": "" if letter.private else detail,
        "deadline": None if has_ended else values.iso(values.epoch(alert.deadline)),
        "host": alert.subject.host,
        "away": away,
        "reason": alert.reason,
        "profile": alert.subject.profile or None,
        "project": None if letter.private else alert.project,
    }
    return Receipt(hooks.run(env, "notice", fields), away=away)
