"""The board: a line for each open session, and for each fault or result that has none.

The Now page shows these lines, the headline counts them, and `go` visits those that have a mark.
"""

from typing import Literal, NamedTuple

from .alerts.findings import happenings
from .base import values
from .base.vocabulary import OPEN, WAITING
from .rules.sessions import Session
from .rules.status_object import Harness, Item, News

Mark = Item | News
LineState = Literal["waiting", "working", "done", "fault", "news", "open"]


class Line(NamedTuple):
    host: str | None
    profile: str
    session_id: str | None
    session: Session | None  # if the status lists it
    marks: list[Mark]  # what the user has neither hidden nor read, the most pressing first

    def mark(self) -> Mark | None:
        return next(iter(self.marks), None)

    def is_working(self) -> bool:
        return self.session is not None and self.session.is_making_progress()

    def state(self) -> LineState:
        mark, session = self.mark(), self.session
        if is_wait(mark) or (session and session.activity == "waiting"):
            return "waiting"
        if isinstance(mark, Item):
            return "fault"
        if self.is_working():
            return "working"
        if mark is None:
            return "open"
        return "done" if mark.cause == "finished" else "news"


def lines(harness: Harness) -> list[Line]:
    """Return the waits by their deadlines, the open sessions by their starts, and then faults and results."""
    by_subject: dict[object, Line] = {}
    marks: list[Mark] = [item for item in harness.all_items() if not item.hidden]
    marks += reversed(harness.unread_news())
    marks += filter(None, map(_unseen_turn, harness.sessions))
    for host in [None, *harness.hosts]:
        name = host.name if host else None
        for session in sorted((host or harness).sessions, key=_start):
            if session.activity in OPEN:
                line = Line(name, session.profile, session.id, session, [])
                by_subject[name, session.profile, session.id] = line
    for mark in sorted({mark.id: mark for mark in marks}.values(), key=urgency):
        subject = (mark.host, mark.profile, mark.session_id)
        first = Line(*subject, harness.session(*subject), [])
        by_subject.setdefault(subject if mark.session_id else mark.id, first).marks.append(mark)
    for line in by_subject.values():
        line.marks.sort(key=lambda mark: isinstance(mark, News) and mark.cause != "finished")
    return sorted(by_subject.values(), key=lambda line: urgency(line.mark()))


def items_left_out(harness: Harness) -> int:
    """Return how many items the status only counts, so that they have no line."""
    return harness.omitted.attention - sum(not item.hidden for item in harness.more_attention)


def is_wait(mark: Mark | None) -> bool:
    return isinstance(mark, Item) and mark.kind in WAITING


def urgency(mark: Mark | None) -> tuple[bool, float]:
    """Return the key that sorts waits first, by their deadlines, and keeps the order of all else."""
    if isinstance(mark, Item) and is_wait(mark):
        return False, values.epoch(mark.deadline) or float("inf")
    return True, 0


def _unseen_turn(session: Session) -> News | None:
    """Return the mark of a turn that has finished out of view. A short one is not among the news."""
    return happenings.of_finished_work(session) if session.turn and session.turn.unseen else None


def _start(session: Session) -> tuple[float, str]:
    return values.epoch(session.started_at) or float("inf"), session.id
