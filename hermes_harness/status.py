"""Gathers the facts, judges them by the rules, and assembles the status object."""

import os
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import NamedTuple

from . import cache, hooks, waking
from .alerts import ledger, listing, trouble
from .alerts.findings import gateway_items, happenings, job_items, session_items
from .alerts.findings.items import Finding
from .alerts.phone import settings
from .base import values
from .base.environment import Environment
from .base.survey import Problem, Reading, Survey
from .base.vocabulary import DEFAULT, PHONE_OFFER_ID, TERMINALS
from .migrate import ids, spent
from .money import prices, reading
from .money.amounts import Cost
from .probes import agents, companion, home, install, kanban, nodes, places, profiles, record, state_db, units
from .probes import projects as project_probe
from .probes.cron.jobs import Job
from .probes.limits import Limit, gather_quota, of_record
from .rules import (
    attention,
    caps,
    core_fields,
    coverage,
    evidence,
    gateways,
    jobs,
    limits,
    projects,
    sessions,
    sources,
    turns,
    usage,
)
from .rules.sources import Unjudged
from .rules.status_object import SCHEMA_VERSION, Harness, Host, Item, News, Profile, Status


class Facts(NamedTuple):
    root: str | None  # as `harness.root`
    asked: Sequence[str]  # sessions to list in any case
    profiles: profiles.Profiles
    homes: dict[str, home.Home]
    recorded: companion.Recorded
    bell: companion.Bell | None
    boards: kanban.Boards
    record: record.Record
    alerts: listing.Listing
    has_phone: bool
    open_alerts: ids.Stored
    spending: reading.Spending
    quota: list[Limit]
    seconds_awake: float
    seconds_gained: float
    installed: bool
    version: str
    commit: str | None
    code_changed_at: float | None
    agents: dict[int, float]
    units: dict[str, units.Unit]
    has_node_program: bool
    nodes: nodes.Nodes | None
    hosts: list[Host]
    host_findings: list[Finding]
    problems: list[Problem]


class Verdicts(NamedTuple):
    profiles: dict[str, Profile]
    sessions: list[sessions.Session]
    findings: list[Finding]
    usage: usage.Usage
    job_costs: dict[tuple[str, str], Cost]
    processes: list[coverage.Running]
    latest_title: str  # of the selected profile's latest session, to stand with no project beside it


class Options(NamedTuple):
    """What a caller may choose about a poll."""

    profile: str | None = None
    skip_nodes: bool = False
    asked_nodes: Reading[nodes.Nodes] | None = None  # an answer that the caller already has from hermes-node
    keep: Sequence[str] = ()  # sessions to list however old they are
    sums: bool = True  # an act needs none, and they are slow until they are cached
    budget_usd: float | None = None
    quota: bool = False
    hosts: bool = True  # a line for another machine has only this one's facts


def collect(survey: Survey, options: Options) -> Status:
    """Poll once, and return the status."""
    facts = gather(survey, options)
    verdicts = judge(survey.env, facts, options.budget_usd)
    pids = {each.pid for each in verdicts.sessions if each.pid and each.surface in TERMINALS}
    terminals = places.gather(survey, list(pids))
    placed = [sessions.placed(each, terminals) for each in verdicts.sessions]
    labelled = projects.with_projects(placed, _checkouts(survey.env, placed, facts.homes))
    status = assemble(survey.env, facts, verdicts._replace(sessions=labelled))
    return status._replace(harness=caps.applied(projects.passed_on(status.harness)))


def for_an_act(env: Environment, profile: str | None = None, session: str | None = None) -> Status:
    """Return the status that an act needs. `profile` is only checked, and `session` is listed however old."""
    if profile is not None:
        profiles.gather(Survey(env), profile)  # which refuses an unknown one
    return collect(Survey(env), Options(skip_nodes=True, keep=[session] if session else [], sums=False))


