"""Lists the limits that are known, and chooses whose provider is asked for more."""

from collections.abc import Iterator

from ..base import values
from ..probes.home import Home
from ..probes.limits import MAX_LIMITS, Limit, Refusal

MAX_ASKED = 4


def listed(now: float, homes: list[Home], reported: list[Limit]) -> list[Limit]:
    """Return the limits that Hermes has run into, and then those that are reported."""
    reached = [limit for home in homes for limit in _reached(now, home)]
    return [*reached, *reported][:MAX_LIMITS]


def profiles_to_ask(homes: dict[str, Home], selected: str) -> list[str]:
    """Return one profile for each provider, beginning with the selected one."""
    by_provider = {homes[selected].config.provider: selected}
    for home in homes.values():
        if home.config.provider:
            by_provider.setdefault(home.config.provider, home.name)
    return list(by_provider.values())[:MAX_ASKED]


def _reached(now: float, home: Home) -> Iterator[Limit]:
    """Yield each provider's latest refusal, until its time has come."""
    messages = home.state_db.last_messages.values()
    refusals = [Refusal(each.provider, each.at, each.resets_at) for each in messages if each.resets_at]
    refusals += [home.nous_refusal] if home.nous_refusal else []
    latest = {each.provider: each for each in sorted(refusals, key=lambda each: each.at)}
    for provider, at, resets_at in latest.values():
        if resets_at > now:
            yield Limit(
                home.name, provider, "Rate limit", values.iso(at), "error", resets_at=values.iso(resets_at)
            )
