import pytest

from hermes_harness.alerts.findings.items import Subject, id_on
from hermes_harness.rules.status_object import Item
from tests.support.records import ago

pytestmark = pytest.mark.quick

SLACK = Subject("platform", "work", "slack")


def made(subject=SLACK, cause="down", **fields):
    return subject.item(cause, **{"detail": "", "sources": []} | fields)


@pytest.mark.parametrize(
    ("profile", "episode", "expected"),
    [
        ("work", "", "cron:work:cbf43926"),
        ("work", "abc", "cron:work:cbf43926:352441c2"),
        ("p" * 300, "", f"cron:{'p' * 64}:cbf43926"),
    ],
)
def test_the_ids_that_users_have_stored_do_not_change(profile, episode, expected):
    assert Subject("cron", profile, "123456789").id(episode) == expected


def test_an_item_has_the_title_and_action_of_its_cause_and_a_printable_detail():
    assert made(in_title="Slack", detail="Bad\ntoken", sources=["key"], since=ago(5), episode="401") == Item(
        id=SLACK.id("down 401"),
        kind="platform",
        profile="work",
        title="Slack is down",
        detail="Bad token",
        cause="down",
        since=ago(5),
        action="Show the log",
        sources=["key"],
    )


@pytest.mark.parametrize(
    ("change", "is_same"),
    [
        ({"detail": "Other words", "since": ago(1), "sources": ["key"]}, True),
        ({"cause": "undelivered"}, False),
        ({"episode": "another error"}, False),
        ({"subject": Subject("cron", "work", "report")}, False),
        ({"subject": Subject("cron", "default", "backup")}, False),
    ],
)
def test_what_makes_another_alert(change, is_same):
    first = {"subject": Subject("cron", "work", "backup"), "cause": "failed"}
    assert (made(**first).id == made(**first | change).id) == is_same


@pytest.mark.parametrize(("host", "expected"), [(None, "cron:work:1"), ("box", "host:box:cron:work:1")])
def test_the_id_of_another_machines_item(host, expected):
    assert id_on(host, "cron:work:1") == expected
