"""What Hermes's own files tell of a stop, with no companion. Each file has a SECRET that must not show."""

import os
import subprocess
import sys
import time

import pytest

from hermes_harness.alerts import ledger
from tests.support.machine import kill
from tests.support.records import DAY, table

LIMIT = "You've reached the maximum number of tool-calling iterations allowed. Please provide a response."
RETRY = "Retrying API call in {}s (attempt 1/3) provider=x policy=default error=Error code: {} - SECRET"
AGENT = "import sys; file = open(sys.argv[-1]); print(flush=True); sys.stdin.read(); import hermes_cli"


@pytest.fixture
def store(machine, database):
    made = database()
    made.session("s", 60, title="Plan")
    return made


@pytest.fixture
def unwatched(machine):
    """A gateway that has run for an hour, as far as the poll can tell."""
    gateway = machine.gateway()
    machine.clocks["awake"] = time.monotonic() + 3600
    return gateway


def stops(machine):
    views = [machine.output(f"--format={view}") for view in ("json", "text", "waybar")]
    assert "SECRET" not in "".join(views) + machine.output("--doctor")
    return [(item["cause"], item["reason"]) for item in machine.harness()["attention"]]


LINES = {
    "a long retry": (RETRY.format(300.0, 429), "rate-limited"),
    "a short retry": (RETRY.format(6.0, 429), None),
    "a long retry for another reason": (RETRY.format(90.5, 503), None),
    "a dead Nous login": ('Nous OAuth state quarantined (terminal auth death): {"x": "SECRET"}', "login"),
    "no login": ("Model resolution failed for session k: Not logged in, SECRET", "login"),
    "no model": ("Model resolution failed for session k: Unknown provider SECRET", None),
    "a spent quota": ("Model resolution failed for session k: quota spent, credentials are valid", None),
    "a dead key": ("credential pool: marking SECRET DEAD (status=401)", "login"),
    "a tired key": ("credential pool: marking SECRET exhausted (status=429)", None),
    "a line that only quotes one": ("Tool failed: Nous OAuth state quarantined", None),
}


@table(("message", "cause"), LINES)
def test_a_line_of_the_error_log(machine, database, unwatched, message, cause):
    store = database()
    store.session("s", 120)
    store.lease("s", unwatched.pid)
    machine.log_error(message, session="s", age=70)
    assert stops(machine) == ([(cause, None)] if cause else [])


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "UTC"])
def test_the_logs_times_are_local_or_else_a_containers(machine, zone):
    machine.env["TZ"] = "Asia/Tokyo"
    stamp = subprocess.check_output(["date", "+%F %T,000"], env=os.environ | {"TZ": zone}, text=True).strip()
    machine.write(".hermes/logs/errors.log", f"{stamp} WARNING auth: Nous OAuth state quarantined\r\n")
    done = machine.run("hermes-status", "--format=text")
    shown = subprocess.check_output(["date", "+%b %-d %H"], env=os.environ | {"TZ": "Asia/Tokyo"}, text=True)
    assert f"log in again.  ({shown.strip()}:" in done.stdout


def test_a_reply_that_broke_off_is_a_failed_turn(machine, store, unwatched):
    assert stops(machine) == []
    store.db.execute("UPDATE messages SET finish_reason = 'length'")
    assert stops(machine) == [("failed", None)]


@pytest.mark.parametrize(("file", "expected"), [("other", [("lost", None)]), (".hermes/state.db", [])])
def test_a_process_that_is_younger_than_a_lease_holds_it_only_with_the_database(
    machine, store, file, expected
):
    machine.write("other", "")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    younger = machine.spawn(sys.executable, "-c", AGENT, machine.home / file, **pipes)
    younger.stdout.readline()
    store.lease("s", younger.pid)
    store.db.execute("UPDATE session_turn_leases SET acquired_at = acquired_at - 30")
    assert stops(machine) == expected


def test_a_login_is_over_when_another_provider_takes_over(machine):
    machine.log_error("Nous OAuth state quarantined", age=90)
    machine.log_error("Primary provider auth failed (SECRET). Falling back to custom/other", age=90)
    assert stops(machine) == []


def test_a_login_is_over_when_its_file_is_written(machine):
    machine.log_error("Nous OAuth state quarantined", age=9)
    assert stops(machine) == [("login", None)]
    machine.write(".hermes/auth.json", "{}")
    assert stops(machine) == []


@pytest.mark.parametrize(
    ("reason", "expected"),
    [
        ("turn budget exhausted (20/20)", [("goal-paused", "out of turns")]),
        ("judged unachievable: SECRET", [("goal-paused", "judged unachievable")]),
        ("SECRET", [("goal-paused", None)]),
        ("user-paused", []),
        ("user-interrupted (Ctrl+C)", []),
    ],
)
def test_a_paused_goal_is_listed_however_many_sessions_are_newer(machine, store, reason, expected):
    store.goal("s", "paused", paused_reason=reason)
    for number in range(20):
        store.session(f"s{number}", 1)
    assert stops(machine) == expected


