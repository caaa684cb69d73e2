"""Keeps this process's state file current, on a thread of its own so that no hook waits for a disk."""

import atexit
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

from . import inside, prompts
from .events import Event
from .lifecycle import Lifecycle
from .state_file import StateFile, last_refusal
from .waits import LOOK_SECONDS

MERGE_SECONDS = 0.02  # an approval that is answered by a rule at once never shows
FOLLOW_SECONDS = 1  # between two looks at a terminal's session and at the background processes
ECHO_SECONDS = 1.5
MAX_RETRY_SECONDS = 30
LOCK_SECONDS = 1
EXIT_SECONDS = 3


class Publisher:
    def __init__(self, folder: str, profile: str) -> None:
        self._folder = folder
        self._profile = profile
        self._manager: object = None
        self._begin()
        atexit.register(self._at_exit)
        os.register_at_fork(after_in_child=self._after_fork)

    def _begin(self) -> None:
        # Hermes also fires hooks from signal handlers. Both of these bear with that, as an Event does not.
        self._lock = threading.RLock()
        self._wakings: SimpleQueue[None] = SimpleQueue()
        self._thread: threading.Thread | None = None
        self._lifecycle = Lifecycle()
        self._file = StateFile(self._folder, self._profile)
        self._written: dict[str, Any] = {"turns": [], "terminal": None}
        self._is_exiting = False
        self._echoed = 0.0

    def start(self, manager: object) -> None:
        """Report that this process is watched. `manager` is Hermes's manager of plugins, if it is at hand."""
        self._manager = manager
        with self._in_turn():
            self._wake()

    def observe(self, hook: str, event: Event) -> None:
        with self._in_turn():
            self._wake()  # first, so that a hook that fails halfway is still published
            getattr(self._lifecycle, hook)(event)

    @contextmanager
    def _in_turn(self) -> Iterator[None]:
        """Hold the lock, or go on without it after LOCK_SECONDS.

        Its holder may be running one of Hermes's finalizers, which may wait for the very thread that is here.
        """
        is_held = self._lock.acquire(timeout=LOCK_SECONDS)
        try:
            yield
        finally:
            if is_held:
                self._lock.release()

    def _wake(self) -> None:
        if self._thread is None:
            thread = threading.Thread(target=self._serve, name="hermes-harness", daemon=True)
            thread.start()
            self._thread = thread
        if self._wakings.empty():
            self._wakings.put(None)

    def _after_fork(self) -> None:
        """Start afresh in a child process: the turns, thread, locks and file are the parent's."""
        self._file.disown()
        self._begin()

    def _serve(self) -> None:
        pause: float | None = None
        while not self._is_exiting:
            self._sleep(pause)
            try:
                self._publish()
                pause = self._next_look()
            except Exception:  # noqa: BLE001 - without this thread, whatever was last written would stick
                pause = min(MAX_RETRY_SECONDS, 2 * (pause or LOOK_SECONDS))
        with suppress(Exception):
            self._publish()
            self._leave()

    def _sleep(self, seconds: float | None) -> None:
        """Wait for so long, or until a hook has fired."""
        with suppress(Empty):
            self._wakings.get(timeout=seconds)
            time.sleep(MERGE_SECONDS)
            self._wakings.get_nowait()

    def _publish(self) -> None:
        state = self._state()
        if state != self._written:
            self._file.write(state)
            if _waking_part(state) != _waking_part(self._written):
                self._file.ring()
            self._written = state

    def _state(self) -> dict[str, Any]:
        """Return the present state. Hermes is looked into without our lock, for which its hooks wait."""
        with self._in_turn():
            is_watching = self._lifecycle.is_watching()
        sightings = prompts.sightings() if is_watching else []
        with self._in_turn():
            self._lifecycle.settle()
            self._lifecycle.note_prompts(sightings)
            turns = self._lifecycle.snapshot()
            dropped_at = self._lifecycle.dropped_at()
            announced = dict(self._lifecycle.opened)
        seen = inside.open_sessions()
        for turn in turns:
            key = turn.pop("approvalKey", "")  # it may name a chat, so it is not written
            turn["yolo"] = inside.approvals_are_off(turn["session"], turn["platform"], key)
        return {
            "turns": turns,
            "droppedAt": dropped_at,
            "terminal": inside.terminal(self._manager),
            "open": announced if seen is None else seen,
            "background": inside.background_processes(),
        }

    def _next_look(self) -> float | None:
        """Return the seconds until the next look, or None if only a hook can change anything."""
        with self._in_turn():
            is_watching = self._lifecycle.is_watching()
            erred_at = self._lifecycle.last_error_at()
        if is_watching or (erred_at > self._echoed and 0 <= time.time() - erred_at < ECHO_SECONDS):
            return LOOK_SECONDS
        if erred_at > self._echoed:
            # If Hermes gave up on that error, no hook says so. The reader will find the turn's lease gone.
            self._echoed = erred_at
            self._file.ring()
        # The CLI makes itself known to the manager some time after it has loaded its plugins.
        return FOLLOW_SECONDS if self._manager or self._written.get("background") else None

    def _at_exit(self) -> None:
        """Have the thread write the last state. A disk that hangs holds the exit up for EXIT_SECONDS."""
        with suppress(Exception):
            self._manager = None
            with self._in_turn():
                self._lifecycle.at_exit()
            self._is_exiting = True
            self._wakings.put(None)
            if self._thread:
                self._thread.join(EXIT_SECONDS)

    def _leave(self) -> None:
        turns = self._written["turns"]
        if not turns:
            self._file.delete()
        elif not any("waited" in turn for turn in turns) and not last_refusal(turns):
            self._file.retire()


def _waking_part(state: dict[str, Any]) -> list[object]:
    """Return the part of the state whose change wakes the widget. An ordinary tool call does not."""
    names = ("session", "state", "since", "closedAt", "computerUsedAt")
    turns = [[turn.get(name) for name in names] for turn in state["turns"]]
    return [turns, state["terminal"], list(state.get("open", ()))]
