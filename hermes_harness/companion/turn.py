"""One turn of a conversation: its state, its last error, and the waits in it that were not granted."""

import gc
import os
import sys
import time
from types import FrameType
from typing import Any

from .waits import Wait

Event = dict[str, Any]

# When its retries are spent Hermes gives up at once, or else waits much longer than this to start over.
GIVING_UP_SECONDS = 2
MAX_LABEL = 80
SHORTEST_TIMEOUT_SECONDS = 0.5  # a wait that ended sooner was refused by a rule
_TIMEOUTS = ("timeout", "timed_out")
_FOR_GOOD = 24 * 3600
_WITHOUT_BACKOFF = ("context_overflow", "payload_too_large")


class Turn:
    def __init__(self, key: str, session: str, platform: str, *, delegated: bool) -> None:
        self.key = key
        self.session = session  # for a subagent, that of the user's conversation
        self.platform = platform
        self.delegated = delegated
        self.state = "working"
        self.started_at = time.time()
        self.since = self.started_at
        self.closed_at: float | None = None
        self.erred_at: float | None = None
        self.fails_until = 0.0  # leaving by then without a hook is a failure; any later, an interrupt
        self.reason: str | None = None  # Hermes's label for its last error
        self.tools: dict[str, str] = {}  # the names of those that run, by call
        self.context: dict[str, int | None] | None = None
        self.yolo = _approvals_are_off(session, platform)
        self.waited: dict[str, dict[str, Any]] = {}  # of each kind, the longest that may have run out
        self._frame = _conversation_frame()

    def note_error(self, event: Event) -> None:
        """Record a failed request. It ends nothing, since a retry or a fallback model may save the turn."""
        self.erred_at = time.time()
        self.reason = label(event.get("reason"))
        tries = (event.get("retry_count") or 0) + 1
        if not event.get("retryable") or event.get("reason") in _WITHOUT_BACKOFF:
            self.fails_until = self.erred_at + _FOR_GOOD
        elif tries >= (event.get("max_retries") or 0):
            self.fails_until = self.erred_at + GIVING_UP_SECONDS
        else:
            self.fails_until = 0

    def note_reply(self, event: Event) -> None:
        tokens = (event.get("usage") or {}).get("prompt_tokens")
        limit = event.get("context_length")
        if isinstance(tokens, int):
            self.context = {"tokens": tokens, "limit": limit if isinstance(limit, int) else None}
        self.reason = None
        self.erred_at = None
        self.fails_until = 0

    def end(self, outcome: str) -> None:
        self.state = outcome
        self.since = time.time()
        self.tools.clear()
        self._frame = None

    def note_ended_wait(self, wait: Wait, outcome: str) -> None:
        """Keep, of each kind, the wait that most likely ran out.

        Only the reader knows the time allowed, and so whether a wait of that length did run out.
        """
        timed_out = outcome in _TIMEOUTS
        seconds = wait.seconds()
        may_have_run_out = outcome in ("deny", "") and seconds >= SHORTEST_TIMEOUT_SECONDS
        kept = self.waited.get(wait.request.kind)
        is_likelier = kept is None or (not kept["timedOut"] and seconds >= kept["seconds"])
        if timed_out or (may_have_run_out and is_likelier):
            self.waited[wait.request.kind] = {
                "since": wait.since,
                "until": time.time(),
                "seconds": seconds,
                "timedOut": timed_out,
                "reason": wait.request.reason,
            }

    def is_watched(self) -> bool:
        return self._frame is not None

    def settle(self) -> None:
        """End the turn if Hermes has left it with no hook, as on a refused request or an interrupt."""
        if self._frame is not None and _has_returned(self._frame):
            self.end("failed" if time.time() <= self.fails_until else "interrupted")

    def entry(self) -> dict[str, Any]:
        entry: dict[str, Any] = {
            "session": self.session,
            "platform": self.platform,
            "state": self.state,
            "since": self.since,
            "startedAt": self.started_at,
            "closedAt": self.closed_at,
            "delegated": self.delegated,
            "reason": self.reason,
            "yolo": self.yolo,
            "tool": next(reversed(self.tools.values()), None),
            "context": None if self.delegated else self.context,
        }
        if self.waited:
            entry["waited"] = dict(self.waited)
        if self.state == "working" and not self.is_watched():
            entry["lease"] = self.key
            entry["erredAt"] = self.erred_at
            entry["failsUntil"] = self.fails_until
        return entry


def label(value: object) -> str | None:
    return value[:MAX_LABEL] if isinstance(value, str) and value else None


def _approvals_are_off(session: str, platform: str) -> bool | None:
    """Return whether `--yolo` or `/yolo` has turned approvals off; None if that cannot be told."""
    if os.environ.get("HERMES_YOLO_MODE", "").lower() in ("1", "true", "yes", "on"):
        return True
    # `/yolo` goes by a key that is the session's id only in a terminal.
    ask = getattr(sys.modules.get("tools.approval"), "is_session_yolo_enabled", None)
    return bool(ask(session)) if ask and platform in ("cli", "tui") else None


def _conversation_frame() -> FrameType | None:
    """Return the call that lasts as long as the turn, if this hook runs within it, as before 0.21."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_name != "run_conversation":
        frame = frame.f_back
    return None if frame is None or _has_returned(frame) else frame


def _has_returned(frame: FrameType) -> bool:
    # CPython hands a frame to the garbage collector when its call is over. Asking changes nothing.
    return gc.is_tracked(frame)