def gather(survey: Survey, options: Options) -> Facts:
    env = survey.env
    root = profiles.root(env)
    found = profiles.gather(survey, options.profile)
    hermes = install.locate(env, root)

    # The commands are started first and waited for last, so that they run while the files are read.
    asked_nodes = options.asked_nodes
    live_nodes = survey.adopt(asked_nodes) if asked_nodes else nodes.gather(survey, skip=options.skip_nodes)
    unit_reading = units.gather(survey, found.folders, found.stalled, installed=hermes is not None)
    version = install.gather(survey, hermes)
    found_agents = agents.gather(
        survey, [each for name, each in found.folders.items() if name not in found.stalled]
    )

    recorded = companion.gather(survey, root)
    request = state_db.Request(
        busy=[turn.session_id for turn in recorded.turns if turns.worth_keeping(turn)],
        shown=[session for reporter in recorded.reporters for session in reporter.sessions()],
        asked=options.keep,
        sums=options.sums,
        sought=[refusal.session_id for refusal in recorded.refusals],
    )
    homes = home.gather(survey, found, request)
    root_digest = profiles.root_digest(env) if os.path.isdir(root) else None
    recorded_alerts = ledger.gather(survey)
    env.installed_at = min(env.installed_at, recorded_alerts.news_since or env.installed_at)  # not an update
    has_phone = settings.gather(survey).value is not None
    failing = trouble.problems(recorded_alerts, env.now, hook=hooks.exists(env, "notice"), phone=has_phone)
    stored = [alert for alert in recorded_alerts.alerts if options.hosts or not alert.subject.host]
    shown = listing.of(stored, root_digest, env.now)
    hosts, host_findings = _hosts(survey, shown.hidden) if options.hosts else ([], [])
    to_ask = {name: found.folders[name] for name in limits.profiles_to_ask(homes, found.selected)}
    steps = waking.steps(env)
    workers = kanban.Workers(
        profiles=list(homes) if found.is_complete else None,
        take_reviews=homes[DEFAULT].config.dispatches_reviews,
    )
    return Facts(
        root=root_digest,
        asked=options.keep,
        profiles=found,
        homes=homes,
        recorded=recorded,
        bell=companion.bell(root),
        boards=kanban.gather(survey, root, workers),
        record=record.gather(survey),
        alerts=shown,
        has_phone=has_phone,
        open_alerts={
            each.id: each.sources for each in stored if not each.ended_at and each.belongs_to(root_digest)
        },
        spending=_spending(survey, found, homes, root_digest, options),
        quota=gather_quota(survey, install.runnable(env, hermes), to_ask) if options.quota else [],
        seconds_awake=waking.seconds_awake(survey, steps),
        seconds_gained=steps.gained,
        installed=hermes is not None,
        version=version.value or "",
        commit=install.commit(hermes),
        code_changed_at=install.changed_at(hermes),
        agents=found_agents.value or {},
        units=_with_attempts(survey, unit_reading.value or {}, homes),
        has_node_program=nodes.program(env) is not None,
        nodes=live_nodes.value,
        hosts=hosts,
        host_findings=host_findings,
        problems=failing + survey.problems(),  # last, when every source has been read
    )


def judge(env: Environment, facts: Facts, budget_usd: float | None) -> Verdicts:
    homes = list(facts.homes.values())
    processes = coverage.running(homes, facts.agents, facts.recorded)
    around = evidence.surroundings(homes, facts.recorded.reporters, processes, facts.seconds_awake)
    around = around._replace(seconds_gained=facts.seconds_gained)
    costs = facts.spending.lifetimes
    rows = evidence.join(env, facts.homes, facts.recorded.turns, around)
    listed = [
        (row, sessions.describe(env, row, facts.alerts.unseen, costs.get(row.stored.ids[-1]))) for row in rows
    ]
    gateway_of = gateways.judge(env, facts.homes, facts.units, facts.seconds_awake)
    shown = [(row, each) for row, each in listed if each.id in facts.asked or not each.is_ended_request()]
    latest = next((row.stored for row, each in shown if each.profile == facts.profiles.selected), None)
    total, job_costs = _usage(env, facts, budget_usd)
    return Verdicts(
        profiles={name: _profile(facts, name, gateway_of[name]) for name in facts.homes},
        sessions=[each for _, each in shown],
        findings=list(_findings(env, facts, listed, gateway_of)),
        usage=total,
        job_costs=job_costs,
        processes=processes,
        latest_title=sessions.title_with_folder(env, latest) if latest else "",
    )


