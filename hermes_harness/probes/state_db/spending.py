"""Reads what sessions spent on each model, counted as `hermes insights` counts it.

`session_model_usage` has a row for each model and task. Whatever a session's own row counts beyond those rows
is attributed to the session's model.

Hermes keeps only lifetime sums, so the days are estimated. Day 0 begins at the first midnight.

Spending counts to an owner: a conversation, named by the id of its first session, or JOB and a job's id.
"""

import json
import sqlite3
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ...base import values
from .lineage import Lineage
from .schema import COUNTERS, Schema, counter

NANOS = 10**9  # per dollar. Costs are whole numbers, so that a sum does not depend on its order.
BEFORE = -1  # as a `Spend.day`: all days before the first midnight
FIRST_OF_MONTH = 6  # as a `Spend.day`; the week that ends on it comes before
JOB = "job:"
LONG_SESSION = 1000  # messages; in a longer session, replies are estimated rather than counted

_AMOUNTS = (*COUNTERS, "api_call_count", "estimated_cost_usd", "actual_cost_usd")
_MAX_COST = 1e9

Amounts = dict[str, int]


class Spend(NamedTuple):
    day: int
    model: str
    tokens: int
    nanos: int | None  # None if none of it has a price
    partial: bool = False  # only some of it has a price


class Cost(NamedTuple):
    tokens: int = 0
    nanos: int | None = 0  # None if none of it has a price
    partial: bool = False

    def dollars(self) -> float | None:
        return None if self.nanos is None else round(self.nanos / NANOS, 6)

    def rank(self) -> tuple[int, int]:
        """Return a key that sorts the costliest first, and then what has no price by its tokens."""
        return -(self.nanos or 0), -self.tokens


class SessionSpending(NamedTuple):
    owner: str
    spends: list[Spend]  # of its whole life
    # Its `model` column, if spending in the days goes by that alone. `/model` changes it with no trace.
    assumed_model: str | None


def summed(parts: Iterable[Spend | Cost]) -> Cost:
    tokens = nanos = 0
    has_priced = has_unpriced = has_partial = False
    for part in parts:
        if part.tokens or part.nanos:
            tokens += part.tokens
            nanos += part.nanos or 0
            has_priced |= part.nanos is not None
            has_unpriced |= part.nanos is None
            has_partial |= part.partial
    known_nanos = None if has_unpriced and not has_priced else nanos
    return Cost(tokens, known_nanos, has_partial or (has_priced and has_unpriced))


def merged(spends: Iterable[Spend]) -> list[Spend]:
    """Return the spends added up to one for each day and model."""
    groups: dict[tuple[int, str], list[Spend]] = {}
    for spend in spends:
        groups.setdefault((spend.day, spend.model), []).append(spend)
    return [Spend(day, model, *summed(group)) for (day, model), group in groups.items()]


