"""Reads from a session's last message how its latest turn has ended. No text is selected."""

import json
import sqlite3
from typing import Literal, NamedTuple

from ...base import values
from .schema import Schema

# "open" is a prompt or a tool's call or result. Only Hermes 0.22 closes a turn that got no reply.
# A reply that broke off is "failed", since Hermes has given up asking for the rest.
Ending = Literal["open", "reply", "limit", "failed", "login", "interrupted"]

# With this prompt Hermes asks the model for a summary, so that the turn looks like any that has finished.
_LIMIT_PROMPT = "You''ve reached the maximum number of tool-calling iterations allowed. *"


class LastMessage(NamedTuple):
    at: float
    ending: Ending
    resets_at: float | None = None  # when the limit lifts on which the turn has failed
    provider: str | None = None  # whose limit that is


def closing(schema: Schema) -> str:
    """Return SQL for the ending with which a message closes a turn that got no reply; else it is NULL."""
    if "display_metadata" not in schema.columns_of("messages"):
        return "NULL"
    return """CASE
        WHEN display_kind IS NOT 'failed_turn' THEN NULL
        WHEN NOT ifnull(json_valid(display_metadata), 0) THEN 'interrupted'
        WHEN json_extract(display_metadata, '$.error_surface.code') GLOB 'auth*' THEN 'login'
        WHEN json_type(display_metadata, '$.error') NOTNULL THEN 'failed'
        ELSE 'interrupted' END"""


def read(db: sqlite3.Connection, schema: Schema, session: str) -> LastMessage | None:
    columns = schema.columns_of("messages")
    limit = "NULL"
    if "display_metadata" in columns:
        limit = """CASE WHEN display_kind = 'failed_turn' AND json_valid(display_metadata) THEN
            json_extract(display_metadata, '$.error_surface.resets_at', '$.error_surface.provider') END"""
    calls = "tool_calls" if "tool_calls" in columns else "NULL"
    cut_off = "iif(finish_reason = 'length', 'failed', NULL)" if "finish_reason" in columns else "NULL"
    query = f"""
        SELECT timestamp, ifnull({closing(schema)}, {cut_off}), {limit},
            role = 'assistant' AND {calls} ISNULL,
            role = 'user' AND content GLOB '{_LIMIT_PROMPT}'
        FROM messages WHERE session_id = ? AND role != 'session_meta'
        ORDER BY timestamp DESC, id DESC LIMIT 2"""
    rows = db.execute(query, [session]).fetchall()
    at = values.epoch(rows[0][0]) if rows else None
    if at is None:
        return None
    _, closed_as, limit_json, is_reply, _ = rows[0]
    if closed_as:
        resets_at, provider = json.loads(limit_json or "[null, null]")
        return LastMessage(at, closed_as, values.epoch(resets_at), values.text(provider) or None)
    if not is_reply:
        return LastMessage(at, "open")
    return LastMessage(at, "limit" if any(is_limit_prompt for *_, is_limit_prompt in rows) else "reply")
