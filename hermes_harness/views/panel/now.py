"""The rows of the Now page: the board, the notes on the setup, and what the user has put away."""

from ... import board
from ...alerts import causes
from ...base import values
from ...base.vocabulary import DEFAULT, OPEN, PHONE_OFFER_ID
from ...base.words import countdown, duration, joined, reason, times
from ...board import Line, LineState, Mark
from ...rules.coverage import Setup
from ...rules.sessions import Session
from ...rules.status_object import Harness, Item, News
from .. import words
from . import places, rows
from .rows import GLYPHS, Row, enter, hint

FULL_CONTEXT = 0.85
NOTABLE_CONTEXT = 0.6
MAX_READ = 10

_TONES: dict[LineState, str] = {"waiting": "urgent", "fault": "urgent", "working": "accent", "open": "dim"}
_PHONE_OFFER = Setup(PHONE_OFFER_ID, "Get alerts on your phone", "For when you have left the desk.")


def of_board(harness: Harness, lines: list[Line], now: float) -> list[Row]:
    """Return the board. A note on the companion follows the waits, since without it more may be unseen."""
    profiles = {line.profile for line in lines if line.session_id}
    waits, sessions, others = [], [], []
    for line in lines:
        tells_apart = len(profiles) > 1 or not line.session_id
        named = line.profile if tells_apart and line.profile != DEFAULT else ""
        row = _of_line(harness, line, f"{named}@{line.host}" if line.host else named, now)
        if board.is_wait(line.mark()):
            waits.append(row)
        elif line.session and line.session.activity in OPEN:
            sessions.append(row)
        else:
            others.append(row)
    notes = [row for row, is_hidden in _companion_notes(harness) if not is_hidden]
    return waits + notes + sessions + _unprompted(harness) + _failing_receivers(harness) + others


def _of_line(harness: Harness, line: Line, label: str, now: float) -> Row:
    mark, session, state = line.mark(), line.session, line.state()
    row = Row("", "")
    if session:
        row = _of_session(rows.of_session(session, harness.host(line.host)), session, label, now)
    elif mark and line.session_id:
        key = rows.session_key(line.host, line.profile, line.session_id)
        row = Row(key, mark.detail, joined(rows.branch(mark.branch), label), lead=mark.project or "")
    elif isinstance(mark, News) and mark.job_id and mark.detail:
        row = Row(mark.id, mark.detail, joined(mark.title, label))
    elif mark:
        row = Row(mark.id, _says(mark), joined(label, mark.detail), lines=2)
    if mark and line.session_id:
        more = words.left_out(sum(isinstance(each, Item) for each in line.marks[1:]))
        doing = joined(row.doing if line.is_working() else None, _says(mark), more)
        row = row._replace(title=row.title or "Session", doing=doing)
    row = row._replace(glyph=GLYPHS[state], tone=_TONES.get(state, ""))
    return _marked(row, mark, now) if mark else row


def _says(mark: Mark) -> str:
    if isinstance(mark, News):
        return mark.title
    return joined(mark.title, times(mark.count), reason(mark.reason))


def _marked(row: Row, mark: Mark, now: float) -> Row:
    row = row._replace(is_marked=True, go=["go", f"--item={mark.id}"], enter_hint=enter(mark.action))
    if isinstance(mark, News):
        hints = [hint("x read"), hint("m all read"), *row.hints]
        return row._replace(note=words.relative(mark.at, now), dismiss=["read", mark.id], hints=hints)
    row = row._replace(dismiss=["hide", mark.id], hints=[hint("x hide"), *row.hints])
    if until := values.epoch(mark.deadline or mark.retry_at):
        left = countdown(until - now)
        return row._replace(note=f"retry in {left}" if mark.retry_at else f"{left} left", note_tone="")
    return row._replace(note=words.relative(mark.since, now))


