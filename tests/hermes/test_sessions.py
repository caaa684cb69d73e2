import json
import sqlite3
from contextlib import closing

import pytest

from hermes_harness.probes import process
from tests.support import eventually
from tests.support.machine import ago, kinds

TOKENS = "SELECT id, input_tokens + output_tokens + cache_read_tokens + cache_write_tokens FROM sessions"


def side_calls(hermes, release="0.19.0", home=".hermes"):
    query = "SELECT ifnull(sum(api_call_count), 0) FROM session_model_usage WHERE task != ''"
    return 0 if release == "0.13.0" else 1050 * hermes.query(query, home)[0][0]


def recorded(hermes, release="0.19.0", home=".hermes"):
    """The tokens of a home's only session, whose row leaves out its side calls."""
    ((session, own),) = hermes.query(TOKENS, home)
    return {session: own + side_calls(hermes, release, home)}


def tokens(harness):
    return {row["id"]: row["tokens"] for row in harness["sessions"]}


@pytest.mark.parametrize("release", ["0.13.0", "0.19.0", "0.22.2"])
def test_a_resumed_chat_has_the_tokens_that_hermes_recorded(hermes, bare, release):
    hermes.chat("a SECRET greeting")
    hermes.chat("again", "--resume", bare.status()["currentSessionId"])
    status = bare.status()
    harness = status["harness"]
    assert tokens(harness) == recorded(hermes, release)
    (model,) = harness["usage"]["models"]
    assert (model["model"], model["tokens"]) == ("mock-model", sum(tokens(harness).values()))
    assert (len(harness["sessions"]), harness["usage"]["models"][0]["tokens"] >= 1050) == (1, True)
    assert (harness["state"], harness["problems"], f"v{release}" in status["version"]) == ("ready", [], True)
    assert None in [day["costUsd"] for day in harness["usage"]["days"]]
    assert "SECRET" not in str(status)


def test_a_second_profile_is_selected_as_hermes_selects_it(hermes, bare):
    hermes.chat("hello")
    hermes.run("profile", "create", "work", "--clone", "--no-alias")
    hermes.run("profile", "use", "work")
    hermes.chat("hello")
    status = bare.status()
    work = recorded(hermes, home=".hermes/profiles/work")
    assert (status["harness"]["profile"], [status["currentSessionId"]]) == ("work", list(work))
    assert tokens(status["harness"]) == work | recorded(hermes)


def test_the_registry_shows_an_open_session(hermes, bare):
    hermes.configure(max_concurrent_sessions=5)
    hermes.terminal()("hello")
    harness = bare.until(lambda harness: harness["sessions"] and harness["state"] == "ready")
    assert (harness["sessions"][0]["activity"], harness["sessions"][0]["pid"]) == (
        "idle",
        hermes.cli.pid,
    )


def test_a_failed_job_and_a_blocked_task_need_attention(hermes, bare):
    hermes.run("cron", "create", "every 1h", "FAIL now", "--name", "Digest")
    (job,) = bare.harness()["cron"]
    assert (job["name"], job["health"], kinds(bare.harness())) == ("Digest", "ok", [])
    hermes.start("cron", "run", job["id"]).wait(180)
    hermes.start("cron", "tick").wait(180)
    hermes.run("kanban", "create", "Ship it")
    (task,) = [word for word in hermes.run("kanban", "list").split() if word.startswith("t_")]
    hermes.run("kanban", "block", task, "needs a decision")
    harness = bare.harness()
    assert "HTTP 400" in harness["cron"][0]["error"]
    assert (harness["cron"][0]["health"], kinds(harness), harness["sessions"]) == (
        "failed",
        ["cron", "kanban"],
        [],
    )


@pytest.mark.parametrize("release", ["0.19.0"])  # later ones keep a job that has run once
def test_the_result_of_a_job_that_runs_once_is_news_unless_it_was_delivered(hermes, bare):
    hermes.with_webhook(with_chat=True)
    bare.notify()
    hermes.run("cron", "create", "30m", "Say a SECRET")
    hermes.run("cron", "create", "30m", "Say it in the chat", "--deliver", "ntfy:chat")
    path = bare.root / "cron/jobs.json"
    local, sent = json.loads(path.read_text())["jobs"]
    bare.write(path, {"jobs": [job | {"next_run_at": ago(1)} for job in (local, sent)]})
    hermes.run("cron", "tick")
    assert json.loads(path.read_text())["jobs"] == []
    bare.notify()
    harness = bare.harness()
    (entry,) = harness["news"]
    assert (entry["cause"], entry["jobId"], kinds(harness)) == ("job-result", local["id"], [])
    assert "SECRET" not in str(harness)
    bare.program("less", "")
    bare.program("xdg-terminal-exec", 'echo "$@" > "$HOME/opened"')
    bare.act("go", "--item", entry["id"])
    (output,) = bare.root.glob(f"cron/output/{local['id']}/*.md")
    eventually(lambda: str(output) in "".join(bare.lines("opened")))


@pytest.mark.parametrize("release", ["0.19.0"])
def test_a_dispatched_kanban_worker_is_not_one_of_the_users_sessions(hermes, bare):
    hermes.chat("work kanban task lists into my notes")
    mine = bare.status()["currentSessionId"]
    hermes.run("kanban", "create", "Ship it", "--assignee", "default")
    hermes.run("kanban", "dispatch")
    with closing(sqlite3.connect(bare.root / "kanban.db")) as board:
        (worker,) = board.execute("SELECT worker_pid FROM tasks").fetchone()
    eventually(lambda: not process.find(worker), 120)
    assert hermes.query("SELECT source FROM sessions WHERE input_tokens > 0") == [("cli",), ("cli",)]
    spent = sum(dict(hermes.query(TOKENS)).values())
    status = bare.status()
    harness = status["harness"]
    assert (status["currentSessionId"], list(tokens(harness))) == (mine, [mine])
    assert harness["profiles"][0]["sessionCount"] == 1
    assert harness["usage"]["models"][0]["tokens"] >= spent
    assert bare.run("hermes-harness", "find", "kanban").stdout.count('"id"') == 1


def test_hundreds_of_refreshes_do_hermes_no_harm(hermes, bare):
    def replies():
        return hermes.query("SELECT count(*) FROM messages WHERE content = 'Mock reply'")[0][0]

    def inodes():
        """There are none where 0.22 distrusts SQLite's WAL, and a reader could then hold a writer up."""
        return [path.stat().st_ino for path in sorted(bare.root.glob("state.db-[ws]*"))]

    hermes.with_webhook()
    hermes.gateway()
    hermes.post("hello")
    eventually(replies, 120)
    before, turns = inodes(), 20
    for _ in range(turns):
        hermes.post("hello")
        for _ in range(15):
            assert bare.harness()["problems"] == []
    eventually(lambda: bare.harness()["problems"] or replies() == turns + 1, 120)
    assert (replies(), hermes.query("PRAGMA integrity_check"), inodes()) == (turns + 1, [("ok",)], before)
    # The call for a title may come a moment after the reply.
    bare.until(
        lambda harness: harness["usage"]["models"][0]["tokens"] == 1050 * (turns + 1) + side_calls(hermes)
    )
    assert "locked" not in (bare.root / "logs/errors.log").read_text()
