"""Reads /proc. A pid alone proves nothing, since pids are reused: callers compare start times."""

import os
from contextlib import suppress
from typing import NamedTuple

from .. import safe_io
from ..base import values
from ..base.environment import Environment
from ..base.errors import SourceError

# Boot time is known to about a second, so start times in epoch seconds are no more exact.
CLOCK_SLACK = 2.0


class Process(NamedTuple):
    pid: int
    name: str
    parent: int
    start_ticks: int

    def started_at(self, env: Environment) -> float:
        return env.booted_at + self.start_ticks / os.sysconf("SC_CLK_TCK")

    def arguments(self) -> list[str]:
        return _read(self.pid, "cmdline").rstrip("\0").split("\0")


def find(pid: object) -> Process | None:
    """The live process with that pid. A zombie is not one."""
    if not (number := values.count(pid)):
        return None
    head, _, tail = _read(number, "stat").rpartition(") ")
    fields = tail.split()
    if not fields or fields[0] in "ZX":
        return None
    return Process(number, head.partition("(")[2], parent=int(fields[1]), start_ticks=int(fields[19]))


def ancestry(pid: int) -> list[Process]:
    """The process and its ancestors, nearest first."""
    line: list[Process] = []
    while process := find(line[-1].parent if line else pid):
        line.append(process)
    return line


def _read(pid: int, name: str) -> str:
    with suppress(SourceError):  # it may end at any moment
        return (safe_io.read_bytes(f"/proc/{pid}/{name}", 64 * safe_io.KIB) or b"").decode(errors="replace")
    return ""
