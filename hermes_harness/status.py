"""Gathers the facts, judges them by the rules, and assembles the status object."""

from typing import NamedTuple

from . import cache
from .base import values
from .base.environment import Environment
from .base.survey import Problem, Reading, Survey
from .probes import companion, hidden, home, install, kanban, nodes, profiles, record, units, update
from .rules import attention, causes, core, gateways, sessions, usage
from .rules.report import SCHEMA_VERSION, Harness, Profile, Status


class Facts(NamedTuple):
    selected: str
    homes: dict[str, home.Home]
    turns: list[companion.Turn]
    bell: companion.Bell | None
    tasks: list[kanban.BlockedTask]
    checks: list[update.Check]
    record: record.Record
    hidden: hidden.Hidden
    installed: bool
    version: str
    units: dict[str, units.Unit]
    has_node_program: bool
    nodes: nodes.Nodes | None
    problems: list[Problem]


class Verdicts(NamedTuple):
    profiles: dict[str, Profile]
    sessions: list[sessions.Session]
    items: list[attention.Item]
    usage: usage.Usage


def collect(
    survey: Survey,
    profile: str | None = None,
    *,
    skip_nodes: bool = False,
    asked_nodes: Reading[nodes.Nodes] | None = None,
) -> Status:
    """`asked_nodes` is an answer that the caller already has from hermes-node."""
    facts = gather(survey, profile, skip_nodes=skip_nodes, asked_nodes=asked_nodes)
    verdicts = judge(survey.env, facts)
    status = assemble(survey.env, facts, verdicts)
    lapsed = {item: since for item, since in facts.hidden.items() if causes.is_over(item, status.harness)}
    hidden.note_lapsed(survey.env, profiles.root(survey.env), lapsed)
    return status


def gather(
    survey: Survey, profile: str | None, *, skip_nodes: bool, asked_nodes: Reading[nodes.Nodes] | None
) -> Facts:
    env = survey.env
    root = profiles.root(env)
    folders, selected = profiles.gather(survey, profile)
    hermes = install.locate(env, root)

    # The commands are started first and waited for last, so that they run while the files are read.
    live_nodes = survey.adopt(asked_nodes) if asked_nodes else nodes.gather(survey, skip=skip_nodes)
    unit_states = units.gather(survey, folders, installed=hermes is not None)
    version = install.gather(survey, hermes)

    turns = companion.gather(survey, root)
    busy = [turn.session_id for turn in turns if sessions.worth_keeping(turn)]
    return Facts(
        selected=selected,
        homes=home.gather(survey, folders, usage.midnights(env.now), busy),
        turns=turns,
        bell=companion.bell(root),
        tasks=kanban.gather(survey, root),
        checks=update.gather(survey, root, folders[selected]),
        record=record.gather(survey),
        hidden=hidden.gather(survey, root),
        installed=hermes is not None,
        version=version.value or "",
        units=unit_states.value or {},
        has_node_program=nodes.program(env) is not None,
        nodes=live_nodes.value,
        problems=survey.problems(),  # last, when every source has been read
    )


def judge(env: Environment, facts: Facts) -> Verdicts:
    gateway_of = gateways.judge(env, facts.homes, facts.units)
    listed = sessions.join(env, facts.homes, facts.turns)
    items = [*attention.of_sessions(listed), *attention.of_tasks(facts.tasks, list(facts.homes))]
    for name, found in facts.homes.items():
        items += attention.of_gateway(name, gateway_of[name])
        items += attention.of_jobs(name, found.schedule)
        items += attention.of_scheduler(name, found.schedule, gateway_of[name], paused=found.paused)
    return Verdicts(
        profiles={name: _profile(found, gateway_of[name]) for name, found in facts.homes.items()},
        sessions=listed,
        items=attention.ranked(items, facts.hidden),
        usage=usage.total(usage.midnights(env.now), list(facts.homes.values())),
    )


def assemble(env: Environment, facts: Facts, verdicts: Verdicts) -> Status:
    selected = verdicts.profiles[facts.selected]
    model_source, model = core.model(selected.model, facts.record)
    session_source, session_id, session_title = core.session(verdicts.sessions, selected.name, facts.record)
    nodes_source, shown_nodes = core.nodes(facts.nodes, facts.record)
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
            state=attention.overall_state(facts.installed, verdicts.sessions, verdicts.items),
            nodes_source=nodes_source,
            model_source=model_source,
            session_source=session_source,
            record_updated_at=values.iso(facts.record.updated_at),
            profile=selected.name,
            paused=selected.paused,
            update_available=core.update_available(facts.checks, facts.version),
            bell=facts.bell,
            profiles=list(verdicts.profiles.values()),
            sessions=verdicts.sessions,
            usage=verdicts.usage,
            cron=[job for found in facts.homes.values() for job in found.schedule.jobs],
            attention=verdicts.items,
            own_bell=cache.bell(env),
        ),
    )


def _profile(found: home.Home, gateway: gateways.Gateway) -> Profile:
    return Profile(
        name=found.name,
        model=found.config.model,
        provider=found.config.provider,
        gateway=gateway,
        paused=found.paused,
        companion=found.companion,
    )
