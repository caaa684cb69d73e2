"""Reads the end of a home's errors.log, for two stops that fire no hook: a long retry and a dead login.

Only times and session ids leave this module, since the lines quote providers' errors.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .. import safe_io
from ..base import values
from ..base.environment import Environment
from ..base.survey import Source, Survey

TAIL = 128 * safe_io.KIB
RETRY_SECONDS = 24 * 3600  # since the log was written, after which its retries are over

_RETRY = "Retrying API call in "
_NO_MODEL = "Model resolution failed for session"
# How Hermes's messages about a dead login begin, and whether it then tries another key or provider.
_REFUSALS = {
    "Nous OAuth state quarantined": False,
    _NO_MODEL: False,
    "Primary provider auth failed": True,
    "credential pool: marking": True,
}
_LINE = r"(?m)^(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}) [A-Z]+(?: \[(\S+)\])? [\w.]+: (.*)"
_RATE_LIMIT = r"(?i)\b429\b|rate.?limit|quota|usage limit"
_LOGIN = r"(?i)log(?:ged)? ?in|auth|token|credential|api.key|revoked|expired|invalid_grant"
_LOGIN_FILES = ("auth.json", ".env", "config.yaml")


class Retry(NamedTuple):
    """A rate limit that Hermes sleeps through."""

    since: float
    until: float


class Refusal(NamedTuple):
    """A login that no longer works."""

    at: float
    tries_another: bool


class ErrorLog(NamedTuple):
    retries: dict[str, Retry]  # each session's latest
    refusals: list[Refusal]
    login_changed_at: float = 0  # when a file that may hold a login was last written; none is ever opened


class _Line(NamedTuple):
    at: float
    session_id: str
    message: str


EMPTY = ErrorLog({}, [])
SOURCE = Source[ErrorLog](
    "log",
    remedy="Until it can be read, a rate limit or a dead login may go unseen.",
    describe=lambda log: f"{len(log.retries)} rate limits, {len(log.refusals)} refused logins",
)


def gather(survey: Survey, home: str, replied_at: float) -> ErrorLog | None:
    """Return what the log tells, or None if it cannot be read. `replied_at` is when a model last replied."""
    reading = survey.read(SOURCE, read, f"{home}/logs/errors.log", replied_at)
    if reading.problem:
        return None
    changed_at = max(safe_io.modified_at(f"{home}/{name}") or 0 for name in _LOGIN_FILES)
    return (reading.value or EMPTY)._replace(login_changed_at=changed_at)


def read(env: Environment, path: str, replied_at: float) -> ErrorLog | None:
    written_at = safe_io.modified_at(path) or env.now
    is_old = env.now - written_at > RETRY_SECONDS
    if is_old and written_at < replied_at:  # all that it tells of is over
        return EMPTY
    data = safe_io.read_tail(path, TAIL)
    if data is None:
        return None
    tail = data.decode(errors="replace")
    retries = {}
    refusals = []
    if any(beginning in tail for beginning in (_RETRY, *_REFUSALS)):  # most polls then need no pattern
        for line in _lines(tail, written_at):
            if retry := _retry(line):
                retries[line.session_id] = retry
            elif refusal := _refusal(line):
                refusals.append(refusal)
    return ErrorLog({} if is_old else retries, refusals)


def _lines(tail: str, written_at: float) -> Iterator[_Line]:
    """Yield the lines of interest. Their times have no zone: it is ours, or UTC as in most containers."""
    found = re.findall(_LINE, tail)
    last_as_utc = values.epoch(f"{found[-1][0]}Z") if found else None
    zone = "Z" if abs((last_as_utc or 0) - written_at) < 60 else ""
    for stamp, session_id, message in found:
        if message.startswith((_RETRY, *_REFUSALS)) and (at := values.epoch(stamp + zone)):
            yield _Line(at, values.text(session_id), message)


def _retry(line: _Line) -> Retry | None:
    delay = re.match(rf"{_RETRY}(\d{{1,6}})(?:\.\d+)?s ", line.message)
    if delay and re.search(_RATE_LIMIT, line.message.partition(" error=")[2]):
        return Retry(line.at, line.at + int(delay[1]))
    return None


def _refusal(line: _Line) -> Refusal | None:
    """Return the line as a dead login. Two of those beginnings serve for other troubles too."""
    message = line.message
    if message.startswith(_NO_MODEL) and (re.search(_RATE_LIMIT, message) or not re.search(_LOGIN, message)):
        return None
    if message.startswith("credential pool") and " DEAD " not in message:
        return None
    for beginning, tries_another in _REFUSALS.items():
        if message.startswith(beginning):
            return Refusal(line.at, tries_another)
    return None
