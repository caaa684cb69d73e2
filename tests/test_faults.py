"""Every source against every fault, in a process of its own under a memory cap."""

import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from hermes_harness.base.survey import Reading
from tests.support import eventually, is_running
from tests.support.database import board
from tests.support.machine import RECORD, VERSION, validated

CAPPED = ["prlimit", f"--data={128 << 20}"]
if os.geteuid() == 0:  # root reads everything, unless it gives that right up
    CAPPED += [shutil.which("setpriv"), "--bounding-set=-dac_override,-dac_read_search"]

FILES = {
    RECORD: "record",
    "venv/lib/python3.11/site-packages/hermes_cli/__init__.py": "version",
    ".hermes/config.yaml": "config",
    "managed/config.yaml": "config",
    ".hermes/active_profile": "profiles",
    ".hermes/gateway.pid": "gateway",
    ".hermes/gateway_state.json": "gateway",
    ".hermes/state.db": "sessions",
    ".hermes/runtime/active_sessions.json": "registry",
    ".hermes/cron/jobs.json": "cron",
    ".hermes/cron/ticker_heartbeat": "cron",
    ".hermes/cron/ticker_last_success": "cron",
    ".hermes/cron/executions.db": "cron",
    ".hermes/state/gateway.heartbeat": "gateway",
    ".hermes/logs/gateway-exit-diag.log": "gateway",
    ".hermes/logs/errors.log": "log",
    ".hermes/processes.json": "background",
    ".hermes/kanban.db": "kanban",
    ".hermes/.update_check": "update",
    ".hermes/source-checks/one.json": "update",
    ".hermes/hermes-harness/one.json": "companion",
    ".local/state/hermes-harness/alerts.json": "alerts",
    ".local/state/hermes-harness/spent.json": "spent",
    ".hermes/rate_limits/nous.json": "limits",
}
FOLDERS = {
    ".hermes/profiles": "profiles",
    ".hermes/kanban/boards": "kanban",
    ".hermes/source-checks": "update",
    ".hermes/hermes-harness": "companion",
}

# For each source, a fact that only it gives.
FACTS = {
    "record": lambda status: status.get("name") == "Hermes",
    "version": lambda status: status["version"] == VERSION,
    "config": lambda status: status["activeModel"] == "demo",
    "profiles": lambda status: len(status["harness"]["profiles"]) == 2,
    "systemctl": lambda status: status["gatewayState"] == "active",
    "gateway": lambda status: status["harness"]["profiles"][0]["gateway"]["running"],
    "sessions": lambda status: "stored" in [row["id"] for row in status["harness"]["sessions"]],
    "registry": lambda status: "idle" in [row["activity"] for row in status["harness"]["sessions"]],
    "cron": lambda status: status["harness"]["cron"],
    "kanban": lambda status: "kanban" in [item["kind"] for item in status["harness"]["attention"]],
    "update": lambda status: status["harness"]["updateAvailable"],
    "companion": lambda status: status["harness"]["state"] == "waiting",
    "alerts": lambda status: any(item["hidden"] for item in status["harness"]["attention"]),
    "limits": lambda status: status["harness"]["limits"],
    "nodes": lambda status: status["nodesOnline"] == 1,
}


def oversize(path, _):
    path.write_bytes(b"x")
    os.truncate(path, 1 << 30)