def _of_session(row: Row, session: Session, label: str, now: float) -> Row:
    turn, context = session.turn, session.context
    activity = words.activity(session)
    doing = joined(
        "Idle" if activity == "open" else activity.capitalize(),
        turn.tool if turn else None,
        *words.marks(session),
        f"{session.queued} queued" if session.queued else None,
        f"{GLYPHS['unguarded']} yolo" if session.yolo else None,
    )
    idle_since = session.last_active_at if session.activity == "idle" else None
    since = values.epoch(turn.since if turn else idle_since)
    place = session.place or (None if session.cwd else session.surface)
    share = context.tokens / context.limit if context and context.limit else 0
    return row._replace(
        doing=doing,
        detail=joined(rows.branch(session.branch), label, place),
        note=f"for {duration(now - since)}" if since and since <= now else "",
        aside=f"context {share:.0%}" if share >= NOTABLE_CONTEXT else "",
        aside_tone="urgent" if share >= FULL_CONTEXT else "dim",
    )


def _unprompted(harness: Harness) -> list[Row]:
    count = harness.coverage.unprompted if harness.coverage else 0
    title = "A Hermes is open" if count == 1 else f"{count} Hermeses are open"
    row = Row("unprompted", title, "No prompt yet", glyph=GLYPHS["open"])
    return [row._replace(go=["open"], enter_hint=enter("go there"))] if count else []


def _failing_receivers(harness: Harness) -> list[Row]:
    found = []
    for problem in harness.failing_receivers():
        detail = problem.hint if harness.private else f"{problem.message.partition(': ')[2]}. {problem.hint}"
        row = Row(f"test:{problem.source}", words.receiver_trouble(problem), detail.replace("`", ""), lines=4)
        found.append(
            row._replace(glyph=GLYPHS["fault"], tone="urgent", enter_hint=enter("send a test alert"))
        )
    return found


def _of_note(note: Setup, glyph: str, opens: str = "") -> Row:
    """Return the row of a note. `opens` is the key by which the panel knows what Enter sets up."""
    row = Row(opens or note.id, note.title, note.detail, glyph=GLYPHS[glyph], tone="accent", lines=2)
    row = row._replace(dismiss=["hide", note.id], hints=[hint("x hide")])
    return row._replace(enter_hint=enter("open a terminal")) if opens else row


def _companion_notes(harness: Harness) -> list[tuple[Row, bool]]:
    """Return the row of each machine's note, and whether it is hidden."""
    found = []
    if note := harness.setup:
        found.append((_of_note(note, "plug", "setup" if note.needs_install else ""), note.hidden))
    for host in harness.hosts:
        if note := host.setup:
            found.append((_of_note(note._replace(title=f"{note.title} on {host.name}"), "plug"), note.hidden))
    return found


def phone_offer(harness: Harness) -> list[Row]:
    is_offered = harness.phone_offered and places.is_present(harness)
    return [_of_note(_PHONE_OFFER, "phone", "phone")] if is_offered else []


def put_away(harness: Harness) -> list[Row]:
    """Return what is hidden and what was last read, behind a row that unfolds them. Enter brings one back."""
    hidden = [_folded(item, "hidden", "unhide") for item in harness.attention if item.hidden]
    notes = [row for row, is_hidden in _companion_notes(harness) if is_hidden]
    notes += [] if harness.phone or harness.phone_offered else [_of_note(_PHONE_OFFER, "phone")]
    hidden += [Row(row.key, row.title, note="hidden", restore=["unhide", row.dismiss[1]]) for row in notes]
    read = [
        _folded(entry, "read", "unread")
        for entry in harness.news
        if entry.read and "its end" not in causes.find("news", entry.cause).read_by
    ][:MAX_READ]
    back = enter("bring it back")
    folded = [row._replace(key=f"away:{row.key}", is_folded=True, enter_hint=back) for row in hidden + read]
    if not folded:
        return []
    counts = [f"{len(entries)} {word}" for word, entries in (("hidden", hidden), ("read", read)) if entries]
    # It has the first one's key, so that the cursor stays on unfolding.
    cover = Row(folded[0].key, ", ".join(counts), glyph=GLYPHS["more"], enter_hint=enter("show"))
    return [cover._replace(unfolds=True), *folded]


def _folded(mark: Mark, note: str, undo: str) -> Row:
    detail = joined(mark.host and f"@{mark.host}", mark.detail)
    return Row(mark.id, mark.title, detail, note, lead=mark.project or "", restore=[undo, mark.id])
