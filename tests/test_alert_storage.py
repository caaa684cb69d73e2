"""Each toast is sent once although the state folder is full, or a file in it is damaged or too new."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from tests.support import eventually

STATE = ".local/state/hermes-harness"
WAIT = {"session": "s", "state": "approval", "request": 1}
# Mounts a small disk, fills it, and keeps it for as long as its input is open.
FULL_DISK = 'mount -t tmpfs -o size=16k none "$0" && ! cat /dev/zero >"$0/filler" && echo full && read _'
EMPTY_NOTICES = {"version": 1, "sent": {}, "shown": {}, "toasts": [], "unseen": [], "endedAt": 0}
BAD_NOTICES = {
    "format version": {"version": 2},
    "wrong type or value": EMPTY_NOTICES | {"toasts": [10**400]},
    "is empty": "",
}
NOTIFIERS = {"notify": ("hermes-harness", "notify"), "widget": ("widget-poll", "attention")}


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


def poll(machine, notifier="notify"):
    return machine.run(*NOTIFIERS[notifier], stdin=machine.output())


def counts(machine):
    """How many toasts have been sent, and how many withdrawn."""
    return len(machine.lines("toasts")), len(machine.lines("dismissed"))


@pytest.mark.parametrize("notifier", NOTIFIERS)
def test_on_a_full_disk_one_process_after_another_sends_one_toast(machine, full_disk, notifier):
    machine.env["XDG_STATE_HOME"] = str(full_disk)
    for _ in range(3):
        assert poll(machine, notifier).returncode != 75
    assert (counts(machine), "could not be written" in machine.problem("notices")) == ((1, 0), True)
    machine.record_turns([])
    poll(machine, notifier)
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


@pytest.mark.parametrize("cause", BAD_NOTICES)
def test_a_bad_file_of_notices_is_kept_and_reported_and_repeats_no_toast(machine, cause):
    path = machine.write(f"{STATE}/notices.json", BAD_NOTICES[cause])
    before = path.read_bytes()
    done = poll(machine)
    assert (done.returncode, done.stderr.count("\n"), cause in done.stderr) == (1, 1, True)
    assert poll(machine, "widget").returncode == 0
    assert (path.read_bytes(), cause in machine.problem("notices"), counts(machine)) == (before, True, (1, 0))

    path.unlink()  # as the problem's hint says
    assert (machine.notify(), machine.harness()["problems"]) == ([], [])
    assert len(json.loads(path.read_text())["sent"]) == 1


def test_unhide_says_why_it_cannot_mend_an_empty_file(machine):
    path = machine.write(f"{STATE}/hidden.json", "")
    done = machine.run("hermes-harness", "unhide")
    assert (done.returncode, "hidden.json is empty. Delete the file" in done.stderr) == (1, True)
    assert (len(machine.notify()), path.read_text()) == (1, "")
    path.unlink()
    assert (machine.run("hermes-harness", "unhide").returncode, machine.harness()["problems"]) == (0, [])
