"""Writes one process's files in the state folder: its state, and a lock that it holds while it lives.

The lock shows whether the process is alive even across PID namespaces, where a pid cannot.
"""

import fcntl
import json
import os
import time
from contextlib import suppress
from typing import Any

from .events import REFUSED_LOGIN

FORMAT_VERSION = 2
REVISION = 1  # rises with each change for which a running Hermes should be restarted
KEEP_DEAD_SECONDS = 600
KEEP_TROUBLE_SECONDS = 24 * 3600
KEEP_FORMAT_1_SECONDS = 7 * 24 * 3600

_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW | os.O_NONBLOCK


class StateFile:
    def __init__(self, folder: str, profile: str) -> None:
        pid = os.getpid()
        self._folder = folder
        self._header = {
            "version": FORMAT_VERSION,
            "revision": REVISION,
            "pid": pid,
            "startTime": _start_time(pid),
            "profile": profile,
        }
        # A companion of format 1 deletes files that start with a pid that it cannot see.
        self._stem = f"{folder}/p{pid}-{os.urandom(4).hex()}"
        self._lock_descriptor: int | None = None

    def write(self, state: dict[str, Any]) -> None:
        """Replace the state file atomically.

        This fails if the folder is missing, and must not create it: the companion has then been removed.
        """
        if self._lock_descriptor is None or not os.path.exists(f"{self._stem}.lock"):
            self._take_lock()
            self._delete_stale_files()
        _write(f"{self._stem}.tmp", json.dumps(self._header | state))
        os.replace(f"{self._stem}.tmp", f"{self._stem}.json")

    def ring(self) -> None:
        """Write to the wake-up file, so that the views poll at once.

        It is written in place. A watcher has to find a replaced file anew, and may miss a write meanwhile.
        """
        _write(f"{self._folder}/bell", "!")

    def retire(self) -> None:
        """Delete the lock file, so that a reader can skip the state file once it is old."""
        os.unlink(f"{self._stem}.lock")

    def delete(self) -> None:
        os.unlink(f"{self._stem}.json")
        self.retire()

    def disown(self) -> None:
        """Close this process's descriptor of the lock, and leave the files as they are."""
        if self._lock_descriptor is not None:
            os.close(self._lock_descriptor)
            self._lock_descriptor = None

    def _take_lock(self) -> None:
        self.disown()
        self._lock_descriptor = os.open(f"{self._stem}.lock", _FLAGS, 0o600)
        with suppress(OSError):  # on a file system without locks, the pid has to do
            fcntl.flock(self._lock_descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _delete_stale_files(self) -> None:
        """Delete the files of dead processes, once they are too old to be shown.

        Those with each profile's last refused login stay, since time mends no login.
        """
        stale = []
        for name in os.listdir(self._folder):
            with suppress(OSError):
                if _is_stale(self._folder, name):
                    stale.append(f"{self._folder}/{name}")
        kept = _with_last_refusals([path for path in stale if path.endswith(".json")])
        for path in stale:
            if f"{os.path.splitext(path)[0]}.json" not in kept:
                with suppress(OSError):
                    os.unlink(path)


def last_refusal(turns: list[dict[str, Any]]) -> float:
    """Return the time of the latest refused login that the entries tell of, or 0."""
    times = [turn.get("refusedAt", 0) for turn in turns]
    for turn in turns:
        if turn.get("reason") in REFUSED_LOGIN and turn["state"] != "interrupted":
            times.append(turn["since"])
    return float(max(times, default=0))


def _with_last_refusals(states: list[str]) -> list[str]:
    """Return, of the state files, each profile's with the latest refused login."""
    refusals = []
    for path in states:
        with suppress(Exception):  # a damaged file tells of none
            state = json.loads(_read(path))
            refusals.append((last_refusal(state["turns"]), str(state["profile"]), path))
    by_profile = {profile: path for at, profile, path in sorted(refusals) if at}
    return list(by_profile.values())


def _is_stale(folder: str, name: str) -> bool:
    age = time.time() - os.lstat(f"{folder}/{name}").st_mtime
    pid, _, rest = name.partition("-")
    if pid.isdigit():  # format 1, whose process may live in another namespace
        return age > KEEP_FORMAT_1_SECONDS and not rest.startswith(f"{_start_time(int(pid))}-")
    stem = f"{folder}/{name.partition('.')[0]}"
    if not pid.startswith("p") or age < KEEP_DEAD_SECONDS or not _is_unlocked(f"{stem}.lock"):
        return False
    return not _tells_of_trouble(f"{stem}.json")


def _tells_of_trouble(state: str) -> bool:
    """Return whether the state file is recent, and has a request that may have timed out or a lost turn."""
    with suppress(OSError):
        is_recent = time.time() - os.stat(state).st_mtime < KEEP_TROUBLE_SECONDS
        content = _read(state) if is_recent else b""
        return b'"waited"' in content or b'"state": "working"' in content
    return False


def _is_unlocked(lock: str) -> bool:
    try:
        with open(os.open(lock, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return True


def _read(path: str) -> bytes:
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        return file.read(1 << 21) or b""


def _write(path: str, text: str) -> None:
    with open(os.open(path, _FLAGS, 0o600), "w", encoding="utf-8") as file:
        file.write(text)


def _start_time(pid: int) -> int | None:
    """Return when a process started, in clock ticks since boot. With the pid, that identifies it."""
    with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as file:
        return int(file.read().rpartition(b") ")[2].split()[19])
    return None
