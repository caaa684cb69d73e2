"""What a process that lives has remembered equals what a fresh one reads."""

import os
import shutil
import tempfile
import time
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

from hermes_harness import cache, safe_io
from hermes_harness.base.environment import Environment
from hermes_harness.base.survey import Survey
from hermes_harness.loop import Loop, update
from hermes_harness.probes import config, error_log, gateway
from hermes_harness.status import Options, collect
from tests.support.database import Database
from tests.support.machine import Machine, kill
from tests.support.stateful import run_seeded

SESSIONS = st.sampled_from(["a", "b", "c"])


class Remembering(RuleBasedStateMachine):
    """The writer is real SQLite in WAL mode. Only the clocks that the product reads are set."""

    hits = 0

    def __init__(self):
        super().__init__()
        self.machine = Machine(Path(tempfile.mkdtemp()))
        self.store = Database(self.machine.root, release=22)
        assert self.store.db.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        self.store.session("a", 50)
        self.hermes = self.machine.process()
        self.memory = {}
        self.passed = 0
        self.began = time.time()

    def teardown(self):
        self.store.close()
        self.machine.close()
        shutil.rmtree(self.machine.home)

    def write(self, query, *arguments):
        time.sleep(0.005)  # the clock that is set must not outrun the one that stamps the files
        self.store.db.execute(query, arguments)

    @rule(session=SESSIONS, tokens=st.integers(1, 99), role=st.sampled_from(["user", "assistant"]))
    def chat(self, session, tokens, role):
        now = self.began + self.passed
        self.write(
            "INSERT OR IGNORE INTO sessions (id, source, started_at) VALUES (?, 'cli', ?)", session, now
        )
        self.write("INSERT INTO messages (session_id, role, timestamp) VALUES (?, ?, ?)", session, role, now)
        self.write("UPDATE sessions SET input_tokens = input_tokens + ? WHERE id = ?", tokens, session)

    @rule(session=SESSIONS, title=st.sampled_from(["One", "Two"]))
    def rename(self, session, title):
        self.write("UPDATE sessions SET title = ? WHERE id = ?", title + session, session)

    @rule(session=SESSIONS)
    def delete(self, session):
        self.write("DELETE FROM messages WHERE session_id = ?", session)
        self.write("DELETE FROM sessions WHERE id = ?", session)

    @rule(session=SESSIONS)
    def take_a_lease(self, session):
        now, holder = self.began + self.passed, f"pid={self.hermes.pid}:turn=t:platform=cli"
        self.write("DELETE FROM session_turn_leases WHERE conversation_id = ?", session)
        columns = "conversation_id, holder, acquired_at, expires_at"
        self.write(
            f"INSERT INTO session_turn_leases ({columns}) VALUES (?, ?, ?, ?)",
            session,
            holder,
            now,
            now + 300,
        )

    @precondition(lambda self: self.hermes.poll() is None)
    @rule()
    def kill_hermes(self):
        kill(self.hermes)

    @rule(mode=st.sampled_from(["PASSIVE", "TRUNCATE"]))
    def checkpoint(self, mode):
        self.write(f"PRAGMA wal_checkpoint({mode})")

    @rule(pauses=st.lists(st.sampled_from([0, 1, 3, 3, 15, 400, 90_000]), min_size=2, max_size=4))
    def poll(self, pauses):
        for pause in pauses:
            self.passed += pause
            with mock.patch.object(safe_io, "database", wraps=safe_io.database) as opening:
                remembered = self.status(self.memory)
            Remembering.hits += not any(call.args[0].endswith("state.db") for call in opening.mock_calls)
            assert remembered == self.status({})

    def status(self, memory):
        clocks = {
            "now": self.began + self.passed,
            "awake": 9000 + self.passed,
            "asleep": 0,
            "installed_at": 0,
        }
        with mock.patch.object(cache, "time", mock.Mock(monotonic=lambda: self.passed)):
            return collect(Survey(Environment(self.machine.env, memory=memory, **clocks)), Options())


def test_a_remembered_answer_equals_a_fresh_one():
    run_seeded(Remembering, examples=30, steps=20)
    assert Remembering.hits > 20


@pytest.mark.quick
@pytest.mark.parametrize(
    ("polls", "reads"),
    [
        ([(0, "a"), (1, "a"), (2, "a"), (3, "a"), (62, "a")], [0, 1, 2]),
        ([(0, "a"), (15, "a"), (30, "b"), (45, "b"), (60, "b")], [0, 15, 30, 45]),
        ([(0, "a"), (2, "a"), (63, "a"), (64, "a")], [0, 2, 63]),
    ],
    ids=["soon after a change", "another key", "too old"],
)
def test_when_a_source_is_read_again(monkeypatch, polls, reads):
    env, done = Environment({}), []
    for moment, key in polls:
        monkeypatch.setattr(cache, "time", mock.Mock(monotonic=lambda moment=moment: moment))
        cache.remembered(env, "source", key, lambda moment=moment: done.append(moment), max_age=60)
    assert done == reads


@pytest.mark.quick
@pytest.mark.parametrize(
    ("read", "first", "second"),
    [
        (config.read, "model: one", "model: other"),
        (gateway.read_runs, "", '{"tag": "gateway.start", "pid": 7}'),
        (
            lambda env, path: error_log.read(env, path, 0).refusals,
            "",
            "2020-01-01 00:00:00,000 WARNING auth: Nous OAuth state quarantined",
        ),
    ],
    ids=["config", "exit log", "error log"],
)
def test_a_file_is_read_again_only_when_it_changes(machine, monkeypatch, read, first, second):
    monkeypatch.setattr(cache, "SETTLING_SECONDS", 0)
    env, path = machine.environment(), str(machine.write("file", first))
    answer = read(env, path)
    assert read(env, path) is answer
    machine.write("file", second)
    assert read(env, path) != answer


@pytest.mark.quick
def test_nothing_is_remembered_in_another_time_zone():
    loop = Loop()
    loop.environment().memory["source"] = "answer"
    assert loop.environment().memory
    with mock.patch.dict(os.environ, TZ="FAR-13"):
        memory = dict(loop.environment().memory)
    time.tzset()
    assert memory == {}


def replace_the_folder_above(package):
    shutil.copytree(package.parent, package.parent.with_name("new"))
    package.parent.rename(package.parent.with_name("old"))
    package.parent.with_name("new").rename(package.parent)


@pytest.mark.quick
@pytest.mark.parametrize(
    "change",
    [
        lambda package: (package / "part/a.py").write_text("new"),
        lambda package: (package / "part/a.py").unlink(),
        lambda package: (package / "part/b.py").replace(package / "part/a.py"),
        replace_the_folder_above,
    ],
    ids=["written", "deleted", "replaced", "the whole plugin"],
)
def test_the_code_is_looked_at_only_after_a_change(tmp_path, monkeypatch, change):
    package = tmp_path / "plugin/package"
    (package / "part").mkdir(parents=True)
    for name in ("__init__.py", "part/a.py", "part/b.py"):
        (package / name).write_text("old")
    monkeypatch.setattr(update, "_PACKAGE", str(package))
    code = update.Code()
    with mock.patch("os.stat", wraps=os.stat) as stat:
        assert not code.has_changed()
    assert stat.call_count == 1
    time.sleep(0.02)  # so that the files get another time
    change(package)
    assert (code.has_changed(), code.has_changed()) == (True, True)
