"""Follows Hermes's hooks to the state of each session. In memory only; a method per hook.

It errs toward telling: a wait is recorded whatever is known of its turn, and only evidence ends a turn.
"""

import threading
import time
from typing import Any

from .turn import Event, Turn, Wait, label

MAX_TURNS = 200
MAX_WAITS = 1000
MAX_TOOLS = 32
MAX_ID = 300
NEWS_SECONDS = 24 * 3600

_UNATTENDED = ("cron", "curator")
# A question is left to its tool's hooks: after a background review, these ones name the wrong session for it.
_HUMAN_INPUT = {"approval": "approval", "sudo": "password", "secret": "password"}
_LEAST_PRESSING_FIRST = ("interrupted", "finished", "working", "failed")


class Lifecycle:
    def __init__(self) -> None:
        self.dropped_at: float | None = None  # when a limit last cost something that was news
        self._turns: dict[str, Turn] = {}  # each session's latest, and its subagents'; oldest first
        self._waits: dict[tuple[str, str], Wait] = {}  # by session and kind
        self._owners: dict[str, str] = {}  # a subagent's session to the user's
        self._thread = threading.local()  # the turn that this thread last worked on

    def pre_llm_call(self, event: Event) -> None:
        session = _text(event, "session_id")
        platform = _text(event, "platform")
        owner = self._owners.get(session)
        self._thread.key = _turn_key(event)
        # The memory review runs after the reply, under the same session id, with nobody waiting for it.
        unattended = platform in _UNATTENDED or threading.current_thread().name == "bg-review"
        if not session or unattended or (platform == "subagent" and owner is None):
            return
        if owner:
            turn = Turn(_turn_key(event), owner, self._platform_of(owner), delegated=True)
        else:
            last = self._own_turn(session)
            self._forget_last_turn(session)
            turn = Turn(_turn_key(event), session, platform, delegated=False)
            turn.context = last.context if last else None
        self._turns[turn.key] = turn
        self._trim_turns()

    def subagent_start(self, event: Event) -> None:
        parent = _text(event, "parent_session_id")
        owner = self._owners.get(parent, parent)
        if self._own_turn(owner):
            self._owners[_text(event, "child_session_id")] = owner
        if len(self._owners) > MAX_WAITS:
            del self._owners[next(iter(self._owners))]

    def post_api_request(self, event: Event) -> None:
        if turn := self._find(event):
            turn.recover(event)

    def api_request_error(self, event: Event) -> None:
        if turn := self._find(event):
            turn.err(event)

    def pre_tool_call(self, event: Event) -> None:
        if key := _turn_key(event):
            self._thread.key = key
        if (
            (turn := self._find(event))
            and (name := label(event.get("tool_name")))
            and len(turn.tools) < MAX_TOOLS
        ):
            turn.tools[_text(event, "tool_call_id")] = name
        if event.get("tool_name") == "clarify":
            self._begin_wait("question", event, _text(event, "tool_call_id"))

    def post_tool_call(self, event: Event) -> None:
        if turn := self._find(event):
            turn.tools.pop(_text(event, "tool_call_id"), None)
        if event.get("tool_name") == "clarify":
            self._end_wait("question", event, _text(event, "tool_call_id"))
        # An approval that could not be sent to the user gets no response.
        self._end_wait("approval", event, _text(event, "tool_call_id"))

    def pre_approval_request(self, event: Event) -> None:
        # On the "smart" surface a model gives the verdict, and nobody waits.
        if event.get("surface") != "smart":
            self._begin_wait("approval", event, _text(event, "tool_call_id"))

    def post_approval_response(self, event: Event) -> None:
        if event.get("surface") != "smart":
            self._end_wait("approval", event, _text(event, "tool_call_id"))

    def on_human_input_request(self, event: Event) -> None:
        if kind := _HUMAN_INPUT.get(_text(event, "kind")):
            self._begin_wait(kind, event, _text(event, "request_id"))

    def on_human_input_resolved(self, event: Event) -> None:
        if kind := _HUMAN_INPUT.get(_text(event, "kind")):
            self._end_wait(kind, event, _text(event, "request_id"))

    def on_session_end(self, event: Event) -> None:
        """Despite its name, the end of one turn."""
        turn = self._find(event)
        if turn and event.get("interrupted"):
            turn.end("interrupted")
        elif turn:
            turn.end("finished" if event.get("completed") else "failed")
        self._turn_is_over(turn.key if turn else _turn_key(event))

    def on_session_finalize(self, event: Event) -> None:
        session = _text(event, "session_id")
        self._waits = {key: wait for key, wait in self._waits.items() if wait.session != session}
        self._close([turn for turn in self._turns.values() if turn.session == session])

    def at_exit(self) -> None:
        self._waits.clear()
        self._close(list(self._turns.values()))

    def is_watching(self) -> bool:
        return any(turn.is_watched() for turn in self._turns.values())

    def last_error_at(self) -> float:
        return max((turn.erred_at or 0 for turn in self._turns.values()), default=0)

    def settle(self) -> None:
        for turn in [turn for turn in self._turns.values() if turn.is_watched()]:
            turn.settle()
            if turn.state != "working":
                self._turn_is_over(turn.key)

    def snapshot(self) -> list[dict[str, Any]]:
        return [turn.entry() for turn in self._turns.values()] + [
            wait.entry() for wait in self._waits.values()
        ]

    def _find(self, event: Event) -> Turn | None:
        """Before 0.16 no hook names its turn, and tools and approvals may not name their session either."""
        if turn_id := _text(event, "turn_id"):
            return self._turns.get(turn_id)
        if session := _text(event, "session_id"):
            return self._own_turn(session)
        return self._own_turn(_text(event, "session_key")) or self._turns.get(
            getattr(self._thread, "key", "")
        )

    def _own_turn(self, session: str) -> Turn | None:
        return next(
            (turn for turn in self._turns.values() if turn.session == session and not turn.delegated), None
        )

    def _platform_of(self, session: str) -> str:
        turn = self._own_turn(session)
        return turn.platform if turn else ""

    def _session_of(self, event: Event) -> str:
        """A turn id starts with its session's. A session key is the id, except in a gateway."""
        if turn := self._find(event):
            return turn.session
        key = _text(event, "session_key")
        named = _text(event, "session_id") or _text(event, "turn_id").partition(":")[0]
        session = named or (key if key and ":" not in key else "unknown")
        return self._owners.get(session, session)

    def _begin_wait(self, kind: str, event: Event, report: str) -> None:
        session = self._session_of(event)
        turn = self._find(event)
        platform = self._platform_of(session) or _text(event, "platform")
        wait = self._waits.setdefault((session, kind), Wait(kind, session, platform, turn))
        wait.reason = wait.reason or _rule(event)
        wait.reports[report] = turn.key if turn else _turn_key(event)
        if len(self._waits) > MAX_WAITS:
            del self._waits[next(iter(self._waits))]
            self.dropped_at = time.time()

    def _end_wait(self, kind: str, event: Event, report: str) -> None:
        wait = self._waits.get((self._session_of(event), kind))
        if wait and wait.reports.pop(report, None) is not None:
            wait.outcome = wait.outcome or _text(event, "choice") or _text(event, "outcome")
            if not wait.reports and (turn := self._own_turn(wait.session)):
                turn.note(wait)
            self._drop_ended_waits()

    def _drop_ended_waits(self) -> None:
        self._waits = {key: wait for key, wait in self._waits.items() if wait.reports}

    def _turn_is_over(self, key: str) -> None:
        for wait in self._waits.values():
            wait.reports = {report: turn for report, turn in wait.reports.items() if turn != key}
        self._drop_ended_waits()
        if key in self._turns and self._turns[key].delegated:
            del self._turns[key]

    def _forget_last_turn(self, session: str) -> None:
        """A new prompt ends all that the session did before, but for its subagents in the background."""
        if last := self._own_turn(session):
            del self._turns[last.key]
        subagents = {turn.key for turn in self._turns.values() if turn.delegated}
        for wait in self._waits.values():
            if wait.session == session:
                wait.reports = {report: turn for report, turn in wait.reports.items() if turn in subagents}
        self._drop_ended_waits()

    def _close(self, turns: list[Turn]) -> None:
        self.settle()
        for turn in turns:
            turn.closed_at = turn.closed_at or time.time()

    def _trim_turns(self) -> None:
        if len(self._turns) <= MAX_TURNS:
            return

        def is_news(turn: Turn) -> bool:
            return (
                bool(turn.state in ("working", "failed") or turn.waited)
                and time.time() - turn.since < NEWS_SECONDS
            )

        least = min(
            self._turns.values(), key=lambda turn: (is_news(turn), _LEAST_PRESSING_FIRST.index(turn.state))
        )
        del self._turns[least.key]
        if is_news(least):
            self.dropped_at = time.time()


def _text(event: Event, name: str) -> str:
    value = event.get(name)
    return value[:MAX_ID] if isinstance(value, str) else ""


def _rule(event: Event) -> str | None:
    """Hermes's own rules have fixed labels. A plugin's key may hold anything, so only its kind is kept."""
    key = _text(event, "pattern_key")
    kind, _, rest = key.partition(":")
    return label(kind if rest and kind != "tirith" and " " not in kind else key)


def _turn_key(event: Event) -> str:
    return _text(event, "turn_id") or _text(event, "session_id")
