"""What a refresh asks of the kernel."""

import re
import shutil

import pytest

from tests.support.database import board
from tests.support.machine import RECORD, validated

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="no strace: run `apt-get install strace`")

CHANGES = r"(mkdir|rename|unlink|rmdir|link|symlink|truncate|chmod|chown|utime|mknod|creat)\w*\("


def test_no_network_no_credentials_no_writes_and_few_processes(machine, database):
    machine.write("quiet", "#!/bin/sh\nshift 2\nfor unit; do echo inactive; done\n").chmod(0o755)
    (machine.home / "quiet").replace(machine.bin / "systemctl")
    machine.write(RECORD, {})
    machine.write(".hermes/config.yaml", "model: demo")
    machine.write(".hermes/gateway.lock", "{}")
    machine.jobs({})
    machine.record_turn("one", "working", machine.gateway().pid)
    board(machine.root / "kanban.db")
    for home in [machine.root, *(machine.profile(f"p{number}") for number in range(9))]:
        store = database(home)
        store.session("one")
        store.close()
        for name in (".env", "auth.json"):
            (home / name).write_text("{}")

    trace = machine.home / "trace"
    calls = "trace=%file,%network,%process,flock"
    done = machine.run(
        "hermes-status", prefix=["strace", "-f", "-qq", "-s", "300", "-e", calls, "-o", str(trace)]
    )
    assert validated(done.stdout)["harness"]["problems"] == []
    lines = trace.read_text().splitlines()

    def paths(pattern):
        return {path for line in lines if re.search(pattern, line) for path in re.findall(r'"([^"]*)"', line)}

    assert not [line for line in lines if re.search(r"\b(socket|connect|flock)\(", line)]
    opened = paths(r"\bopen\w*\(")
    assert f"{machine.root}/state.db" in opened
    assert not [path for path in opened if path.endswith((".env", "auth.json", "gateway.lock"))]
    written = paths(rf"O_WRONLY|O_RDWR|O_CREAT|\b{CHANGES}") - {"/dev/null"}
    outside = {path for path in written if not path.startswith(f"{machine.home}/.cache/hermes-harness")}
    assert {path.rpartition("/")[2] for path in outside} == {"state.db-wal", "state.db-shm"}
    started = [re.search(r'execve\("[^"]*/([^"]*)"', line)[1] for line in lines if "execve(" in line]
    assert started[1:] == ["timeout", "systemctl"] * 2
