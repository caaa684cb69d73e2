"""From a toast or a row to the pane, with real terminals, tmux and notification services."""

import time

import pytest

from tests.desktop.driver import MODEL_PORT, REAL_OMARCHY, count
from tests.support import eventually, model

APPROVAL = "Hermes: Approval needed"
SLEEPER = "sleep 600 & echo $! >{}; wait"


def pid_in(desktop, name):
    return int(eventually(lambda: desktop.lines(name))[0])


def test_one_window_of_a_terminal_that_serves_several(desktop):
    desktop.start().background("foot", "--server")
    eventually(lambda: desktop.call("sh", "-c", "ls $XDG_RUNTIME_DIR/foot-*.sock")[0] == 0)
    for name in ("one", "two", "three"):
        desktop.background(
            "footclient", f"--app-id={name}", f"--title=Title {name}", "sh", "-c", SLEEPER.format(name)
        )
        eventually(lambda name=name: desktop.focused_class() == name)
    desktop.record_turn("s", "approval", pid_in(desktop, "two"))
    desktop.harness_command("go")
    assert desktop.focused_class() == "two"
    eventually(lambda: "Title two" in [window["title"] for window in desktop.windows()])


def test_with_mako_alone_a_click_attaches_tmux_and_an_answer_withdraws(desktop):
    desktop.variables["PATH"] = "/home/user/.local/bin:/opt/tests/desktop/bin:/usr/bin"
    desktop.write(".hermes/hermes-harness/installed", "")
    desktop.start()
    pid = int(desktop.sh("tmux", "new-session", "-d", "-P", "-F", "#{pane_pid}", "sleep 600"))
    for session in ("s", "t"):
        desktop.record_turn(session, "approval", pid)
        eventually(lambda session=session: len(desktop.toasts()) == 1 + (session == "t"))
    desktop.record_turn("t", "working", pid)
    eventually(lambda: desktop.toasts() == [APPROVAL])
    desktop.sh("makoctl", "invoke")
    eventually(lambda: desktop.sh("tmux", "list-clients"))
    assert len(desktop.windows()) == 1


def test_enter_on_a_failed_job_shows_its_output(desktop):
    desktop.jobs({"last_status": "error"})
    desktop.write(".hermes/cron/output/job0/run.md", "Disk full\n")
    desktop.start().open()
    desktop.select("Scheduled job failed")
    desktop.press("Return")
    desktop.until(lambda widget: not widget["opened"])
    eventually(lambda: desktop.call("pgrep", "-f", "^less .*job0/run.md")[0] == 0)
    eventually(desktop.windows)


def test_real_hermes_in_a_hidden_tmux_window(desktop):
    """With the real shell, Omarchy's own service shows the toasts, and Do Not Disturb is tried too."""

    def ask():
        desktop.type_in_tmux("DANGER")
        desktop.turns("red")

    desktop.service = "omarchy" if REAL_OMARCHY else "mako"
    desktop.use_real_hermes(approvals=model.config(MODEL_PORT, approval_timeout=15)["approvals"])
    desktop.start().open_hermes_in_tmux()
    ask()
    assert eventually(desktop.toasts) == [APPROVAL]
    desktop.click_toast()
    eventually(
        lambda: (
            (desktop.focused_class(), desktop.sh("tmux", "display", "-p", "#W").strip()) == ("tmux", "agent")
        )
    )
    desktop.press("Return")
    desktop.turns("foreground")

    desktop.sh("tmux", "select-window", "-t", "shell")
    ask()
    eventually(lambda: APPROVAL in desktop.toasts())
    desktop.type_in_tmux("")
    eventually(lambda: desktop.toasts() == [])

    if REAL_OMARCHY:
        desktop.sh("omarchy-shell", "notifications", "setDnd", "on")
    ask()
    time.sleep(2)
    assert desktop.toasts() == ([] if REAL_OMARCHY else [APPROVAL])
    widget = desktop.until(lambda widget: "Approval missed" in widget["tooltip"], 60)
    eventually(lambda: APPROVAL not in desktop.toasts())
    assert (count(widget), widget["ringed"]) == (1, False)


@pytest.mark.parametrize("answer", ["y", "n"])
def test_one_button_sets_the_companion_up(desktop, answer):
    desktop.use_real_hermes()
    desktop.start().open()
    desktop.click(desktop.shows("Set up the companion"))
    eventually(lambda: desktop.focused_class() == "org.omarchy.terminal")
    eventually((desktop.root / "plugins/hermes-harness/turn.py").exists)
    desktop.type(answer)
    if answer == "y":
        desktop.type("y")  # to the links
        eventually(lambda: desktop.toasts() == ["Hermes: Test alert"], 90)
        assert (desktop.bin / "hermes-harness").is_symlink()
    eventually(lambda: desktop.call("pgrep", "-f", "^/usr/bin/python3 .*hermes-companion")[0] == 1, 90)
    assert ("hermes-harness" in (desktop.root / "config.yaml").read_text()) == (answer == "y")
