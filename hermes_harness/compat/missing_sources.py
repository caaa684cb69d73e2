"""Fills in what releases 1.0 and 1.1 do not say: an alert's sources, and which of them are unjudged."""

from ..alerts.findings.items import Item
from ..base.survey import Problem
from ..base.vocabulary import Kind
from ..hosts.merge import Report
from ..rules import sources
from ..rules.alerts.lifecycle import Alert, Memory, Provenance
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
    """Let a status end the alerts that an earlier release stored, or that came from its status.

    Their sources are not known, so the status must have read all that they can have come from. Those that it
    still raises get their true provenance from it instead.
    """
    is_starting = any(profile.gateway.starting for profile in harness.profiles)
    is_quiet = any(not host.fresh or host.problems for host in harness.hosts)
    lacks_hermes = not harness.here and not harness.hosts
    if is_quiet or lacks_hermes:
        return memory
    has_read_all = not harness.problems and not is_starting
    has_read_waits = "companion" not in [problem.source for problem in harness.problems]

    def filled(alert: Alert) -> Alert:
        is_known = alert.provenance and (alert.provenance.root or not harness.root)
        is_wait = alert.toast and alert.toast.stays
        if not is_known and (has_read_all or (is_wait and has_read_waits)):
            return alert._replace(provenance=Provenance(harness.root, []))
        return alert

    return memory._replace(
        alerts={each: filled(alert) for each, alert in memory.alerts.items()},
        hidden={each: filled(alert) for each, alert in memory.hidden.items()},
    )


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
