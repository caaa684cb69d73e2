"""Reads the end of a home's errors.log, for two stops that fire no hook: a long retry and a dead login.

Only times and session ids leave this module, since the lines quote providers' errors.
"""

import re
from typing import NamedTuple

from .. import cache, safe_io
from ..base import values
from ..base.environment import Environment
from ..base.survey import Source, Survey

TAIL = 128 * safe_io.KIB
RETRY_SECONDS = 24 * 3600  # since the log was written, after which its retries are over
SLACK_SECONDS = 60  # between the time of the last line and that of the file
MAX_OFFSET_MINUTES = 14 * 60  # of any time zone

_RETRY = "Retrying API call in "
_NO_MODEL = "Model resolution failed for session"
# How Hermes's messages about a dead login begin, and whether it then tries another key or provider.
_REFUSALS = {
    "Nous OAuth state quarantined": False,
    _NO_MODEL: False,
    "Primary provider auth failed": True,
    "credential pool: marking": True,
}
_FALLING_BACK = r"Primary provider auth failed .*\. Falling (back|through) to "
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


class LogTimes(NamedTuple):
    by_stamp: dict[str, float | None]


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
    log = cache.remembered(env, path, safe_io.fingerprint(path), lambda: _read(env, path, written_at))
    return log._replace(retries={}) if log and is_old else log


def _read(env: Environment, path: str, written_at: float) -> ErrorLog | None:
    data = safe_io.read_tail(path, TAIL)
    if data is None:
        return None
    tail = data.decode(errors="replace")
    retries = {}
    refusals: list[Refusal] = []
    if any(beginning in tail for beginning in (_RETRY, *_REFUSALS)):  # most polls then need no pattern
        for line in _lines(env, path, tail, written_at):
            if retry := _retry(line):
                retries[line.session_id] = retry
            elif re.match(_FALLING_BACK, line.message):  # another provider has taken over
                refusals.clear()
            elif refusal := _refusal(line):
                refusals.append(refusal)
    return ErrorLog(retries, refusals)


def _lines(env: Environment, path: str, tail: str, written_at: float) -> list[_Line]:
    """Return the lines of interest. Each keeps the time that it was first given, in any later zone."""
    found = re.findall(_LINE, tail)
    wanted = [line for line in found if line[2].startswith((_RETRY, *_REFUSALS))]
    if not wanted:
        return []
    entry = cache.Entry(env, LogTimes, path)
    known = (entry.get() or LogTimes({})).by_stamp
    zone = _zone(found[-1][0], written_at)
    times = {
        stamp: known[stamp] if stamp in known else _time(stamp + zone, written_at) for stamp, _, _ in wanted
    }
    if times != known:
        entry.put(LogTimes(times))
    return [
        _Line(at, values.text(session), message) for stamp, session, message in wanted if (at := times[stamp])
    ]


def _zone(last_stamp: str, written_at: float) -> str:
    """Return the offset in which the log's last line was written, such as "+0200"; "" for our own zone.

    The lines name no zone, but the last one is as old as the file.
    """
    if abs((values.epoch(last_stamp) or 0) - written_at) < SLACK_SECONDS:
        return ""
    ahead = (values.epoch(f"{last_stamp}Z") or 0) - written_at
    minutes = round(ahead / 900) * 15
    if abs(ahead - minutes * 60) > SLACK_SECONDS or abs(minutes) > MAX_OFFSET_MINUTES:
        return ""
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}{abs(minutes) % 60:02}"


def _time(stamp: str, written_at: float) -> float | None:
    """Return a line's time. One that is later than the file is of another zone, and so is not known."""
    at = values.epoch(stamp)
    return at if at and at < written_at + SLACK_SECONDS else None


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
