"""The panel's selectable rows, and those of History, Usage and Jobs."""

from typing import NamedTuple

from ...base import values
from ...base.vocabulary import GLYPH, TERMINALS
from ...base.words import duration, joined
from ...probes.cron.jobs import Job
from ...rules.sessions import Session
from ...rules.status_object import Harness, Host
from ...rules.usage import Month
from .. import schedules, words

GLYPHS = {
    "hermes": GLYPH,
    "waiting": "\U000f0e47",
    "fault": "\U000f0026",
    "working": "\U000f01d8",
    "done": "\U000f012c",
    "news": "\U000f009c",
    "open": "\U000f018d",
    "branch": "\U000f062c",
    "job": "\U000f0150",
    "paused": "\U000f03e4",
    "chat": "\U000f0369",
    "info": "\U000f02fd",
    "unguarded": "\U000f099e",
    "plug": "\U000f06a5",
    "phone": "\U000f011c",
    "more": "\U000f0140",
}

_TONES = {"waiting": "urgent", "working": "accent", "idle": ""}


class Row(NamedTuple):
    key: str
    title: str
    detail: str = ""
    note: str = ""  # beside the title
    doing: str = ""  # a line between the title and the detail
    aside: str = ""  # at the end of that line
    lead: str = ""  # the project, before the detail
    glyph: str = ""
    tone: str = "dim"  # of the glyph and of `doing`: urgent, accent, dim or ""
    note_tone: str = "dim"
    aside_tone: str = "dim"
    lines: int = 1  # of the detail; with 0 the whole row wraps
    at: float = 0  # its time, by which History is sorted
    is_marked: bool = False  # `go` would visit it
    go: list[str] = []  # the arguments of `hermes-harness` for Enter,
    restore: list[str] = []  # for an Enter that stays in the panel,
    dismiss: list[str] = []  # for x,
    new_here: list[str] = []  # and for N
    enter_hint: str = ""
    hints: list[str] = []  # of the other keys
    is_folded: bool = False  # it is shown only after Enter on the row that unfolds,
    unfolds: bool = False  # and that row only until then


def hint(text: str) -> str:
    """Return a key's hint in a form that no line break parts."""
    return text.replace(" ", "\u00a0")


def enter(action: str) -> str:
    return hint(f"↵ {action[:1].lower()}{action[1:]}")


def branch(name: str | None) -> str:
    return f"{GLYPHS['branch']} {name}" if name else ""


def history(session: Session, host: Host | None, now: float, profile_note: str = "") -> Row:
    detail = joined(
        branch(session.branch),
        profile_note,
        None if session.project else session.source,
        f"{words.tokens(session.tokens)} tokens" if session.tokens else None,
        words.short_cost(session.cost_usd, session.cost_partial) if session.cost_usd else None,
        session.model,
    )
    row = of_session(session, host)
    note = words.activity(session) or words.relative(session.last_active_at, now)
    at = values.epoch(session.last_active_at) or 0
    return row._replace(detail=detail, note=note, note_tone=row.tone, at=at)


def of_session(session: Session, host: Host | None) -> Row:
    action = "go there" if host or session.pid else "resume"
    row = Row(
        key=session_key(host and host.name, session.profile, session.id),
        title=session.title,
        lead=session.project or "",
        glyph=GLYPHS["open" if session.source in TERMINALS else "chat"],
        tone="urgent" if words.halt(session) else _TONES.get(session.activity, "dim"),
        go=_go(f"--session={session.id}", session.profile, host),
        enter_hint=enter("copy its command" if host and not host.has_hook else action),
    )
    if host or not session.cwd:  # a host's folder is never opened here
        return row
    new_here = ["new", f"--profile={session.profile}", f"--folder={session.cwd}"]
    return row._replace(new_here=new_here, hints=[hint("N new here")])


def session_key(host: str | None, profile: str, session_id: str) -> str:
    return f"session:{host or ''}:{profile}:{session_id}"


def _go(target: str, profile: str, host: Host | None) -> list[str]:
    return ["go", target, f"--profile={profile}", *([f"--host={host.name}"] if host else [])]


def job(listed: Job, host: Host | None, now: float) -> Row:
    due, last = words.due(listed.next_run_at, now), listed.last_run
    began_at = values.epoch(listed.running_since)
    running = f"running for {duration(max(0, now - began_at))}" if began_at else None
    notes = {
        "failed": "undelivered" if listed.failure == "delivery" else "failed",
        "overdue": f"due {words.relative(listed.next_run_at, now)}" if due else "no next run",
        "paused": "paused",
    }
    length = f" for {duration(last.seconds)}" if last and last.seconds else ""
    month_cost = words.short_cost(listed.month_cost_usd, listed.month_cost_partial)
    facts = joined(
        schedules.in_words(listed.schedule or ""),
        f"ran {words.relative(last.at, now)}{length}" if last else None,
        None if last or running else "not run yet",
        (due if due == words.DUE else f"next {due}") if listed.health == "failed" and due else None,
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
        enter_hint=enter(action),
    )


def costliest(month: Month | None, host: Host | None) -> list[Row]:
    if month is None:
        return []
    rows = []
    has_several_profiles = len({top.profile for top in month.top}) > 1
    for index, top in enumerate(month.top):
        target = (
            f"--job={top.job_id}" if top.job_id else f"--session={top.session_id}" if top.session_id else ""
        )
        spent = f"{words.tokens(top.tokens)} tokens" if top.tokens else "unknown"
        cost = words.short_cost(top.cost_usd, top.cost_partial) + "*" * top.own_prices
        row = Row(
            key=f"top:{top.profile}:{target or index}",
            title=joined(top.title, top.profile if has_several_profiles else None),
            note=spent if top.cost_usd is None else cost,
            glyph=GLYPHS["job" if top.job_id else "open"],
            note_tone="",
        )
        action = enter("show the last output" if top.job_id else "go there")
        rows.append(row._replace(go=_go(target, top.profile, host), enter_hint=action) if target else row)
    return rows


def problems(harness: Harness) -> list[Row]:
    failing = harness.failing_receivers()
    texts = [(problem.message, problem.hint) for problem in harness.problems if problem not in failing]
    texts += [
        (f"On {host.name}: {each.message}", each.hint) for host in harness.hosts for each in host.problems
    ]
    return [Row(f"problem:{index}", *text, glyph=GLYPHS["info"], lines=0) for index, text in enumerate(texts)]
