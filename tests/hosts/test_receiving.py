"""`hermes-harness receive` and `forget`, on whatever comes down a pipe."""

import json
import shutil
import subprocess
import time

import pytest

from tests.support import RELEASED, eventually
from tests.support.machine import ago, kinds

STORED = ".local/state/hermes-harness/hosts/box.json"
BELL = ".cache/hermes-harness/bell"
LATER = '{"version": 2}'


def changed(line, **fields):
    status = json.loads(line)
    return json.dumps(status | {"harness": status["harness"] | fields})


BAD_LINES = {
    "login banner": lambda _: "Welcome to box!",
    "cut short": lambda line: line[:500],
    "is not JSON": lambda _: '{"a":' * 100_000,
    "longer than the limit": lambda line: changed(line, padding="x" * 2**20),
    "wrong type": lambda line: changed(line, sessions="many"),
    "schemaVersion": lambda line: changed(line, schemaVersion=2),
    "wrong length": lambda line: changed(line, profiles=[]),
    "time is malformed": lambda line: changed(line, generatedAt="noon"),
}


@pytest.fixture
def pipe(here):
    """Writes to a receiver that stays."""
    command = here.command("hermes-harness", "receive", "box")
    receiver = here.spawn(*command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0)
    return lambda lines: receiver.stdin.write(lines.encode())


@pytest.mark.parametrize("cause", BAD_LINES)
def test_a_bad_line_keeps_the_last_good_status_and_is_named_until_the_next(here, waiting, cause):
    line = waiting.output()
    here.receive(line)
    done = here.run("hermes-harness", "receive", "box", stdin=BAD_LINES[cause](line))
    assert (done.returncode, done.stderr.count("\n"), cause in done.stderr) == (1, 1, True)
    assert (cause in here.problem("hosts"), kinds(here.harness())) == (True, ["approval", "cron"])
    assert cause in here.output("--doctor")
    here.receive(line)
    assert here.harness()["problems"] == []


def test_bad_lines_do_not_keep_a_host_fresh(here, waiting):
    here.receive(waiting.output())
    stored = json.loads((here.home / STORED).read_text())
    here.write(STORED, stored | {"receivedAt": time.time() - 181})
    here.run("hermes-harness", "receive", "box", stdin="Welcome!")
    assert here.harness()["hosts"][0]["fresh"] is False


def test_a_line_that_a_broken_link_cut_is_no_problem_once_the_host_is_quiet(here, far):
    here.receive(far.output())
    here.run("hermes-harness", "receive", "box", stdin=far.output()[:500])
    assert "cut short" in here.problem("hosts")
    here.clocks["now"] = time.time() + 181
    assert here.harness()["problems"] == []


def test_a_backlog_from_an_hour_ago_is_not_news(here, waiting):
    stale = changed(waiting.output(), generatedAt=ago(3600))
    receiver = here.spawn(*here.command("hermes-harness", "receive", "box"), stdin=subprocess.PIPE, bufsize=0)
    receiver.stdin.write(changed(waiting.output(), attention=[], sessions=[]).encode() + b"\n")
    here.until(lambda harness: harness["hosts"])
    receiver.communicate(stale.encode())
    assert (receiver.returncode, here.harness()["state"]) == (0, "ready")


def test_a_banner_before_any_status_is_named_and_a_status_after_it_is_taken(here, waiting):
    here.run("hermes-harness", "receive", "box", stdin="Welcome!\n")
    assert (here.harness()["hosts"], "login banner" in here.problem("hosts")) == ([], True)
    done = here.run("hermes-harness", "receive", "box", stdin=f"Welcome!\n{waiting.output()}")
    assert (done.returncode, here.harness()["problems"], here.harness()["state"]) == (0, [], "waiting")


def test_a_terminals_line_ends_a_bom_and_fields_of_a_later_release_change_nothing(here, waiting):
    line = waiting.output()
    here.receive(line)
    plain = here.harness()["attention"]
    here.receive(f"\ufeff{changed(line, novelty=1)}\r\n\r\n")
    assert here.harness()["attention"] == plain


def test_a_line_that_never_ends_is_named_while_it_runs(here, waiting, pipe):
    pipe(waiting.output() + "x" * 3 * 2**20)
    harness = here.until(lambda harness: harness["problems"])
    assert ("longer than" in harness["problems"][0]["message"], harness["state"]) == (True, "waiting")
    pipe(f"\n{waiting.output()}")
    here.until(lambda harness: not harness["problems"])


def test_a_flood_is_said_once_and_loses_no_status(here, waiting):
    done = here.run("hermes-harness", "receive", "box", stdin=waiting.output() + "y\n" * 300_000)
    assert (done.stderr.count("\n"), here.harness()["state"]) == (1, "waiting")


