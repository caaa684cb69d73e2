"""Reads what sessions have spent, counted as `hermes insights` counts it, and gives it to days.

A session's spending has parts: each of its rows in `session_model_usage`, and whatever its own row counts
beyond those. Hermes keeps only sums. So what a part has gained since it was saved goes to the days since,
and what was saved keeps its days.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..base import values
from ..base.vocabulary import API
from ..probes.state_db import last_message
from ..probes.state_db.lineage import Lineage, Row
from ..probes.state_db.schema import COUNTERS, Schema, counter
from .amounts import API_OWNER, NANOS, Amounts, Priced, total
from .days import Days, Weights, day_of

REST = ""  # the name of the part that only the session's own row counts
UNCOUNTED = "uncounted"  # and of the one that stands for replies with no counts
AHEAD_SECONDS = 35 * 86_400  # by which a wrong clock may have dated something
MAX_USD = 1e6  # for one part. More is nonsense, as is less than nothing

_PART_NAMES = ("model", "task", "billing_provider", "billing_base_url", "billing_mode")


class Share(NamedTuple):
    """What one part of a session has spent on one day."""

    part: str
    day: str
    model: str
    priced: Priced
    amounts: Amounts


class Figures(NamedTuple):
    """One copy of a session."""

    active_at: float  # the latest copy is the one that counts
    profile: str
    folder: str
    project: str
    owner: str
    job: str
    shares: list[Share]


class _Part(NamedTuple):
    name: str
    model: str
    status: object  # of its last call's cost
    amounts: Amounts
    first_at: float
    last_at: float


class Stored(NamedTuple):
    """A session's own row."""

    id: str
    parent: str | None
    source: str | None
    folder: str | None
    started_at: object
    last_message_at: object
    cells: Sequence[Any]

    def key(self) -> str:
        """Return what the book knows it by. The API gives the same id to each request of the same words."""
        return f"{self.id} {self.started_at}" if self.source == API else self.id


