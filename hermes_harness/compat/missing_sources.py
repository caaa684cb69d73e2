"""Fills in what releases 1.0 and 1.1 do not say: an alert's sources, and which of them are unjudged."""

from ..base.survey import Problem
from ..base.vocabulary import Kind
from ..rules.alerts import sources
from ..rules.alerts.items import Item
from ..rules.alerts.lifecycle import Alerts, Memory, Provenance
from ..rules.hosts.merge import Report
from ..rules.status_object import Harness, Omitted, Profile

# The `source` of each problem that keeps those releases from seeing items of a kind.
_BLINDING: dict[Kind, tuple[str, ...]] = {
    "approval": ("companion",),
    "question": ("companion",),
    "turn": ("profiles", "companion", "sessions"),
    "gateway": ("profiles", "gateway", "systemctl"),
    "platform": ("profiles", "gateway"),
    "cron": ("profiles", "cron"),
    "kanban": ("kanban",),
}


def in_status(harness: Harness) -> Harness:
    """Return an earlier release's status with `sources` and `unjudged`."""
    items = [_with_sources(item) for item in harness.attention]
    unjudged = _unjudged(harness.problems, harness.profiles, harness.omitted)
    for host in harness.hosts:
        own = _unjudged(host.problems, host.profiles, host.omitted)
        unjudged += [sources.key("host", host.name, key) for key in own]
        unjudged += [] if host.fresh else [sources.key("host", host.name)]
    return harness._replace(attention=items, unjudged=unjudged)


def in_report(report: Report) -> Report:
    """Return a report that an earlier release sent or stored, with `sources` and `unjudged`."""
    return report._replace(
        attention=[_with_sources(item) for item in report.attention],
        unjudged=_unjudged(report.problems, report.profiles, report.omitted),
    )


def in_memory(memory: Memory, harness: Harness) -> Memory:
    """Let a status that has read everything end the alerts that an earlier release stored.

    Those that the status still raises get their true provenance from it instead.
    """
    is_starting = any(profile.gateway.starting for profile in harness.profiles)
    is_quiet = any(not host.fresh or host.problems for host in harness.hosts)
    lacks_hermes = not harness.here and not harness.hosts
    if harness.problems or is_starting or is_quiet or lacks_hermes:
        return memory

    def filled(alerts: Alerts) -> Alerts:
        no_sources = Provenance(harness.root, [])
        return {
            each: alert._replace(provenance=alert.provenance or no_sources) for each, alert in alerts.items()
        }

    return memory._replace(alerts=filled(memory.alerts), hidden=filled(memory.hidden))


def _with_sources(item: Item) -> Item:
    keys = [sources.key(item.kind), sources.key(item.kind, item.profile)]
    return item._replace(sources=sources.on_host(item.host, keys))


def _unjudged(problems: list[Problem], profiles: list[Profile], omitted: Omitted) -> list[str]:
    keys = []
    for kind, blinding in _BLINDING.items():
        if omitted.problems or (omitted.attention and "companion" not in blinding):
            keys.append(sources.key(kind))
        for problem in problems:
            if problem.source in blinding:
                keys.append(sources.key(kind, problem.profile) if problem.profile else sources.key(kind))
        if "gateway" in blinding:
            keys += [sources.key(kind, profile.name) for profile in profiles if profile.gateway.starting]
    return keys
