"""Works out how long Hermes waits for a person, and whether a wait ran out. No hook says either."""

from ..probes.companion import Turn, Waited
from ..probes.config import Config
from ..probes.home import Home
from .turns import latest_own

MISSED_NEWS_SECONDS = 24 * 3600
# How much shorter or longer than the time allowed a wait that ran out may seem.
EARLY_SECONDS = 0.25
LATE_SECONDS = 3

# The seconds that Hermes waits for each kind of secret, in the classic CLI and in the TUI.
_FOR_A_SECRET: dict[str | None, dict[str | None, int]] = {
    "sudo": {"cli": 45, "tui": 120},
    "skill secret": {"cli": 120, "tui": 300},
    "vault unlock": {"cli": 120, "tui": 120},
    "vault login": {"cli": 180, "tui": 180},
    "connection": {"cli": 300, "tui": 300},
}


def allowed(kind: str, reason: str | None, surface: str | None, home: Home) -> float | None:
    """Return the seconds that Hermes waits, going by the present config. `reason` is the wait's label.

    None if there is no limit, or if it is a default that this release of Hermes may not have.
    """
    release = home.state_db.release if home.state_db else None
    if kind == "password":
        return _FOR_A_SECRET.get(reason or "sudo", {}).get(surface)
    if reason == "file edit" and release == 19:
        return 60
    if kind == "approval":
        seconds = _or_default(home.config.approval_timeout, {19: 60, 22: 300}.get(release or 0))
    else:
        seconds = _for_a_question(home.config, surface, release)
    return seconds if seconds and seconds > 0 else None


def missed(turns: list[Turn], home: Home, now: float, last_message_at: float | None) -> Waited | None:
    """Return the latest wait that ran out since the session's last prompt."""
    own = latest_own(turns)
    if own is None:
        return None
    # The prompt may have come in a process whose state has been swept away.
    if own.closed_at and (last_message_at or 0) > own.closed_at + 1:
        return None
    ran_out = [
        waited
        for waited in own.waited
        if now - waited.since < MISSED_NEWS_SECONDS
        and _ran_out(waited, allowed(waited.kind, waited.reason, own.holder.surface, home))
    ]
    return max(ran_out, key=lambda waited: waited.since, default=None)


def _ran_out(waited: Waited, seconds: float | None) -> bool:
    """Return whether Hermes said so, or the wait lasted just the time allowed.

    The CLI of 0.19 reports a timeout as a denial. A wait that lasted longer was under another limit.
    """
    if waited.timed_out:
        return True
    return seconds is not None and -EARLY_SECONDS <= waited.seconds - seconds <= LATE_SECONDS


def _for_a_question(config: Config, surface: str | None, release: int | None) -> float | None:
    elsewhere = _or_default(config.agent_clarify_timeout, 3600)
    if release == 22:
        return _or_default(config.clarify_timeout, elsewhere)
    if release != 19:
        return None
    if surface == "cli":
        return _or_default(config.clarify_timeout, 120)
    return 300 if surface in ("tui", "desktop") else elsewhere


def _or_default(configured: float | None, default: float | None) -> float | None:
    return default if configured is None else configured
