"""The Status section of the Now page: the shown place's gateway, model and nodes, and each other host."""

from typing import NamedTuple

from ...base import values
from ...base.words import duration, joined
from ...rules.gateways import Gateway
from ...rules.status_object import Host, Profile
from .. import words
from .places import Place, View

MAX_OFFLINE = 8


class Fact(NamedTuple):
    label: str
    value: str
    tone: str = ""
    detail: str = ""


def of(view: View, place: Place) -> list[Fact]:
    shown = (
        _of_host(place.host, place.profile, view.now) if place.host else _of_this_machine(view, place.profile)
    )
    others = [host for host in view.status.harness.hosts if host is not place.host]
    return shown + [_state_of(host, view.now) for host in others]


def host_state(host: Host, now: float) -> str:
    if host.fresh:
        return words.host_state(host)
    return f"{words.host_state(host)} for {duration(max(0, now - (values.epoch(host.received_at) or now)))}"


def _state_of(host: Host, now: float) -> Fact:
    return Fact(f"@{host.name}", host_state(host, now), "" if host.fresh else "dim")


def _of_host(host: Host, profile: Profile, now: float) -> list[Fact]:
    state = _state_of(host, now)
    facts = [state]
    if profile.paused and state.value != words.PAUSED:
        facts.append(Fact("Hermes", words.PAUSED, state.tone))
    facts += _of_gateway(profile.gateway)
    facts += [Fact("Model", profile.model, state.tone)] if profile.model else []
    return facts + ([Fact("Version", words.short_version(host.version), state.tone)] if host.version else [])


def _of_this_machine(view: View, profile: Profile) -> list[Fact]:
    status, harness = view.status, view.status.harness
    is_selected = profile.name == harness.profile
    recorded = f"From the record, {words.relative(harness.record_updated_at, view.now) or 'age unknown'}"
    facts = [Fact("Hermes", words.PAUSED)] if profile.paused else []
    facts += _of_gateway(profile.gateway)
    if model := status.active_model if is_selected else profile.model:
        facts.append(
            Fact("Model", model, detail=recorded if is_selected and harness.model_source == "record" else "")
        )
    if is_selected and harness.session_source == "record":
        facts.append(
            Fact("Session", status.current_session_title or status.current_session_id, detail=recorded)
        )
    facts += _of_nodes(view, recorded)
    return facts + ([Fact("Update", "Available", "accent")] if harness.update_available else [])


def _of_gateway(gateway: Gateway) -> list[Fact]:
    tone = "urgent" if gateway.fault or gateway.cause else "" if gateway.running else "dim"
    detail = gateway.exit_reason or (words.RESTART_GATEWAY if gateway.outdated else "")
    facts = [Fact("Gateway", words.gateway(gateway), tone, detail.replace("`", ""))]
    for platform in gateway.platforms:
        tone = "urgent" if platform.needs_attention else "" if platform.state == "connected" else "dim"
        facts.append(
            Fact(f"  {platform.name.capitalize()}", platform.state.capitalize(), tone, platform.error or "")
        )
    return facts


def _of_nodes(view: View, recorded: str) -> list[Fact]:
    status, source = view.status, view.status.harness.nodes_source
    if view.are_nodes_pending:
        return [Fact("Nodes", "Checking", "dim")]
    if source == "none":
        return [Fact("Nodes", "Unknown", "dim")] if status.hermes_node_available else []
    offline = [values.text(alias) for alias, node in status.nodes.items() if not node["online"]]
    names = ", ".join(offline[:MAX_OFFLINE] + ["…"] * (len(offline) > MAX_OFFLINE))
    detail = joined(recorded if source == "record" else None, f"Offline: {names}" if names else None)
    return [Fact("Nodes", words.nodes(status), detail=detail)]
