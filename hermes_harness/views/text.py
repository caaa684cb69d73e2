"""A compact summary for a terminal. Every string in the status is already free of control characters."""

from collections.abc import Iterator

from ..rules.report import Status
from . import words

_BOLD, _DIM, _RED, _YELLOW, _CYAN = "1", "2", "31", "33", "36"
_STATE_COLOURS = {"missing": _DIM, "waiting": _RED, "working": _CYAN, "trouble": _YELLOW, "ready": _BOLD}


def render(status: Status, *, colour: bool) -> str:
    def paint(code: str, text: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if colour else text

    def noted(text: str, note: str) -> str:
        return f"  {text}  {paint(_DIM, f'({note})')}" if note else f"  {text}"

    harness = status.harness
    sections = {
        "Needs you": [
            noted(f"{paint(_RED, item.title)}: {item.detail}", words.profile_note(status, item.profile))
            for item in harness.attention
        ],
        "Status": [f"  {paint(_DIM, label.ljust(8))} {value}" for label, value in _facts(status)],
        "Sessions": [
            noted(row.title, words.session_note(status, row)) for row in words.recent_sessions(status)
        ],
        "Scheduled": [
            noted(
                f"{job.name}: {job.health}", f"due {words.when(job.next_run_at)}" if job.next_run_at else ""
            )
            for job in harness.cron
        ],
        "Problems": [f"  {problem.message}\n    {paint(_DIM, problem.hint)}" for problem in harness.problems],
    }
    lines = [f"{status.version or 'Hermes'}: {paint(_STATE_COLOURS[harness.state], words.headline(status))}"]
    for title, rows in sections.items():
        lines += [paint(_BOLD, title), *rows] if rows else []
    return "\n".join(lines)


def _facts(status: Status) -> Iterator[tuple[str, str]]:
    harness = status.harness
    recorded = f" (from the record of {words.when(harness.record_updated_at)})"
    if not status.installed:
        return
    if len(harness.profiles) > 1:
        yield "Profile", harness.profile
    yield (
        "Gateway",
        words.gateway(next(row.gateway for row in harness.profiles if row.name == harness.profile)),
    )
    if status.active_model:
        yield "Model", status.active_model + (recorded if harness.model_source == "record" else "")
    if harness.nodes_source != "none":
        online = f"{status.nodes_online}/{status.nodes_total} online"
        yield "Nodes", online + (recorded if harness.nodes_source == "record" else "")
    yield "Today", words.today(harness.usage)
    if harness.paused:
        yield "Paused", "yes"
    if harness.update_available:
        yield "Update", "available"
