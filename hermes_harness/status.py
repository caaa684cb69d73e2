"""Runs the probes and assembles the status object."""

from typing import Any, NamedTuple

from . import attention, gateways, record, safe_io, sessions, usage, values
from .facts import ProfileFacts
from .probes import companion, install, kanban, nodes, profiles, units, update
from .probes.cron import Job
from .survey import Problem, Reading, Survey

SCHEMA_VERSION = 1


class Profile(NamedTuple):
    name: str
    model: str | None
    provider: str | None
    gateway: gateways.Gateway
    paused: bool
    companion: str


class Bell(NamedTuple):
    path: str
    installed_at: float


class Harness(NamedTuple):
    schema_version: int
    generated_at: str | None
    problems: list[Problem]
    state: str
    nodes_source: str
    model_source: str
    session_source: str
    record_updated_at: str | None
    profile: str
    paused: bool
    update_available: bool | None
    bell: Bell | None
    profiles: list[Profile]
    sessions: list[sessions.Session]
    usage: usage.Usage
    cron: list[Job]
    attention: list[attention.Item]


class Status(NamedTuple):
    foreign: dict[str, Any]  # the record, whose fields lie beneath these
    installed: bool
    version: str
    gateway_state: str
    active_model: str
    current_session_id: str
    current_session_title: str
    hermes_node_available: bool
    nodes: dict[str, dict[str, Any]]
    nodes_online: int
    nodes_total: int
    harness: Harness


def collect(
    survey: Survey,
    profile: str | None = None,
    *,
    skip_nodes: bool = False,
    asked_nodes: Reading[nodes.Nodes] | None = None,
) -> Status:
    """`asked_nodes` is an answer that the caller already has from hermes-node."""
    env = survey.env
    root = profiles.root(env)
    homes, selected = profiles.discover(survey, profile)
    hermes = install.locate(env, root)
    node_program = env.program("hermes-node") or ""

    # Commands and databases are started first, and waited for only where their value is used.
    live_nodes = (
        survey.adopt(asked_nodes)
        if asked_nodes
        else survey.start(nodes.SOURCE, nodes.read, "" if skip_nodes else node_program)
    )
    unit_states = survey.start(units.SOURCE, units.read, (hermes and env.program("systemctl")) or "", homes)
    version = survey.start(install.SOURCE, install.read_version, *(hermes or ("", None)))
    turns = _turns(survey, root)
    midnights = usage.midnights(env.now)
    busy = [turn.session_id for turn in turns if sessions.worth_keeping(turn)]
    facts = {name: ProfileFacts(survey, name, home, midnights, busy) for name, home in homes.items()}
    tasks = _blocked_tasks(survey, root)
    checks = _update_checks(survey, [root, homes[selected]])
    recorded = survey.read(record.SOURCE, record.read, record.path(env)).value or record.Record({})

    verdicts = gateways.judge(env, facts, unit_states.value or {})
    listed = sessions.join(env, facts, turns)
    items = [*attention.of_sessions(listed), *attention.of_tasks(tasks, list(homes))]
    for name, found in facts.items():
        items += attention.of_gateway(name, verdicts[name])
        items += attention.of_jobs(name, found.jobs, found.ticker, verdicts[name], found.paused)

    latest = next(((row.id, row.title) for row in listed if row.profile == selected), None)
    recorded_pair = (recorded.session_id, recorded.session_title)
    session_source, session = _first(record=any(recorded_pair) and recorded_pair, live=latest)
    model_source, model = _first(live=facts[selected].config.model, record=recorded.model)
    nodes_source, shown_nodes = _first(live=live_nodes.value, record=recorded.nodes)
    session_id, session_title = session or ("", "")
    node_entries, online, total = shown_nodes or nodes.Nodes.counted({})
    return Status(
        foreign=recorded.fields,
        installed=hermes is not None,
        version=version.value or "",
        gateway_state=verdicts[selected].unit_state,
        active_model=model or "",
        current_session_id=session_id,
        current_session_title=session_title,
        hermes_node_available=bool(node_program),
        nodes=node_entries,
        nodes_online=online,
        nodes_total=total,
        harness=Harness(
            schema_version=SCHEMA_VERSION,
            generated_at=values.iso(env.now),
            problems=survey.problems(),
            state=attention.overall_state(hermes is not None, listed, items),
            nodes_source=nodes_source,
            model_source=model_source,
            session_source=session_source,
            record_updated_at=values.iso(recorded.updated_at),
            profile=selected,
            paused=facts[selected].paused,
            update_available=update.available(checks, version.value or ""),
            bell=_bell(root),
            profiles=[_profile(found, verdicts[name]) for name, found in facts.items()],
            sessions=listed,
            usage=usage.total(midnights, [found.ledger for found in facts.values()]),
            cron=[job for found in facts.values() for job in found.jobs],
            attention=attention.ranked(items),
        ),
    )


def _first(**candidates: Any) -> tuple[str, Any]:
    """The first source that has a value, and that value."""
    return next(((source, value) for source, value in candidates.items() if value), ("none", None))


def _profile(facts: ProfileFacts, gateway: gateways.Gateway) -> Profile:
    presence = companion.presence(facts.home, facts.config.companion_enabled)
    return Profile(facts.name, facts.config.model, facts.config.provider, gateway, facts.paused, presence)


def _turns(survey: Survey, root: str) -> list[companion.Turn]:
    paths = survey.read(companion.SOURCE, companion.read_names, companion.state_folder(root)).value or []
    return [
        turn
        for path in paths
        for turn in survey.read(companion.SOURCE, companion.read_turns, path).value or []
    ]


def _bell(root: str) -> Bell | None:
    folder = companion.state_folder(root)
    installed_at = safe_io.modified_at(f"{folder}/{companion.STAMP}")
    return None if installed_at is None else Bell(f"{folder}/{companion.BELL}", installed_at)


def _blocked_tasks(survey: Survey, root: str) -> list[kanban.BlockedTask]:
    named = survey.read(kanban.SOURCE, kanban.read_boards, f"{root}/kanban/boards").value or {}
    boards = [("default", f"{root}/kanban.db"), *named.items()]
    readings = [survey.start(kanban.SOURCE, kanban.read_blocked, path, board) for board, path in boards]
    return [task for reading in readings for task in reading.value or []]


def _update_checks(survey: Survey, homes: list[str]) -> list[update.Check | None]:
    probes = {".update_check": update.read, "source-checks": update.read_newest}
    return [
        survey.read(update.SOURCE, probe, f"{home}/{name}").value
        for home in dict.fromkeys(homes)
        for name, probe in probes.items()
    ]
