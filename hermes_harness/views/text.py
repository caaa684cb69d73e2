"""Renders the status as a compact summary for a terminal.

Nothing is escaped here, since every string in the status is already free of control characters.
"""

from collections.abc import Iterator

from ..base.vocabulary import State
from ..base.words import joined
from ..rules.status_object import Harness, Host, Status
from . import words

_BOLD, _DIM, _RED, _YELLOW, _CYAN = "1", "2", "31", "33", "36"
_STATE_COLOURS: dict[State, str] = {
    "missing": _DIM,
    "waiting": _RED,
    "working": _CYAN,
    "trouble": _YELLOW,
    "ready": _BOLD,
}


def line(status: Status) -> str:
    """Return one short line for tmux or a prompt. Those might evaluate it, so it has no user's text."""
    return f"Hermes: {words.headline(status.harness)}"


def render(status: Status, *, colour: bool) -> str:
    def paint(code: str, text: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if colour else text

    def with_note(text: str, note: str) -> str:
        return f"  {text}  {paint(_DIM, f'({note})')}" if note else f"  {text}"

    harness = status.harness
    sections = {
        words.ITEMS: [
            with_note(words.item(item._replace(title=paint(_RED, item.title))), words.item_note(item))
            for item in words.items(harness)
        ],
        words.NEWS: [
            with_note(words.item(entry), f"{words.when(entry.at)}, {entry.id}")
            for entry in harness.unread_news()
        ],
        "Hidden": [with_note(words.item(item), item.id) for item in harness.attention if item.hidden],
        "Setup": _setup(harness),
        "Status": [f"  {paint(_DIM, label.ljust(8))} {value}" for label, value in _local_facts(status)],
        "Limits": [f"  {words.limit(each)}" for each in harness.limits],
        words.COSTLIEST: [f"  {row}" for row in words.costliest(harness)],
        "Sessions": [
            with_note(row.title, words.session_note(harness, row)) for row in words.recent_sessions(harness)
        ],
        "Scheduled": [
            with_note(f"{job.name}: {words.job_state(job)}", words.job_note(job)) for job in harness.cron
        ],
        "Problems": [f"  {problem.message}\n    {paint(_DIM, problem.hint)}" for problem in harness.problems],
    }
    footers = {
        words.ITEMS: [words.left_out(harness.omitted.attention)],
        "Scheduled": [words.left_out(harness.omitted.cron), *_job_notes(harness)],
        "Problems": [words.left_out(harness.omitted.problems)],
    }
    for title, notes in footers.items():
        sections[title] += [f"  {paint(_DIM, note)}" for note in notes if note]
    lines = [f"{status.version or 'Hermes'}: {paint(_STATE_COLOURS[harness.state], words.headline(harness))}"]
    if harness.state == "missing":
        lines.append(f"  {words.what_to_do_if_missing(harness)}")
    for title, rows in sections.items():
        lines += [paint(_BOLD, title), *rows] if rows else []
    for host in harness.hosts:
        lines.append(paint(_BOLD if host.fresh else _DIM, words.host(host)))
        lines += [f"  {paint(_DIM, label.ljust(8))} {value}" for label, value in _host_facts(host)]
    return "\n".join(lines)


def matches(harness: Harness) -> str:
    """Return a line for each session that a search has found. It starts with the id that `go` takes."""
    lines = [f"{row.id}  {row.title}  ({words.session_note(harness, row)})" for row in harness.sessions]
    if harness.problems:
        return "\n".join([*lines, "Not everything could be searched."])
    return "\n".join(lines) or words.NO_MATCH


def _setup(harness: Harness) -> list[str]:
    note = harness.setup
    if note is None or note.hidden:
        return []
    remedy = "Run `hermes-companion install --enable`, or" if note.needs_install else "To hide this, run"
    return [f"  {note.title}. {note.detail}", f"  {remedy} `hermes-harness hide {note.id}`."]


def _job_notes(harness: Harness) -> Iterator[str]:
    for profile in harness.profiles:
        if note := words.jobs_note([job for job in harness.cron if job.profile == profile.name]):
            yield joined(note, harness.profile_note(profile.name))


def _local_facts(status: Status) -> Iterator[tuple[str, str]]:
    harness = status.harness
    if not harness.here:
        return
    recorded = f" (from the record of {words.when(harness.record_updated_at)})"
    gateway = next(row.gateway for row in harness.profiles if row.name == harness.profile)
    if len(harness.profiles) > 1:
        yield "Profile", harness.profile
    yield "Gateway", words.gateway_with_platforms(gateway)
    if gateway.outdated:
        yield "", words.RESTART_GATEWAY
    if status.active_model:
        yield "Model", status.active_model + (recorded if harness.model_source == "record" else "")
    if harness.nodes_source != "none":
        yield "Nodes", words.nodes(status) + (recorded if harness.nodes_source == "record" else "")
    yield from _usage_facts(harness)
    month = harness.usage.month
    for own in month.profiles if month and len(harness.profiles) > 1 else []:
        if own.name == harness.profile:
            yield "", f"{own.name} alone: {words.spent(harness, own)}"
    if harness.paused:
        yield words.PAUSED, "yes"
    if harness.update_available:
        yield "Update", "available"


def _usage_facts(machine: Harness | Host) -> Iterator[tuple[str, str]]:
    whose = "all profiles: " if len(machine.profiles) > 1 else ""
    yield "Today", whose + words.today(machine)
    yield "Month", whose + words.month(machine)


def _host_facts(host: Host) -> Iterator[tuple[str, str]]:
    """Yield the (label, value) rows of a host."""
    if not host.fresh:  # its old figures would be mistaken for current ones
        return
    for profile in host.profiles:
        gateway = words.gateway_with_platforms(profile.gateway)
        yield "Gateway", joined(gateway, host.profile_note(profile.name))
    yield from _usage_facts(host)
    for each in host.limits:
        yield "Limit", words.limit(each)
    for row in words.recent_sessions(host):
        yield "Session", f"{row.title}  ({words.session_note(host, row)})"
    for job in host.cron:
        yield "Job", joined(f"{job.name}: {words.job_state(job)}", words.job_note(job))
    for problem in host.problems:
        yield "Problem", problem.message
    if host.setup and not host.setup.hidden:
        yield "Setup", f"{host.setup.title} there. {host.setup.detail}  ({host.setup.id})"