def _spending(
    survey: Survey, found: profiles.Profiles, homes: dict[str, home.Home], root: str | None, options: Options
) -> reading.Spending:
    if not options.sums and not options.keep:
        return reading.Spending()
    wanted = reading.Wanted(
        folders=found.folders,
        unread=[name for name, each in homes.items() if each.is_database_unread()],
        owners={
            name: sorted(row.ids[-1] for row in each.state_db.conversations) for name, each in homes.items()
        },
        since=usage.first_day(date.fromtimestamp(survey.env.now)) if options.sums else None,
        prices=prices.gather(survey),
        marks={name: each.state_db.marks for name, each in homes.items()},
    )
    spending = reading.gather(survey, wanted)
    return spending._replace(spends=spending.spends + spent.removed(survey, root))


def labels_of(found: home.Home) -> usage.Labels:
    return usage.Labels(
        sessions_key=found.state_db.marks.sessions_key() if found.state_db.marks else "",
        jobs={each.job.id: each.job.name for each in found.schedule.jobs},
        titles={each.ids[-1]: each.title for each in found.state_db.conversations},
    )


def _usage(
    env: Environment, facts: Facts, budget_usd: float | None
) -> tuple[usage.Usage, dict[tuple[str, str], Cost]]:
    """Return the usage and the jobs' costs. Of the clock, they depend only on the hour."""
    labels = {name: labels_of(each) for name, each in facts.homes.items()}
    moment = datetime.fromtimestamp(env.now)
    return cache.remembered(
        env,
        "usage",
        [facts.spending, labels, budget_usd, moment.date(), moment.hour],
        lambda: (
            usage.total(env, facts.spending, labels, budget_usd),
            usage.by_job(facts.spending, moment.date()),
        ),
    )


def _jobs(found: home.Home, facts: Facts, verdicts: Verdicts) -> list[Job]:
    costs = verdicts.job_costs if found.name in facts.spending.whole else None
    return jobs.listed(found, verdicts.profiles[found.name].gateway, costs)


def _checkouts(
    env: Environment, listed: list[sessions.Session], homes: dict[str, home.Home]
) -> list[project_probe.Checkout | None]:
    """Return each session's checkout. A folder on another machine is not looked for on this one."""
    local = [each.cwd if each.works_here(homes[each.profile].config) else None for each in listed]
    found = project_probe.gather(env, filter(None, local))
    return [
        found.get(folder or "") or project_probe.by_path_alone(env.home, each.cwd) if each.cwd else None
        for each, folder in zip(listed, local, strict=True)
    ]


def _profile(facts: Facts, name: str, gateway: gateways.Gateway) -> Profile:
    found = facts.homes[name]
    server = facts.homes[gateway.served_by or name]
    outdated = gateways.is_outdated(server.gateway, facts.commit, facts.code_changed_at)
    return Profile(
        name=name,
        model=found.config.model,
        provider=found.config.provider,
        gateway=gateway._replace(outdated=outdated),
        paused=found.paused,
        companion=found.companion,
        companion_outdated=found.companion_outdated,
        session_count=found.state_db.session_count,
    )


def _findings(
    env: Environment,
    facts: Facts,
    listed: list[tuple[evidence.Evidence, sessions.Session]],
    gateway_of: dict[str, gateways.Gateway],
) -> Iterator[Finding]:
    """Run the rules for each session, for what all profiles share, and for each profile."""
    for row, session in listed:
        yield from session_items.of_session(env, row, session)
        yield from happenings.of_fallback(row, session)
    yield from session_items.of_companion(facts.recorded)
    yield from job_items.of_boards(facts.boards, list(facts.homes))
    if not facts.profiles.is_complete:
        yield Unjudged(sources.PROFILE_LIST)
    if not facts.installed or not facts.profiles.is_complete:
        yield Unjudged(sources.SETUP)
    for name, own in facts.homes.items():
        gateway = gateway_of[name]
        server = facts.homes[gateway.served_by or name]
        refusals = evidence.refusals_in(name, facts.homes, facts.recorded.refusals)
        yield from session_items.of_login(
            env, own, [each for each in listed if each[0].home is own], refusals
        )
        yield from session_items.of_api(
            env, own, [row for row, _ in listed if row.home is own], facts.recorded.turns
        )
        yield from session_items.of_deliveries(env, own)
        yield from session_items.of_home(own)
        yield from gateway_items.of_gateway(name, gateway, own.gateway, facts.units.get(name, units.Unit()))
        yield from gateway_items.of_platforms(name, gateway, server.gateway)
        yield from job_items.of_jobs(name, own.schedule)
        excused = own.paused or gateways.is_about_to_tick(env, server.gateway)
        yield from job_items.of_scheduler(
            env,
            name,
            own.schedule,
            gateway,
            excused=excused,
            seconds_awake=facts.seconds_awake,
            seconds_gained=facts.seconds_gained,
        )
        yield from happenings.of_home(own)


