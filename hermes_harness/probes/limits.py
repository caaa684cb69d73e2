"""Reads the limits that are on disk: those in the provider record, and Hermes's note of a Nous rate limit."""

from typing import Annotated, NamedTuple

from .. import safe_io
from ..base import values
from ..base.environment import Environment
from ..base.fields import PUBLIC, Label, Time
from ..base.survey import Source, Survey
from .record import Record

MAX_LIMITS = 20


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


NOUS = Source[Refusal]("limits", remedy="Delete the file.", describe=lambda _: "a time")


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
