"""The sound, the hooks, Omarchy's screen and the test alert, with real processes."""

import subprocess
import time

import pytest

from hermes_harness.alerts import ledger
from hermes_harness.base.survey import Survey
from tests.support import REPO, eventually, is_running
from tests.support.callbacks import HOOKS, LOGGING, Ntfy, ask, follow, hook, hooked, omarchy, untouched
from tests.support.machine import kill


@pytest.fixture(autouse=True)
def player(machine, database):
    machine.program("mpv", 'for file; do :; done; head -c 4 "$file" >>"$HOME/sounds"; echo >>"$HOME/sounds"')
    database().session("s", title="$(touch pwned) 'Plan'")


def test_a_stream_with_no_new_line_reminds_and_sees_the_end_of_do_not_disturb(machine):
    machine.write(".hermes/config.yaml", "approvals: {timeout: 12}")
    machine.program("pw-play", "exit 1")
    omarchy(machine, locked="true", dnd="on")
    hook(machine, LOGGING)
    ask(machine)
    notify = machine.spawn(*machine.command("hermes-harness", "notify", "--sound"), stdin=subprocess.PIPE)
    notify.stdin.write(machine.output().encode())
    notify.stdin.flush()
    (item,) = machine.harness()["attention"]
    fields = {name: item[name] for name in ("id", "kind", "cause", "title", "detail", "deadline", "host")}
    fields |= {"reason": None, "profile": "default", "project": None}
    assert hooked(machine, 2) == [fields | {"event": event, "away": True} for event in ("raised", "reminder")]
    assert machine.lines("toasts") + machine.lines("sounds") == []
    omarchy(machine)
    assert eventually(lambda: machine.lines("sounds")) == ["RIFF"]
    assert len(eventually(lambda: machine.lines("toasts"))) == 1


@pytest.mark.parametrize(
    ("screen", "away"),
    [
        ({}, False),
        ({"idle": "true"}, True),
        ({"locked": "true"}, True),
        ({"locked": "?"}, None),
        (None, None),
    ],
)
def test_the_hook_is_told_whether_the_user_is_away_and_nothing_private(machine, screen, away):
    if screen is not None:
        omarchy(machine, **screen)
    hook(machine, LOGGING)
    ask(machine)
    machine.notify(machine.output("--private"))
    (told,) = hooked(machine, 1)
    assert (told["away"], told["detail"], machine.lines("sounds")) == (away, "", [])


@pytest.mark.parametrize(
    ("files", "is_quiet"),
    [
        ({"notifications.json": True}, True),
        ({"notifications.json": True, "notifications/quiet.json": False}, False),
        ({"notifications/history/1.json": True}, False),
        ({"notifications/quiet.json": None}, False),
        ({}, True),
    ],
)
def test_do_not_disturb_is_read_from_omarchys_newest_file_or_else_asked(machine, files, is_quiet):
    omarchy(machine, dnd="on")
    for name, value in files.items():
        machine.write(f".local/state/omarchy/{name}", "" if value is None else {"dnd": value})
    ask(machine)
    assert len(machine.notify()) == (not is_quiet)


def test_nothing_is_in_view_while_the_user_is_away_or_in_a_terminal_with_tabs(machine, desk):
    address, pid = desk.window()
    desk.look_at(address)
    machine.record_turn("s", "approval", pid)
    omarchy(machine)
    assert machine.notify() == []
    omarchy(machine, idle="true")
    assert len(machine.notify()) == 1

    omarchy(machine)
    address, pid = desk.window(tabs=2)
    desk.look_at(address)
    machine.record_turn("t", "question", pid)
    assert [toast for toast in machine.notify() if "Question" in toast]


@pytest.mark.parametrize(
    ("script", "failure"),
    [("exit 3", "failed with exit status 3"), ('echo $$ >>"$HOME/pid"; exec yes', "did not end within 10 s")],
)
def test_a_bad_hook_delays_nothing_and_the_doctor_shows_it(machine, script, failure):
    hook(machine, script)
    ask(machine)
    follow(machine)
    eventually(lambda: machine.lines("toasts"))
    if "yes" in script:
        assert is_running(eventually(lambda: machine.lines("pid"))[0])
    eventually(lambda: failure in machine.output("--doctor"), 30)
    assert not any(map(is_running, machine.lines("pid")[:1]))


@pytest.mark.parametrize(("script", "runs"), [("exit 1", 1), ("echo no >&2; exit 1", 2), ("exit 2", 2)])
def test_a_hook_that_fails_is_tried_again_and_one_that_declines_is_not(machine, script, runs):
    hook(machine, f"{LOGGING}\n{script}")
    ask(machine)
    assert (len(machine.notify()), machine.notify(), len(machine.lines("hooked"))) == (1, [], runs)


def test_the_hook_hears_of_an_alert_whose_watcher_was_killed_just_after_storing_it(machine):
    hook(machine, f'[ -e "$HOME/killed" ] || {{ echo $$ >"$HOME/started"; exec sleep 9; }}\n{LOGGING}')
    ask(machine)
    widget = machine.serve().ask()
    eventually(lambda: machine.lines("started"))
    kill(widget.process)
    machine.write("killed", "")
    machine.serve().ask()
    eventually(lambda: machine.lines("hooked"), 40)
    assert [told["event"] for told in hooked(machine, 1)] == ["raised"]


