"""Follows Hermes's hooks to the state of each session. It keeps all in memory, and has a method per hook.

A wait is recorded whatever is known of its turn, and only evidence ends a turn: a lost approval costs more
than a needless one.
"""

import threading
import time
from typing import Any

from . import computer, endings, events, prompts
from .events import Event
from .prompts import Prompt, Sighting
from .turn import Tool, Turn
from .waits import LOOK_SECONDS, Request, Wait, Waits

MAX_TURNS = 200
MAX_SUBAGENTS = 1000
MAX_TOOLS = 32
NEWS_SECONDS = 24 * 3600
GUESS_SECONDS = 5  # a tool that is normally instant seems to be asking after so long
DENIAL_SECONDS = 1.5  # within which the CLI denies a subagent or a review, asking nobody

_UNATTENDED = ("cron", "curator")
# A question is left to its tool's hooks: after a background review, these ones name the wrong session for it.
_HUMAN_INPUT = {"approval": "approval", "sudo": "password", "secret": "password"}
# The kinds of `on_session_prompt` that no other hook reports, with our labels and the tools that ask.
_SECRET_PROMPTS = {
    "secret": ("skill secret", "skill_view"),
    "vault.unlock_prompt": ("vault unlock", "browser_vault"),
    "vault.save_login": ("vault login", "browser_vault"),
    "vault.code": ("vault login", "browser_vault"),
}
_REPORTED_PROMPTS = {"approval": "approval", "clarify": "question", "sudo": "password"}  # the other kinds
_ENDED = ("finished", "interrupted", "failed")
_LEAST_PRESSING_FIRST = ("interrupted", "finished", "working", "failed")