class Spending:
    def __init__(
        self, db: sqlite3.Connection, schema: Schema, lineage: Lineage, midnights: list[float]
    ) -> None:
        self._db = db
        self._schema = schema
        self._lineage = lineage
        self._midnights = midnights
        self._session_columns = _amount_columns(schema.columns_of("sessions"))
        self._usage_columns = _amount_columns(schema.columns_of("session_model_usage"))

    def of(self, rowids: Sequence[int]) -> list[SessionSpending]:
        """Return the spending of the sessions with these row ids."""
        query = f"""
            SELECT CAST(id AS TEXT), {self._schema.text("parent_session_id")}, started_at,
                {self._session_columns}
            FROM sessions s WHERE rowid IN (SELECT value FROM json_each(?))"""
        return [self._of_session(*row) for row in self._db.execute(query, [json.dumps(rowids)])]

    def lifetime(self, owner: str) -> Cost:
        """Return what a conversation has cost with its later links and its subagents."""
        family = self.of(self._lineage.descendants(owner))
        # A branch is a child too, but has spent for itself.
        return summed(spend for session in family if session.owner == owner for spend in session.spends)

    def with_other_models(self, assumed: dict[str, str]) -> list[int]:
        """Return those of the row ids whose model is no longer the assumed one."""
        query = f"""
            SELECT s.rowid FROM json_each(?) AS assumed CROSS JOIN sessions s ON s.rowid = assumed.key
            WHERE ifnull({self._schema.text("model")}, '') != assumed.value"""
        return [rowid for (rowid,) in self._db.execute(query, [json.dumps(assumed)])]

    def _of_session(
        self, session: str, parent: str | None, started_at: object, *cells: Any
    ) -> SessionSpending:
        days = Days(self._db, session, started_at, self._midnights)
        model, status, rest = _parse_cells(cells)
        spends: list[Spend] = []
        for first_seen, last_seen, *usage in self._usage_rows(session):
            used_model, used_status, amounts = _parse_cells(usage)
            rest = {name: max(0, rest[name] - amounts[name]) for name in _AMOUNTS}
            weights = days.weights(amounts["api_call_count"], first_seen, last_seen)
            spends += _split_by_day(_priced(used_model, used_status, amounts), weights)
        remainder = _priced(model, status, rest)
        assumed_model = None
        if remainder.tokens or remainder.nanos:
            weights = days.weights(rest["api_call_count"])
            spends += _split_by_day(remainder, weights)
            assumed_model = None if max(weights) == BEFORE else cells[0] or ""
        return SessionSpending(self._owner(session or "", parent), spends, assumed_model)

    def _owner(self, session: str, parent: str | None) -> str:
        chain = self._lineage.owner_chain(self._lineage.by_id(session)) if parent else []
        first = chain[-1].id if chain else session
        if first.startswith("local-") and "request_id" in self._schema.columns_of("session_admissions"):
            # From Hermes 0.22.7, a run is a request with the id cron:JOB:EXECUTION.
            query = "SELECT request_id FROM session_admissions WHERE target_session_id = ? LIMIT 1"
            (request,) = self._db.execute(query, [first]).fetchone() or [None]
            if values.text(request).startswith("cron:"):
                return JOB + values.text(request).split(":")[1]
        # A run's id is cron_JOB_DATE_TIME.
        return JOB + first.removeprefix("cron_").rsplit("_", 2)[0] if first.startswith("cron_") else first

    def _usage_rows(self, session: str) -> list[Any]:
        if not self._schema.has_usage_table():
            return []
        query = f"""
            SELECT first_seen, last_seen, {self._usage_columns} FROM session_model_usage
            WHERE session_id = ?"""
        return self._db.execute(query, [session]).fetchall()


def _amount_columns(present: set[str]) -> str:
    """Return SQL that selects the model, the cost's status and the amounts.

    `sessions` and `session_model_usage` have the same names for them.
    """

    def column(name: str) -> str:
        return name if name in present else "NULL"

    def amount(name: str) -> str:
        if not name.endswith("_usd"):
            return counter(column(name))
        usd = column(name)
        return f"iif({usd} BETWEEN 0 AND {_MAX_COST}, CAST(round({usd} * {NANOS}) AS INT), 0)"

    model = f"substr(CAST({column('model')} AS TEXT), 1, {values.MAX_RAW_TEXT})"
    return ", ".join([model, column("cost_status"), *map(amount, _AMOUNTS)])


def _parse_cells(cells: Sequence[Any]) -> tuple[str, object, Amounts]:
    model, status, *amounts = cells
    return values.text(model) or "unknown", status, dict(zip(_AMOUNTS, amounts, strict=True))


def _priced(model: str, status: object, amounts: Amounts) -> Spend:
    """Return the amounts as a `Spend` that has no day yet."""
    estimated, actual = amounts["estimated_cost_usd"], amounts["actual_cost_usd"]
    nanos = (actual or estimated) if status in ("actual", None) else (estimated or actual)
    # Hermes stores 0.0 where it has no price. Only the status tells, and it describes only the last call.
    is_priced = nanos or status in ("actual", "estimated", "included")
    return Spend(
        day=0,
        model=model,
        tokens=sum(amounts[name] for name in COUNTERS),
        nanos=nanos if is_priced else None,
        partial=nanos > 0 and status == "unknown",
    )


def _split_by_day(whole: Spend, weights: dict[int, int]) -> Iterator[Spend]:
    """Yield each day's share of the spending, in proportion to the weights."""
    total = sum(weights.values())
    before = 0
    for day, weight in sorted(weights.items()):
        after = before + weight
        # Rounding the running total keeps the sum of the shares equal to the whole.
        tokens = whole.tokens * after // total - whole.tokens * before // total
        nanos = whole.nanos and whole.nanos * after // total - whole.nanos * before // total
        if tokens or nanos:
            yield Spend(day=day, model=whole.model, tokens=tokens, nanos=nanos, partial=whole.partial)
        before = after