@pytest.mark.parametrize("mode", ["off", "attention", "all"])
def test_the_widget_and_notify_together_tell_each_receiver_once(machine, mode):
    hook(machine, LOGGING)
    widget = machine.serve()
    widget.ask(notify=mode).frame()  # or it might store the job's alert before `notify` has started
    notify = machine.spawn(
        *machine.command("hermes-harness", "notify", "--sound"), stdin=subprocess.PIPE, bufsize=0
    )
    machine.jobs({"last_status": "error"})
    notify.stdin.write(machine.output().encode())
    hooked(machine, 1)  # so it is running
    for turns in ([{"session": "s", "state": "approval", "since": time.time()}], []):
        machine.record_turns(turns)
        widget.ask(notify=mode).frame(lambda frame: frame["itemCount"] == len(turns) + 1)  # noqa: B023
        eventually(lambda: "approval" in "".join(machine.lines(".local/state/hermes-harness/alerts.json")))
        notify.stdin.write(machine.output().encode())
        hooked(machine, 3 - len(turns))
        eventually(lambda: len(machine.lines("toasts")) > 1 and machine.lines("sounds"))
    notify.stdin.close()
    assert (notify.wait(), widget.close()) == (0, 0)
    assert [told["event"] for told in hooked(machine, 3)] == ["raised", "raised", "ended"]
    assert (len(machine.lines("toasts")), len(machine.lines("sounds"))) == (2, 1)


def test_the_doctor_says_if_no_sound_can_play(machine):
    assert "Sound: played with mpv" in machine.output("--doctor")
    (machine.bin / "mpv").unlink()
    assert "none can play" in machine.output("--doctor")


def verdicts(machine):
    done = machine.run("hermes-harness", "test")
    steps = {line[8:].partition(":")[0]: line[:8].strip() for line in done.stdout.splitlines()}
    assert (done.returncode, machine.harness()["attention"]) == ("FAILED" in steps.values(), [])
    assert list(steps) == ["companion", "wake-up", "status", "toast", "sound", "hook", "presence", "phone"]
    return " ".join(steps.values()).removesuffix(" skipped skipped")


def test_the_test_alert_names_the_step_that_fails(machine):
    assert verdicts(machine) == "FAILED skipped skipped ok ok skipped"
    machine.run("hermes-companion", "install")
    machine.write(".hermes/config.yaml", "plugins: {enabled: [hermes-harness]}")
    hook(machine, "exit 2")
    assert verdicts(machine) == "ok FAILED ok ok ok FAILED"

    hook(machine, LOGGING)
    follow(machine, "--sound")
    assert verdicts(machine) == "ok ok ok ok ok ok"
    assert [(told["event"], told["cause"]) for told in hooked(machine, 2)] == [
        ("raised", "test"),
        ("ended", "test"),
    ]
    assert (len(machine.lines("toasts")), len(machine.lines("sounds"))) == (3, 3)
    omarchy(machine, dnd="on")
    assert verdicts(machine) == "ok ok ok FAILED skipped ok"


def test_a_copy_of_the_example_hook_of_release_1_2_pushes_once_the_user_has_left(machine):
    def hook_knows_that_the_user_is_here():
        alerts = ledger.STORE.read(Survey(machine.environment())).alerts
        return any(alert.told["hook"].knows_away is False for alert in alerts if alert.is_wait())

    server = Ntfy(machine).start()
    example = (REPO / "tests/released/1.2/notice-ntfy").read_text()
    machine.write(
        f"{HOOKS}/notice", example.replace("https://ntfy.sh/YOUR-TOPIC", f"{server.url}/mine")
    ).chmod(0o755)
    machine.env["PATH"] += ":/usr/bin:/bin"
    omarchy(machine)
    ask(machine)
    widget = machine.serve().ask(input=untouched())
    eventually(lambda: machine.lines("toasts"))
    eventually(hook_knows_that_the_user_is_here)  # it runs beside the toast, and may not have looked yet
    assert server.pushes("mine") == []
    omarchy(machine, locked="true")
    (push,) = eventually(lambda: server.pushes("mine"))
    assert (push["title"], push["message"]) == ("Hermes: Reminder: Approval needed", "$(touch pwned) 'Plan'")
    assert widget.close() == 0


def test_the_go_host_hook_takes_the_place_of_the_clipboard(machine, far):
    far.record_turn("s", "approval", far.process().pid)
    machine.receive(far.output())
    hook(machine, LOGGING, "go-host")
    assert machine.harness()["attention"][0]["action"] == "Go to the session"
    done = machine.run("hermes-harness", "go", "--no-toast")
    assert (done.stdout, hooked(machine, 1)) == (
        "",
        [{"host": "box", "profile": "default", "sessionId": "s"}],
    )
    hook(machine, "exit 4", "go-host")
    assert "exit status 4" in machine.run("hermes-harness", "go", "--no-toast", "--waiting").stderr