class Reader:
    """Reads from one snapshot of a database. A time long after `latest` is ignored as implausible."""

    def __init__(self, db: sqlite3.Connection, schema: Schema, latest: float, now: float) -> None:
        self.lineage = Lineage(db, schema)
        self._db = db
        self._schema = schema
        self._until = latest + AHEAD_SECONDS
        self._now = now
        self._own_columns = _amount_columns(schema.columns_of("sessions"))
        usage = schema.columns_of("session_model_usage")
        names = " || '|' || ".join(f"quote({name})" for name in _PART_NAMES if name in usage)
        self._usage_query = f"""
            SELECT {names}, {"task" if "task" in usage else "''"}, first_seen, last_seen,
                {_amount_columns(usage)}
            FROM session_model_usage WHERE session_id = ?"""

    def sessions(self, rowids: Sequence[int]) -> list[Stored]:
        schema = self._schema
        query = f"""
            SELECT {schema.text("id")}, {schema.text("parent_session_id")}, {schema.text("source")},
                {schema.text("cwd")}, started_at, (SELECT max(timestamp) FROM messages
                    WHERE session_id = s.id AND timestamp BETWEEN :earliest AND :until),
                {self._own_columns}
            FROM sessions s WHERE rowid IN (SELECT value FROM json_each(:rowids))"""
        arguments = {
            "rowids": json.dumps(rowids),
            "earliest": values.PLAUSIBLE_TIMES[0],
            "until": self._until,
        }
        return [Stored._make((*row[:6], row[6:])) for row in self._db.execute(query, arguments) if row[0]]

    def owner(self, session: Stored) -> tuple[str, str, list[Row]]:
        """Return the conversation or else the job that a session spends for, and a conversation's chain."""
        chain = []
        if session.parent or not (session.id.startswith("cron_") or session.source == API):
            chain = self.lineage.owner_chain(self.lineage.by_id(session.id))
        first = chain[-1] if chain else session
        if first.id.startswith("cron_"):  # a run's id is cron_JOB_DATE_TIME
            return "", values.text(first.id.removeprefix("cron_").rsplit("_", 2)[0]), []
        if first.id.startswith("local-") and "request_id" in self._schema.columns_of("session_admissions"):
            # From Hermes 0.22.7, a run is a request with the id cron:JOB:EXECUTION.
            query = "SELECT request_id FROM session_admissions WHERE target_session_id = ? LIMIT 1"
            (request,) = self._db.execute(query, [first.id]).fetchone() or [None]
            if values.text(request).startswith("cron:"):
                return "", values.text(request).split(":")[1], []
        return (API_OWNER, "", []) if first.source == API else (values.text(first.id), "", chain)

    def shares(self, session: Stored, saved: Figures | None) -> tuple[float, list[Share]]:
        """Return when the session was last active, and its shares."""
        parts = list(self._parts(session))
        days = Days(self._db, self._schema, session.id)
        # A session that is exported and imported comes back with its own row alone.
        names = {part.name for part in parts}
        earlier = [
            share if share.part in names else share._replace(part=REST)
            for share in (saved.shares if saved else [])
            if share.part in names or share.amounts.tokens()
        ]
        shares = []
        for part in parts:
            own = [share for share in earlier if share.part == part.name]
            shares += _by_day(part, own, saved.active_at if saved else 0, days)
        times = [self._time(session.last_message_at) or 0, *(part.last_at for part in parts)]
        return max(times), sorted(shares)

    def _parts(self, session: Stored) -> Iterator[_Part]:
        started_at = self._time(session.started_at)
        last_at = self._time(session.last_message_at) or started_at or self._now
        if started_at is None or started_at > last_at:
            started_at = self._first_message_at(session.id) or last_at
        model, status, rest = _parsed(session.cells)
        usage = self._db.execute(self._usage_query, [session.id]) if self._schema.has_usage_table() else []
        counted_from = counted_until = None
        for name, task, first_seen, last_seen, *cells in usage:
            used_model, used_status, amounts = _parsed(cells)
            # A branch has copies of earlier messages, for which it has not paid.
            first_at = max(self._time(first_seen) or 0, started_at)
            name = values.digest(name)  # a base URL may hold a key
            used_until = self._time(last_seen) or last_at
            yield _Part(name, used_model, used_status, amounts, first_at, used_until)
            rest = Amounts(*(max(0, amount) for amount in rest.less(amounts)))
            if not task:
                counted_from = min(first_at, counted_from or first_at)
                counted_until = max(used_until, counted_until or used_until)
        if counted_until and (prompt_at := self._first_prompt_at(session.id, counted_until + 1, last_at)):
            yield from self._uncounted(session, "unknown", None, prompt_at, last_at)  # a later model's
        has_rest = rest.tokens() or rest.nanos
        if has_rest and counted_from:  # it is from before Hermes had that table, so `status` is not about it
            last_at = self._last_reply_at(session.id, started_at, counted_from) or started_at
            yield _Part(REST, model, None, rest, started_at, last_at)
        elif has_rest:
            yield _Part(REST, model, status, rest, started_at, last_at)
        elif not counted_from:
            yield from self._uncounted(session, model, status, started_at, last_at)

    def _uncounted(
        self, session: Stored, model: str, status: object, first_at: float, last_at: float
    ) -> Iterator[_Part]:
        """Yield a part for the replies since a time, for which Hermes has no counts, if there are any.

        A branch and a compression store earlier replies again, and those cost nothing.
        """
        opening = "substr(trim(ifnull(content, ''), char(10, 32)), 1, 200)"
        query = f"""
            SELECT (count(*) + 1) / 2 FROM messages WHERE session_id = :session AND timestamp >= :since
            AND EXISTS (SELECT 1 FROM messages WHERE session_id = :session
                AND timestamp BETWEEN :since AND :until
                AND role = 'assistant' AND {last_message.closing(self._schema)} ISNULL
                AND {opening} NOT LIKE '%[CONTEXT COMPACTION%'
                AND {opening} NOT IN (SELECT {opening} FROM messages WHERE role = 'assistant'
                    AND (session_id = :parent OR session_id = :session AND timestamp < :since)))"""
        arguments = {"session": session.id, "parent": session.parent, "since": first_at, "until": self._until}
        (calls,) = self._db.execute(query, arguments).fetchone()
        if calls:
            yield _Part(UNCOUNTED, model, status, Amounts(calls=calls), first_at, last_at)

    def _first_prompt_at(self, session: str, since: float, until: float) -> float | None:
        if since > until:  # as for nearly every session
            return None
        query = """SELECT min(timestamp) FROM messages
            WHERE session_id = ? AND timestamp BETWEEN ? AND ? AND role = 'user'"""
        return self._time(self._db.execute(query, [session, since, until]).fetchone()[0])

    def _time(self, value: object) -> float | None:
        moment = None if isinstance(value, str) else values.epoch(value)
        return moment if moment and moment <= self._until else None

    def _first_message_at(self, session: str) -> float | None:
        query = "SELECT min(timestamp) FROM messages WHERE session_id = ? AND timestamp > ?"
        return self._time(self._db.execute(query, [session, values.PLAUSIBLE_TIMES[0]]).fetchone()[0])

    def _last_reply_at(self, session: str, since: float, before: float) -> float | None:
        query = f"""
            SELECT timestamp FROM messages WHERE session_id = ? AND timestamp >= ? AND timestamp < ?
            AND role = 'assistant' AND {last_message.closing(self._schema)} ISNULL
            ORDER BY timestamp DESC LIMIT 1"""
        (moment,) = self._db.execute(query, [session, since, before]).fetchone() or [None]
        return self._time(moment)


