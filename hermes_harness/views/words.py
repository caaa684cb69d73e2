"""Provides the wording that the views share.

The text views give clock times, not ages, so that --watch prints nothing new while only time passes.
"""

import re
from collections import Counter
from datetime import datetime

from .. import board
from ..base import values
from ..base.survey import Problem
from ..base.vocabulary import Activity, Fault, HostState
from ..base.words import budget, cost, duration, forecast, joined, reason, retry, times
from ..probes.cron.jobs import Job
from ..probes.limits import Limit
from ..rules.coverage import Coverage, Setup
from ..rules.gateways import Gateway
from ..rules.sessions import Session
from ..rules.status_object import Harness, Host, Item, News, Status
from ..rules.usage import Day, ModelUsage, Month, ProfileUsage, ProjectUsage
from . import schedules

Spent = Day | ModelUsage | ProjectUsage | ProfileUsage | Month

RECENT_SESSIONS = 5
TRIES_IN_HEADLINE = 3

ITEMS = "Needs you"
NEWS = "While you were away"
COSTLIEST = "Costliest this month"
PAUSED = "Paused"
DUE = "due"
NO_MATCH = "No session matches."
RESTART_GATEWAY = "Run `hermes gateway restart` to load the installed version."

_COUNTED: tuple[board.LineState, ...] = ("waiting", "working", "done", "fault")
_HEADLINES: dict[HostState, str] = {
    "missing": "Not installed",
    "waiting": "Waiting for you",
    "working": "Working",
    "trouble": "Needs attention",
    "ready": "Ready",
    "unknown": "Quiet",
}
_FAULTS: dict[Fault, str] = {
    "start-failed": "Failed to start",
    "died": "Died",
    "unit-failed": "Service failed",
}
_CAUSES = {
    "crash-loop": "Keeps restarting",
    "stalled": "Frozen",
    "not-restarted": "Did not come back",
    "start-stuck": "Stuck starting",
    "no-store": "Cannot store sessions",
}
_ACTIVITIES: dict[Activity, str] = {"waiting": "waiting", "working": "working", "idle": "open"}
_HALTS: dict[str | None, str] = {
    "lost": "lost",
    "limit": "at its limit",
    "login": "needs a login",
    "rate-limited": "rate-limited",
    "silent": "silent",
}


def headline(harness: Harness, lines: list[board.Line] | None = None) -> str:
    """Return the counts of the board, such as "1 waiting, 2 working, 2 done", or else how Hermes stands."""
    if harness.state == "missing":
        return "Out of touch" if harness.hosts else _HEADLINES["missing"]
    lines = board.lines(harness) if lines is None else lines
    counts = Counter(line.state() for line in lines)
    counts["working"] = sum(line.is_working() for line in lines)  # even beside a fault
    failing = harness.failing_receivers()
    if harness.state != "ready":
        counts["fault"] += len(failing) + board.items_left_out(harness)
    counted = ", ".join(
        f"{counts[state]} {state}{'s' if state == 'fault' and counts[state] > 1 else ''}"
        for state in _COUNTED
        if counts[state]
    )
    if harness.state != "ready":
        return counted
    machines: list[Harness | Host] = [harness, *harness.hosts]
    if hitch := receiver_trouble(failing[0]) if failing else "" if harness.paused else _not_serving(machines):
        return joined(counted, hitch)
    calm = "Nothing new" if harness.attention else "Ready"  # all of its items are hidden
    stands = joined(counted, PAUSED if harness.paused else None) or calm
    return _with_unwatched(stands, [machine.coverage for machine in machines])


def _not_serving(machines: list[Harness | Host]) -> str:
    """Return why a gateway with no item does not serve, or ""."""
    for verdict in (profile.gateway for machine in machines for profile in machine.profiles):
        if verdict.draining:
            return "Gateway is draining"
        for platform in verdict.platforms:
            if platform.tries >= TRIES_IN_HEADLINE:
                return f"{platform.name.capitalize()} cannot connect"
    return ""


def receiver_trouble(problem: Problem) -> str:
    return "Pushes fail" if problem.source == "phone" else "The hook fails"


def what_to_do_if_missing(harness: Harness) -> str:
    if harness.hosts:
        return "No host is reporting. If one is on, read `journalctl --user -u hermes-host@NAME`."
    return "Install Hermes Agent from Omarchy's menu, under Install > AI, or put `hermes` on PATH."


def _with_unwatched(state: str, coverages: list[Coverage | None]) -> str:
    count = sum(max(0, coverage.open - coverage.watched) for coverage in coverages if coverage)
    return f"{state}, {count} not watched" if count else state


def items(harness: Harness) -> list[Item]:
    """Return the items that are not hidden, the waits first and by their deadlines."""
    return sorted(harness.shown_items(), key=board.urgency)


