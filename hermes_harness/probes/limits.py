"""Reads the limits: the provider record's, Hermes's note of a Nous rate limit, and `hermes usage --json`.

That command goes to the network and takes seconds. So a poll only reads its last answer from the cache, and
has it asked again in the background.
"""

import os
import sys
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

from .. import cache, own_files, safe_io
from ..base import values
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.fields import PUBLIC, Label, Time
from ..base.survey import Source, Survey, how_many
from .record import Record

MAX_LIMITS = 20
INTERVAL_SECONDS = 900
SECONDS = 45
LIMIT = 64 * safe_io.KIB

_BALANCE = "Credits balance: $"
_PACKAGES = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_FETCH = """
import sys
sys.path.insert(0, sys.argv[1])
from hermes_harness.probes import limits
limits.fetch(*sys.argv[2:])
"""


class Limit(NamedTuple):
    profile: Label | None  # None for the record's, which names none
    provider: Label | None
    label: Label
    at: Time | None  # when its source learned it
    source: Label  # record, hermes or error
    used_percent: Annotated[float, PUBLIC] | None = None
    remaining_usd: float | None = None
    resets_at: Time | None = None


class Refusal(NamedTuple):
    """A provider's word that it serves nothing until a time."""

    provider: str | None
    at: float
    resets_at: float


class Quota(NamedTuple):
    asked_at: float = 0
    limits: list[Limit] = []  # of the last good answer
    failure: str = ""  # of the last run


NOUS = Source[Refusal]("limits", remedy="Delete the file.", describe=lambda _: "a time")
QUOTA = Source[list[Limit]](
    "quota",
    remedy="It needs Hermes 0.22 with Codex, Anthropic, OpenRouter or OpenCode Go. Else turn quota off.",
    describe=how_many,
)


def gather_nous(survey: Survey, home: str) -> Refusal | None:
    return survey.read(NOUS, read_nous, f"{home}/rate_limits/nous.json").value


def read_nous(_env: Environment, path: str) -> Refusal | None:
    fields = safe_io.read_json(path, 64 * safe_io.KIB, dict) or {}
    at, resets_at = values.epoch(fields.get("recorded_at")), values.epoch(fields.get("reset_at"))
    return Refusal("nous", at, resets_at) if at and resets_at else None


def of_record(record: Record) -> list[Limit]:
    """Return the record's limits and its balance. An entry that says nothing is left out."""
    at = values.iso(values.epoch(record.fields.get("limitsFetchedAt")) or record.updated_at)
    usual = Limit(profile=None, provider=None, label="Balance", at=at, source="record")
    limits = []
    for entry in map(values.mapping, values.listing(record.fields.get("limits"))):
        share = values.amount(entry.get("percent"))
        limits.append(
            usual._replace(
                label=values.text(entry.get("label")) or values.text(entry.get("title")) or "Limit",
                used_percent=None if share is None else round(100 * share, 4),
                resets_at=values.iso(values.epoch(entry.get("resetsAt"))),
            )
        )
    balance = values.mapping(record.fields.get("balance"))
    remaining, funded = values.amount(balance.get("remaining")), values.amount(balance.get("funded"))
    if remaining is not None:
        is_usd = (values.text(balance.get("currency")).upper() or "USD") == "USD"
        used_percent = round(100 * max(0, 1 - remaining / funded), 4) if funded else None
        limits.append(usual._replace(used_percent=used_percent, remaining_usd=remaining if is_usd else None))
    return [each for each in limits if (each.used_percent, each.remaining_usd, each.resets_at) != (None,) * 3]


def gather_quota(survey: Survey, program: str | None, homes: dict[str, str]) -> list[Limit]:
    """Return the limits of these profiles. `program` is a Hermes that may be run."""
    if program is None:
        survey.skip(QUOTA, "no hermes to ask")
        return []
    readings = [survey.of(name).read(QUOTA, read_quota, program, name, home) for name, home in homes.items()]
    return [limit for reading in readings for limit in reading.value or []]


def read_quota(env: Environment, program: str, profile: str, home: str) -> list[Limit]:
    quota = _entry(env, home).get() or Quota()
    if _is_due(env, quota) and _claim(env, home):
        safe_io.launch(env, [sys.executable, "-I", "-B", "-c", _FETCH, _PACKAGES, program, profile, home])
    if quota.failure:
        raise SourceError(quota.failure, salvaged=quota.limits)
    return quota.limits


def fetch(program: str, profile: str, home: str) -> None:
    """Run the command, and store its answer. A failure keeps the last figures."""
    env = Environment()
    quota = _entry(env, home).get() or Quota(asked_at=env.now)
    try:
        quota = quota._replace(limits=_ask(env, program, profile), failure="")
    except SourceError as error:
        quota = quota._replace(failure=str(error))
    _entry(env, home).put(quota)
    cache.ring(env)


def _entry(env: Environment, home: str) -> cache.Entry[Quota]:
    return cache.Entry(env, Quota, home)


def _is_due(env: Environment, quota: Quota) -> bool:
    return abs(env.now - quota.asked_at) >= INTERVAL_SECONDS


def _claim(env: Environment, home: str) -> bool:
    """Note that this poll asks, and return whether it may. Where that cannot be noted, nobody asks."""
    entry = _entry(env, home)
    with suppress(OSError), own_files.locked(f"{env.cache}/quota.lock"):
        quota = entry.get() or Quota()
        if _is_due(env, quota):
            claimed = entry.put(quota._replace(asked_at=env.now))
            return entry.get() == claimed
    return False


def _ask(env: Environment, program: str, profile: str) -> list[Limit]:
    status, output = safe_io.run(env, [program, "-p", profile, "usage", "--json"], SECONDS, LIMIT)
    if status:
        raise SourceError(f"`hermes usage` failed with exit status {status}")
    limits = _limits(values.mapping(values.parsed(output)), profile, env.now)
    if not limits:
        raise SourceError("`hermes usage` reported no limit")
    return limits


def _limits(answer: dict[str, Any], profile: str, now: float) -> list[Limit]:
    usual = Limit(
        profile=profile,
        provider=values.text(answer.get("provider")) or None,
        label="Balance",
        at=values.iso(values.epoch(answer.get("fetched_at")) or now),
        source="hermes",
    )
    limits = [
        usual._replace(
            label=values.text(window.get("label")) or "Limit",
            used_percent=values.amount(window.get("used_percent")),
            resets_at=values.iso(values.epoch(window.get("resets_at"))),
        )
        for window in map(values.mapping, values.listing(answer.get("windows")))
    ]
    for line in map(values.text, values.listing(answer.get("details"))):
        if line.startswith(_BALANCE):
            with suppress(ValueError):
                limits.append(usual._replace(remaining_usd=values.amount(float(line.removeprefix(_BALANCE)))))
    return limits[:MAX_LIMITS]
