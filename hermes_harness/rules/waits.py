"""How long Hermes waits for a person, and whether a wait ran out. No hook says either."""

from ..base import values
from ..probes.companion import Turn, Waited
from ..probes.config import Config
from ..probes.home import Home

MISSED_NEWS_SECONDS = 24 * 3600
SLACK_SECONDS = 0.25
EXPIRY_SECONDS = 5  # after a deadline, by which Hermes has surely given up


def allowed(kind: str, surface: str | None, home: Home) -> float | None:
    """In seconds.

    None if there is no limit, or if it is a default that this release of Hermes may not have.
    """
    release = home.state_db.release if home.state_db else None
    if kind == "password":
        return 45 if surface == "cli" else None
    if kind == "approval":
        seconds = _first(home.config.approval_timeout, {19: 60, 22: 300}.get(release or 0))
    else:
        seconds = _for_a_question(home.config, surface, release)
    return seconds if seconds and seconds > 0 else None


def has_expired(deadline: str | None, now: float) -> bool:
    return now > (values.epoch(deadline) or now) + EXPIRY_SECONDS


def missed(turns: list[Turn], home: Home, now: float, last_message_at: float | None) -> Waited | None:
    """The latest wait that ran out since the session's last prompt."""
    own = max((turn for turn in turns if turn.is_own()), key=lambda turn: turn.started_at, default=None)
    if own is None:
        return None
    # The prompt may have come in a process whose state has been swept away.
    if own.closed_at and (last_message_at or 0) > own.closed_at + 1:
        return None
    ran_out = [
        waited
        for waited in own.waited
        if now - waited.since < MISSED_NEWS_SECONDS
        and _ran_out(waited, allowed(waited.kind, own.holder.surface, home))
    ]
    return max(ran_out, key=lambda waited: waited.since, default=None)


def _ran_out(waited: Waited, seconds: float | None) -> bool:
    """The CLI of 0.19 reports a timeout as a denial."""
    return waited.timed_out or (seconds is not None and waited.seconds >= seconds - SLACK_SECONDS)


def _for_a_question(config: Config, surface: str | None, release: int | None) -> float | None:
    elsewhere = _first(config.agent_clarify_timeout, 3600)
    if release == 22:
        return _first(config.clarify_timeout, elsewhere)
    if release != 19:
        return None
    if surface == "cli":
        return _first(config.clarify_timeout, 120)
    return 300 if surface in ("tui", "desktop") else elsewhere


def _first(configured: float | None, default: float | None) -> float | None:
    return default if configured is None else configured
