import json
import sys
import time

import pytest

from tests.support import eventually
from tests.support.machine import ago
from tests.support.panel import frame

SLEEP = "import time; time.sleep(600)"


def go(machine, *args):
    done = machine.run("hermes-harness", "go", "--no-toast", *args)
    assert done.stderr.count("\n") == done.returncode
    return done.stderr


def hermes(*words):
    """The command of a Hermes that has had no prompt yet."""
    return [
        "bash",
        "-c",
        'exec -a python3 "$@"',
        "bash",
        sys.executable,
        "-c",
        f"{SLEEP}; import hermes_cli",
        *words,
    ]


def started(machine, desk, *words):
    address, pid = desk.window(*hermes(*words))
    eventually(lambda: "(bash)" not in machine.stat(pid))
    return address, pid


def test_with_no_argument_it_goes_to_the_wait_that_expires_first(machine, desk, database):
    database().session("s")
    machine.jobs({"last_status": "error"})
    waits = [("approval", 5), ("question", 1000), ("approval", 200)]
    addresses = []
    for number, (state, age) in enumerate(waits):
        address, pid = desk.window()
        addresses.append(address)
        machine.record_turn(f"s{number}", state, pid, age=age)
    assert (go(machine), desk.focused()) == ("", [addresses[2]])


def test_pressed_again_and_again_it_visits_each_mark_of_the_board_once(machine, desk, database):
    machine.program("less", "")
    machine.jobs({"last_status": "error"})
    machine.write(".hermes/cron/output/job0/2026-12-24.md", "")
    store, addresses = database(), {}
    for age, name in enumerate(("short 3", "working", "short 2", "waiting", "short 1"), start=1):
        store.session(name, age)
        addresses[name], pid = desk.window()
        machine.record_turn(name, {"working": "working", "waiting": "approval"}.get(name, "finished"), pid)
    desk.look_at(desk.window()[0])
    machine.notify()
    marked = [row.title for row in frame(machine).pages["Now"].upper[0].entries if row.is_marked]
    assert marked == ["waiting", "short 1", "short 2", "short 3", "Scheduled job failed"]
    assert [go(machine) for _ in marked] == [""] * 5
    assert (desk.focused(), len(desk.launches())) == ([addresses[name] for name in marked[:4]], 1)
    assert frame(machine).headline == "1 waiting, 1 working, 1 fault"


def test_a_hidden_tmux_pane_is_selected_and_its_client_focused(machine, desk):
    desk.tmux("new-session -d -s main 'sleep 600'")
    desk.tmux("new-window -d 'sleep 600'")
    pane, pid = desk.tmux("split-window -d -t main:1 -P -F '#{pane_id} #{pane_pid}' 'sleep 600'").split()
    desk.window()
    address, _ = desk.window("tmux", "-S", desk.socket, "attach")
    eventually(lambda: desk.tmux("list-clients"))
    machine.record_turn("s", "approval", int(pid))
    assert (go(machine), desk.tmux("display -p -t main: '#{pane_id}'"), desk.focused()) == (
        "",
        pane,
        [address],
    )
    assert machine.lines("launches") == []


def test_a_detached_tmux_session_is_attached(machine, desk):
    pid = desk.tmux("new-session -d -P -F '#{pane_pid}' 'sleep 600'")
    machine.record_turn("s", "approval", int(pid))
    assert (go(machine), desk.launches()) == (
        "",
        [f"[env][-u][TMUX][tmux][-S][{desk.socket}][attach-session][-t][$0]"],
    )


def test_a_terminal_that_inherited_a_panes_variables_is_a_plain_one(machine, desk):
    desk.tmux("new-session -d 'sleep 600'")
    address, pid = desk.window(TMUX=f"{desk.socket},1,0", TMUX_PANE="%0", HERDR_PANE_ID="w1:p2")
    machine.record_turn("s", "approval", pid)
    assert (go(machine), desk.focused(), machine.lines("herdr.log")) == ("", [address], [])


def test_a_herdr_pane_falls_back_on_its_tab_and_attaches_without_a_client(machine, desk):
    socket = "/c/herdr/sessions/work/herdr.sock"
    _, pid = desk.host("herdr", "sleep", "600", HERDR_PANE_ID="w1:p2", HERDR_SOCKET_PATH=socket)
    machine.write("pane", {"pane_id": "w1:p2", "tab_id": "w1:t2", "focused": False})
    machine.record_turn("s", "approval", pid)
    assert (go(machine), desk.launches()) == ("", ["[herdr][session][attach][work]"])
    assert machine.lines("herdr.log")[1:] == [f"{socket} agent focus w1:p2", f"{socket} tab focus w1:t2"]
    client = machine.write("elsewhere/herdr", "#!/bin/sh\nread -r _")
    client.chmod(0o755)
    address, _ = desk.window(client, "--session", "work")
    assert (go(machine), desk.focused()) == ("", [address])


