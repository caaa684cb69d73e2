"""Keeps this process's state file current, on a thread of its own so that no hook waits for a disk."""

import atexit
import os
import threading
import time
from contextlib import suppress
from typing import Any

from .lifecycle import Lifecycle
from .state_file import StateFile
from .turn import Event

MERGE_SECONDS = 0.02  # an approval that is answered by a rule at once never shows
SETTLE_SECONDS = 0.25
ECHO_SECONDS = 1.5
MAX_RETRY_SECONDS = 30


class Publisher:
    def __init__(self, folder: str, profile: str) -> None:
        self._folder = folder
        self._profile = profile
        self._begin()
        atexit.register(self._at_exit)
        os.register_at_fork(after_in_child=self._after_fork)

    def _begin(self) -> None:
        self._lock = threading.RLock()  # Hermes also fires hooks from signal handlers
        self._writing = threading.Lock()
        self._woken = threading.Event()
        self._thread: threading.Thread | None = None
        self._lifecycle = Lifecycle()
        self._file = StateFile(self._folder, self._profile)
        self._written: dict[str, Any] = {"turns": [], "droppedAt": None}
        self._echoed = 0.0

    def observe(self, hook: str, event: Event) -> None:
        with self._lock:
            if self._thread is None:
                thread = threading.Thread(target=self._serve, name="hermes-harness", daemon=True)
                thread.start()
                self._thread = thread
            self._woken.set()  # first, so that a hook that fails halfway is still published
            getattr(self._lifecycle, hook)(event)

    def _after_fork(self) -> None:
        """Start afresh in a child process: the turns, thread, locks and file are the parent's."""
        self._file.disown()
        self._begin()

    def _serve(self) -> None:
        pause: float | None = None
        while True:
            if self._woken.wait(pause):
                time.sleep(MERGE_SECONDS)
                self._woken.clear()
            try:
                self._publish()
                pause = self._next_look()
            except Exception:  # noqa: BLE001 - without this thread, whatever was last written would stick
                pause = min(MAX_RETRY_SECONDS, 2 * (pause or SETTLE_SECONDS))

    def _publish(self) -> None:
        with self._writing:
            with self._lock:
                self._lifecycle.settle()
                state = {"turns": self._lifecycle.snapshot(), "droppedAt": self._lifecycle.dropped_at()}
            if state != self._written:
                self._file.write(state)
                if _waking_part(state) != _waking_part(self._written):
                    self._file.ring()
                self._written = state

    def _next_look(self) -> float | None:
        with self._lock:
            if self._lifecycle.is_watching():
                return SETTLE_SECONDS
            erred_at = self._lifecycle.last_error_at()
        if erred_at <= self._echoed:
            return None
        if 0 <= time.time() - erred_at < ECHO_SECONDS:
            return SETTLE_SECONDS
        # If Hermes gave up on that error, no hook says so. The reader will find the turn's lease gone.
        self._echoed = erred_at
        self._file.ring()
        return None

    def _at_exit(self) -> None:
        with suppress(Exception):
            with self._lock:
                self._lifecycle.at_exit()
            self._publish()
            if not any("waited" in turn for turn in self._written["turns"]):
                self._file.retire()


def _waking_part(state: dict[str, Any]) -> list[object]:
    """Return the part of the state whose change wakes the widget. A tool call is not worth a refresh."""
    return [(turn["session"], turn["state"], turn["since"], turn.get("closedAt")) for turn in state["turns"]]
