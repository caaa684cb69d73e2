"""Cuts the lists to their caps, after every verdict has been reached. The least pressing go first."""

from .status_object import Harness, Omitted

MAX_ITEMS = 50  # that are shown
MAX_MORE_ITEMS = 450  # that are only counted and notified
MAX_PROBLEMS = 30
MAX_JOBS = 50  # of each profile
MAX_PLATFORMS = 32  # of each gateway
MAX_MODELS = 20  # of the week, and of the month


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
    month = month and month._replace(models=month.models[:MAX_MODELS])
    return harness._replace(
        usage=usage._replace(models=usage.models[:MAX_MODELS], month=month),
        attention=[item for item in harness.attention if item.id in kept],
        more_attention=more[:MAX_MORE_ITEMS],
        unjudged=sorted({*(harness.unjudged or ()), *sources_left_out}),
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