def test_a_herdr_pane_that_was_moved_is_focused_by_its_new_id(machine, desk):
    _, pid = desk.host("herdr", "sleep", "600", HERDR_PANE_ID="w1:p2")
    machine.write("pane", {"pane_id": "w2:p1", "tab_id": "w1:t2", "focused": False})
    machine.record_turn("s", "approval", pid)
    go(machine)
    assert " agent focus w2:p1" in machine.lines("herdr.log")


@pytest.mark.parametrize("is_floating", [False, True])
def test_a_floating_window_is_raised_too(machine, desk, is_floating):
    address, pid = desk.window()
    machine.write("clients", [desk.windows[0] | {"floating": is_floating}])
    machine.record_turn("s", "approval", pid)
    go(machine)
    assert machine.lines("raised") == [f"top,address:{address}"] * is_floating


def test_each_open_session_says_where_it_is(machine, desk):
    desk.tmux("new-session -d -s 'my work' 'sleep 600'")
    in_tmux = int(desk.tmux("new-window -d -t 'my work:2' -P -F '#{pane_pid}' 'sleep 600'"))
    machine.record_turn("in tmux", "working", in_tmux)
    machine.record_turn("in herdr", "working", desk.host("herdr", "sleep", "600", HERDR_PANE_ID="w1:p2")[1])
    machine.record_turn("in a window", "working", desk.window()[1])
    machine.record_turn("in Desktop", "working", machine.process().pid, platform="desktop")
    assert {row["id"]: row["place"] for row in machine.harness()["sessions"]} == {
        "in tmux": "tmux my work:2",
        "in herdr": "herdr w1:p2",
        "in a window": "foot",
        "in Desktop": "Desktop",
    }
    assert "my work" not in machine.output("--private")
    assert "tmux my work:2" in json.dumps(machine.serve().ask().frame())


def test_hermes_desktop_is_focused_and_a_chat_platform_is_named(machine, desk):
    backend = machine.process()
    address = desk.add_window(int(machine.stat(backend.pid).rpartition(") ")[2].split()[1]))
    machine.record_turn("app", "approval", backend.pid, platform="desktop")
    machine.record_turn("chat", "approval", backend.pid, platform="telegram")
    assert (go(machine, "--session=app"), desk.focused()) == ("", [address])
    assert "open in Telegram" in go(machine, "--session=chat")


@pytest.mark.parametrize(
    ("host", "words"), [("zellij", "in Zellij on pts/"), ("foot", "runs in foot on pts/")]
)
def test_no_window_is_guessed_and_no_second_copy_started(machine, desk, host, words):
    """The second terminal has two windows, and neither takes the title that it is sent."""
    owner, pid = desk.host(host, "sleep", "600")
    for _ in range(1 if host == "zellij" else 2):
        desk.add_window(owner)
    machine.record_turn("s", "approval", pid)
    assert words in go(machine)
    assert (desk.focused(), machine.lines("launches")) == ([], [])


def test_a_failure_is_shown_as_a_toast_where_nobody_reads_stderr(machine, desk):
    done = machine.run("hermes-harness", "go", "--session=nonsense")
    assert (done.returncode, "no session has the id" in machine.lines("toasts")[0]) == (1, True)


@pytest.mark.parametrize(
    ("source", "config", "flags"),
    [("cli", "", ""), ("tui", "", "[--tui]"), ("cli", "display: {interface: tui}", "[--cli]")],
)
def test_a_session_resumes_on_its_surface_and_in_its_folder(machine, desk, database, source, config, flags):
    folder = machine.write("a folder/file", "").parent
    store = database(machine.write(".hermes/profiles/work/config.yaml", config).parent)
    store.session("-old one", 86_400, source=source, cwd=str(folder))
    for number in range(20):
        store.session(f"s{number}")
    assert go(machine, "--session=-old one") == ""
    assert desk.launches() == [f"[env][--chdir={folder}][hermes][-p][work]{flags}[--resume][-old one]"]


def test_a_detached_session_of_the_gateway_is_resumed_although_it_waits(machine, desk, database):
    database(release=23).session("local-1", source="local", created_source="cli")
    machine.record_turn("local-1", "approval", machine.gateway().pid)
    assert (go(machine), desk.launches()) == ("", ["[hermes][-p][default][--resume][local-1]"])


