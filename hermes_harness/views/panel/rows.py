"""The panel's selectable rows: items, news, sessions, jobs, notes and problems."""

from typing import NamedTuple

from ...base import values
from ...base.vocabulary import BUSY, GLYPH, OPEN, PHONE_OFFER_ID, TERMINALS
from ...base.words import countdown, duration, joined, times
from ...probes.cron.jobs import Job
from ...rules.coverage import Setup
from ...rules.sessions import Session
from ...rules.status_object import Harness, Host, Item
from .. import words
from . import places

GLYPHS = {
    "hermes": GLYPH,
    "approval": "\U000f0ecc",
    "question": "\U000f02d6",
    "alert": "\U000f0026",
    "job": "\U000f0150",
    "paused": "\U000f03e4",
    "terminal": "\U000f018d",
    "chat": "\U000f0369",
    "info": "\U000f02fd",
    "waiting": "\U000f0e47",
    "unguarded": "\U000f099e",
    "plus": "\U000f0415",
    "plug": "\U000f06a5",
    "news": "\U000f009c",
    "test": "\U000f009e",
    "phone": "\U000f011c",
    "more": "\U000f0140",
}
MAX_NEWS = 3  # until the user unfolds the rest

_TONES = {"waiting": "urgent", "working": "accent", "idle": ""}


class Row(NamedTuple):
    key: str
    title: str
    detail: str = ""
    note: str = ""
    glyph: str = ""
    tone: str = "dim"  # of the glyph: urgent, accent, dim or ""
    note_tone: str = "dim"
    lines: int = 1  # of the detail; with 0 the whole row wraps
    gauge: float | None = None  # the share of the context that is used
    go: list[str] = []  # the arguments of `hermes-harness` for Enter,
    dismiss: list[str] = []  # for x,
    new_here: list[str] = []  # and for N
    enter_hint: str = ""
    hints: list[str] = []  # of the other keys
    fold: str = ""  # it is shown only once this has been unfolded
    unfolds: str = ""  # and this row only until then


def hint(text: str) -> str:
    """Return a key's hint in a form that no line break parts."""
    return text.replace(" ", "\u00a0")


def _enter(action: str) -> str:
    return hint(f"↵ {action[:1].lower()}{action[1:]}")


def items(harness: Harness, now: float) -> list[Row]:
    """Return a row for each item. Several tasks are folded, since they could fill the panel."""
    shown = harness.shown_items()
    others = [_of_item(harness, item, now) for item in shown if item.kind != "kanban"]
    tasks = [_of_item(harness, item, now) for item in shown if item.kind == "kanban"]
    if len(tasks) < 2:
        return others + tasks
    details = words.shortened(", ".join(row.detail for row in tasks if row.detail), values.MAX_TEXT)
    return others + _folded(tasks, "tasks", Row("", f"{len(tasks)} tasks need you", details, tone="urgent"))


def failing_receivers(harness: Harness) -> list[Row]:
    rows = []
    for problem in harness.failing_receivers():
        detail = problem.hint if harness.private else f"{problem.message.partition(': ')[2]}. {problem.hint}"
        row = Row(f"test:{problem.source}", words.receiver_trouble(problem), detail.replace("`", ""), lines=4)
        rows.append(
            row._replace(glyph=GLYPHS["alert"], tone="urgent", enter_hint=_enter("send a test alert"))
        )
    return rows


def _of_item(harness: Harness, item: Item, now: float) -> Row:
    session = harness.session(item.host, item.profile, item.session_id)
    row = Row(
        key=item.id,
        title=joined(item.title, times(item.count), item.reason),
        detail=joined(places.label(harness, item.host, item.profile), item.detail),
        note=words.relative(item.since, now),
        glyph=GLYPHS.get(item.kind, GLYPHS["alert"]),
        tone="urgent",
        lines=1 if session else 2,
        go=["go", f"--item={item.id}"],
        dismiss=["hide", item.id],
        enter_hint=_enter(item.action),
        hints=[hint("x hide")],
    )
    if until := values.epoch(item.deadline or item.retry_at):
        left = countdown(until - now)
        row = row._replace(note=f"retry in {left}" if item.retry_at else f"{left} left", note_tone="")
    return _with_folder(row, session) if session and not item.host else row


