"""Writes this process's state file and rings the bell, on its own thread so that no hook waits for a disk."""

import atexit
import json
import os
import threading
import time
from contextlib import suppress
from typing import Any

from .lifecycle import Lifecycle

FORMAT_VERSION = 1
MERGE_SECONDS = 0.02  # an approval that is answered by a rule at once never shows
SETTLE_SECONDS = 0.25
KEEP_DEAD_SECONDS = 600
MAX_DEAD_FILES = 16

_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW | os.O_NONBLOCK


class Publisher:
    def __init__(self, folder: str, profile: str, lifecycle: Lifecycle) -> None:
        self.lock = threading.RLock()  # Hermes also fires hooks from signal handlers
        self._writing = threading.Lock()
        self._woken = threading.Event()
        self._folder = folder
        self._lifecycle = lifecycle
        self._written: list[dict[str, Any]] = []
        pid = os.getpid()
        started = _start_time(str(pid))
        self._header = {"version": FORMAT_VERSION, "pid": pid, "startTime": started, "profile": profile}
        self._path = f"{folder}/{pid}-{started}-{os.urandom(4).hex()}.json"
        threading.Thread(target=self._serve, name="hermes-harness", daemon=True).start()
        atexit.register(self._publish)

    def wake(self) -> None:
        self._woken.set()

    def _serve(self) -> None:
        while True:
            if self._woken.wait(SETTLE_SECONDS if self._lifecycle.busy else None):
                time.sleep(MERGE_SECONDS)
                self._woken.clear()
            self._publish()

    def _publish(self) -> None:
        # Without its folder the companion has been removed. It must not make the folder again.
        with self._writing, suppress(OSError):
            with self.lock:
                self._lifecycle.settle()
                sessions = self._lifecycle.snapshot()
            if sessions == self._written:
                return
            if not self._written:
                self._sweep()
            _write(f"{self._path}.tmp", json.dumps(self._header | {"sessions": sessions}))
            os.replace(f"{self._path}.tmp", self._path)
            self._written = sessions
            # Written in place: a watcher has to find a replaced file anew, and may miss a ring meanwhile.
            _write(f"{self._folder}/bell", "!")

    def _sweep(self) -> None:
        """Deletes what dead processes left, once it is no longer news."""
        dead = {}
        for name in os.listdir(self._folder):
            pid, _, rest = name.partition("-")
            if pid.isdigit() and not rest.startswith(f"{_start_time(pid)}-"):
                with suppress(OSError):
                    dead[name] = os.lstat(f"{self._folder}/{name}").st_mtime
        for rank, name in enumerate(sorted(dead, key=dead.__getitem__, reverse=True)):
            if rank >= MAX_DEAD_FILES or time.time() - dead[name] > KEEP_DEAD_SECONDS:
                with suppress(OSError):
                    os.unlink(f"{self._folder}/{name}")


def _write(path: str, text: str) -> None:
    with open(os.open(path, _FLAGS, 0o600), "w", encoding="utf-8") as file:
        file.write(text)


def _start_time(pid: str) -> int | None:
    """In clock ticks since boot. With the pid, it names one process."""
    with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as file:
        return int(file.read().rpartition(b") ")[2].split()[19])
    return None
