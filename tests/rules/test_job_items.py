import pytest

from hermes_harness.alerts.findings import job_items
from hermes_harness.probes.cron import Schedule, StoredJob
from hermes_harness.rules import sources
from tests.support.records import HOUR, NOW, ago, env, items_of, job, outcome, verdict

pytestmark = pytest.mark.quick

JOBS, RUNS, SCHEDULER = (sources.key(topic, "default") for topic in ("jobs", "runs", "scheduler"))


def failed(failure="run", since=NOW - 60, **fields):
    return StoredJob(job(health="failed", failure=failure, **fields), since)


def late(seconds=HOUR, **fields):
    return StoredJob(job(health="overdue", next_run_at=ago(seconds), **fields), NOW - seconds)


PLANNED = StoredJob(job())
PAUSED = StoredJob(job(health="paused", next_run_at=None))
NEVER = StoredJob(job(health="overdue", next_run_at=None), NOW - 60)


@pytest.mark.parametrize(
    ("schedule", "causes", "unjudged"),
    [
        (Schedule([PLANNED, PAUSED]), [], set()),
        (Schedule([late()]), [], set()),  # the scheduler's item tells of it
        (Schedule([failed("run"), failed("delivery"), NEVER]), ["failed", "undelivered", "never"], set()),
        (Schedule([], jobs_are_read=False), [], {JOBS}),
        (Schedule([failed()], runs_are_read=False), ["failed"], {RUNS}),
    ],
)
def test_the_jobs(schedule, causes, unjudged):
    assert outcome(job_items.of_jobs("default", schedule)) == (causes, unjudged)


def item_of(stored):
    (item,) = items_of(job_items.of_jobs("default", Schedule([stored])))
    return item


@pytest.mark.parametrize(
    ("stored", "detail", "keys"),
    [
        (failed(error="No model is configured"), "Backup: No model is configured", [JOBS]),
        (failed(), "Backup", [JOBS]),
        (failed()._replace(is_failed_by_runs=True), "Backup", [JOBS, RUNS]),
        (NEVER, "Backup has no next run", [JOBS]),
    ],
)
def test_what_a_jobs_item_says(stored, detail, keys):
    item = item_of(stored)
    assert (item.kind, item.detail, item.since, item.sources[:-1]) == ("cron", detail, ago(60), keys)


def test_a_failure_names_the_job_whose_output_is_to_be_shown():
    assert item_of(failed()).job_id == "j"


@pytest.mark.parametrize(
    ("then", "is_same"),
    [
        (failed(error="Gave up after 45s", since=NOW, name="Renamed"), True),
        (failed(error="Disk full"), False),
        (failed("delivery", error="Gave up after 30s"), False),
        (failed(error="Gave up after 30s", id="another"), False),
    ],
)
def test_whether_a_job_that_fails_again_is_the_same_alert(then, is_same):
    assert (item_of(failed(error="Gave up after 30s")).id == item_of(then).id) == is_same


def ticked(seconds_ago, succeeded=None):
    return {"silent_seconds": seconds_ago, "succeeded_at": succeeded and NOW - succeeded}


def scheduler(jobs, ticks, gateway, *, excused=False, booted=HOUR, woke=HOUR, slept=0, gained=0):
    schedule = Schedule(jobs, **ticks)
    return job_items.of_scheduler(
        env(awake=booted, asleep=slept),
        "default",
        schedule,
        gateway,
        excused=excused,
        seconds_awake=min(booted, woke),
        seconds_gained=gained,
    )


UP, DOWN = verdict(), verdict(running=False)


@pytest.mark.parametrize(
    ("jobs", "ticks", "gateway", "causes"),
    [
        ([late()], {}, DOWN, ["no-gateway"]),
        ([late()], {}, UP, ["scheduler-silent"]),
        ([late()], {}, verdict(running=None), ["scheduler-silent"]),
        ([late()], ticked(30, succeeded=30), UP, []),
        ([late()], ticked(30, succeeded=30), DOWN, []),
        ([late()], ticked(30), UP, []),
        ([late()], ticked(30, succeeded=9000), UP, ["ticks-failing"]),
        ([PLANNED], ticked(30, succeeded=9000), UP, []),
        ([PLANNED], {}, UP, []),
        ([PLANNED], ticked(600), UP, []),
        ([PLANNED], ticked(601), UP, ["scheduler-silent"]),
        ([PLANNED], ticked(900), DOWN, []),
        ([PAUSED, NEVER], ticked(900), UP, []),
    ],
)
def test_the_scheduler(jobs, ticks, gateway, causes):
    assert outcome(scheduler(jobs, ticks, gateway)) == (causes, set())


NOT_JUDGED = ([], {SCHEDULER})
SILENT = (["scheduler-silent"], set())


@pytest.mark.parametrize(
    ("ticks", "gateway", "circumstances", "expected"),
    [
        (ticked(900), UP, {"excused": True}, NOT_JUDGED),
        (ticked(900), verdict(starting=True), {}, NOT_JUDGED),
        (ticked(900), verdict(cause="stalled"), {}, NOT_JUDGED),
        (ticked(900), DOWN, {"booted": 179}, NOT_JUDGED),
        (ticked(900), DOWN, {"booted": 180}, (["no-gateway"], set())),
        (ticked(900), UP, {"booted": 179}, SILENT),
        (ticked(900), UP, {"slept": 721, "woke": 179}, NOT_JUDGED),
        (ticked(900), UP, {"slept": 721, "woke": 180}, SILENT),
        (ticked(900), DOWN, {"slept": 721, "woke": 5}, (["no-gateway"], set())),
        (ticked(900), UP, {"slept": 720, "woke": 5}, SILENT),
        (ticked(900), UP, {"gained": 721, "woke": 179}, NOT_JUDGED),
        (ticked(900), UP, {"gained": 721, "woke": 180}, SILENT),
        (ticked(-900), UP, {}, NOT_JUDGED),
        (ticked(-900), DOWN, {}, (["no-gateway"], set())),
        ({}, UP, {"woke": 5}, SILENT),
        (ticked(30), DOWN, {"booted": 60}, ([], set())),
    ],
)
def test_whether_a_late_job_may_yet_be_started(ticks, gateway, circumstances, expected):
    assert outcome(scheduler([late()], ticks, gateway, **circumstances)) == expected


def test_a_scheduler_whose_heartbeat_cannot_be_read_is_not_judged():
    assert outcome(scheduler([PLANNED], {"ticker_is_read": False}, UP)) == NOT_JUDGED


TWO_LATE = [late(HOUR), PLANNED, NEVER, late(2 * HOUR, name="News")]


@pytest.mark.parametrize(
    ("jobs", "gateway", "title", "detail", "since"),
    [
        ([late()], DOWN, "Scheduled job overdue", "No gateway is running to start Backup", ago(HOUR)),
        (TWO_LATE, UP, "2 scheduled jobs overdue", "The scheduler has not started Backup, News", ago(7200)),
        ([PLANNED], UP, "Scheduler stopped", "The gateway runs, but no longer starts jobs.", None),
    ],
)
def test_what_the_schedulers_item_says(jobs, gateway, title, detail, since):
    (item,) = items_of(scheduler(jobs, ticked(900), gateway))
    assert (item.title, item.detail, item.since, item.sources) == (title, detail, since, [JOBS, SCHEDULER])


def test_a_silent_scheduler_stays_one_alert_as_jobs_fall_due():
    stages = [[PLANNED], [late()], TWO_LATE]
    assert len({item.id for jobs in stages for item in items_of(scheduler(jobs, ticked(900), UP))}) == 1
