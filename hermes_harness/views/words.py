"""Wording that the text and Waybar views share.

Times are given by the clock, not as an age: --watch prints nothing new while only time passes.
"""

from datetime import datetime

from ..rules.gateways import Gateway
from ..rules.report import Status
from ..rules.sessions import Session
from ..rules.usage import Usage

RECENT_SESSIONS = 5

_HEADLINES = {
    "missing": "Not installed",
    "waiting": "Waiting for you",
    "working": "Working",
    "trouble": "Needs attention",
    "ready": "Ready",
}


def headline(status: Status) -> str:
    harness = status.harness
    return "Paused" if harness.paused and harness.state == "ready" else _HEADLINES[harness.state]


def gateway(verdict: Gateway) -> str:
    if verdict.running:
        platforms = [f"{platform.name} {platform.state}" for platform in verdict.platforms]
        return ", ".join([f"running via {verdict.served_by}" if verdict.served_by else "running", *platforms])
    faults = {"start-failed": "failed to start", "died": "died", "unit-failed": "service failed"}
    return faults.get(verdict.fault or "", "unknown" if verdict.running is None else "not running")


def recent_sessions(status: Status) -> list[Session]:
    return [
        row
        for index, row in enumerate(status.harness.sessions)
        if index < RECENT_SESSIONS or row.activity in ("waiting", "working")
    ]


def session_note(status: Status, session: Session) -> str:
    activity = {"waiting": "waiting", "working": "working", "idle": "open"}.get(session.activity)
    return ", ".join(
        filter(None, [profile_note(status, session.profile), activity, when(session.last_active_at)])
    )


def profile_note(status: Status, profile: str) -> str:
    return profile if len(status.harness.profiles) > 1 else ""


def today(usage: Usage) -> str:
    day = usage.days[-1]
    if day.tokens is None:
        return "unknown"
    amount = f"{day.tokens:,} tokens"
    if day.tokens:
        cost = (
            "cost unknown"
            if day.cost_usd is None
            else f"${day.cost_usd:,.2f}{'+' if day.cost_partial else ''}"
        )
        amount = f"about {amount}, {cost}"
    return f"{amount} (some profiles unread)" if usage.incomplete else amount


def when(time: str | None) -> str:
    return datetime.fromisoformat(time).strftime("%b %-d %H:%M") if time else ""
