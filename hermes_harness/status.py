"""Gathers the facts, judges them by the rules, and assembles the status object."""

import os
from collections.abc import Sequence

from . import cache
from .base import values
from .base.environment import Environment
from .base.survey import Problem, Reading, Survey
from .base.tuples import NamedTuple
from .base.vocabulary import NO_COMPANION_ID
from .probes import companion, home, install, kanban, nodes, profiles, record, state_db, units
from .probes.cron.jobs import Job
from .rules import caps, core_fields, gateways, schedule, sessions, setup, turns, usage
from .rules.alerts import attention, lifecycle
from .rules.alerts.items import Item
from .rules.status_object import SCHEMA_VERSION, Harness, Host, Profile, Status
from .store import hidden


class Facts(NamedTuple):
    selected: str
    folders: dict[str, str]
    homes: dict[str, home.Home]
    turns: list[companion.Turn]
    bell: companion.Bell | None
    tasks: list[kanban.BlockedTask]
    record: record.Record
    hidden: hidden.Hidden
    former_ids: set[str]
    unseen: list[str]
    installed: bool
    version: str
    commit: str | None
    units: dict[str, units.Unit]
    has_node_program: bool
    nodes: nodes.Nodes | None
    hosts: list[tuple[Host, list[Item]]]
    problems: list[Problem]


class Verdicts(NamedTuple):
    profiles: dict[str, Profile]
    sessions: list[sessions.Session]
    jobs: list[Job]
    items: list[Item]
    usage: usage.Usage


class Options(NamedTuple):
    profile: str | None = None
    skip_nodes: bool = False
    asked_nodes: Reading[nodes.Nodes] | None = None  # an answer that the caller already has from hermes-node
    keep: Sequence[str] = ()  # sessions to list however old they are
    sums: bool = True  # an act needs none, and they are slow until they are cached
    budget_usd: float | None = None


def collect(survey: Survey, options: Options) -> Status:
    facts = gather(survey, options)
    verdicts = judge(survey.env, facts, options.budget_usd)
    if facts.former_ids and verdicts.items:
        from .compat.former_ids import restored

        items = restored(survey.env, verdicts.items, facts.former_ids, facts.folders, facts.turns)
        verdicts = verdicts._replace(items=items)
    status = assemble(survey.env, facts, verdicts)
    lapsed = {item: since for item, since in facts.hidden.items() if lifecycle.is_over(item, status.harness)}
    hidden.note_lapsed(survey.env, profiles.root(survey.env), lapsed)
    return status._replace(harness=caps.applied(status.harness))


def gather(survey: Survey, options: Options) -> Facts:
    env = survey.env
    root = profiles.root(env)
    found = profiles.gather(survey, options.profile)
    hermes = install.locate(env, root)

    # The commands are started first and waited for last, so that they run while the files are read.
    asked_nodes = options.asked_nodes
    live_nodes = survey.adopt(asked_nodes) if asked_nodes else nodes.gather(survey, skip=options.skip_nodes)
    unit_reading = units.gather(survey, found.folders, installed=hermes is not None)
    version = install.gather(survey, hermes)

    reported = companion.gather(survey, root)
    request = state_db.Request(
        busy=[turn.session_id for turn in reported if turns.worth_keeping(turn)],
        asked=options.keep,
        midnights=usage.midnights(env.now) if options.sums else [],
    )
    homes = home.gather(survey, found, request)
    widget = hidden.gather_widget_memory(survey)
    hidden_ids = hidden.gather(survey, root, widget)
    needs_commit = any(check.commit for each in homes.values() for check in each.checks)
    return Facts(
        selected=found.selected,
        folders=found.folders,
        homes=homes,
        turns=reported,
        bell=companion.bell(root),
        tasks=kanban.gather(survey, root),
        record=record.gather(survey),
        hidden=hidden_ids,
        former_ids={*widget.hidden, *widget.notified} - {NO_COMPANION_ID},
        unseen=_unseen(survey) if any(turn.state == "finished" for turn in reported) else [],
        installed=hermes is not None,
        version=version.value or "",
        commit=install.commit(hermes) if needs_commit else None,
        units=_with_attempts(survey, unit_reading.value or {}, homes),
        has_node_program=nodes.program(env) is not None,
        nodes=live_nodes.value,
        hosts=_hosts(survey, hidden_ids) if os.path.lexists(env.hosts) else [],
        problems=survey.problems(),  # last, when every source has been read
    )


