"""Each toast is sent once although the state folder is full, or a file in it is damaged or too new."""

import errno
import fcntl
import os
import subprocess
import time
from pathlib import Path

import pytest

from hermes_harness.alerts import ledger
from hermes_harness.base.errors import SourceError
from tests.support import eventually, tree

STATE = ".local/state/hermes-harness"
WAIT = {"session": "s", "state": "approval", "request": 1}
# Mounts a small disk, fills it, and keeps it for as long as its input is open.
FULL_DISK = 'mount -t tmpfs -o size=16k none "$0" && ! cat /dev/zero >"$0/filler" && echo full && read _'
DAMAGE = {
    "no valid format version": {"version": "one"},
    "wrong type or value": {"version": 1, "turnsAt": [10**400]},
    "is empty": "",
}


@pytest.fixture(autouse=True)
def waiting(machine):
    machine.program("omarchy-notification-dismiss", 'echo "$1" >>"$HOME/dismissed"')
    machine.record_turns([WAIT | {"since": time.time()}])


@pytest.fixture
def full_disk(machine):
    """A folder on a full disk. It is reached through the process that has it mounted."""
    mount_point = machine.write("disk/mount point", "").parent
    argv = ["unshare", "--map-root-user", "--mount", "sh", "-c", FULL_DISK, mount_point]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    holder = machine.spawn(*argv, env={"PATH": os.defpath}, **pipes)
    assert holder.stdout.readline() == b"full\n"
    return Path(f"/proc/{holder.pid}/root{mount_point}")


def poll(machine):
    return machine.run("hermes-harness", "notify", stdin=machine.output())


def counts(machine):
    """How many toasts have been sent, and how many withdrawn."""
    return len(machine.lines("toasts")), len(machine.lines("dismissed"))


def test_on_a_full_disk_one_process_after_another_sends_one_toast(machine, full_disk):
    machine.env["XDG_STATE_HOME"] = str(full_disk)
    for _ in range(3):
        poll(machine)
    assert (counts(machine), "could not be written" in machine.problem("alerts")) == ((1, 0), True)
    machine.record_turns([])
    poll(machine)
    assert counts(machine) == (1, 1)


def test_notify_complains_of_a_full_disk_for_just_as_long_as_it_is_full(machine, full_disk):
    machine.env["XDG_STATE_HOME"] = str(full_disk)
    for _ in range(2):
        done = poll(machine)
        assert (done.returncode, "could not be written" in done.stderr) == (1, True)
    (full_disk / "filler").unlink()
    assert (machine.notify(), machine.harness()["problems"], counts(machine)) == ([], [], (1, 0))


@pytest.mark.parametrize("full", [["XDG_STATE_HOME"], ["XDG_STATE_HOME", "XDG_RUNTIME_DIR"]], ids=len)
def test_on_a_full_disk_a_stream_sends_one_toast(machine, full_disk, full):
    machine.env |= dict.fromkeys(full, str(full_disk))
    command = machine.command("hermes-harness", "notify")
    stream = machine.spawn(*command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)
    for count in (1, 2):
        machine.jobs(*[{"last_status": "error"}] * count)  # whose toasts show that the line was acted on
        stream.stdin.write(machine.output().encode())
        eventually(lambda count=count: len(machine.lines("toasts")) > count)
    machine.record_turns([])
    _, said = stream.communicate(machine.output().encode())
    assert (counts(machine), said.count(b"\n"), stream.returncode) == ((3, 1), 1, 1)


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_file_is_set_aside_and_reported_until_it_is_deleted(machine, cause):
    path = machine.write(f"{STATE}/alerts.json", DAMAGE[cause])
    before = path.read_bytes()
    assert (cause in machine.problem("alerts"), path.read_bytes()) == (True, before)
    for _ in range(2):
        done = poll(machine)
        assert (done.returncode, done.stderr.count("\n"), "alerts.json.damaged" in done.stderr) == (
            1,
            1,
            True,
        )
    aside = path.with_suffix(".json.damaged")
    assert (aside.read_bytes(), "set aside" in machine.problem("store"), counts(machine)) == (
        before,
        True,
        (1, 0),
    )
    assert "set aside" in machine.run("hermes-harness", "read", "an id that was in it").stderr

    aside.unlink()  # as the problem's hint says
    assert (machine.notify(), machine.harness()["problems"]) == ([], [])


def test_a_later_releases_file_is_left_alone_and_no_toast_is_repeated(machine):
    path = machine.write(f"{STATE}/alerts.json", {"version": 2})
    assert [poll(machine).returncode for _ in range(2)] == [1, 1]
    machine.act("hide", machine.harness()["attention"][0]["id"])
    assert (path.read_text(), "format version" in machine.problem("alerts")) == ('{"version": 2}', True)
    assert (counts(machine), machine.harness()["attention"][0]["hidden"]) == ((1, 0), True)

    path.unlink()
    assert (machine.notify(), machine.harness()["problems"], path.exists()) == ([], [], True)


def test_a_file_that_cannot_be_opened_for_a_moment_is_not_taken_for_damaged(machine, monkeypatch):
    def no_descriptor(*_args):
        monkeypatch.undo()
        raise OSError(errno.EMFILE, "Too many open files")

    machine.notify()
    before = tree(machine.home / STATE)
    monkeypatch.setattr(os, "open", no_descriptor)
    with pytest.raises(SourceError, match="Too many"):
        ledger.unhide(machine.environment(), None)
    assert tree(machine.home / STATE) == before


def test_a_command_whose_change_no_folder_takes_says_so(machine, full_disk):
    machine.env |= dict.fromkeys(["XDG_STATE_HOME", "XDG_RUNTIME_DIR"], str(full_disk))
    done = machine.run("hermes-harness", "hide", machine.harness()["attention"][0]["id"])
    assert (done.returncode, "could not be written" in done.stderr) == (1, True)


def test_the_file_is_private_and_written_only_when_it_changes(machine):
    machine.notify()
    machine.notify()
    before = tree(machine.home / STATE)
    machine.notify()
    assert tree(machine.home / STATE) == before
    assert (machine.home / STATE / "alerts.json").stat().st_mode & 0o777 == 0o600


def test_a_stopped_process_that_holds_the_lock_while_a_hidden_item_ends_holds_up_no_toast(machine):
    machine.jobs({"last_status": "error"})
    machine.act("hide", machine.harness()["attention"][1]["id"])
    machine.jobs({})
    with (machine.home / STATE / "alerts.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert (len(machine.notify()), machine.notify()) == (1, [])
        machine.jobs({"last_status": "error"})
        assert len(machine.notify()) == 1