def _amount_columns(present: set[str]) -> str:
    """Return SQL for the cells that `_parsed` takes. Both tables have the same names for them."""

    def column(name: str) -> str:
        return name if name in present else "NULL"

    model = f"substr(CAST({column('model')} AS TEXT), 1, {values.MAX_RAW_TEXT})"
    costs = map(column, ("cost_status", "estimated_cost_usd", "actual_cost_usd"))
    return ", ".join([model, *costs, *(counter(column(name)) for name in (*COUNTERS, "api_call_count"))])


def _parsed(cells: Sequence[Any]) -> tuple[str, object, Amounts]:
    model, status, estimated, actual, *counts = cells
    usd = ((actual or estimated) if status in ("actual", None) else (estimated or actual)) or 0
    # A router's catalogue may have the price -1.
    if not isinstance(usd, int | float) or not 0 <= usd <= MAX_USD:
        usd, status = 0, "unknown"
    return values.text(model) or "unknown", status, Amounts._make((*counts, round(usd * NANOS)))


def _priced(status: object, amounts: Amounts) -> Priced:
    """Hermes stores 0.0 where it has no price. Only the status tells, and it describes only the last call."""
    if amounts.nanos:
        return "partly" if status == "unknown" else "yes"
    is_free = status == "included" or (status in ("actual", "estimated") and amounts.tokens())
    return "yes" if is_free else "no"


def _by_day(part: _Part, earlier: list[Share], saved_at: float, days: Days) -> list[Share]:
    """Return the shares of a part. `earlier` are those that were saved, up to the activity at `saved_at`."""
    if not earlier:
        return _spread(part, days.weights(part.first_at, part.last_at, part.amounts.calls))
    earlier = _joined([share._replace(model=part.model) for share in earlier])
    added = part.amounts.less(total(share.amounts for share in earlier))
    priced = _priced(part.status, part.amounts)
    if priced == "no":  # a nonsense price spoils Hermes's sum, but not what was saved
        added = added._replace(nanos=0)
    if not any(added) and priced in ("no", "partly", *(share.priced for share in earlier)):
        return earlier
    if min(added) >= 0 and (added.tokens() or added.calls):
        later = _spread(part._replace(amounts=added), days.weights(saved_at + 0.001, part.last_at))
        return _joined(earlier + later)
    # An older backup has none of the later days.
    kept = [share for share in earlier if share.day <= day_of(part.last_at)]
    return _corrected(part, kept or earlier[:1], max(0, added.tokens()))


def _spread(part: _Part, weights: Weights) -> list[Share]:
    """Share a part's amounts among days. If its last call had no price, the last day gets no cost."""
    priced = _priced(part.status, part.amounts)
    days = [day for day in sorted(weights) if weights[day]]
    by_day = [weights[day] for day in days]
    has_unpriced_end = priced == "partly" and len(days) > 1
    columns = [_divided(amount, by_day) for amount in part.amounts[:-1]]
    columns.append(_divided(part.amounts.nanos, [*by_day[:-1], 0] if has_unpriced_end else by_day))
    kinds: list[Priced] = ["yes" if has_unpriced_end else priced for _ in days]
    kinds[-1] = "no" if has_unpriced_end else priced
    rows = zip(days, kinds, *columns, strict=True)
    return [
        Share(part.name, day, part.model, kind, Amounts(*cells)) for day, kind, *cells in rows if any(cells)
    ]


def _corrected(part: _Part, earlier: list[Share], added_tokens: int) -> list[Share]:
    """Return the part's new amounts, each in the proportions that it had before."""
    if added_tokens:
        earlier = [*earlier, Share(part.name, day_of(part.last_at), part.model, "yes", Amounts(added_tokens))]
    by_tokens = [share.amounts.tokens() or 1 for share in earlier]
    proportions = zip(*(share.amounts for share in earlier), strict=True)
    columns = [
        _divided(amount, before if any(before) and not added_tokens else by_tokens)
        for amount, before in zip(part.amounts, proportions, strict=True)
    ]
    priced = _priced(part.status, part.amounts)
    rows = zip(earlier, *columns, strict=True)
    return _joined([share._replace(priced=priced, amounts=Amounts(*cells)) for share, *cells in rows])


def _divided(amount: int, weights: Sequence[int]) -> list[int]:
    """Return whole shares of an amount. Rounding the running total keeps their sum equal to it."""
    whole, so_far, shares = sum(weights), 0, []
    for weight in weights:
        shares.append(amount * (so_far + weight) // whole - amount * so_far // whole)
        so_far += weight
    return shares


def _joined(shares: list[Share]) -> list[Share]:
    """Return the shares added up to one for each day and kind of price."""
    groups: dict[Share, list[Amounts]] = {}
    for share in shares:
        groups.setdefault(share._replace(amounts=Amounts()), []).append(share.amounts)
    joined = [share._replace(amounts=total(group)) for share, group in groups.items()]
    return [share for share in joined if any(share.amounts)]
