"""Follows Hermes's hooks to the state of each session. It keeps all in memory, and has a method per hook.

A wait is recorded whatever is known of its turn, and only evidence ends a turn: a lost approval costs more
than a needless one.
"""

import threading
import time
from typing import Any

from .turn import Event, Turn, label
from .waits import Request, Wait, Waits

MAX_TURNS = 200
MAX_SUBAGENTS = 1000
MAX_TOOLS = 32
MAX_ID = 300
NEWS_SECONDS = 24 * 3600

_UNATTENDED = ("cron", "curator")
# A question is left to its tool's hooks: after a background review, these ones name the wrong session for it.
_HUMAN_INPUT = {"approval": "approval", "sudo": "password", "secret": "password"}
_LEAST_PRESSING_FIRST = ("interrupted", "finished", "working", "failed")


class Lifecycle:
    def __init__(self) -> None:
        self._dropped_at: float | None = None  # when the limit last cost a turn that was news
        self._turns: dict[str, Turn] = {}  # each session's latest, and its subagents'; oldest first
        self._waits = Waits()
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
        if len(self._owners) > MAX_SUBAGENTS:
            del self._owners[next(iter(self._owners))]

    def post_api_request(self, event: Event) -> None:
        if turn := self._find(event):
            turn.note_reply(event)

    def api_request_error(self, event: Event) -> None:
        if turn := self._find(event):
            turn.note_error(event)

    def pre_tool_call(self, event: Event) -> None:
        if key := _turn_key(event):
            self._thread.key = key
        turn = self._find(event)
        tool = label(event.get("tool_name"))
        if turn and tool and len(turn.tools) < MAX_TOOLS:
            turn.tools[_call(event)] = tool
        if tool == "clarify":
            self._waits.begin(self._request("question", event)._replace(call=_call(event)))

    def post_tool_call(self, event: Event) -> None:
        if turn := self._find(event):
            turn.tools.pop(_call(event), None)
        # Any other tool ends its approval, which gets no response if it could not be sent to the user.
        self._end_call("question" if event.get("tool_name") == "clarify" else "approval", event)

    def pre_approval_request(self, event: Event) -> None:
        if _asks_a_person(event):
            self._waits.begin(self._request("approval", event)._replace(call=_call(event)))

    def post_approval_response(self, event: Event) -> None:
        if _asks_a_person(event):
            self._end_call("approval", event)

    def on_human_input_request(self, event: Event) -> None:
        if kind := _HUMAN_INPUT.get(_text(event, "kind")):
            self._waits.begin(self._request(kind, event)._replace(input_id=_text(event, "request_id")))

    def on_human_input_resolved(self, event: Event) -> None:
        """End a wait that only this hook has reported.

        One that a tool's hook has reported too ends with that hook. The two share no id, so approvals that
        come at the same moment may have been paired crosswise.
        """
        input_id = _text(event, "request_id")
        wait = self._waits.end_oldest(lambda request: request.input_id == input_id and request.call is None)
        self._note_outcome(wait, _text(event, "outcome"))

    def on_session_end(self, event: Event) -> None:
        """End one turn, which is what this hook means despite its name."""
        turn = self._find(event)
        if turn and event.get("interrupted"):
            turn.end("interrupted")
        elif turn:
            turn.end("finished" if event.get("completed") else "failed")
        self._turn_is_over(turn.key if turn else _turn_key(event))

    def on_session_finalize(self, event: Event) -> None:
        session = _text(event, "session_id")
        self._waits.end_all(lambda request: request.session == session)
        self._close([turn for turn in self._turns.values() if turn.session == session])

    def at_exit(self) -> None:
        self._waits.open.clear()
        self._close(list(self._turns.values()))

    def is_watching(self) -> bool:
        return any(turn.is_watched() for turn in self._turns.values())

    def last_error_at(self) -> float:
        return max((turn.erred_at or 0 for turn in self._turns.values()), default=0)

    def dropped_at(self) -> float | None:
        """Return when a limit last cost a wait, or a turn that was news."""
        return max(filter(None, [self._dropped_at, self._waits.dropped_at]), default=None)

    def settle(self) -> None:
        """End the turns that Hermes has left without firing a hook."""
        for turn in [turn for turn in self._turns.values() if turn.is_watched()]:
            turn.settle()
            if turn.state != "working":
                self._turn_is_over(turn.key)

    def snapshot(self) -> list[dict[str, Any]]:
        turns = [turn.entry() for turn in self._turns.values()]
        return turns + [wait.entry() for wait in self._waits.open]

    def _find(self, event: Event) -> Turn | None:
        """Return the turn that a hook is about.

        Before 0.16 no hook names its turn, and tools and approvals may not name their session either.
        """
        if turn_id := _text(event, "turn_id"):
            return self._turns.get(turn_id)
        if session := _text(event, "session_id"):
            return self._own_turn(session)
        this_threads = self._turns.get(getattr(self._thread, "key", ""))
        return self._own_turn(_text(event, "session_key")) or this_threads

    def _own_turn(self, session: str) -> Turn | None:
        return next(
            (turn for turn in self._turns.values() if turn.session == session and not turn.delegated), None
        )

    def _platform_of(self, session: str) -> str:
        turn = self._own_turn(session)
        return turn.platform if turn else ""

    def _session_of(self, event: Event) -> str:
        """Return the id of the user's session that a hook is about."""
        if turn := self._find(event):
            return turn.session
        # A turn's id starts with its session's. A session key is the session's id, except in a gateway.
        key = _text(event, "session_key")
        named = _text(event, "session_id") or _text(event, "turn_id").partition(":")[0]
        session = named or (key if key and ":" not in key else "unknown")
        return self._owners.get(session, session)

    def _request(self, kind: str, event: Event) -> Request:
        session = self._session_of(event)
        turn = self._find(event)
        return Request(
            kind=kind,
            session=session,
            turn=turn.key if turn else _turn_key(event),
            session_key=_text(event, "session_key"),
            platform=self._platform_of(session) or _text(event, "platform"),
            turn_started_at=turn.started_at if turn else None,
            reason=_rule(event),
        )

    def _end_call(self, kind: str, event: Event) -> None:
        """End the wait of the hook's tool call. Some models number their calls anew in each turn."""
        ended = (kind, self._request(kind, event).turn, _call(event))
        wait = self._waits.end_oldest(lambda request: (request.kind, request.turn, request.call) == ended)
        self._note_outcome(wait, _text(event, "choice"))

    def _note_outcome(self, wait: Wait | None, outcome: str) -> None:
        if wait and (turn := self._own_turn(wait.request.session)):
            turn.note_ended_wait(wait, outcome)

    def _turn_is_over(self, key: str) -> None:
        self._waits.end_all(lambda request: request.turn == key)
        if key in self._turns and self._turns[key].delegated:
            del self._turns[key]

    def _forget_last_turn(self, session: str) -> None:
        """End all that the session did before its new prompt, but for its subagents in the background."""
        if last := self._own_turn(session):
            del self._turns[last.key]
        self._waits.end_all(lambda request: request.session == session and request.turn not in self._turns)

    def _close(self, turns: list[Turn]) -> None:
        self.settle()
        for turn in turns:
            turn.closed_at = turn.closed_at or time.time()

    def _trim_turns(self) -> None:
        if len(self._turns) <= MAX_TURNS:
            return
        least_pressing = min(self._turns.values(), key=_pressure)
        del self._turns[least_pressing.key]
        if _is_news(least_pressing):
            self._dropped_at = time.time()


def _pressure(turn: Turn) -> tuple[bool, int]:
    return _is_news(turn), _LEAST_PRESSING_FIRST.index(turn.state)


def _is_news(turn: Turn) -> bool:
    may_need_user = turn.state in ("working", "failed") or bool(turn.waited)
    return may_need_user and time.time() - turn.since < NEWS_SECONDS


def _asks_a_person(event: Event) -> bool:
    """Return whether an approval has a prompt of its own.

    On the "smart" surface a model gives the verdict. A coalesced one shares an identical command's prompt.
    """
    return event.get("surface") != "smart" and not event.get("coalesced")


def _call(event: Event) -> str:
    return _text(event, "tool_call_id")


def _text(event: Event, name: str) -> str:
    value = event.get(name)
    return value[:MAX_ID] if isinstance(value, str) else ""


def _rule(event: Event) -> str | None:
    """Return the label of the rule that asks for an approval.

    Hermes's own rules have fixed labels. A plugin's key may hold anything, so only its kind is kept.
    """
    key = _text(event, "pattern_key")
    kind, _, rest = key.partition(":")
    return label(kind if rest and kind != "tirith" and " " not in kind else key)


def _turn_key(event: Event) -> str:
    return _text(event, "turn_id") or _text(event, "session_id")
