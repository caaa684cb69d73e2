import pytest

from hermes_harness.views.schedules import in_words

pytestmark = pytest.mark.quick

WORDED = {
    "every 5m": "Every 5m",
    "every 120m": "Every 2h",
    "every 90m": "Every 1h 30m",
    "every 1440m": "Every 1d",
    "* * * * *": "Every 1m",
    "*/15 * * * *": "Every 15m",
    "0 * * * *": "Every 1h",
    "5 */6 * * *": "Every 6h at :05",
    "30 7 * * *": "Daily at 07:30",
    "0 9 * * 1-7": "Daily at 09:00",
    "0 9 * * 1-5": "Weekdays at 09:00",
    "0  09 * * MON-FRI": "Weekdays at 09:00",
    "0 9 * * 6,7": "Weekends at 09:00",
    "0 18 * * 0": "Every Sun at 18:00",
    "0 9 * * 0,1,3-4": "Every Mon, Wed, Thu, Sun at 09:00",
    "0 0 1 * *": "Monthly on day 1 at 00:00",
}
UNSURE = [
    *["", "every 0m", "once in 30m", "every Monday 9am", "*/7 * * * *", "0 */5 * * *", "* * * * * *"],
    *["0 24 * * *", "60 9 * * *", "0 9,17 * * *", "0 9 31 * *", "0 9 1 * 1", "0 9 * 6 *"],
    *["0 9 * * 5-1", "0 9 * * 1-1", "0 9 * * 8", "0 9 * * 1#2", "0 9 * * Monday"],
]


@pytest.mark.parametrize("schedule", [*WORDED, *UNSURE])
def test_a_schedule(schedule):
    assert in_words(schedule) == WORDED.get(schedule, schedule)
