"""What to notify, and for how long to remember that it was."""

from typing import Literal, NamedTuple

from ..base import values, words
from . import causes
from .report import Harness
from .sessions import Session

Mode = Literal["off", "attention", "all"]

BURST = 4  # toasts in any window
WINDOW_SECONDS = 30
LONG_TURN_SECONDS = 30
FRESH_SECONDS = 360  # longer than the widget's longest interval


class Notice(NamedTuple):
    ids: list[str]  # several for a summary
    headline: str
    body: str
    pid: int | None  # of a Hermes in a terminal, where the user may be looking
    wanted: bool = True


def candidates(harness: Harness, mode: Mode, now: float) -> list[Notice]:
    """Those that are not wanted count as sent, so that a change of mode or an `unhide` replays nothing."""
    sessions = {(session.profile, session.id): session for session in harness.sessions}
    notices = []
    for item in harness.attention:
        notice = Notice(
            ids=[item.id],
            headline=f"Hermes: {item.title}",
            body=words.joined(item.detail, harness.profile_note(item.profile)),
            pid=_terminal_pid(sessions.get((item.profile, item.session_id or ""))),
            wanted=mode != "off" and not item.hidden,
        )
        notices.append(notice)
    for session in harness.sessions:
        turn = session.turn
        if turn and turn.state == "finished" and turn.in_terminal and turn.seconds >= LONG_TURN_SECONDS:
            notice = Notice(
                ids=[f"finished:{turn.id}"],
                headline=f"Hermes: Finished after {words.duration(turn.seconds)}",
                body=words.joined(session.title, harness.profile_note(session.profile)),
                pid=session.pid,
                wanted=mode == "all" and now - (values.epoch(turn.since) or 0) < FRESH_SECONDS,
            )
            notices.append(notice)
    return notices


def ended(sent: dict[str, float], harness: Harness, notices: list[Notice], now: float) -> list[str]:
    """`sent` has the time of the status that each came from."""
    present = {notice_id for notice in notices for notice_id in notice.ids}
    return [
        notice_id
        for notice_id, seen_at in sent.items()
        if notice_id not in present and harness.is_after(seen_at, now) and causes.is_over(notice_id, harness)
    ]


def recent(toasts: list[float], now: float) -> list[float]:
    return [sent_at for sent_at in toasts if abs(now - sent_at) < WINDOW_SECONDS]


def fitted(notices: list[Notice], room: int) -> list[Notice]:
    """At most `room` notices. The last one stands for all that do not fit."""
    if len(notices) <= room:
        return notices
    if room <= 0:
        return []
    rest = notices[room - 1 :]
    summary = Notice(
        ids=[notice_id for notice in rest for notice_id in notice.ids],
        headline=f"Hermes: {len(rest)} {'more ' if room > 1 else ''}things to look at",
        body="",
        pid=None,
    )
    return [*notices[: room - 1], summary]


def _terminal_pid(session: Session | None) -> int | None:
    return session.pid if session and session.turn and session.turn.in_terminal else None
