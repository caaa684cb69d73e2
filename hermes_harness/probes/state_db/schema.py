"""Builds SQL expressions over `sessions AS s` that work whichever columns a database has."""

import sqlite3

from ...base.values import MAX_RAW_TEXT, PLAUSIBLE_TIMES

PLAUSIBLE = "BETWEEN {:.0f} AND {:.0f}".format(*PLAUSIBLE_TIMES)
LAST_MESSAGE = f"(SELECT max(timestamp) FROM messages WHERE session_id = s.id AND timestamp {PLAUSIBLE})"

# Reasoning tokens are part of the output; cached ones are not part of the input.
COUNTERS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")

_WORKER_PROMPT = "work kanban task t_" + "[0-9a-f]" * 8
_WORKER_PROMPT_GLOBS = (
    _WORKER_PROMPT,
    # A task may name images. Hermes then adds their paths after the prompt, or their descriptions before it.
    f"{_WORKER_PROMPT}\n\n[[]Image attached*",
    f"[[]The user attached an image*\n\n{_WORKER_PROMPT}",
)


# Hermes writes these two lines into a system prompt only if its tools run on its own machine.
_HOME_LINE = "\nUser home directory: "
_FOLDER_LINE = "\nCurrent working directory: "
# Takes the folder out of the `occurrence`th pair of those lines, or out of the last pair before it.
_FOLDER_IN_PROMPT = f"""(
    WITH RECURSIVE after_home(rest, number) AS (
        SELECT CAST({{prompt}} AS BLOB), 0
        UNION ALL SELECT substr(rest, instr(rest, CAST('{_HOME_LINE}' AS BLOB)) + 1), number + 1
        FROM after_home WHERE number < {{occurrence}} AND instr(rest, CAST('{_HOME_LINE}' AS BLOB))),
    chosen(lines) AS (
        SELECT CAST(substr(rest, 1, {MAX_RAW_TEXT}) AS TEXT) || char(10) FROM after_home
        WHERE number ORDER BY number DESC LIMIT 1),
    second(line) AS (SELECT substr(lines, instr(lines, char(10))) FROM chosen),
    folder(rest) AS (
        SELECT substr(line, {len(_FOLDER_LINE) + 1}) FROM second WHERE line GLOB '{_FOLDER_LINE}/*')
    SELECT substr(rest, 1, instr(rest, char(10)) - 1) FROM folder)"""


def counter(column: str) -> str:
    """Return SQL for a column as a whole number from 0 to 2**40."""
    return f"min(max(ifnull(CAST({column} AS INTEGER), 0), 0), 1 << 40)"


class Schema:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._tables: dict[str, set[str]] = {}
        self._columns = self.columns_of("sessions")

    def columns_of(self, table: str) -> set[str]:
        """Return the names of a table's columns; an empty set if there is no such table."""
        if table not in self._tables:
            self._tables[table] = {row[1] for row in self._db.execute(f"PRAGMA table_info({table})")}
        return self._tables[table]

    def has_column(self, name: str) -> bool:
        return name in self._columns

    def has_usage_table(self) -> bool:
        return "last_seen" in self.columns_of("session_model_usage")

    def is_being_created(self) -> bool:
        """Return whether Hermes is still creating the database.

        It commits its tables one by one, beginning with `schema_version`.
        """
        if self.columns_of("messages") or not self.columns_of("schema_version"):
            return False
        return not self._columns or not self._db.execute("SELECT 1 FROM sessions LIMIT 1").fetchone()

    def last_active(self) -> str:
        """Return SQL for the time of the session's last activity."""
        # `started_at` is stored behind the long system prompt, so it is read only if there is no message.
        message = f"coalesce({LAST_MESSAGE}, iif(s.started_at {PLAUSIBLE}, s.started_at, 0))"
        if not self.has_column("last_activity_at"):
            return message
        return f"max({message}, iif(s.last_activity_at {PLAUSIBLE}, s.last_activity_at, 0))"

    def column(self, name: str) -> str:
        """Return SQL for a column, or NULL if the database lacks it."""
        return f"s.{name}" if name in self._columns else "NULL"

    def text(self, name: str) -> str:
        """Return SQL for a column as text of bounded length."""
        return f"substr(CAST({self.column(name)} AS TEXT), 1, {MAX_RAW_TEXT})"

    def working_folder(self) -> str:
        """Return SQL for the folder in which the session's tools work.

        Under `hermes -w`, the CLI's `cwd` stays the folder that it was started in, and only the system prompt
        names the worktree. The TUI keeps its `cwd` true, but may store none. A gateway's prompt names the
        gateway's folder, and that of a release without `cwd` never names a worktree.
        """
        if not self.has_column("cwd"):
            return "NULL"
        prompt = self.column("system_prompt")
        if self.has_column("system_prompt_hash"):
            shared = "(SELECT prompt FROM system_prompts WHERE hash = s.system_prompt_hash)"
            prompt = f"ifnull({shared}, {prompt})"
        # A project's own files may quote the lines. They come after Hermes's, and from 0.22 on before them.
        named = _FOLDER_IN_PROMPT.format(prompt=prompt, occurrence=100 if self.release() >= 22 else 1)
        stored = f"nullif({self.text('cwd')}, '')"
        return f"""CASE WHEN s.source IN ('cli', 'oneshot') THEN ifnull({named}, {stored})
            WHEN s.source = 'tui' THEN ifnull({stored}, {named}) ELSE {stored} END"""

    def tokens(self) -> str:
        return " + ".join(counter(self.column(name)) for name in COUNTERS)

    def is_kanban_worker(self) -> str:
        """Return SQL for whether the session is a kanban worker that Hermes stored with the source `cli`.

        Hermes 0.19 and earlier do that, so only the first prompt tells a worker from a chat. A session with a
        parent does not match: a branch has a copy of that prompt, and a continuation goes with its chain.
        """
        matches = " OR ".join(f"content GLOB '{glob}'" for glob in _WORKER_PROMPT_GLOBS)
        # The limit spares a pass over all messages of a session that has no prompt.
        opening = "SELECT role, content FROM messages WHERE session_id = s.id ORDER BY timestamp LIMIT 3"
        has_worker_prompt = f"(SELECT {matches} FROM ({opening}) WHERE role = 'user' LIMIT 1)"
        has_no_parent = f"{self.column('parent_session_id')} ISNULL"
        return f"iif({self.column('source')} = 'cli' AND {has_worker_prompt} AND {has_no_parent}, 1, 0)"

    def noted(self, path: str) -> str:
        """Return SQL for the value at a JSON path in the column `model_config`."""
        config = self.column("model_config")
        return f"CASE WHEN json_valid({config}) THEN json_extract({config}, '$.{path}') END"

    def release(self) -> int:
        """Return the Hermes release that the columns imply: 19 (or earlier), 20, or 22 (or later)."""
        if self.has_column("created_source"):
            return 22
        return 20 if self.has_column("title_source") else 19

    def marked(self, *keys: str) -> str:
        """Return SQL for whether `model_config` has one of these keys, which record a session's origin."""
        return f"({' OR '.join(f'{self.noted(key)} NOTNULL' for key in keys)})"
