"""Finds and identifies processes through /proc.

A pid alone does not identify one: pids are reused, and a container numbers its processes separately.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from .. import cache, safe_io
from ..base import values
from ..base.environment import Environment
from ..base.errors import SourceError

# Boot time is known to about a second, so start times in epoch seconds are no more exact.
CLOCK_SLACK = 2.0
MAX_SIGHTINGS = 500
TICKS = os.sysconf("SC_CLK_TCK")

_PTS_MAJOR = 136
_FIRST_NAMESPACE = "4026531836"  # fixed in Linux; every process can be seen from it


class Process(NamedTuple):
    pid: int  # as this namespace numbers it
    name: str
    parent: int
    start_ticks: int
    tty: str | None = None  # the pseudo-terminal that controls it

    def started_at(self, env: Environment) -> float:
        return env.booted_at + self.start_ticks / TICKS

    def arguments(self) -> list[str]:
        return arguments(self.pid)

    def variables(self, *names: str) -> dict[str, str]:
        """Return the named environment variables, and no others, since those may hold API keys."""
        pairs = (entry.partition("=") for entry in _read_proc(f"{self.pid}/environ").split("\0"))
        return {name: value for name, _, value in pairs if name in names}

    def open_files(self) -> list[str]:
        paths = []
        with suppress(SourceError):
            for descriptor in safe_io.list_folder(f"/proc/{self.pid}/fd"):
                with suppress(OSError):
                    paths.append(os.readlink(f"/proc/{self.pid}/fd/{descriptor}"))
        return paths

    def may_be_hermes(self) -> bool:
        return "python" in self.name or "hermes" in " ".join(self.arguments())


class Sightings(NamedTuple):
    """The cached results of `locate`'s searches through all processes."""

    pids: dict[str, int]  # 0 for a process that was not found, and so never will be


def find(pid: object) -> Process | None:
    """Return the live process with that pid. A zombie does not count."""
    if not (number := values.count(pid)):
        return None
    head, _, tail = _read_proc(f"{number}/stat").rpartition(") ")
    fields = tail.split()
    if not fields or fields[0] in "ZX":
        return None
    return Process(
        pid=number,
        name=head.partition("(")[2],
        parent=int(fields[1]),
        start_ticks=int(fields[19]),
        tty=_terminal(int(fields[4])),
    )


def arguments(pid: int) -> list[str]:
    return _read_proc(f"{pid}/cmdline").rstrip("\0").split("\0")


def locate(
    env: Environment, pid: object, mark: object, is_match: Callable[[Process], bool], started_at: float = 0
) -> Process | None:
    """Return the process that recorded its own pid as `pid`, whether it runs here or in a container.

    `is_match` confirms a candidate. Searching all processes is slow, so the result is cached under `pid` and
    `mark`, which is any value that tells this process from others with the same pid. Of several that match,
    it takes the one that began nearest to `started_at`, which counts from a boot time in whole seconds.
    """

    def distance(each: Process) -> float:
        since_boot = each.start_ticks / TICKS
        return abs(int(each.started_at(env) - since_boot) + since_boot - started_at)

    found = find(pid)
    if found and is_match(found):
        return found
    entry, sightings = _cached_lookups(env)
    name = f"{pid} {mark}"
    if name not in sightings:
        matches = [
            each for own_pid, each in _processes_in_containers(env) if own_pid == pid and is_match(each)
        ]
        sightings[name] = min(matches, key=distance).pid if matches else 0
        entry.put(Sightings(dict(list(sightings.items())[-MAX_SIGHTINGS:])))
    found = find(sightings[name])
    return found if found and is_match(found) else None


def started(env: Environment, pid: object, start_ticks: object) -> Process | None:
    """Return the process with that pid and start time, here or in a container."""
    return locate(env, pid, start_ticks, lambda found: found.start_ticks == start_ticks)


def lock_holders(path: str) -> list[Process]:
    """Return the processes that hold a lock on the file, without opening it."""
    try:
        # Only the inode is compared: on btrfs, /proc/locks and stat give different devices.
        inode = f":{os.stat(path).st_ino}"
    except OSError:
        return []
    locks = (line.split() for line in _read_proc("locks").splitlines())
    holders = (find(int(lock[4])) for lock in locks if lock[1] == "FLOCK" and lock[5].endswith(inode))
    return [holder for holder in holders if holder]


def namespace(pid: int | str = "self") -> str | None:
    """Return a process's PID namespace, or None for another user's process."""
    with suppress(OSError):
        return os.readlink(f"/proc/{pid}/ns/pid").strip("pid:[]")
    return None


def boot_id() -> str:
    return _read_proc("sys/kernel/random/boot_id")


def sees_all() -> bool:
    """Return whether we run in the outermost PID namespace, from which every process is visible."""
    return namespace() == _FIRST_NAMESPACE


def may_be_out_of_sight(pid: int, start_ticks: int) -> bool:
    """Return whether a process that was not found must have started outside the container we run in."""
    if sees_all():
        return False
    first, same_pid = find(1), find(pid)
    older_than_us = first is not None and start_ticks < first.start_ticks
    pid_was_taken = same_pid is not None and same_pid.start_ticks < start_ticks
    return older_than_us or pid_was_taken or pid > int(_read_proc("sys/kernel/ns_last_pid") or pid)


def ancestry(pid: int) -> list[Process]:
    """Return the process and its ancestors, nearest first."""
    line: list[Process] = []
    while process := find(line[-1].parent if line else pid):
        line.append(process)
    return line


def everyone() -> list[Process]:
    return [process for process in map(find, pids()) if process]


def pids() -> list[int]:
    """Return the pids of all processes but the many threads of the kernel, which are children of pid 2."""
    of_kernel = set(_read_proc("2/task/2/children").split() if sees_all() else ())
    return [int(name) for name in safe_io.list_folder("/proc") if name.isdigit() and name not in of_kernel]


def is_python(pid: int) -> bool:
    """Return whether it is a process of the user's that runs Python. Much cheaper than `find`."""
    try:
        return "python" in os.readlink(f"/proc/{pid}/exe")
    except OSError:
        return False


@lru_cache(maxsize=1)
def _cached_lookups(env: Environment) -> tuple[cache.Entry[Sightings], dict[str, int]]:
    entry = cache.Entry(env, Sightings, key=[boot_id(), namespace()])
    stored = entry.get()
    return entry, stored.pids if stored else {}


@lru_cache(maxsize=1)
def _processes_in_containers(_env: Environment) -> list[tuple[int, Process]]:
    """Return the processes in PID namespaces below ours, each with its pid in its own namespace."""
    found = []
    for process in everyone():
        status = _read_proc(f"{process.pid}/status")
        pids = status.partition("\nNSpid:")[2].partition("\n")[0].split()
        if len(pids) > 1:
            found.append((int(pids[-1]), process))
    return found


def _terminal(device: int) -> str | None:
    return f"/dev/pts/{os.minor(device)}" if device > 0 and os.major(device) == _PTS_MAJOR else None


def _read_proc(name: str) -> str:
    with suppress(SourceError):  # a process may end at any moment
        return (safe_io.read_bytes(f"/proc/{name}", safe_io.MIB) or b"").decode(errors="replace")
    return ""
