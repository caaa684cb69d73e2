"""Cuts the lists to their caps, after every verdict has been reached. The least pressing go first."""

from ..base.survey import Problem
from .status_object import Harness, Omitted
from .usage import ModelUsage

MAX_ITEMS = 50  # that are shown
MAX_MORE_ITEMS = 450  # that are only counted and notified
MAX_PROBLEMS = 30
MAX_JOBS = 50  # of each profile
MAX_PLATFORMS = 32  # of each gateway
MAX_PROJECTS = 50
MAX_MODELS = 20  # of the week, and of the month

_BUSIEST_FIRST = ("waiting", "working", "idle", "closed", "unknown")


def applied(harness: Harness) -> Harness:
    shown_first = sorted(harness.attention, key=lambda item: item.hidden)
    kept = {item.id for item in shown_first[:MAX_ITEMS]}
    more = [item for item in harness.attention if item.id not in kept]
    # An item that the status leaves out altogether must not seem to be over.
    sources_left_out = [key for item in more[MAX_MORE_ITEMS:] for key in item.sources]
    profiles = []
    jobs = []
    omitted_platforms = 0
    for profile in harness.profiles:
        platforms = profile.gateway.platforms
        omitted_platforms += len(platforms[MAX_PLATFORMS:])
        profiles.append(
            profile._replace(gateway=profile.gateway._replace(platforms=platforms[:MAX_PLATFORMS]))
        )
        jobs += [job for job in harness.cron if job.profile == profile.name][:MAX_JOBS]
    omitted_items = sum(not item.hidden for item in shown_first[MAX_ITEMS:])
    omitted_items += sum(host.omitted.attention for host in harness.hosts)
    usage, month = harness.usage, harness.usage.month
    omitted_models = len(month.models[MAX_MODELS:]) if month else 0
    month = month and month._replace(models=_costliest(month.models), projects=month.projects[:MAX_PROJECTS])
    return harness._replace(
        usage=usage._replace(models=_costliest(usage.models), month=month),
        attention=[item for item in harness.attention if item.id in kept],
        more_attention=more[:MAX_MORE_ITEMS],
        unjudged=sorted({*harness.unjudged, *sources_left_out}),
        problems=harness.problems[:MAX_PROBLEMS],
        profiles=profiles,
        cron=jobs,
        omitted=Omitted(
            attention=omitted_items,
            problems=len(harness.problems[MAX_PROBLEMS:]),
            cron=len(harness.cron) - len(jobs),
            platforms=omitted_platforms,
            models=omitted_models,
        ),
    )


def most_pressing(harness: Harness, *, profiles: int, rows: int, more_items: int) -> Harness:
    """Return the status with at most so many profiles, sessions and jobs, and items past those shown."""
    items = harness.attention + harness.more_attention[:more_items]
    with_items = {item.profile for item in items} | {item.session_id for item in items}
    by_need = sorted(
        harness.profiles, key=lambda each: (each.name != harness.profile, each.name not in with_items)
    )
    by_activity = sorted(
        harness.sessions, key=lambda row: (row.id not in with_items, _BUSIEST_FIRST.index(row.activity))
    )
    kept_profiles = {each.name for each in by_need[:profiles]}
    kept_sessions = {(row.profile, row.id) for row in by_activity[:rows]}
    jobs = sorted(harness.cron, key=lambda job: job.health in ("ok", "paused"))[:rows]
    problems = harness.problems
    if len(harness.profiles) > profiles or len(harness.sessions) > rows:
        message = f"Only {profiles} profiles and {rows} sessions of a host are shown"
        problems = [Problem("hosts", message, "Its alerts are not affected.", None), *problems][:MAX_PROBLEMS]
    sources_left_out = {key for item in harness.more_attention[more_items:] for key in item.sources}
    return harness._replace(
        profiles=[each for each in harness.profiles if each.name in kept_profiles][:profiles],
        sessions=[row for row in harness.sessions if (row.profile, row.id) in kept_sessions][:rows],
        cron=jobs,
        more_attention=harness.more_attention[:more_items],
        news=harness.news[:rows],
        happenings=harness.happenings[:rows],
        problems=problems,
        unjudged=sorted({*harness.unjudged, *sources_left_out}),
        omitted=harness.omitted._replace(cron=harness.omitted.cron + len(harness.cron) - len(jobs)),
    )


def _costliest(models: list[ModelUsage]) -> list[ModelUsage]:
    """Return those that are kept, in their order, which also decides between equal costs."""
    by_cost = sorted(range(len(models)), key=lambda index: -(models[index].cost_usd or 0))
    return [models[index] for index in sorted(by_cost[:MAX_MODELS])]
