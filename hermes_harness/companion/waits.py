"""The requests that wait for a person: one `Wait` for each, however many hooks report it."""

import time
from collections.abc import Callable
from types import FrameType
from typing import Any, Literal, NamedTuple

MAX_WAITS = 1000
# Hermes 0.22 reports one approval through two hooks, one right after the other, in either order.
PAIRING_SECONDS = 5
LOOK_SECONDS = 0.25  # between two looks for what fires no hook

# How a request is known: a hook has reported it, its prompt was sighted, or its tool has stayed open.
Evidence = Literal["hook", "sighting", "guess"]


class Request(NamedTuple):
    """What a hook says of a request. A tool's hook gives the `call`, a human-input hook the `input_id`."""

    kind: str  # approval, question or password
    session: str
    turn: str  # its key
    call: str | None = None
    input_id: str | None = None
    session_key: str = ""
    platform: str = ""
    turn_started_at: float | None = None
    reason: str | None = None  # the label of the rule or the prompt that asks
    evidence: Evidence = "hook"
    shown_after: float = 0  # the seconds within which it may turn out that nobody is asked


class Wait:
    def __init__(self, number: int, request: Request) -> None:
        self.number = number
        self.request = request
        self.frame: FrameType | None = None  # of its prompt's function, if that has been sighted
        self.allowed_seconds: float | None = None  # if Hermes has said how long it waits
        # A prompt may have begun just after the look before. One that ran out must not seem too short.
        age = LOOK_SECONDS if request.evidence == "sighting" else 0
        self.since = time.time() - age
        self._began = time.monotonic() - age

    def seconds(self) -> float:
        """Return how long it has lasted. As in Hermes's own timeouts, a suspend does not count."""
        return time.monotonic() - self._began

    def is_shown(self) -> bool:
        return self.seconds() >= self.request.shown_after

    def is_paired_with(self, other: Request) -> bool:
        """Return whether `other` is this same approval, as the other hook reports it."""
        own = self.request
        lacks_that_hook = own.input_id is None if other.call is None else own.call is None
        same_session = own.session == other.session or own.session_key == other.session_key != ""
        both_approvals = own.kind == other.kind == "approval" and own.evidence == other.evidence == "hook"
        return both_approvals and lacks_that_hook and same_session and self.seconds() < PAIRING_SECONDS

    def pair(self, other: Request) -> None:
        """Merge the two hooks' reports. The tool's hook knows the turn and the rule, so its facts count."""
        by_tool, by_input = (self.request, other) if other.call is None else (other, self.request)
        self.request = by_tool._replace(input_id=by_input.input_id)

    def entry(self) -> dict[str, Any]:
        request = self.request
        return {
            "session": request.session,
            "platform": request.platform,
            "state": "approval" if request.kind == "approval" else "question",
            "since": self.since,
            "startedAt": request.turn_started_at or self.since,
            "reason": request.reason,
            "cause": "password" if request.kind == "password" else None,
            "request": self.number,
            "allowedSeconds": self.allowed_seconds,
            "guessed": request.evidence == "guess",
        }


class Waits:
    def __init__(self) -> None:
        self.open: list[Wait] = []  # oldest first
        self.dropped_at: float | None = None  # when the limit last cost a wait
        self._count = 0

    def begin(self, request: Request) -> Wait:
        for wait in reversed(self.open):
            if wait.is_paired_with(request):
                wait.pair(request)
                return wait
        if request.evidence == "hook":  # it knows better
            self.end_all(lambda other: other.evidence != "hook" and _are_alike(request, other))
        self._count += 1
        self.open.append(Wait(self._count, request))
        if len(self.open) > MAX_WAITS:
            del self.open[0]
            self.dropped_at = time.time()
        return self.open[-1]

    def reported_like(self, request: Request) -> Wait | None:
        """Return the latest wait of the same kind and session that a hook has reported."""
        reported = (wait for wait in reversed(self.open) if wait.request.evidence == "hook")
        return next((wait for wait in reported if _are_alike(request, wait.request)), None)

    def end_oldest(self, matches: Callable[[Request], bool]) -> Wait | None:
        """End one wait and return it. Several can match where Hermes gives its tool calls no ids."""
        for wait in self.open:
            if matches(wait.request):
                self.open.remove(wait)
                return wait
        return None

    def end_all(self, matches: Callable[[Request], bool]) -> None:
        self.open = [wait for wait in self.open if not matches(wait.request)]


def _are_alike(one: Request, other: Request) -> bool:
    return (one.kind, one.session) == (other.kind, other.session)