@pytest.mark.parametrize("value", ["{", "[]", '"SECRET"', '{"status": 7, "turns_used": "x"}', None])
def test_a_damaged_goal_costs_nothing_else(machine, store, value):
    store.db.execute("INSERT INTO state_meta VALUES ('goal:s', ?)", [value])
    assert (stops(machine), machine.harness()["problems"]) == ([], [])


def test_a_goal_and_the_background_show_in_every_view_and_on_a_host(machine, far, store, unwatched):
    store.goal("s")
    command = machine.process("sleep 15")
    entry = {"session_id": "proc_1", "session_key": "s", "pid": command.pid, "command": "SECRET"}
    machine.write(".hermes/processes.json", [entry | {"host_start_time": machine.start_ticks(command.pid)}])
    far.receive(machine.output("--private"))
    for view in (
        machine.output("--format=text"),
        machine.output("--format=waybar"),
        far.output("--format=text"),
    ):
        assert "working, goal 7/20, 1 in background, not watched" in view
    kill(command)
    assert (stops(machine), machine.harness()["sessions"][0]["background"]) == ([], 0)


@pytest.mark.parametrize(
    ("metadata", "causes"),
    [
        ({"error": "SECRET", "error_surface": {"code": "auth"}}, ["login"]),
        ({"error": "SECRET", "error_surface": {"code": "overloaded"}}, ["failed"]),
        (None, []),
    ],
)
def test_the_message_that_closes_a_turn(machine, store, unwatched, metadata, causes):
    store.close_turn("s", metadata)
    assert [cause for cause, _ in stops(machine)] == causes


def test_the_iteration_limit_until_the_next_prompt(machine, store, unwatched):
    store.message("s", 2, "user", LIMIT)
    store.message("s", 1)
    assert stops(machine) == [("limit", None)]
    store.message("s", 0, "user", "go on")
    assert stops(machine) == []


def test_of_what_is_from_before_the_install_only_a_dead_login_stands(machine, database):
    store, process = database(), machine.process()
    store.session("s", DAY / 2)
    store.message("s", DAY / 2 - 1, "user")
    store.goal("s", "paused", age=DAY / 2)
    store.lease("s", process.pid)
    store.db.execute("UPDATE session_turn_leases SET acquired_at = acquired_at - ?", [DAY / 2])
    machine.log_error("Nous OAuth state quarantined", age=DAY / 4)
    kill(process)
    assert [cause for cause, _ in stops(machine)] == ["lost", "goal-paused", "login"]
    machine.clocks["installed_at"] = time.time()
    assert stops(machine) == [("login", None)]
    ledger.STORE.edit(machine.environment(), lambda stored: stored._replace(news_since=time.time() - DAY))
    assert len(stops(machine)) == 3  # it was only an update


def test_a_paused_goal_stays_an_item_however_much_is_stored_after_it(machine, store):
    store.goal("s", "paused")
    for number in range(250):
        store.session(f"later{number}", 1)
        store.goal(f"later{number}", "done")
    assert [cause for cause, _ in stops(machine)] == ["goal-paused"]


@pytest.mark.parametrize(("words", "count"), [([], 1), (["acp"], 1), (["sessions", "browse"], 0)])
def test_a_hermes_is_found_by_its_command_and_its_open_database(machine, far, store, words, count):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    machine.spawn(sys.executable, "-c", AGENT, *words, "--file", store.path, **pipes).stdout.readline()
    assert (machine.harness()["coverage"]["open"], far.harness()["coverage"]["open"]) == (count, 0)


def test_no_view_says_a_bare_ready_while_a_hermes_is_not_watched(machine, far, unwatched):
    machine.run("hermes-companion", "install")
    machine.write(".hermes/config.yaml", "plugins: {enabled: [hermes-harness]}")
    far.receive(machine.output())
    for each in (machine, far):
        assert each.output("--format=line") == "Hermes: Ready, 1 not watched\n"
        for view in ("text", "waybar"):
            assert "Restart Hermes" in each.output(f"--format={view}")


def test_a_gateway_that_runs_old_code_gets_a_note_and_no_item(machine):
    machine.write("venv/lib/python3.11/site-packages/install-stamp.json", {"commit": "b" * 40})
    machine.gateway(code_sha="a" * 40)
    assert "hermes gateway restart" in machine.output("--format=text")
    assert (machine.harness()["profiles"][0]["gateway"]["outdated"], stops(machine)) == (True, [])


def test_with_no_notifier_a_silent_turn_is_reported_although_the_machine_was_once_suspended(
    machine, database
):
    store = database(release=22)
    store.session("s", 0)
    store.lease("s", machine.process().pid)
    store.db.execute("UPDATE session_turn_leases SET expires_at = expires_at + 3600")
    causes = []
    for seconds in (0, 590, 610):
        machine.clocks |= {"asleep": 8 * 3600, "awake": 9000 + seconds, "now": time.time() + seconds}
        causes.append([item["cause"] for item in machine.harness()["attention"]])
    assert causes == [[], [], ["silent"]]