def news(harness: Harness, now: float) -> list[Row]:
    rows = [
        Row(
            key=entry.id,
            title=entry.title,
            detail=joined(places.label(harness, entry.host, entry.profile), entry.detail),
            note=words.relative(entry.at, now),
            glyph=GLYPHS["news"],
            tone="accent",
            go=["go", f"--item={entry.id}"],
            dismiss=["read", entry.id],
            enter_hint=_enter(entry.action),
            hints=[hint("x read"), hint("m all read")],
        )
        for entry in harness.unread_news()
    ]
    if len(rows) <= MAX_NEWS + 1:
        return rows
    return rows[:MAX_NEWS] + _folded(rows[MAX_NEWS:], "news", Row("", words.left_out(len(rows) - MAX_NEWS)))


def _folded(rows: list[Row], name: str, cover: Row) -> list[Row]:
    """Return the rows behind a cover. That has the first one's key, so that the cursor stays on unfolding."""
    cover = cover._replace(key=rows[0].key, glyph=GLYPHS["more"], enter_hint=_enter("unfold"), unfolds=name)
    return [cover, *(row._replace(fold=name) for row in rows)]


def live(harness: Harness, now: float) -> list[Row]:
    """Return a row for each open session of all profiles and hosts, less those that an item holds up."""
    held_up = {(item.host, item.profile, item.session_id) for item in harness.shown_items()}
    placed = [
        (host, session)
        for host in [None, *harness.hosts]
        for session in (host or harness).sessions
        if session.activity in OPEN
        if words.activity(session) == "working"
        or (host and host.name, session.profile, session.id) not in held_up
    ]
    placed.sort(key=lambda pair: OPEN.index(pair[1].activity))
    return [_of_live_session(harness, host, session, now) for host, session in placed]


def _of_live_session(harness: Harness, host: Host | None, session: Session, now: float) -> Row:
    turn, context = session.turn, session.context
    detail = joined(
        f"{GLYPHS['unguarded']} yolo" if session.yolo else None,
        places.label(harness, host and host.name, session.profile),
        _folder(session),
        session.place or (None if session.cwd else session.surface),
        *words.marks(session),
        turn.tool if turn else None,
        f"{session.queued} queued" if session.queued else None,
        f"{words.tokens(context.tokens)} in context" if context and not context.limit else None,
    )
    row = _of_session(session, host)
    return row._replace(
        detail=detail,
        note=_live_note(session, now),
        note_tone="accent" if turn and turn.unseen else row.tone or "dim",
        gauge=context.tokens / context.limit if context and context.limit else None,
    )


def _live_note(session: Session, now: float) -> str:
    turn = session.turn
    if words.halt(session) or turn is None:
        return words.activity(session)
    if session.activity == "idle":
        return "done while away" if turn.unseen else words.activity(session)
    elapsed = now - (values.epoch(turn.since) or now + 1)
    return (
        f"{session.activity} {duration(elapsed)}" if turn.state in BUSY and elapsed >= 0 else session.activity
    )


def history(session: Session, host: Host | None, now: float, profile_note: str = "") -> Row:
    detail = joined(
        profile_note,
        _folder(session) or session.source,
        f"{words.tokens(session.tokens)} tokens" if session.tokens else None,
        words.short_cost(session.cost_usd, session.cost_partial) if session.cost_usd else None,
        session.model,
    )
    row = _of_session(session, host)
    note = words.activity(session) or words.relative(session.last_active_at, now)
    return row._replace(detail=detail, note=note, note_tone=row.tone)


def _of_session(session: Session, host: Host | None) -> Row:
    glyph = "terminal" if session.source in TERMINALS else "chat"
    action = "go there" if host or session.pid else "resume"
    row = Row(
        key=f"session:{host.name if host else ''}:{session.profile}:{session.id}",
        title=session.title,
        glyph=GLYPHS["waiting" if session.activity == "waiting" else glyph],
        tone="urgent" if words.halt(session) else _TONES.get(session.activity, "dim"),
        go=_go(f"--session={session.id}", session.profile, host),
        enter_hint=_enter("copy its command" if host and not host.has_hook else action),
    )
    return row if host else _with_folder(row, session)  # a host's folder is never opened here


def _with_folder(row: Row, session: Session) -> Row:
    if not session.cwd:
        return row
    new_here = ["new", f"--profile={session.profile}", f"--folder={session.cwd}"]
    return row._replace(new_here=new_here, hints=[*row.hints, hint("N new here")])


