"""Builds a state.db with the columns and indexes that a release of Hermes has, as far as they are read."""

import json
import sqlite3
import time

BASE = """
CREATE TABLE sessions (
    id TEXT PRIMARY KEY, source TEXT NOT NULL, user_id TEXT, model TEXT, model_config TEXT,
    system_prompt TEXT, parent_session_id TEXT, started_at REAL NOT NULL, ended_at REAL, end_reason TEXT,
    message_count INTEGER DEFAULT 0, input_tokens INTEGER DEFAULT 0, output_tokens INTEGER DEFAULT 0,
    cache_read_tokens INTEGER DEFAULT 0, cache_write_tokens INTEGER DEFAULT 0,
    reasoning_tokens INTEGER DEFAULT 0, estimated_cost_usd REAL, actual_cost_usd REAL, cost_status TEXT,
    title TEXT, api_call_count INTEGER DEFAULT 0);
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL, role TEXT NOT NULL, content TEXT,
    tool_calls TEXT, tool_name TEXT, timestamp REAL NOT NULL, token_count INTEGER, finish_reason TEXT);
CREATE TABLE state_meta (key TEXT PRIMARY KEY, value TEXT);
CREATE INDEX idx_sessions_source ON sessions(source);
CREATE INDEX idx_sessions_parent ON sessions(parent_session_id);
CREATE INDEX idx_sessions_started ON sessions(started_at DESC);
CREATE INDEX idx_sessions_title ON sessions(title) WHERE title IS NOT NULL;
CREATE INDEX idx_messages_session ON messages(session_id, timestamp);
"""
ADDED_COLUMNS = {
    16: ["cwd TEXT", "archived INTEGER DEFAULT 0"],
    18: ["session_key TEXT"],
    19: ["profile_name TEXT"],
    20: [
        "last_activity_at REAL",
        "hidden INTEGER DEFAULT 0",
        "pinned INTEGER DEFAULT 0",
        "title_source TEXT",
    ],
    22: ["system_prompt_hash TEXT", "created_source TEXT", "auto_archived INTEGER DEFAULT 0"],
}
ADDED_TABLES = {
    19: """
        CREATE TABLE async_delegations (
            parent_session_id TEXT, state TEXT, owner_pid INTEGER, owner_started_at INTEGER, task_json TEXT);
        CREATE TABLE delivery_obligations (
            session_key TEXT, platform TEXT, content TEXT, state TEXT, attempts INTEGER, created_at REAL);
        CREATE TABLE session_model_usage (
            session_id TEXT NOT NULL, model TEXT NOT NULL, task TEXT NOT NULL DEFAULT '',
            api_call_count INTEGER NOT NULL DEFAULT 0, input_tokens INTEGER NOT NULL DEFAULT 0,
            output_tokens INTEGER NOT NULL DEFAULT 0, cache_read_tokens INTEGER NOT NULL DEFAULT 0,
            cache_write_tokens INTEGER NOT NULL DEFAULT 0, estimated_cost_usd REAL NOT NULL DEFAULT 0,
            actual_cost_usd REAL NOT NULL DEFAULT 0, cost_status TEXT, first_seen REAL, last_seen REAL,
            PRIMARY KEY (session_id, model, task));
        CREATE INDEX idx_session_model_usage_session ON session_model_usage(session_id)""",
    20: """CREATE TABLE session_turn_leases (
        conversation_id TEXT PRIMARY KEY, holder TEXT, acquired_at REAL, expires_at REAL)""",
    22: """
        CREATE TABLE system_prompts (hash TEXT PRIMARY KEY, prompt TEXT NOT NULL);
        ALTER TABLE messages ADD COLUMN display_kind TEXT;
        ALTER TABLE messages ADD COLUMN display_metadata TEXT;
        CREATE INDEX idx_sessions_effective_activity
            ON sessions(COALESCE(last_activity_at, started_at) DESC, started_at DESC)""",
    23: """
        CREATE TABLE session_admissions (
            seq INTEGER PRIMARY KEY AUTOINCREMENT, target_session_id TEXT, status TEXT, outcome TEXT,
            payload_json TEXT, lineage_json TEXT);
        CREATE INDEX idx_admissions ON session_admissions(target_session_id, status, seq)""",
}
# Hermes's indexes, with their triggers for a new message. Tests leave them stale by changing a message.
FULL_TEXT = """
CREATE VIRTUAL TABLE messages_fts USING fts5(content);
CREATE VIRTUAL TABLE messages_fts_trigram USING fts5(content, tokenize='trigram');
CREATE TRIGGER messages_fts_insert AFTER INSERT ON messages BEGIN
    INSERT INTO messages_fts(rowid, content) VALUES (new.id, {0});
    INSERT INTO messages_fts_trigram(rowid, content) VALUES (new.id, {0});
END;
""".format("ifnull(new.content, '') || ' ' || ifnull(new.tool_name, '') || ' ' || ifnull(new.tool_calls, '')")
# Hermes 0.22 cuts a tool's result for the words, and gives no trigrams to commands, tools and subagents.
FULL_TEXT_OF_22 = """
CREATE VIEW messages_fts_src AS
    SELECT id, iif(role = 'tool', substr(content, 1, 8192), content) AS content, tool_name, tool_calls
    FROM messages;
CREATE VIEW messages_fts_trigram_src AS
    SELECT m.id, content, tool_name FROM messages m JOIN sessions s ON s.id = session_id
    WHERE role != 'tool' AND source NOT IN ('cron', 'subagent');
CREATE VIRTUAL TABLE messages_fts USING fts5(
    content, tool_name, tool_calls, content='messages_fts_src', content_rowid='id');
CREATE VIRTUAL TABLE messages_fts_trigram USING fts5(
    content, tool_name, content='messages_fts_trigram_src', content_rowid='id', tokenize='trigram');
CREATE TRIGGER messages_fts_insert AFTER INSERT ON messages BEGIN
    INSERT INTO messages_fts(rowid, content, tool_name, tool_calls)
        SELECT * FROM messages_fts_src WHERE id = new.id;
    INSERT INTO messages_fts_trigram(rowid, content, tool_name)
        SELECT * FROM messages_fts_trigram_src WHERE id = new.id;
END;
"""
RECORD_CALL = """
INSERT INTO session_model_usage (
    session_id, model, task, api_call_count, input_tokens, estimated_cost_usd, cost_status,
    first_seen, last_seen)
VALUES (:session, :model, :task, 1, :tokens, :cost, :status, :at, :at)
ON CONFLICT DO UPDATE SET api_call_count = api_call_count + 1, input_tokens = input_tokens + :tokens,
    estimated_cost_usd = estimated_cost_usd + :cost, cost_status = ifnull(:status, cost_status),
    last_seen = :at"""
