"""One turn of a conversation: its state, its progress, its last error, and its waits that ran out."""

import time
from typing import Any, NamedTuple

from . import events, inside
from .events import Event
from .waits import Request, Wait

# When its retries are spent Hermes gives up at once, or else waits much longer than this to start over.
GIVING_UP_SECONDS = 2
STREAM_SECONDS = 5  # between two notes of a stream's progress, each of which is a write
SHORTEST_TIMEOUT_SECONDS = 0.5  # a wait that ended sooner was refused by a rule
_TIMEOUTS = ("timeout", "timed_out", "transport_timeout")
_PERHAPS_TIMEOUTS = ("deny", "skipped", "")
_FOR_GOOD = 24 * 3600
_WITHOUT_BACKOFF = ("context_overflow", "payload_too_large")


class Tool(NamedTuple):
    """A tool call that is open."""

    name: str
    seconds: float  # that it may take


class Turn:
    def __init__(self, key: str, session: str, platform: str, *, delegated: bool) -> None:
        self.key = key
        self.session = session  # for a subagent, that of the user's conversation
        self.platform = platform
        self.delegated = delegated
        self.automatic = False  # whether Hermes has started it, or its parent, by itself
        self.state = "working"
        self.started_at = time.time()
        self.work_started_at = self.started_at  # of the first of the turns that it carries on
        self.since = self.started_at
        self.closed_at: float | None = None
        self.erred_at: float | None = None
        self.fails_until = 0.0  # leaving by then without a hook is a failure; any later, an interrupt
        self.reason: str | None = None  # Hermes's label for its last error
        self.refused_at: float | None = None  # when an earlier turn's login was refused, with no reply since
        self.failed_before: dict[str, Any] | None = None  # an earlier turn's failure that still stands
        self.tools: dict[str, Tool] = {}  # by call
        self.context: dict[str, int | None] | None = None
        self.history_length = 0  # how many messages the conversation had when it began
        self.waited: dict[str, dict[str, Any]] = {}  # of each kind, the longest that may have run out
        self.fallback: dict[str, Any] | None = None  # the model that has taken over, and when
        self._refused_model: str | None = None
        self._timed_out_in_transport: Request | None = None
        self._approval_key = inside.approval_key()
        self._frame = inside.conversation_frame(key)
        self._agent = inside.weak_agent(self._frame)
        self.note_progress()

    def follow(self, last: "Turn", event: Event) -> None:
        """Take over what still holds of the session's turn before."""
        if self.history_length >= last.history_length:  # else it has been compressed since
            self.context = last.context
        if self.automatic:  # the user has not come back
            self.waited = last.waited
        if events.continues_work(event):
            self.work_started_at = last.work_started_at
        elif self.automatic:
            self.failed_before = last.failed_before if last.automatic else last.failure()
        elif self.platform == events.API:  # a request that is repeated has the same session
            self.failed_before = last.failure() or last.failed_before
        self.fallback = last.fallback
        was_refused = last.reason in events.REFUSED_LOGIN and last.state != "interrupted"
        self.refused_at = last.erred_at if was_refused else last.refused_at

    def failure(self) -> dict[str, Any] | None:
        """Return the turn's failure, if it has failed. A refused login is carried on apart from that."""
        has_failed_unseen = self.state == "working" and self.fails_until
        if not (self.state == "failed" or has_failed_unseen) or self.reason in events.REFUSED_LOGIN:
            return None
        return {
            "at": max(self.since, self.erred_at or 0),
            "startedAt": self.work_started_at,
            "reason": self.reason,
            "failures": 1 + (self.failed_before["failures"] if self.failed_before else 0),
        }

    def note_progress(self) -> None:
        self._progress_at = time.time()
        self._progress_awake = time.monotonic()

    def note_stream(self) -> None:
        """Count a reply that is being streamed as progress."""
        if self.state == "working" and inside.streamed_at(self._agent()) > self._progress_at + STREAM_SECONDS:
            self.note_progress()

    def note_error(self, event: Event) -> None:
        """Record a failed request. It ends nothing, since a retry or a fallback model may save the turn."""
        self.erred_at = time.time()
        self.reason = events.label(event.get("reason"))
        self._refused_model = self._refused_model or events.label(event.get("model"))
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
        model = events.label(event.get("model"))
        if model and self._refused_model not in (None, model):
            self.fallback = {"model": model, "at": time.time()}
        self._refused_model = None
        self.refused_at = None
        self.reason = None
        self.erred_at = None
        self.fails_until = 0

    def end(self, outcome: str, reason: str | None = None) -> None:
        self.state = outcome
        self.reason = self.reason or reason
        if outcome == "finished" and not self.automatic:
            self.failed_before = None
        self.since = time.time()
        self.tools.clear()
        self._frame = None

    def note_ended_wait(self, wait: Wait, outcome: str) -> None:
        """Keep, of each kind, the wait that most likely ran out.

        Only the reader knows the time allowed, and so whether a wait of that length did run out.
        """
        timed_out = outcome in _TIMEOUTS
        seconds = wait.seconds()
        may_have_run_out = outcome in _PERHAPS_TIMEOUTS and seconds >= SHORTEST_TIMEOUT_SECONDS
        kept = self.waited.get(wait.request.kind)
        is_likelier = kept is None or (not kept["timedOut"] and seconds >= kept["seconds"])
        if outcome == "transport_timeout":
            self._timed_out_in_transport = wait.request
        if timed_out or (may_have_run_out and is_likelier):
            self.waited[wait.request.kind] = {
                "since": wait.since,
                "until": time.time(),
                "seconds": seconds,
                "allowedSeconds": wait.allowed_seconds,
                "timedOut": timed_out,
                "reason": wait.request.reason,
            }

    def note_new_wait(self, request: Request) -> None:
        """Forget a wait that ran out in a plugin's transport, if Hermes now asks the same in its own way."""
        ran_out = self._timed_out_in_transport
        if ran_out and request.call and (ran_out.turn, ran_out.call) == (request.turn, request.call):
            self.waited.pop(request.kind, None)

    def is_watched(self) -> bool:
        return self._frame is not None

    def settle(self) -> None:
        """End the turn if Hermes has left it with no hook, as on a refused request or an interrupt."""
        if self._frame is not None and inside.has_returned(self._frame):
            has_failed = time.time() <= self.fails_until or inside.has_given_up(self._frame)
            self.end("failed" if has_failed else "interrupted")

    def entry(self) -> dict[str, Any]:
        entry: dict[str, Any] = {
            "session": self.session,
            "platform": self.platform,
            "state": self.state,
            "since": self.since,
            "startedAt": self.started_at,
            "closedAt": self.closed_at,
            "delegated": self.delegated,
            "automatic": self.automatic,
            "reason": self.reason,
            "tool": next((tool.name for tool in reversed(self.tools.values())), None),
            "context": None if self.delegated else self.context,
        }
        if self._approval_key:
            entry["approvalKey"] = self._approval_key
        if self.work_started_at != self.started_at:
            entry["workStartedAt"] = self.work_started_at
        if self.fallback and not self.delegated:
            entry["fallback"] = self.fallback
        if self.refused_at:
            entry["refusedAt"] = self.refused_at
        if self.failed_before:
            entry["failedBefore"] = self.failed_before
        if self.waited:
            entry["waited"] = dict(self.waited)
        if self.state == "working":
            step = max((tool.seconds for tool in self.tools.values()), default=events.STEP_SECONDS)
            entry["progress"] = {"at": self._progress_at, "awake": self._progress_awake, "stepSeconds": step}
        if self.state == "working" and not self.is_watched():
            entry["lease"] = self.key
            entry["erredAt"] = self.erred_at
            entry["failsUntil"] = self.fails_until
        return entry