def _folder(session: Session) -> str:
    return (session.cwd or "").rstrip("/").rpartition("/")[2]


def _go(target: str, profile: str, host: Host | None) -> list[str]:
    return ["go", target, f"--profile={profile}", *([f"--host={host.name}"] if host else [])]


def job(listed: Job, host: Host | None, now: float) -> Row:
    due, last = words.relative(listed.next_run_at, now), listed.last_run
    began_at = values.epoch(listed.running_since)
    running = f"running for {duration(max(0, now - began_at))}" if began_at else None
    notes = {
        "failed": "undelivered" if listed.failure == "delivery" else "failed",
        "overdue": f"due {due}" if due else "no next run",
        "paused": "paused",
    }
    length = f" for {duration(last.seconds)}" if last and last.seconds else ""
    month_cost = words.short_cost(listed.month_cost_usd, listed.month_cost_partial)
    facts = joined(
        listed.schedule,
        f"ran {words.relative(last.at, now)}{length}" if last else None,
        None if last or running else "not run yet",
        f"next {due}" if listed.health == "failed" and due else None,
        f"{month_cost} this month" if listed.month_cost_usd else None,
    )
    tone = "urgent" if listed.health in ("failed", "overdue") and (host is None or host.fresh) else "dim"
    action = "show the last output" if not host else "go to the host" if host.has_hook else "say where it is"
    return Row(
        key=f"job:{listed.id}",
        title=listed.name,
        detail="\n".join(filter(None, [words.job_history(listed), facts, listed.error])),
        note=running or notes.get(listed.health, due),
        glyph=GLYPHS["paused" if listed.health == "paused" else "job"],
        tone=tone,
        note_tone="accent" if running else tone,
        lines=5,
        go=_go(f"--job={listed.id}", listed.profile, host),
        enter_hint=_enter(action),
    )


def costliest(machine: Harness | Host, host: Host | None) -> list[Row]:
    rows = []
    for index, top in enumerate(machine.usage.month.top if machine.usage.month else []):
        target = (
            f"--job={top.job_id}" if top.job_id else f"--session={top.session_id}" if top.session_id else ""
        )
        spent = f"{words.tokens(top.tokens)} tokens"
        row = Row(
            key=f"top:{top.profile}:{target or index}",
            title=joined(machine.profile_note(top.profile), top.title),
            note=spent if top.cost_usd is None else words.short_cost(top.cost_usd, top.cost_partial),
            glyph=GLYPHS["job" if top.job_id else "terminal"],
            note_tone="",
        )
        action = _enter("show the last output" if top.job_id else "go there")
        rows.append(row._replace(go=_go(target, top.profile, host), enter_hint=action) if target else row)
    return rows


def setup(harness: Harness) -> list[Row]:
    def of_note(note: Setup, title: str) -> Row:
        row = Row(note.id, title, note.detail, glyph=GLYPHS["plug"], tone="accent", lines=2)
        return row._replace(dismiss=["hide", note.id], hints=[hint("x hide")])

    rows = []
    if harness.setup and not harness.setup.hidden:
        own = of_note(harness.setup, harness.setup.title)
        opens_setup = own._replace(key="setup", enter_hint=_enter("open a terminal"))
        rows.append(opens_setup if harness.setup.needs_install else own)
    if harness.phone_offered and places.is_present(harness):
        offer = Setup(PHONE_OFFER_ID, "Get alerts on your phone", "For when you have left the desk.")
        row = of_note(offer, offer.title)
        rows.append(row._replace(key="phone", glyph=GLYPHS["phone"], enter_hint=_enter("open a terminal")))
    for host in harness.hosts:
        if host.setup and not host.setup.hidden:
            rows.append(of_note(host.setup, f"{host.setup.title} on {host.name}"))
    return rows


def problems(harness: Harness) -> list[Row]:
    failing = harness.failing_receivers()
    texts = [(problem.message, problem.hint) for problem in harness.problems if problem not in failing]
    texts += [
        (f"On {host.name}: {each.message}", each.hint) for host in harness.hosts for each in host.problems
    ]
    return [Row(f"problem:{index}", *text, glyph=GLYPHS["info"], lines=0) for index, text in enumerate(texts)]