def cut_short(path, sound):
    """A cut that still parses cannot be told from a shorter file, so these cuts do not."""
    special = {"config.yaml": b"model: {default: de", "__init__.py": b"__vers"}
    special |= dict.fromkeys(["ticker_heartbeat", "ticker_last_success"], b"1798")
    path.write_bytes(special.get(path.name, sound[: len(sound) // 2]))


def unreadable(path, sound):
    path.write_bytes(sound)
    path.chmod(0)


# How to bring each fault about, and the words that must name it.
FAULTS = {
    "absent": (lambda path, _: None, ""),
    "empty": (lambda path, _: path.touch(), "is empty"),
    "cut short": (cut_short, "not valid"),
    "wrong type": (lambda path, _: path.write_text('"a string, and no more"'), "wrong type"),
    "fifo": (lambda path, _: os.mkfifo(path), "a FIFO"),
    "directory": (lambda path, _: path.mkdir(), "a directory"),
    "symlink loop": (lambda path, _: path.symlink_to(path.name), "symlink"),
    "unreadable": (unreadable, "Permission denied"),
    "oversized": (oversize, "larger than"),
    "deeply nested": (lambda path, _: path.write_text("[" * 30_000 + "]" * 30_000), "nested"),
    "not utf-8": (lambda path, sound: path.write_bytes(b"\xff\xfe" + sound), "not UTF-8"),
}
NOT_A_TIME = {"deeply nested": "larger than"} | dict.fromkeys(
    ["empty", "cut short", "wrong type"], "does not hold a time"
)
# Where a kind of file calls for other words. With "", there must be no problem.
OTHER_WORDS = {
    "config.yaml": {"empty": ""},
    "ticker_heartbeat": NOT_A_TIME,
    "ticker_last_success": NOT_A_TIME,
    # Only the end of a log is read, and a line that is not understood is passed over.
    ".log": dict.fromkeys(
        ["empty", "cut short", "wrong type", "oversized", "deeply nested", "not utf-8"], ""
    ),
    "active_profile": {"empty": "", "deeply nested": "larger than"}
    | dict.fromkeys(["cut short", "wrong type"], "names a profile that does not exist"),
    ".db": {"empty": ""}
    | dict.fromkeys(["cut short", "wrong type", "oversized", "deeply nested", "not utf-8"], "not a database"),
    # With no version in the file, the launcher is all that is left, and it cannot run.
    "__init__.py": dict.fromkeys(
        ["absent", "empty", "cut short", "wrong type", "deeply nested"], "`hermes --version` failed"
    ),
}


@pytest.fixture
def furnished(machine, database):
    pid = machine.gateway().pid
    machine.write(RECORD, {"name": "Hermes"})
    machine.write(".hermes/config.yaml", "model: demo")
    machine.write("managed/config.yaml", "provider: custom")
    machine.write(".hermes/active_profile", "default")
    machine.unit("hermes-gateway")
    machine.program("hermes-node", "echo 'a: online'")
    for home, name in ((machine.root, "stored"), (machine.profile("work"), "open")):
        store = database(home)
        store.session(name)
        store.close()
    for home in (".hermes", ".hermes/profiles/work"):
        machine.write(
            f"{home}/runtime/active_sessions.json", {"entries": [{"session_id": "open", "pid": pid}]}
        )
    machine.jobs({"last_status": "error"})
    for name in ("ticker_heartbeat", "ticker_last_success"):
        machine.write(f".hermes/cron/{name}", str(time.time()))
    with closing(sqlite3.connect(machine.root / "cron/executions.db")) as db:
        db.execute("CREATE TABLE executions (job_id, status, claimed_at, finished_at, error)")
    machine.write(".hermes/state/gateway.heartbeat", {"pid": pid, "updated_at": time.time()})
    machine.write(".hermes/logs/gateway-exit-diag.log", {"tag": "gateway.start", "pid": pid})
    machine.log_error("Something else")
    machine.write(".hermes/processes.json", [{"session_id": "proc_1"}])
    board(machine.root / "kanban.db", ("t", "Task", None, "blocked"))
    (machine.root / "kanban/boards").mkdir(parents=True)
    for name in (".update_check", "source-checks/one.json"):
        machine.write(f".hermes/{name}", {"ts": time.time(), "behind": 1})
    machine.record_turn("asking", "approval", pid)
    next(machine.root.glob("hermes-harness/*.json")).rename(machine.root / "hermes-harness/one.json")
    # Two items, so that one is left when the source of the other is damaged.
    ids = [item["id"] for item in machine.harness()["attention"] if item["kind"] in ("cron", "kanban")]
    for item_id in ids:
        machine.act("hide", item_id)
    machine.write(".local/state/hermes-harness/spent.json", {"version": 1, "months": {}})
    machine.write(
        ".hermes/rate_limits/nous.json", {"recorded_at": time.time(), "reset_at": time.time() + 600}
    )
    return machine


def survives(machine, *damaged):
    """The problems of a run in which all other sources still gave their facts."""
    done = machine.run("hermes-status", prefix=CAPPED)
    assert (done.returncode, done.stderr) == (0, "")
    status = validated(done.stdout)
    assert [source for source, holds in FACTS.items() if source not in damaged and not holds(status)] == []
    assert {problem["source"] for problem in status["harness"]["problems"]} <= set(damaged)
    return " ".join(problem["message"] for problem in status["harness"]["problems"])


def test_a_sound_home_gives_every_fact(furnished):
    assert survives(furnished) == ""


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_costs_only_its_source(furnished, name, fault):
    path = furnished.home / name
    sound = path.read_bytes()
    path.unlink()
    damage, cause = FAULTS[fault]
    cause = next((words for end, words in OTHER_WORDS.items() if name.endswith(end)), {}).get(fault, cause)
    damage(path, sound)
    said = survives(furnished, FILES[name])
    assert (cause in said, bool(said)) == (True, bool(cause)), said


@pytest.mark.parametrize("fault", ["wrong type", "fifo", "symlink loop", "unreadable"])
@pytest.mark.parametrize("name", FOLDERS)
def test_a_damaged_folder_costs_only_its_source(furnished, name, fault):
    path = furnished.home / name
    shutil.rmtree(path)
    path.mkdir(0) if fault == "unreadable" else FAULTS[fault][0](path, b"")
    lost_with_it = ["registry"] if name.endswith("profiles") else []
    assert name in survives(furnished, FOLDERS[name], *lost_with_it)


@pytest.mark.parametrize("sidecar", ["wal", "shm", "journal"])
def test_a_fifo_beside_the_database_does_not_block(furnished, sidecar):
    path = furnished.root / f"state.db-{sidecar}"
    path.unlink(missing_ok=True)
    os.mkfifo(path)
    assert "a FIFO" in survives(furnished, "sessions")


COMMANDS = {
    "hermes": ("version", f"echo '{VERSION}'", "failed with exit status 1"),
    "systemctl": ("systemctl", "echo active; echo active", "an answer of an unknown form"),
    "hermes-node": ("nodes", "echo 'a: online'", "printed no line like"),
}


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("sleep 300", "timed out"),
        ("yes", "more than the limit"),
        (r"printf '\377\376['; exit 1", None),
        (None, ""),
    ],
    ids=["hanging", "flooding", "garbage", "leaving a child"],
)
@pytest.mark.parametrize("command", COMMANDS)
def test_a_misbehaving_command_costs_only_its_source(furnished, command, script, cause):
    source, answer, on_garbage = COMMANDS[command]
    cause = on_garbage if cause is None else cause
    furnished.program(command, f'sleep 300 & echo $! >"$HOME/child"\n{script or answer}')
    said = survives(furnished, *([source] if script else []))
    assert (cause in said, command in said) == (True, bool(script))
    eventually(lambda: not is_running(furnished.lines("child")[0]))


@pytest.mark.parametrize("fault", ["read-only", "a file", "garbage"])
def test_a_broken_cache_changes_nothing(furnished, fault):
    cache = furnished.home / "cache"
    furnished.env["XDG_CACHE_HOME"] = str(cache)
    if fault == "garbage":
        survives(furnished)
        for path in filter(os.path.isfile, cache.rglob("*")):
            path.write_text("[1]")
    else:
        cache.touch() if fault == "a file" else cache.mkdir(0o500)
    assert survives(furnished) == ""


@pytest.mark.parametrize("size", ["4k", "200k"])
def test_a_full_cache_changes_nothing(furnished, size):
    furnished.env["XDG_CACHE_HOME"] = str(furnished.write("cache/mount point", "").parent)
    script = f'mount -t tmpfs -o size={size} none "$XDG_CACHE_HOME" && "$@" >/dev/null && "$@"'
    argv = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
    env = furnished.env | {"PATH": f"{furnished.bin}:{os.defpath}"}
    status = validated(
        subprocess.check_output([*argv, *furnished.command("hermes-status")], env=env, text=True)
    )
    assert all(holds(status) for holds in FACTS.values())


def test_a_bug_in_a_probe_is_a_problem_that_quotes_nothing(furnished, monkeypatch):
    monkeypatch.setattr("hermes_harness.probes.cron.read_jobs", lambda *_: {}["SECRET"])
    output = furnished.output()
    assert "unexpected KeyError" in output
    assert "SECRET" not in output


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_probe_whose_thread_dies_is_a_problem(machine, monkeypatch):
    def take(reading, look):
        if reading.source.name == "version":  # which has no time limit of its own
            raise MemoryError
        usual(reading, look)

    usual = Reading.take
    monkeypatch.setattr(Reading, "take", take)
    assert "could not be read" in machine.problem("version")