def item(shown: Item | News) -> str:
    title = f"{shown.title} in {shown.project}" if shown.project else shown.title
    title = f"{title} on {shown.host}" if shown.host else title
    return f"{title}: {shown.detail}" if shown.detail else title


def host_state(machine: Host) -> str:
    if machine.state != "ready":
        return _HEADLINES[machine.state]
    is_paused = all(profile.paused for profile in machine.profiles)
    return _not_serving([machine]) or _with_unwatched(PAUSED if is_paused else "Ready", [machine.coverage])


def host(machine: Host) -> str:
    since = "" if machine.fresh else f" since {when(machine.received_at)}"
    return f"On {machine.name}: {host_state(machine)}{since}"


def unwatched_note(machine: Harness | Host) -> Setup | None:
    """Return the note on what to do about a Hermes that is not watched, if there is one."""
    note, coverage = machine.setup, machine.coverage
    return note if note and not note.hidden and coverage and not coverage.is_complete() else None


def nodes(status: Status) -> str:
    return f"{status.nodes_online}/{status.nodes_total} online"


def short_version(version: str) -> str:
    """Return "v0.19.0" for "Hermes Agent v0.19.0 (2026.7.20)"."""
    return inert(shortened(re.sub(r" [(·].*", "", version.removeprefix("Hermes Agent ")), 20))


def item_note(shown: Item) -> str:
    time = f"until {datetime.fromisoformat(shown.deadline):%H:%M:%S}" if shown.deadline else when(shown.since)
    parts = [times(shown.count), reason(shown.reason), retry(values.epoch(shown.retry_at)) or time, shown.id]
    return ", ".join(filter(None, parts))


def gateway(verdict: Gateway) -> str:
    if verdict.cause in _CAUSES:
        return _CAUSES[verdict.cause]
    if verdict.draining:
        return "Draining"
    if verdict.running:
        running = "Running old code" if verdict.outdated else "Running"
        return f"{running}, shared with {verdict.served_by}" if verdict.served_by else running
    if verdict.fault:
        return _FAULTS[verdict.fault]
    if verdict.running is None:
        return "Unknown"
    return "Stopped" if verdict.unit_state == "stopped" else "Not running"


def gateway_with_platforms(verdict: Gateway) -> str:
    return ", ".join([gateway(verdict), *(f"{each.name} {each.state}" for each in verdict.platforms)])


def halt(session: Session) -> str:
    """Return a word for why the session's turn has halted, or ""."""
    turn = session.turn
    if turn and turn.state == "failed" and session.activity != "working":
        return _HALTS.get(turn.cause, "failed")
    return _HALTS.get(turn.cause, "") if turn and turn.state == "working" else ""


def activity(session: Session) -> str:
    return halt(session) or _ACTIVITIES.get(session.activity, "")


def marks(session: Session) -> list[str]:
    """Return what is worth knowing of an open session besides its activity."""
    goal = session.goal
    found = []
    if goal and goal.state in ("active", "paused"):
        progress = f" {goal.turns}/{goal.max_turns}" if goal.turns is not None and goal.max_turns else ""
        found.append(f"goal{progress}{' paused' if goal.state == 'paused' else ''}")
    if session.background:
        found.append(f"{session.background} in background")
    if session.watched is False:
        found.append("not watched")
    return found


def job_state(job: Job) -> str:
    if job.running_since:
        return f"running since {when(job.running_since)}"
    return "not run yet" if job.health == "ok" and not job.last_run else job.health


def job_history(job: Job) -> str:
    """Return a mark for each of the job's last runs, the oldest first, and its failures in a row."""
    run_marks = "".join("✓" if run.ok else "✗" for run in job.runs or [])
    failures = job.failures or 0
    return f"{run_marks} failed {failures} times in a row".strip() if failures > 1 else run_marks


def job_note(job: Job) -> str:
    last = job.last_run and f"{'ran' if job.last_run.ok else 'failed'} {when(job.last_run.at)}"
    due = job.next_run_at and f"due {when(job.next_run_at)}"
    spent = f"{cost(job.month_cost_usd, job.month_cost_partial)} this month" if job.month_cost_usd else None
    return ", ".join(
        filter(None, [job_history(job), schedules.in_words(job.schedule or ""), last, due, spent])
    )


def left_out(count: int) -> str:
    return f"and {count} more" if count > 0 else ""


def jobs_note(jobs: list[Job]) -> str:
    will_not_run = any(job.has_gateway is False and job.next_run_at for job in jobs)
    return "No gateway is running, so these will not run" if will_not_run else ""


