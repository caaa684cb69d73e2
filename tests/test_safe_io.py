import os
import signal
import subprocess

import pytest

from tests.support import eventually, is_running

LEAVES_A_CHILD = 'sleep 300 & echo $! >"$HOME/child"'


@pytest.fixture
def io(bare):
    bare.env["PATH"] = os.defpath
    return lambda *args: bare.run("hermes-safe-io", *args)


def test_read_prints_a_file_of_exactly_the_limit(bare, io):
    done = io("read", 5, bare.write("file", "hello"))
    assert (done.returncode, done.stdout, done.stderr) == (0, "hello", "")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_text("hello!"), "larger than"),
        (os.mkfifo, "FIFO"),
        (os.mkdir, "directory"),
        (lambda path: path.symlink_to("/etc/hostname"), "symlink"),
        (lambda path: None, "does not exist"),
    ],
)
def test_read_refuses_in_one_line(bare, io, make, cause):
    make(bare.home / "file")
    done = io("read", 5, bare.home / "file")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr


def test_read_limits_a_file_that_understates_its_size(io):
    assert io("read", 5, "/proc/self/status").returncode == 1


def test_run_passes_on_output_and_status(io):
    done = io("run", 30, 100, "--", "sh", "-c", "echo out; echo err >&2; exit 7")
    assert (done.returncode, done.stdout, done.stderr) == (7, "out\n", "err\n")


def test_run_has_no_shell_and_no_stdin(io):
    assert io("run", 30, 100, "--", "echo", "$HOME; ls", "--", "--help").stdout == "$HOME; ls -- --help\n"
    assert io("run", 30, 100, "--", "readlink", "/proc/self/fd/0").stdout == "/dev/null\n"


@pytest.mark.parametrize(
    ("script", "seconds", "status", "output"),
    [
        ("echo partial; trap '' TERM; sleep 300", 1, 124, ""),
        ("exec >&-; sleep 300", 1, 124, ""),
        ("yes", 30, 125, ""),
        ("echo done", 30, 0, "done\n"),
        ("kill -TERM $$", 30, 143, ""),
    ],
)
def test_run_ends_the_whole_group(bare, io, script, seconds, status, output):
    done = io("run", seconds, 100, "--", "sh", "-c", f"{LEAVES_A_CHILD}; {script}")
    assert (done.returncode, done.stdout) == (status, output)
    eventually(lambda: not is_running(bare.lines("child")[0]))


def test_run_reports_a_missing_command(io):
    assert io("run", 30, 100, "--", "no-such-command").returncode == 127


@pytest.mark.parametrize("args", [[], ["read", "x", "f"], ["run", "0", "1", "--", "true"], ["run", "1", "1"]])
def test_a_wrong_call_exits_2(io, args):
    done = io(*args)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_a_hung_command_ends_although_the_adapter_was_killed(machine):
    machine.program("systemctl", f"{LEAVES_A_CHILD}; sleep 300")
    adapter = machine.spawn(*machine.command("hermes-status"), stdout=subprocess.DEVNULL)
    (child,) = eventually(lambda: machine.lines("child"))
    adapter.kill()
    eventually(lambda: not is_running(child))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    "call", ["hermes-status", "hermes-status --watch", "hermes-safe-io run 60 9 hermes-node"]
)
def test_a_program_that_is_told_to_end_takes_its_commands_with_it(machine, call, ending):
    machine.program("hermes-node", f"{LEAVES_A_CHILD}; sleep 300")
    adapter = machine.spawn(
        *machine.command(*call.split()), preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    (child,) = eventually(lambda: machine.lines("child"))
    adapter.send_signal(ending)
    assert adapter.wait() == 128 + ending
    eventually(lambda: not is_running(child), 10)  # well before the command's own deadline