def test_a_flood_of_statuses_is_stored_ten_times_a_second_and_the_last_counts(here, far):
    quiet = far.output()
    far.jobs({"last_status": "error"})
    trace = ["strace", "-e", "trace=/rename", "-o", here.home / "trace"]
    began = time.monotonic()
    here.run("hermes-harness", "receive", "box", prefix=trace, stdin=quiet * 3000 + far.output())
    writes = sum("box.json" in line for line in here.lines("trace"))
    assert 1 <= writes <= 10 * (time.monotonic() - began) + 2
    assert kinds(here.harness()) == ["cron"]


def test_a_change_rings_the_bell_and_a_repeat_does_not(here, far, pipe):
    def delivered():
        before = here.lines(STORED)
        pipe(far.output())
        eventually(lambda: here.lines(STORED) != before)

    delivered()
    eventually((here.home / BELL).exists)
    (here.home / BELL).unlink()
    for _repeat in range(2):
        delivered()
    assert not (here.home / BELL).exists()
    far.jobs({"last_status": "error"})
    delivered()
    eventually((here.home / BELL).exists)


def test_a_pipe_that_brings_nothing_fails_and_leaves_nothing(here):
    done = here.run("hermes-harness", "receive", "box")
    assert (done.returncode, "nothing came" in done.stderr, here.lines(STORED)) == (1, True, [])


@pytest.mark.parametrize("name", ["../box", ".box", "a b", "a:b", "x" * 65, "box\n", ""])
def test_a_bad_name_is_a_wrong_call(here, name):
    for verb in ("receive", "forget"):
        done = here.run("hermes-harness", verb, name)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_a_seventeenth_host_is_refused_until_one_is_forgotten(here, far):
    line = far.output()
    here.receive(line)
    for number in range(15):
        shutil.copy(here.home / STORED, (here.home / STORED).with_stem(f"n{number}"))
    done = here.run("hermes-harness", "receive", "more", stdin=line)
    assert (done.returncode, "16 hosts already" in done.stderr) == (1, True)
    here.receive(line)
    here.act("forget", "box")
    here.receive(line, "more")
    names = {host["name"] for host in here.harness()["hosts"]}
    assert (len(names), "more" in names, "box" in names) == (16, True, False)
    assert here.run("hermes-harness", "forget", "box").returncode == 1


@pytest.mark.parametrize("content", ["", "{", "{}", '{"version": 1, "report": 5}'])
def test_a_damaged_stored_file_costs_only_its_host_until_the_next_line_which_says_so(here, waiting, content):
    here.receive(waiting.output(), "nas")
    here.write(STORED, content)
    assert ("box.json" in here.problem("hosts"), here.harness()["state"]) == (True, "waiting")
    done = here.run("hermes-harness", "receive", "box", stdin=waiting.output())
    (said,) = done.stderr.splitlines()
    assert (done.returncode, "box.json" in said, "has been replaced" in said) == (0, True, True)
    assert (len(here.harness()["hosts"]), here.harness()["problems"]) == (2, [])


def test_a_later_releases_file_is_kept_until_its_host_is_forgotten(here, far):
    path = here.write(STORED, LATER)
    done = here.run("hermes-harness", "receive", "box", stdin=far.output())
    (said,) = done.stderr.splitlines()
    assert (done.returncode, "format version" in said, "forget box" in said) == (1, True, True)
    assert (path.read_text(), "format version" in here.problem("hosts")) == (LATER, True)
    here.act("forget", "box")
    here.receive(far.output())


def test_a_later_releases_file_is_kept_by_a_receiver_that_already_runs(here, far):
    command = here.command("hermes-harness", "receive", "box")
    receiver = here.spawn(*command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)
    receiver.stdin.write(far.output().encode())
    eventually((here.home / BELL).exists)
    path = here.write(STORED, LATER)
    _, said = receiver.communicate(far.output().encode())
    assert (receiver.returncode, b"format version" in said, path.read_text()) == (1, True, LATER)


def test_the_stored_file_is_private_and_format_1_stays_readable(here, waiting):
    here.receive(waiting.output())
    assert (here.home / STORED).stat().st_mode & 0o777 == 0o600
    sample = json.loads((RELEASED / "1.1/host.json").read_text())
    here.write(STORED, sample)
    here.clocks["now"] = sample["receivedAt"]
    assert (kinds(here.harness()), here.harness()["problems"]) == (["approval", "cron"], [])


def test_a_machine_that_is_piped_into_itself_does_not_grow(machine):
    machine.jobs({"last_status": "error"})
    for _round in range(3):
        machine.receive(machine.output())
    assert [item["host"] for item in machine.harness()["attention"]] == [None, "box"]