def _items(facts: Facts, findings: list[Finding]) -> list[Item]:
    own = [each for each in findings if isinstance(each, Item)]
    restored = ids.restored(own, facts.open_alerts, facts.profiles.folders, facts.recorded.turns)
    of_hosts = [each for each in facts.host_findings if isinstance(each, Item)]
    return attention.ranked(restored + of_hosts, facts.alerts.hidden)


def _happenings(env: Environment, findings: list[Finding]) -> list[News]:
    happened = [each for each in findings if isinstance(each, News)]
    recent = [entry for entry in happened if env.now - entry.time() < listing.MAX_AGE_SECONDS]
    return sorted(recent, key=News.time, reverse=True)[: listing.MAX_NEWS]


def assemble(env: Environment, facts: Facts, verdicts: Verdicts) -> Status:
    selected = verdicts.profiles[facts.profiles.selected]
    model_source, model = core_fields.model(selected.model, facts.record)
    session_source, session_id, session_title = core_fields.session(
        verdicts.sessions, selected.name, facts.record
    )
    nodes_source, shown_nodes = core_fields.nodes(facts.nodes, facts.record)
    homes = list(facts.homes.values())
    findings = facts.host_findings + verdicts.findings
    items = _items(facts, verdicts.findings)
    # With Hermes in a container, there may be no `hermes` here.
    present = facts.installed or any(gateways.is_evident(each.gateway) for each in verdicts.profiles.values())
    here = attention.overall_state(present, verdicts.sessions, []) != "missing"
    all_sessions = verdicts.sessions + [session for host in facts.hosts for session in host.sessions]
    checks = [check for found in homes for check in found.checks]
    note = coverage.setup_note(homes, verdicts.processes, facts.alerts.hidden)
    return Status(
        foreign=facts.record.fields,
        installed=facts.installed,
        version=facts.version,
        gateway_state=selected.gateway.unit_state,
        active_model=model,
        current_session_id=session_id,
        current_session_title=verdicts.latest_title if session_source == "live" else session_title,
        hermes_node_available=facts.has_node_program,
        nodes=shown_nodes.entries,
        nodes_online=shown_nodes.online,
        nodes_total=shown_nodes.total,
        harness=Harness(
            schema_version=SCHEMA_VERSION,
            generated_at=values.iso(env.now),
            problems=facts.problems,
            state=attention.overall_state(
                here or any(host.fresh for host in facts.hosts), all_sessions, items
            ),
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
            cron=[job for each in homes for job in _jobs(each, facts, verdicts)],
            attention=items,
            setup=note if facts.installed or verdicts.processes else None,
            own_bell=cache.bell(env),
            here=here,
            hosts=facts.hosts,
            observed_at=env.now,
            root=facts.root,
            unjudged=[each.source for each in findings if isinstance(each, Unjudged)],
            coverage=coverage.count(verdicts.processes, {each.pid for each in verdicts.sessions}),
            news=facts.alerts.news,
            unread=sum(not entry.read for entry in facts.alerts.news),
            happenings=_happenings(env, findings),
            limits=limits.listed(env.now, homes, facts.quota + of_record(facts.record)),
            phone=facts.has_phone,
            phone_offered=not facts.has_phone and PHONE_OFFER_ID not in facts.alerts.hidden,
        ),
    )


def _hosts(survey: Survey, hidden: set[str]) -> tuple[list[Host], list[Finding]]:
    if not os.path.lexists(survey.env.hosts):
        return [], []
    from .hosts import store

    return store.gather(survey, hidden)


def _with_attempts(
    survey: Survey, known: dict[str, units.Unit], homes: dict[str, home.Home]
) -> dict[str, units.Unit]:
    doubted = {
        name: unit
        for name, unit in known.items()
        if gateways.is_in_doubt(survey.env, homes[name].gateway, unit)
    }
    return known | units.gather_attempts(survey, doubted)
