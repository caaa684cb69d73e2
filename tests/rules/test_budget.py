from datetime import datetime

import pytest

from hermes_harness.probes.config import Config
from hermes_harness.probes.limits import Refusal
from hermes_harness.probes.state_db.last_message import LastMessage
from hermes_harness.rules import budget, limits
from tests.support.records import NOW, ago, home, stored

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("now", "spent", "expected"),
    [
        ("2027-01-03T23:59", 9, None),
        ("2027-01-04T11:00", 3.5, 31),
        ("2027-01-04T11:59", 3.5, 31),
        ("2028-02-10T23:30", 10, 29),
        ("2026-12-31T23:30", 50, 50),
        ("2027-01-15T12:00", None, None),
    ],
)
def test_the_forecast(now, spent, expected):
    assert budget.forecast(spent, datetime.fromisoformat(now).timestamp()) == expected


def test_each_providers_latest_refusal_is_a_limit_until_its_time():
    messages = {
        "new": LastMessage(NOW - 5, "failed", NOW + 60, "codex"),
        "old": LastMessage(NOW - 90, "failed", NOW + 900, "codex"),
        "past": LastMessage(NOW - 90, "failed", NOW, "other"),
        "plain": LastMessage(NOW, "reply"),
    }
    found = home(state_db=stored(last_messages=messages), nous_refusal=Refusal("nous", NOW - 9, NOW + 9))
    listed = [(each.provider, each.at, each.resets_at) for each in limits.listed(NOW, [found], [])]
    assert sorted(listed) == [("codex", ago(5), ago(-60)), ("nous", ago(9), ago(-9))]


def test_one_profile_is_asked_for_each_provider():
    providers = {"default": "a", "work": "a", "other": "b", "unset": None}
    homes = {name: home(name=name, config=Config(provider=provider)) for name, provider in providers.items()}
    assert limits.profiles_to_ask(homes, "work") == ["work", "other"]
