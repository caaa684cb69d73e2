"""Follows Hermes's hooks to the state of each session. In memory only; a method per hook."""

import sys
import threading
import time
from types import FrameType
from typing import Any

Event = dict[str, Any]

MAX_SESSIONS = 64
MAX_ID = 128
# A session that closes this soon after failing has exited on the failure, perhaps unseen.
UNSEEN_SECONDS = 5

_UNATTENDED = ("cron", "curator")


class Turn:
    def __init__(self, key: str, session: str, platform: str, *, delegated: bool) -> None:
        self.key = key
        self.session = session  # for a subagent, that of the user's conversation
        self.platform = platform
        self.delegated = delegated
        self.started_at = time.time()
        self.waits: dict[tuple[str, str], float] = {}  # since when, by kind and tool call
        self.erred = False
        self._frame = _conversation_frame()

    @property
    def watchable(self) -> bool:
        return self._frame is not None

    def has_returned(self) -> bool:
        """Hermes leaves a turn by many paths that fire no hook: a refused request, an interrupted retry.

        A frame refuses to be cleared while it runs, and clearing one that has returned is harmless.
        """
        try:
            if self._frame is not None:
                self._frame.clear()
        except RuntimeError:
            return False
        return self.watchable


class Lifecycle:
    def __init__(self) -> None:
        self._turns: dict[str, Turn] = {}
        self._ended: dict[str, dict[str, Any]] = {}  # each session's last turn, oldest first
        self._owners: dict[str, str] = {}  # a subagent's session to the user's
        self._thread = threading.local()  # the turn that this thread last worked on

    @property
    def busy(self) -> bool:
        return bool(self._turns)

    def pre_llm_call(self, event: Event) -> None:
        session, platform = _text(event, "session_id"), _text(event, "platform")
        owner = self._owners.get(session)
        self._thread.key = _turn_key(event)
        # The memory review runs after the reply, under the same session id, with nobody waiting for it.
        unattended = platform in _UNATTENDED or threading.current_thread().name == "bg-review"
        if not session or unattended or (platform == "subagent" and owner is None):
            return
        if owner is None:
            self._turns = {
                key: turn for key, turn in self._turns.items() if turn.session != session or turn.delegated
            }
        else:
            platforms = [turn.platform for turn in self._turns.values() if turn.session == owner]
            platform = platforms[0] if platforms else self._ended.get(owner, {}).get("platform", "")
        turn = Turn(_turn_key(event), owner or session, platform, delegated=owner is not None)
        _put(self._turns, turn.key, turn)

    def subagent_start(self, event: Event) -> None:
        parent = _text(event, "parent_session_id")
        owner = self._owners.get(parent, parent)
        if any(turn.session == owner for turn in self._turns.values()):
            _put(self._owners, _text(event, "child_session_id"), owner)

    def pre_tool_call(self, event: Event) -> None:
        if key := _turn_key(event):
            self._thread.key = key
        if turn := self._find(event):
            turn.erred = False
            if event.get("tool_name") == "clarify":
                turn.waits["question", _text(event, "tool_call_id")] = time.time()

    def post_tool_call(self, event: Event) -> None:
        if (turn := self._find(event)) and event.get("tool_name") == "clarify":
            turn.waits.pop(("question", _text(event, "tool_call_id")), None)
        # An approval that could not be sent to the user gets no response.
        self.post_approval_response(event)

    def pre_approval_request(self, event: Event) -> None:
        # On the "smart" surface a model gives the verdict, and nobody waits.
        if event.get("surface") != "smart" and (turn := self._find(event)):
            turn.waits["approval", _text(event, "tool_call_id")] = time.time()

    def post_approval_response(self, event: Event) -> None:
        if event.get("surface") != "smart" and (turn := self._find(event)):
            turn.waits.pop(("approval", _text(event, "tool_call_id")), None)

    def api_request_error(self, event: Event) -> None:
        """A retry or a fallback model may yet save the turn, so the verdict waits for its return."""
        if turn := self._find(event):
            turn.erred = True
            retries, allowed = event.get("retry_count") or 0, event.get("max_retries") or sys.maxsize
            if not turn.watchable and (event.get("retryable") is False or retries + 1 >= allowed):
                self._end(turn, "failed")

    def on_session_end(self, event: Event) -> None:
        """Despite its name, the end of one turn."""
        outcome = (
            "interrupted" if event.get("interrupted") else "finished" if event.get("completed") else "failed"
        )
        if turn := self._find(event):
            self._end(turn, outcome)
        elif (last := self._ended.get(_text(event, "session_id"))) and last["turn"] == _text(
            event, "turn_id"
        ):
            last.update(state=outcome, since=time.time())  # given up on too early

    def on_session_finalize(self, event: Event) -> None:
        session = _text(event, "session_id")
        for turn in [turn for turn in self._turns.values() if turn.session == session]:
            self._end(turn, "failed" if turn.erred else "interrupted")
        if last := self._ended.get(session):
            seen = last["state"] == "failed" and time.time() - last["since"] > UNSEEN_SECONDS
            last.update(open=False, state="interrupted" if seen else last["state"])

    def settle(self) -> None:
        """Ends the turns that Hermes has left without saying so."""
        for turn in [turn for turn in self._turns.values() if turn.has_returned()]:
            self._end(turn, "failed" if turn.erred else "interrupted")

    def snapshot(self) -> list[dict[str, Any]]:
        entries = dict(self._ended)
        for turn in reversed(self._turns.values()):  # the oldest has the last word
            entries.pop(turn.session, None)
            entries[turn.session] = _entry(turn, "working", turn.started_at)
        waits = [
            (since, kind, turn) for turn in self._turns.values() for (kind, _), since in turn.waits.items()
        ]
        for since, kind, turn in sorted(waits, key=lambda wait: wait[0], reverse=True):
            entries[turn.session] = _entry(turn, kind, since)
        return [{name: entry[name] for name in entry if name != "turn"} for entry in entries.values()][
            -MAX_SESSIONS:
        ]

    def _find(self, event: Event) -> Turn | None:
        """Before 0.16 no hook names its turn, and tools and approvals may not name their session either."""
        if _text(event, "turn_id"):
            return self._turns.get(_text(event, "turn_id"))
        own = {turn.session: turn for turn in self._turns.values() if not turn.delegated}
        if session := _text(event, "session_id"):
            return own.get(session)
        return own.get(_text(event, "session_key")) or self._turns.get(getattr(self._thread, "key", ""))

    def _end(self, turn: Turn, outcome: str) -> None:
        del self._turns[turn.key]
        if not turn.delegated:
            _put(self._ended, turn.session, _entry(turn, outcome, time.time()) | {"turn": turn.key})


def _entry(turn: Turn, state: str, since: float) -> dict[str, Any]:
    times = {"since": since, "turnStartedAt": turn.started_at}
    return {"id": turn.session, "platform": turn.platform, "state": state, "open": True} | times


def _text(event: Event, name: str) -> str:
    value = event.get(name)
    return value if isinstance(value, str) and (name == "turn_id" or len(value) <= MAX_ID) else ""


def _turn_key(event: Event) -> str:
    return _text(event, "turn_id") or _text(event, "session_id")


def _put(table: dict[str, Any], key: str, value: object) -> None:
    """Makes it the newest entry, and drops the oldest one past the limit."""
    table.pop(key, None)
    table[key] = value
    if len(table) > MAX_SESSIONS:
        del table[next(iter(table))]


def _conversation_frame() -> FrameType | None:
    """The call that lasts as long as the turn, if Hermes runs the hook from within it."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_name != "run_conversation":
        frame = frame.f_back
    return frame