COUNT_CALL = """
UPDATE sessions SET api_call_count = api_call_count + 1, input_tokens = input_tokens + :tokens,
    estimated_cost_usd = ifnull(estimated_cost_usd, 0) + :cost, cost_status = :status WHERE id = :session"""


class Database:
    """A writer that stays connected, as Hermes does. `release` is the 19 of 0.19."""

    def __init__(self, home, release=22, journal="wal", searchable=False):
        home.mkdir(parents=True, exist_ok=True)
        self.path = home / "state.db"
        self.db = sqlite3.connect(self.path, isolation_level=None)
        self.db.executescript(f"PRAGMA synchronous = off; PRAGMA journal_mode = {journal}; {BASE}")
        for column in (c for since, columns in ADDED_COLUMNS.items() if release >= since for c in columns):
            self.db.execute(f"ALTER TABLE sessions ADD COLUMN {column}")
        for script in (script for since, script in ADDED_TABLES.items() if release >= since):
            self.db.executescript(script)
        if searchable:
            self.db.executescript(FULL_TEXT_OF_22 if release >= 22 else FULL_TEXT)

    def session(self, name, *replies, **columns):
        """`replies` are the ages of its assistant messages in seconds. The default is one, a minute old."""
        replies = replies or (60,)
        row = {"id": name, "source": "cli", "model": "demo", "title": name}
        row |= {"started_at": time.time() - max(age or 0 for age in replies) - 1} | columns
        self.db.execute(
            f"INSERT INTO sessions ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()]
        )
        for age in replies:
            if age is not None:
                self.message(name, age)

    def worker(self, name, age=60, prompt="work kanban task t_0123abcd", **columns):
        """A kanban worker as Hermes 0.19 stores it: only its first prompt tells it from a chat."""
        self.session(name, age, **columns)
        self.message(name, age + 0.5, "user", prompt)

    def message(self, session, age=0, role="assistant", content="a reply"):
        query = "INSERT INTO messages (session_id, role, content, timestamp) VALUES (?, ?, ?, ?)"
        self.db.execute(query, [session, role, content, time.time() - age])

    def command(self, session, command, age=0):
        """A call of the terminal tool. Its arguments are JSON inside JSON."""
        calls = [{"function": {"name": "terminal", "arguments": json.dumps({"command": command})}}]
        query = "INSERT INTO messages (session_id, role, tool_calls, timestamp) VALUES (?, 'assistant', ?, ?)"
        self.db.execute(query, [session, json.dumps(calls), time.time() - age])

    def call(self, session, tokens, age=0, model="demo", cost=None, status=None, task="", reply="a reply"):
        """One call of a model. A side call, which has a `task`, is only in the usage table."""
        status = status or (None if task else "unknown" if cost is None else "estimated")
        row = {"session": session, "model": model, "task": task, "tokens": tokens}
        row |= {"cost": cost or 0.0, "status": status, "at": time.time() - age}
        self.db.execute(RECORD_CALL, row)
        if not task:
            self.db.execute(COUNT_CALL, row)
            self.message(session, age, content=reply)

    def lease(self, conversation, pid, expires_in=300, turn="abc", platform="cli"):
        row = [
            conversation,
            f"pid={pid}:turn={turn}:platform={platform}",
            time.time(),
            time.time() + expires_in,
        ]
        self.db.execute("INSERT INTO session_turn_leases VALUES (?, ?, ?, ?)", row)

    def deliver(self, chat, state, age=0, attempts=0, platform="ntfy"):
        query = "INSERT INTO delivery_obligations VALUES (?, ?, 'SECRET', ?, ?, ?)"
        self.db.execute(query, [chat, platform, state, attempts, time.time() - age])

    def admit(self, session, status, outcome=None, continued_as=()):
        query = "INSERT INTO session_admissions VALUES (NULL, ?, ?, ?, 'SECRET', ?)"
        self.db.execute(query, [session, status, outcome, json.dumps([session, *continued_as])])

    def goal(self, session, status="active", age=5, kind="goal", **fields):
        usual = {"goal": "a SECRET goal", "status": status, "turns_used": 7, "max_turns": 20}
        value = json.dumps(usual | {"last_turn_at": time.time() - age} | fields)
        self.db.execute("REPLACE INTO state_meta VALUES (?, ?)", [f"{kind}:{session}", value])

    def close_turn(self, session, metadata=None, age=0):
        """The message with which Hermes 0.22 closes a turn that got no reply."""
        query = """INSERT INTO messages (session_id, role, timestamp, display_kind, display_metadata)
            VALUES (?, 'assistant', ?, 'failed_turn', ?)"""
        self.db.execute(query, [session, time.time() - age, metadata and json.dumps(metadata)])

    def close(self):
        self.db.close()


def board(path, *tasks):
    """A kanban.db of (id, title, assignee, status) rows, each perhaps with its number of blocks."""
    path.parent.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(path, isolation_level=None)
    db.execute("CREATE TABLE tasks (id TEXT PRIMARY KEY, title, assignee, status, block_recurrences)")
    db.executemany("INSERT INTO tasks VALUES (?, ?, ?, ?, ?)", [(*task, 0)[:5] for task in tasks])
    db.close()
    return path
