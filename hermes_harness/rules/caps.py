"""Cuts the lists to their caps, after every verdict has been reached. The least pressing go first."""

from .status_object import Harness, Omitted

MAX_ITEMS = 50
MAX_PROBLEMS = 30
MAX_JOBS = 50  # of each profile
MAX_PLATFORMS = 32  # of each gateway
MAX_MODELS = 20  # of the week, and of the month


def applied(harness: Harness) -> Harness:
    shown_first = sorted(harness.attention, key=lambda item: item.hidden)
    kept = {item.id for item in shown_first[:MAX_ITEMS]}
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
    month = month and month._replace(models=month.models[:MAX_MODELS])
    return harness._replace(
        usage=usage._replace(models=usage.models[:MAX_MODELS], month=month),
        attention=[item for item in harness.attention if item.id in kept],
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
