"""Rules for a profile's gateway and its platforms."""

from collections.abc import Iterator

from ...base.redaction import gist
from ...probes.gateway import Traces
from ...probes.units import Unit
from ...rules import sources
from ...rules.gateways import Gateway
from ...rules.sources import Unjudged
from .items import Finding, Subject, moment

# For a gateway that has recorded no reason.
_DETAILS = {
    "start-failed": "Hermes recorded no reason.",
    "died": "Its process ended without shutting down.",
    "unit-failed": "See `hermes gateway status`.",
    "crash-loop": "It ends soon after each start.",
    "stalled": "Its process lives, but its heartbeat has stopped.",
    "not-restarted": "It exited in order to restart, and nothing has started it.",
    "start-stuck": "Its process lives, but its start has made no progress.",
    "no-store": "It runs, but cannot open state.db. See `hermes doctor`.",
}


def of_gateway(profile: str, gateway: Gateway, traces: Traces, unit: Unit) -> Iterator[Finding]:
    # A gateway that is starting may yet fail as the last one did.
    if traces.is_partial or gateway.running is None or gateway.starting:
        yield Unjudged(sources.key("gateway", profile))
    if not unit.is_known():
        yield Unjudged(sources.key("unit", profile))
    cause = gateway.cause or gateway.fault
    if cause is None:
        return
    # Each death or freeze is a new alert, but a start that keeps failing in the same way is not.
    episodes = {"died": moment(gateway.fault_at), "stalled": moment(gateway.fault_at), "crash-loop": ""}
    # Where there is no systemd, the unit is never known, and so must not keep the item from ending.
    topics = ["gateway", "unit"] if unit.is_known() else ["gateway"]
    yield Subject("gateway", profile, "gateway").item(
        cause,
        detail=gateway.exit_reason or _DETAILS[cause],
        sources=sources.in_profile(profile, *topics),
        episode=episodes.get(cause, gist(gateway.exit_reason)),
        since=gateway.fault_at,
    )


def of_platforms(profile: str, gateway: Gateway, traces: Traces) -> Iterator[Finding]:
    """`traces` are those of the gateway that serves the profile. Only a running one knows its platforms."""
    if traces.is_partial or not gateway.running or gateway.starting:
        yield Unjudged(sources.key("platforms", profile))
    for platform in gateway.platforms:
        own_key = sources.key("platform", profile, platform.name)
        if platform.needs_attention:
            yield Subject("platform", profile, platform.name).item(
                "down",
                in_title=platform.name.capitalize(),
                detail=platform.error or platform.state,
                sources=[*sources.in_profile(profile, "platforms"), own_key],
                episode=gist(platform.error),
            )
        elif platform.state != "connected":  # it is trying again
            yield Unjudged(own_key)