class Lifecycle:
    def __init__(self) -> None:
        self._dropped_at: float | None = None  # when the limit last cost a turn that was news
        self._turns: dict[str, Turn] = {}  # each session's latest, and its subagents'; oldest first
        self._waits = Waits()
        self._computer = computer.ComputerUse()
        self._owners: dict[str, str] = {}  # a subagent's session to the user's
        self._thread = threading.local()  # the turn that this thread last worked on
        self.opened: dict[str, dict[str, Any]] = {}  # by session, those that a hook has announced

    def on_session_open(self, event: Event) -> None:
        platform = events.text(event, "platform")
        if platform in ("tui", "desktop"):  # the others leave a session with no hook
            self.opened[events.text(event, "session_id")] = {"platform": platform, "since": time.time()}
        if len(self.opened) > MAX_TURNS:
            del self.opened[next(iter(self.opened))]

    def pre_llm_call(self, event: Event) -> None:
        session = events.text(event, "session_id")
        platform = events.text(event, "platform")
        owner = self._owners.get(session)
        self._thread.key = events.turn_key(event)
        # The memory review runs after the reply, under the same session id, with nobody waiting for it.
        unattended = platform in _UNATTENDED or threading.current_thread().name == "bg-review"
        if not session or unattended or (platform == "subagent" and owner is None):
            return
        if owner:
            turn = Turn(events.turn_key(event), owner, self._platform_of(owner), delegated=True)
            parent = self._own_turn(owner)
            turn.automatic = bool(parent and parent.automatic)
        else:
            last = self._own_turn(session)
            self._forget_last_turn(session)
            turn = Turn(events.turn_key(event), session, platform, delegated=False)
            turn.automatic = events.is_automatic(event)
            turn.history_length = events.history_length(event)
            if last:
                turn.follow(last, event)
        self._turns[turn.key] = turn
        self._trim_turns()

    def subagent_start(self, event: Event) -> None:
        parent = events.text(event, "parent_session_id")
        owner = self._owner_of(parent)
        if self._own_turn(owner):
            self._owners[events.text(event, "child_session_id")] = owner
        if len(self._owners) > MAX_SUBAGENTS:
            del self._owners[next(iter(self._owners))]

    def post_api_request(self, event: Event) -> None:
        if turn := self._progressed(event):
            turn.note_reply(event)

    def api_request_error(self, event: Event) -> None:
        if turn := self._progressed(event):
            turn.note_error(event)

    def pre_tool_call(self, event: Event) -> None:
        if key := events.turn_key(event):
            self._thread.key = key
        turn = self._progressed(event)
        tool = events.label(event.get("tool_name")) or ""
        if turn and tool and len(turn.tools) < MAX_TOOLS:
            turn.tools[events.call(event)] = Tool(tool, events.step_seconds(event))
        if turn and tool == computer.TOOL:
            self._computer.begin(turn.session, turn.key, events.call(event))
        if tool == "clarify":
            self._begin(self._request("question", event)._replace(call=events.call(event)))
        elif turn and not turn.delegated and (prompt := prompts.guess(tool, turn.platform)):
            guessed = _prompted(prompt, turn, events.call(event))
            self._begin(guessed._replace(evidence="guess", shown_after=GUESS_SECONDS))

    def post_tool_call(self, event: Event) -> None:
        if turn := self._progressed(event):
            turn.tools.pop(events.call(event), None)
        if turn and event.get("tool_name") == computer.TOOL:
            self._computer.end(turn.session, turn.key, events.call(event))
        if event.get("tool_name") == "clarify":
            self._end_call(("question",), event, events.question_outcome(event))
        else:  # an approval gets no response if it could not be sent to the user
            self._end_call(("approval", "password"), event, "")

    def pre_approval_request(self, event: Event) -> None:
        if events.asks_a_person(event):
            self._begin(self._request("approval", event)._replace(call=events.call(event)))

    def post_approval_response(self, event: Event) -> None:
        if events.asks_a_person(event):
            self._end_call(("approval",), event, events.text(event, "choice"))

    def on_human_input_request(self, event: Event) -> None:
        if kind := _HUMAN_INPUT.get(events.text(event, "kind")):
            self._begin(self._request(kind, event)._replace(input_id=events.text(event, "request_id")))

    def on_human_input_resolved(self, event: Event) -> None:
        """End a wait that only this hook has reported.

        One that a tool's hook has reported too ends with that hook. The two share no id, so approvals that
        come at the same moment may have been paired crosswise.
        """
        self._end_input(events.text(event, "request_id"), events.text(event, "outcome"))

    def on_session_prompt(self, event: Event) -> None:
        """Begin a wait that no other hook reports, and note how long a wait may last."""
        kind = events.text(event, "kind")
        wait = None
        if kind in _SECRET_PROMPTS:
            reason, tool = _SECRET_PROMPTS[kind]
            request = self._request("password", self._with_asking_turn(event, tool))
            wait = self._begin(request._replace(input_id=events.text(event, "prompt_id"), reason=reason))
        elif kind in _REPORTED_PROMPTS:
            request = self._request(_REPORTED_PROMPTS[kind], self._with_asking_turn(event, ""))
            wait = self._waits.reported_like(request)
        if wait:
            wait.allowed_seconds = events.allowed_seconds(event)

    def on_session_prompt_settled(self, event: Event) -> None:
        if events.text(event, "kind") in _SECRET_PROMPTS:
            self._end_input(events.text(event, "prompt_id"), events.text(event, "reason"))

    def on_session_end(self, event: Event) -> None:
        """End one turn, which is what this hook means despite its name."""
        turn = self._find(event)
        if turn and turn.state in _ENDED:  # to close a session fires it too
            return
        if turn:
            turn.end(*endings.of(event))
        self._turn_is_over(turn.key if turn else events.turn_key(event))

    def on_session_finalize(self, event: Event) -> None:
        session = events.text(event, "session_id")
        self.opened.pop(session, None)
        self._waits.end_all(lambda request: request.session == session)
        self._close([turn for turn in self._turns.values() if turn.session == session])

    def at_exit(self) -> None:
        self._waits.open.clear()
        self._close(list(self._turns.values()))

    def is_watching(self) -> bool:
        """Return whether something may change with no hook, so that it must be looked for."""
        is_due = bool(self._computer.began_at) or any(not wait.is_shown() for wait in self._waits.open)
        return is_due or any(turn.is_watched() or turn.tools for turn in self._turns.values())

    def last_error_at(self) -> float:
        return max((turn.erred_at or 0 for turn in self._turns.values()), default=0)

    def dropped_at(self) -> float | None:
        """Return when a limit last cost a wait, or a turn that was news."""
        return max(filter(None, [self._dropped_at, self._waits.dropped_at]), default=None)

    def settle(self) -> None:
        """Note what fires no hook: a stream, the end of some turns, and that of a use of the computer."""
        self._computer.settle()
        for turn in self._turns.values():
            turn.note_stream()
        for turn in [turn for turn in self._turns.values() if turn.is_watched()]:
            turn.settle()
            if turn.state != "working":
                self._turn_is_over(turn.key)

    def note_prompts(self, sightings: list[Sighting]) -> None:
        """Keep a wait for each prompt that is in sight, unless a hook has reported it."""
        frames = [sighting.frame for sighting in sightings]
        for wait in list(self._waits.open):
            if wait.request.evidence == "sighting" and wait.frame not in frames:
                self._waits.open.remove(wait)
                self._note_outcome(wait, "")
        known = [wait.frame for wait in self._waits.open]
        for sighting in sightings:
            if sighting.frame not in known and (request := self._request_of(sighting)):
                self._note_prompt(sighting, request)

    def snapshot(self) -> list[dict[str, Any]]:
        entries = [turn.entry() for turn in self._turns.values()]
        entries += [self._entry_of(wait) for wait in self._waits.open if wait.is_shown()]
        for entry in entries:  # the reader shows only one of a session's entries, so each must tell
            began_at = self._computer.began_at.get(entry["session"])
            if began_at and entry["state"] not in _ENDED:
                entry.update(tool=computer.TOOL, computerUsedAt=began_at)
        return entries

    def _entry_of(self, wait: Wait) -> dict[str, Any]:
        turn = self._turns.get(wait.request.turn)
        return wait.entry() | {"automatic": bool(turn and turn.automatic)}

    def _note_prompt(self, sighting: Sighting, request: Request) -> None:
        wait = self._waits.reported_like(request)
        if wait is None:
            # The second look shows it. By then, one that a hook reports or that asks nobody is gone.
            wait = self._begin(request._replace(evidence="sighting", shown_after=1.5 * LOOK_SECONDS))
        elif wait.frame and request.kind == "question":  # the next of its set
            self._waits.open.remove(wait)
            wait = self._begin(wait.request)
        wait.frame = sighting.frame

    def _request_of(self, sighting: Sighting) -> Request | None:
        """Return the request of the latest open tool call that can have shown the prompt."""
        calls = [
            (turn, call)
            for turn in self._turns.values()
            for call, tool in turn.tools.items()
            if tool.name.startswith(sighting.prompt.tools)
        ]
        if calls and (session := sighting.session()):
            calls = [(turn, call) for turn, call in calls if turn.session == self._owner_of(session)]
        return _prompted(sighting.prompt, *calls[-1]) if calls else None

    def _with_asking_turn(self, event: Event, tool: str) -> Event:
        """Return a gateway's prompt with the id of a turn that has a tool open whose name begins so.

        The prompt names the gateway's own id for the session, which need not be the turn's.
        """
        asking = [
            turn
            for turn in self._turns.values()
            if any(each.name.startswith(tool) for each in turn.tools.values())
        ]
        named = [turn for turn in asking if turn.session == events.text(event, "session_id")]
        return event | {"turn_id": (named or asking)[-1].key} if asking else event

    def _progressed(self, event: Event) -> Turn | None:
        """Return the hook's turn, and note its progress. A subagent's progress is its parent's too."""
        turn = self._find(event)
        if turn:
            turn.note_progress()
            (self._own_turn(turn.session) or turn).note_progress()
        return turn

    def _find(self, event: Event) -> Turn | None:
        """Return the turn that a hook is about.

        Before 0.16 no hook names its turn, and tools and approvals may not name their session either.
        """
        if turn_id := events.text(event, "turn_id"):
            return self._turns.get(turn_id)
        if session := events.text(event, "session_id"):
            return self._own_turn(session)
        this_threads = self._turns.get(getattr(self._thread, "key", ""))
        return self._own_turn(events.text(event, "session_key")) or this_threads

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
        key = events.text(event, "session_key")
        named = events.text(event, "session_id") or events.text(event, "turn_id").partition(":")[0]
        session = named or (key if key and ":" not in key else "unknown")
        return self._owner_of(session)

    def _owner_of(self, session: str) -> str:
        return self._owners.get(session, session)

    def _request(self, kind: str, event: Event) -> Request:
        session = self._session_of(event)
        turn = self._find(event)
        platform = self._platform_of(session) or events.text(event, "platform")
        is_users_turn = turn is not None and not turn.delegated
        return Request(
            kind=kind,
            session=session,
            turn=turn.key if turn else events.turn_key(event),
            session_key=events.text(event, "session_key"),
            platform=platform,
            turn_started_at=turn.started_at if turn else None,
            reason=events.rule(event),
            shown_after=DENIAL_SECONDS if self._platform_of(session) == "cli" and not is_users_turn else 0,
        )

    def _begin(self, request: Request) -> Wait:
        if turn := self._own_turn(request.session):
            turn.note_new_wait(request)
        return self._waits.begin(request)

    def _end_call(self, kinds: tuple[str, ...], event: Event, outcome: str) -> None:
        """End the wait of the hook's tool call. Some models number their calls anew in each turn."""
        turn = self._find(event)
        ended = (turn.key if turn else events.turn_key(event), events.call(event))
        wait = self._waits.end_oldest(lambda each: each.kind in kinds and (each.turn, each.call) == ended)
        self._note_outcome(wait, outcome)

    def _end_input(self, input_id: str, outcome: str) -> None:
        wait = self._waits.end_oldest(lambda request: request.input_id == input_id and request.call is None)
        self._note_outcome(wait, outcome)

    def _note_outcome(self, wait: Wait | None, outcome: str) -> None:
        if wait and wait.is_shown() and (turn := self._own_turn(wait.request.session)):
            turn.note_ended_wait(wait, outcome)
            turn.note_progress()

    def _turn_is_over(self, key: str) -> None:
        self._waits.end_all(lambda request: request.turn == key)
        self._computer.end_turn(key)
        if key in self._turns and self._turns[key].delegated:
            del self._turns[key]

    def _forget_last_turn(self, session: str) -> None:
        """End all that the session did before its new prompt, but for its subagents in the background."""
        if last := self._own_turn(session):
            del self._turns[last.key]
            self._computer.end_turn(last.key)
        self._waits.end_all(lambda request: request.session == session and request.turn not in self._turns)

    def _close(self, turns: list[Turn]) -> None:
        self.settle()
        for turn in turns:
            self._computer.end_turn(turn.key)
            turn.closed_at = turn.closed_at or time.time()

    def _trim_turns(self) -> None:
        if len(self._turns) <= MAX_TURNS:
            return
        least_pressing = min(self._turns.values(), key=_pressure)
        del self._turns[least_pressing.key]
        self._computer.end_turn(least_pressing.key)
        if _is_news(least_pressing):
            self._dropped_at = time.time()


def _pressure(turn: Turn) -> tuple[bool, int]:
    return _is_news(turn), _LEAST_PRESSING_FIRST.index(turn.state)


def _is_news(turn: Turn) -> bool:
    may_need_user = turn.state in ("working", "failed") or bool(turn.waited)
    return may_need_user and time.time() - turn.since < NEWS_SECONDS


def _prompted(prompt: Prompt, turn: Turn, call: str) -> Request:
    return Request(
        kind=prompt.kind,
        session=turn.session,
        turn=turn.key,
        call=call,
        platform=turn.platform,
        turn_started_at=turn.started_at,
        reason=prompt.reason,
    )