class Days:
    """Spreads one session's model calls over days, by the times of its replies.

    The last of the `midnights` ends the last day. A time after it is ignored as implausible.
    """

    def __init__(
        self, db: sqlite3.Connection, session: str, started_at: object, midnights: list[float]
    ) -> None:
        self._db = db
        self._session = session
        self._midnights = midnights
        self._started_at = self._plausible_time(started_at)
        self._reply_counts: dict[tuple[float, float], int] = {}

    def weights(self, calls: int, first_seen: object = None, last_seen: object = None) -> dict[int, int]:
        """Return each day's relative share of the calls made between two times.

        The times default to the session's start and its last activity.
        """
        last = self._plausible_time(last_seen) or self._last_active()
        if last is None or last < self._midnights[0]:
            return {BEFORE: 1}
        first = max(self._plausible_time(first_seen) or 0, self._start_before(last))
        first_day, last_day = self._day(min(first, last)), self._day(last)
        if first_day == last_day:
            return {last_day: 1}

        starts = {
            day: first if day == BEFORE else self._midnights[day] for day in range(first_day, last_day + 1)
        }
        replies = {day: self._count_replies(start, self._midnights[day + 1]) for day, start in starts.items()}
        silent_days = {day: int(count == 0) for day, count in replies.items()}
        if first_day == BEFORE:
            days_before = int((self._midnights[0] - first) // 86_400) + 1
            silent_days[BEFORE] = max(0, days_before - replies[BEFORE])
        if not any(replies.values()):
            return {last_day: 1}
        return _with_lost_replies(replies, silent_days, calls)

    def _day(self, moment: float) -> int:
        return bisect_right(self._midnights, moment) - 1

    def _plausible_time(self, value: object) -> float | None:
        moment = None if isinstance(value, str) else values.epoch(value)
        return moment if moment and moment < self._midnights[-1] else None

    def _last_active(self) -> float | None:
        return self._message_time("max") or self._started_at

    def _start_before(self, last: float) -> float:
        """Return when the session started, no later than `last`.

        The stored start is preferred: a branch has copies of earlier messages, for which it has not paid.
        """
        if self._started_at and self._started_at <= last:
            return self._started_at
        return self._message_time("min") or last

    def _message_time(self, aggregate: str) -> float | None:
        query = f"""
            SELECT {aggregate}(timestamp) FROM messages
            WHERE session_id = ? AND timestamp > ? AND timestamp < ?"""
        arguments = [self._session, values.PLAUSIBLE_TIMES[0], self._midnights[-1]]
        return values.epoch(self._db.execute(query, arguments).fetchone()[0])

    def _count_replies(self, start: float, end: float) -> int:
        """Return the number of replies between two times.

        The index has no roles. To avoid reading a long session, every other message is taken for a reply.
        """
        if (start, end) not in self._reply_counts:
            query = "SELECT count(*) FROM messages WHERE session_id = ? AND timestamp >= ? AND timestamp < ?"
            query += "" if self._is_long else " AND role = 'assistant'"
            (count,) = self._db.execute(query, [self._session, start, end]).fetchone()
            self._reply_counts[start, end] = (count + 1) // 2 if self._is_long else count
        return self._reply_counts[start, end]

    @cached_property
    def _is_long(self) -> bool:
        query = f"SELECT 1 FROM messages WHERE session_id = ? LIMIT 1 OFFSET {LONG_SESSION}"
        return self._db.execute(query, [self._session]).fetchone() is not None


def _with_lost_replies(replies: dict[int, int], silent_days: dict[int, int], calls: int) -> dict[int, int]:
    """Return each day's weight: its replies, plus a share of the calls whose replies were deleted.

    `/retry` deletes messages, but not their tokens. If most replies are gone, the missing calls are shared
    among the days that have no reply.
    """
    kept = sum(replies.values())
    silent = sum(silent_days.values())
    # Hermes did not count the calls, but a session begins with one. A first day with no reply has lost some.
    if not calls and not replies[min(replies)]:
        days_with_replies = sum(count > 0 for count in replies.values())
        calls = kept + silent * kept // days_with_replies
    if not silent or calls <= 2 * kept:
        return replies
    return {day: count * silent + (calls - kept) * silent_days[day] for day, count in replies.items()}
