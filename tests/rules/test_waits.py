import pytest

from hermes_harness.probes.companion import Waited
from hermes_harness.probes.config import Config
from hermes_harness.rules import waits
from tests.support.records import NOW, home, stored, turn

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("kind", "surface", "release", "config", "seconds"),
    [
        ("approval", "cli", 19, {}, 60),
        ("approval", "cli", 20, {}, None),
        ("approval", "cli", 22, {}, 300),
        ("approval", "telegram", 20, {"approval_timeout": 90}, 90),
        ("question", "cli", 19, {}, 120),
        ("question", "tui", 19, {"clarify_timeout": 5}, 300),
        ("question", "telegram", 19, {"clarify_timeout": 5}, 3600),
        ("question", "cli", 22, {"agent_clarify_timeout": 50}, 50),
        ("question", "cli", 22, {"clarify_timeout": 0}, None),
        ("password", "cli", 22, {}, 45),
    ],
)
def test_the_time_allowed(kind, surface, release, config, seconds):
    assert (
        waits.allowed(kind, surface, home(config=Config(**config), state_db=stored(release=release)))
        == seconds
    )


def waited(seconds, timed_out=False, age=100):
    return {"waited": (Waited("approval", NOW - age, NOW - age + seconds, seconds, timed_out, None),)}


@pytest.mark.parametrize(
    ("turns", "last_message_at", "missed"),
    [
        ([turn(**waited(60.1))], None, True),
        ([turn(**waited(30))], None, False),
        ([turn(**waited(1, timed_out=True))], None, True),
        ([turn(**waited(61, age=90_000))], None, False),
        ([turn(**waited(61)), turn(started_at=NOW)], None, False),
        ([turn(**waited(61)), turn(started_at=NOW, delegated=True)], None, True),
        ([turn(**waited(61), closed_at=NOW - 20)], NOW - 30, True),
        ([turn(**waited(61), closed_at=NOW - 20)], NOW - 10, False),
    ],
)
def test_a_wait_that_ran_out(turns, last_message_at, missed):
    assert bool(waits.missed(turns, home(state_db=stored(release=19)), NOW, last_message_at)) == missed
