import pytest

from hermes_harness.probes.cron import Schedule, StoredJob
from hermes_harness.rules import jobs
from tests.support.records import HOUR, ago, home, job, verdict

pytestmark = pytest.mark.quick


def listed(schedule, gateway):
    return jobs.listed(home(schedule=schedule), gateway)


@pytest.mark.parametrize(
    ("gateway", "silent", "has_gateway"),
    [
        (verdict(), None, True),
        (verdict(running=False), None, False),
        (verdict(running=None), None, None),
        (verdict(running=False, starting=True), None, None),
        (verdict(running=False), 30, True),  # something else ticks
        (verdict(running=False), 900, False),
    ],
)
def test_whether_anything_is_there_to_start_a_job(gateway, silent, has_gateway):
    schedule = Schedule([StoredJob(job())], silent)
    assert listed(schedule, gateway) == [job(has_gateway=has_gateway)]


def test_the_unhealthy_come_first_and_then_the_next_to_run():
    in_order = [
        job(health="failed", next_run_at=ago(-9 * HOUR), has_gateway=True),
        job(health="overdue", next_run_at=ago(HOUR), has_gateway=True),
        job(health="ok", next_run_at=ago(-HOUR), has_gateway=True),
        job(health="ok", next_run_at=ago(-2 * HOUR), has_gateway=True),
        job(health="ok", next_run_at=None, has_gateway=True),
        job(health="paused", next_run_at=None, has_gateway=True),
    ]
    assert listed(Schedule([StoredJob(each) for each in reversed(in_order)]), verdict()) == in_order
