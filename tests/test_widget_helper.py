"""The cases that the desktop suite's compositor and terminal cannot be brought to."""

import json
import os
import subprocess

import pytest

from tests.support.machine import ago


@pytest.fixture
def windows(machine):
    """A hyprctl that knows only the older form of dispatch, for windows of the test's own process."""

    def offer(*titles):
        clients = [
            {"address": f"0x{n}", "pid": os.getpid(), "title": title} for n, title in enumerate(titles)
        ]
        machine.write("clients", clients)
        machine.write("activewindow", json.dumps(clients[0]))
        dispatch = 'if [ $2 = focuswindow ]; then echo $3 >"$HOME/focused"; echo ok; else echo no; fi'
        machine.program("hyprctl", f'if [ $1 = dispatch ]; then {dispatch}; else cat "$HOME/$1"; fi')
        machine.program("omarchy-notification-send", 'echo sent >"$HOME/notified"')

    return offer


def test_an_older_hyprland_is_asked_in_its_own_words(machine, windows):
    windows("shell")
    done = machine.run("widget-helper", "reveal", "--session=s", f"--pid={machine.process().pid}")
    assert (done.returncode, done.stdout, machine.lines("focused")) == (0, "", ["address:0x0"])


def test_among_one_terminals_windows_none_is_guessed(machine, windows):
    windows("vim ~/.hermes/config.yaml", "notes")
    pid = f"--pid={machine.process().pid}"
    assert "No window found" in machine.run("widget-helper", "reveal", "--session=s", pid).stdout
    machine.run("widget-helper", "notify", "--headline=Approval", pid)
    assert (machine.lines("focused"), machine.lines("notified")) == ([], ["sent"])


@pytest.mark.parametrize(("ended", "status"), [(None, 0), (60, 0), (-60, 3)])
def test_a_hermes_that_resumed_a_session_holds_it_until_it_ends(machine, windows, tmp_path, ended, status):
    windows("shell")
    script = machine.write("venv/hermes", "echo; read _")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    machine.spawn("/bin/sh", script, "--resume", tmp_path.name, **pipes).stdout.readline()
    ended_at = f"--ended-at={'' if ended is None else ago(ended)}"
    assert machine.run("widget-helper", "reveal", f"--session={tmp_path.name}", ended_at).returncode == status