def recent_sessions(machine: Harness | Host) -> list[Session]:
    """Return the most recent sessions, and any older ones that are waiting or working."""
    return [
        row
        for index, row in enumerate(machine.sessions)
        if index < RECENT_SESSIONS or row.activity in ("waiting", "working")
    ]


def session_note(machine: Harness | Host, session: Session) -> str:
    parts = [
        session.project,
        session.branch and f"on {session.branch}",
        machine.profile_note(session.profile),
        activity(session),
        session.place,
        *marks(session),
        when(session.last_active_at),
        cost(session.cost_usd, session.cost_partial) if session.cost_usd else None,
    ]
    return ", ".join(filter(None, parts))


def today(machine: Harness | Host) -> str:
    return spent(machine, machine.usage.days[-1])


def month(machine: Harness | Host) -> str:
    usage = machine.usage.month
    if usage is None:
        return "unknown"
    return joined(
        spent(machine, usage),
        f"{cost(usage.removed_usd, partial=False)} more was deleted" if usage.removed_usd else None,
        budget(usage.spent_usd(), lacks_a_price(usage), usage.budget_usd) if usage.budget_usd else None,
        forecast(usage.forecast_usd, lacks_a_price(usage)) if usage.forecast_usd else None,
    )


def costliest(machine: Harness | Host) -> list[str]:
    top = machine.usage.month.top if machine.usage.month and not machine.private else []
    return [
        f"{cost(each.cost_usd, each.cost_partial)}  {joined(machine.profile_note(each.profile), each.title)}"
        for each in top
    ]


def limit_percent(known: Limit) -> float | None:
    return 100 if known.source == "error" else known.used_percent


def limit_figures(known: Limit) -> list[str | None]:
    return [
        "reached" if known.source == "error" else None,
        None if known.used_percent is None else f"{known.used_percent:.0f}% used",
        None if known.remaining_usd is None else f"{cost(known.remaining_usd, partial=False)} left",
    ]


def limit(known: Limit) -> str:
    """Return a limit as a meter of ten cells, with its figures, its reset and its age."""
    percent = limit_percent(known)
    cells = round(min(100, percent or 0) / 10)
    figures = limit_figures(known)
    figures += [known.resets_at and f"resets {when(known.resets_at)}", known.at and f"as of {when(known.at)}"]
    meter = "" if percent is None else f"{'█' * cells}{'░' * (10 - cells)} "
    return f"{meter}{joined(known.provider, known.label)}: {', '.join(filter(None, figures))}"


def spent(machine: Harness | Host, part: Spent) -> str:
    if part.tokens is None:
        return "unknown"
    amount = f"about {part.tokens:,} tokens" if part.tokens else "0 tokens"
    if has_spent(part) and not machine.private:
        amount += f", {cost(part.cost_usd, part.cost_partial)}"
    return f"{amount} (incomplete)" if machine.usage.incomplete else amount


def has_spent(part: Spent) -> bool:
    """Return whether there is a cost to show. A provider that gives no counts has one, with no tokens."""
    return bool(part.tokens or part.cost_usd) or lacks_a_price(part)


def lacks_a_price(part: Spent) -> bool:
    return part.cost_partial or (part.tokens is not None and part.cost_usd is None)


def when(time: str | None) -> str:
    return datetime.fromisoformat(time).strftime("%b %-d %H:%M") if time else ""


def relative(time: str | None, now: float) -> str:
    moment = values.epoch(time)
    if moment is None:
        return ""
    seconds = moment - now
    if abs(seconds) < 60:
        return "in under 1m" if seconds > 5 else "just now"
    if seconds < 0:
        return f"{duration(-seconds)} ago"
    unit = 60 if seconds < 3600 else 3600 if seconds < 86_400 else 86_400
    return f"in {duration(round(seconds / unit) * unit)}"


def due(time: str | None, now: float) -> str:
    """Return when a job is to run, such as "in 2h"."""
    return DUE if (values.epoch(time) or now + 60) < now + 5 else relative(time, now)


def tokens(count: int) -> str:
    """Return a count in at most three digits, such as "12.3k"."""
    if count < 1000:
        return str(count)
    size, unit = (1e3, "k") if count < 999_500 else (1e6, "M") if count < 999.5e6 else (1e9, "B")
    amount = count / size
    return f"{amount:.{1 if amount < 99.95 else 0}f}".removesuffix(".0") + unit


def short_cost(usd: float | None, partial: bool) -> str:
    """Return a cost for a column of figures. "?" and "+" mark tokens that have no price."""
    return "?" if usd is None else cost(usd, partial=False) + "+" * partial


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def inert(text: str) -> str:
    """Return text that is safe in Omarchy's own labels, which read HTML before 4.0.2.

    An invisible word joiner breaks each tag and entity.
    """
    return text.replace("<", "<\u2060").replace("&", "&\u2060")
