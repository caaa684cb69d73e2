"""Reads the prompts that the gateway has accepted for each session, from Hermes 0.22.7 on.

The column `payload_json` holds the prompt, and is never selected.
"""

import json
import sqlite3
from typing import NamedTuple

from ...base import values
from .schema import Schema

RECENT_ROWS = 200


class Admissions(NamedTuple):
    queued: int
    started: bool
    lost: int | None  # the sequence number of a turn that was lost in a crash
    failed: int | None  # the sequence number of the latest turn, if it failed


class AdmissionTable:
    """Reads one database's admissions.

    The index goes by their target, which is a conversation's first id. It outlasts a reset or a compression.
    """

    def __init__(self, db: sqlite3.Connection, schema: Schema) -> None:
        self._db = db
        columns = schema.columns_of("session_admissions")
        self._exists = bool(columns)
        lineage = "iif(json_valid(lineage_json), lineage_json, NULL)" if "lineage_json" in columns else "NULL"
        self._session = f"ifnull(json_extract({lineage}, '$[#-1]'), target_session_id)"
        query = f"""
            SELECT {self._session}, target_session_id, status FROM session_admissions
            ORDER BY seq DESC LIMIT {RECENT_ROWS}"""
        rows = db.execute(query) if self._exists else []
        self._recent = [
            (values.text(session), values.text(target), status) for session, target, status in rows
        ]

    def unsettled_sessions(self) -> list[str]:
        """Return the sessions that have an unfinished admission among the recent. No index finds them all."""
        return list({session: None for session, _, status in self._recent if status != "terminal"})

    def of(self, ids: list[str]) -> Admissions | None:
        """Return the state of a conversation's admissions, or None if it has none."""
        if not self._exists:
            return None
        targets = {*ids, *(target for session, target, _ in self._recent if session in ids)}
        arguments = {"targets": json.dumps(list(targets)), "ids": json.dumps(ids)}
        with_status = f"""
            FROM session_admissions WHERE target_session_id IN (SELECT value FROM json_each(:targets))
            AND {self._session} IN (SELECT value FROM json_each(:ids)) AND status"""
        query = f"""SELECT
            (SELECT count(*) {with_status} = 'queued'),
            (SELECT max(seq) {with_status} = 'started'),
            (SELECT max(seq) {with_status} = 'unknown'),
            EXISTS (SELECT 1 {with_status} = 'terminal')"""
        queued, started, lost, ended = self._db.execute(query, arguments).fetchone()
        if not (queued or started or lost or ended):
            return None
        # A prompt that steered a running turn ends before that turn does, under a later number.
        query = f"""
            SELECT seq, outcome {with_status} = 'terminal'
            AND outcome IN ('completed', 'interrupted', 'failed') ORDER BY seq DESC LIMIT 1"""
        last, outcome = self._db.execute(query, arguments).fetchone() or (None, None)
        failed = last if outcome == "failed" else None
        return Admissions(
            queued=queued, started=started is not None, lost=values.count(lost), failed=values.count(failed)
        )
