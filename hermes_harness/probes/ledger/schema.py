"""SQL for the columns of `sessions AS s` that holds whichever of them this database has."""

import sqlite3

from ...base.values import MAX_TEXT

LAST_MESSAGE = "(SELECT max(timestamp) FROM messages WHERE session_id = s.id)"

_COUNTERS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


class Schema:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._columns = {row[1] for row in db.execute("PRAGMA table_info(sessions)")}

    def has_table(self, name: str) -> bool:
        return self._db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [name]).fetchone() is not None

    def column(self, name: str) -> str:
        return f"s.{name}" if name in self._columns else "NULL"

    def text(self, name: str) -> str:
        return f"substr(CAST({self.column(name)} AS TEXT), 1, {MAX_TEXT + 1})"

    def tokens(self) -> str:
        """Reasoning tokens are part of the output; cached ones are not part of the input."""
        counters = (
            f"min(max(ifnull(CAST({self.column(name)} AS INTEGER), 0), 0), 1 << 40)" for name in _COUNTERS
        )
        return " + ".join(counters)

    def marked(self, *keys: str) -> str:
        """Whether model_config holds one of these notes on where the session came from."""
        config = self.column("model_config")
        found = " OR ".join(f"json_extract({config}, '$.{key}') IS NOT NULL" for key in keys)
        return f"CASE WHEN json_valid({config}) THEN {found} ELSE 0 END"
