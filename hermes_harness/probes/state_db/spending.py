"""Reads what sessions spent on each model, counted as `hermes insights` counts it.

`session_model_usage` has a row for each model and task. Whatever a session's own row counts beyond those rows
is attributed to the session's model.

It counts to an owner: a conversation, named by the id of its first session, or JOB and a job's id.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ...base import values
from .days import BEFORE, Days
from .lineage import Lineage
from .schema import COUNTERS, Schema, counter

NANOS = 10**9  # per dollar. Costs are whole numbers, so that a sum does not depend on its order.
FIRST_OF_MONTH = 6  # as a `Spend.day`; the week that ends on it comes before
JOB = "job:"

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