@pytest.mark.parametrize(
    "words", [["-c"], ["--resume", "latest"], ["chat", "--resume=latest"], ["-c", "Its title"]]
)
def test_a_session_that_was_opened_but_has_had_no_prompt_is_focused(machine, desk, database, words):
    store = database()
    store.session("latest", 60, title="Its title")
    store.session("earlier", 600)
    address, _ = started(machine, desk, *words)
    assert (go(machine, "--session=latest"), desk.focused()) == ("", [address])
    assert (go(machine, "--session=earlier"), len(desk.launches())) == ("", 1)


def test_hermess_own_note_says_which_session_a_terminal_has(machine, desk, database):
    database().session("picked")
    address, pid = started(machine, desk)
    terminal = (machine.home / f"/proc/{pid}/fd/0").readlink().name
    machine.write(
        f".hermes/terminal-sessions/tty-dev-pts-{terminal}", {"session_id": "picked", "ts": time.time()}
    )
    assert (go(machine, "--session=picked"), desk.focused()) == ("", [address])


def test_a_terminal_that_has_left_its_noted_session_has_the_one_that_is_unended(machine, desk, database):
    store = database()
    store.session("left", ended_at=time.time(), end_reason="resumed_other")
    store.session("resumed")
    address, pid = started(machine, desk)
    terminal = (machine.home / f"/proc/{pid}/fd/0").readlink().name
    note = {"session_id": "left", "ts": time.time()}
    machine.write(f".hermes/terminal-sessions/tty-dev-pts-{terminal}", note)
    assert (go(machine, "--session=resumed"), desk.focused()) == ("", [address])


def test_a_tuis_own_file_says_which_session_it_shows(machine, desk, database):
    database(release=23).session("s", source="local", created_source="tui")
    note = machine.write("active", {"session_id": "s"})
    address, pid = desk.window(*hermes("--tui"), HERMES_TUI_ACTIVE_SESSION_FILE=str(note))
    eventually(lambda: "(bash)" not in machine.stat(pid))
    assert (go(machine, "--session=s"), desk.focused()) == ("", [address])


def test_a_dead_login_leads_to_hermess_own_command(machine, desk):
    machine.log_error("Nous OAuth state quarantined (terminal auth death): {}")
    assert (go(machine), desk.launches()) == ("", ["[hermes][-p][default][model]"])


def test_opening_finds_the_hermes_of_that_profile_in_any_window(machine, desk):
    machine.profile("work")
    started(machine, desk, "gateway", "run")
    work, _ = started(machine, desk, "-p", "work", "--resume", "s")
    assert (machine.run("hermes-harness", "open").returncode, desk.launches(), desk.focused()) == (
        0,
        ["[hermes]"],
        [],
    )
    default, _ = started(machine, desk, "--yolo")
    assert (go(machine), go(machine, "--profile=work"), desk.focused()) == ("", "", [default, work])


def test_new_starts_one_in_the_profile_and_folder(machine, desk):
    folder = machine.profile("work")
    started(machine, desk, "-p", "work")
    machine.act("new", "--profile", "work", "--folder", str(folder))
    assert desk.launches() == [f"[env][--chdir={folder}][hermes][-p][work]"]
    refusals = [
        machine.run("hermes-harness", "new", *args) for args in (["--profile=x"], ["--folder=/no/where"])
    ]
    assert [(done.returncode, done.stderr.count("\n")) for done in refusals] == [(2, 1), (1, 1)]


def test_omarchys_stub_is_never_started(machine, desk):
    machine.program("hermes", "# Written by omarchy-install-hermes-cli.")
    assert "Install > AI" in go(machine)


def test_a_failed_job_leads_to_its_last_output_and_a_dead_gateway_to_its_log(machine, desk):
    machine.program("less", "")
    machine.jobs({"last_status": "error", "last_run_at": ago(60)})
    outputs = [machine.write(f".hermes/cron/output/job0/2026-12-2{day}.md", "") for day in (4, 5)]
    assert (go(machine), desk.launches()) == ("", [f"[less][-+F][+G][--][{outputs[1]}]"])
    machine.write(".hermes/gateway_state.json", {"gateway_state": "startup_failed"})
    assert "no log" in go(machine)
    log = machine.write(".hermes/logs/gateway.log", "")
    assert go(machine, f"--item={machine.harness()['attention'][0]['id']}") == ""
    eventually(lambda: desk.launches()[-1].endswith(f"[{log}]"))
    assert "is over" in go(machine, "--item=cron:default:0")


def test_a_crash_loop_leads_to_the_units_journal(machine, desk):
    machine.program("journalctl", "")
    machine.write(".config/systemd/user/hermes-gateway.service", "")
    machine.unit("hermes-gateway", "activating", age=1, NRestarts=5)
    assert (go(machine), "[journalctl][--user][--unit=hermes-gateway.service]" in desk.launches()[0]) == (
        "",
        True,
    )