def judge(env: Environment, facts: Facts, budget_usd: float | None) -> Verdicts:
    gateway_of = gateways.judge(env, facts.homes, facts.units)
    listed = sessions.join(env, facts.homes, facts.turns, facts.unseen)
    items = [*attention.of_sessions(listed), *attention.of_tasks(facts.tasks, list(facts.homes))]
    jobs = []
    for name, found in facts.homes.items():
        items += attention.of_gateway(name, gateway_of[name])
        items += schedule.of_jobs(name, found.schedule)
        server = facts.homes[gateway_of[name].served_by or name]
        excused = found.paused or gateways.is_new(env, server.gateway)
        items += schedule.of_scheduler(env, name, found.schedule, gateway_of[name], excused=excused)
        jobs += schedule.listed(found.schedule, gateway_of[name])
    return Verdicts(
        profiles={name: _profile(found, gateway_of[name]) for name, found in facts.homes.items()},
        sessions=listed,
        jobs=jobs,
        items=items,
        usage=usage.total(env.now, list(facts.homes.values()), budget_usd),
    )


def assemble(env: Environment, facts: Facts, verdicts: Verdicts) -> Status:
    selected = verdicts.profiles[facts.selected]
    model_source, model = core_fields.model(selected.model, facts.record)
    session_source, session_id, session_title = core_fields.session(
        verdicts.sessions, selected.name, facts.record
    )
    nodes_source, shown_nodes = core_fields.nodes(facts.nodes, facts.record)
    hosts = [host for host, _ in facts.hosts]
    remote_items = [item for _, its_items in facts.hosts for item in its_items]
    items = attention.ranked(verdicts.items + remote_items, facts.hidden)
    # With Hermes in a container, there may be no `hermes` here.
    present = facts.installed or any(gateways.is_evident(each.gateway) for each in verdicts.profiles.values())
    here = attention.overall_state(present, verdicts.sessions, []) != "missing"
    all_sessions = verdicts.sessions + [session for host in hosts for session in host.sessions]
    checks = [check for found in facts.homes.values() for check in found.checks]
    return Status(
        foreign=facts.record.fields,
        installed=facts.installed,
        version=facts.version,
        gateway_state=selected.gateway.unit_state,
        active_model=model,
        current_session_id=session_id,
        current_session_title=session_title,
        hermes_node_available=facts.has_node_program,
        nodes=shown_nodes.entries,
        nodes_online=shown_nodes.online,
        nodes_total=shown_nodes.total,
        harness=Harness(
            schema_version=SCHEMA_VERSION,
            generated_at=values.iso(env.now),
            problems=facts.problems,
            state=attention.overall_state(here or any(host.fresh for host in hosts), all_sessions, items),
            nodes_source=nodes_source,
            model_source=model_source,
            session_source=session_source,
            record_updated_at=values.iso(facts.record.updated_at),
            profile=selected.name,
            paused=selected.paused,
            update_available=core_fields.update_available(checks, facts.version, facts.commit),
            bell=facts.bell,
            profiles=list(verdicts.profiles.values()),
            sessions=verdicts.sessions,
            usage=verdicts.usage,
            cron=verdicts.jobs,
            attention=items,
            setup=setup.note(list(facts.homes.values()), facts.hidden) if facts.installed else None,
            own_bell=cache.bell(env),
            here=here,
            hosts=hosts,
        ),
    )


def _hosts(survey: Survey, hidden_ids: hidden.Hidden) -> list[tuple[Host, list[Item]]]:
    from .rules.hosts import merge
    from .store import hosts

    return [
        merge.judge(name, delivery.report, delivery.received_at, survey.env.now, hidden_ids)
        for name, delivery in hosts.gather(survey).items()
        if delivery.report
    ]


def _unseen(survey: Survey) -> list[str]:
    from .store import notices

    found = notices.gather(survey)
    return found.unseen if found else []


def _with_attempts(
    survey: Survey, known: dict[str, units.Unit], homes: dict[str, home.Home]
) -> dict[str, units.Unit]:
    doubted = {
        name: unit
        for name, unit in known.items()
        if gateways.is_in_doubt(survey.env, homes[name].gateway, unit)
    }
    return known | units.gather_attempts(survey, doubted)


def _profile(found: home.Home, gateway: gateways.Gateway) -> Profile:
    return Profile(
        name=found.name,
        model=found.config.model,
        provider=found.config.provider,
        gateway=gateway,
        paused=found.paused,
        companion=found.companion,
        companion_outdated=found.companion_outdated,
        session_count=found.session_count(),
    )
