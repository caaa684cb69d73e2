"""What a poll reports as having happened, and how a host's news is listed here."""

import pytest

from hermes_harness.alerts.findings import happenings
from hermes_harness.probes.cron import Schedule
from hermes_harness.probes.cron.jobs import LastRun
from hermes_harness.probes.reviews import Review
from tests.support.records import NOW, ago, evidence, home, job, news, session, turn

pytestmark = pytest.mark.quick


def result(age=5, profile="default", **fields):
    ran = job(last_run=LastRun(at=ago(age), seconds=None, ok=True), **fields)
    (entry,) = happenings.of_home(home(name=profile, schedule=Schedule([], results=(ran,))))
    return entry


def test_a_jobs_result_leads_to_its_output():
    entry = result(profile="work")
    assert (entry.at, entry.profile, entry.job_id) == (ago(5), "work", "j")
    assert (entry.title, entry.detail, entry.action) == ("Job has a result", "Backup", "Show the output")


def test_each_run_of_each_job_has_its_own_id():
    entries = [result(), result(), result(age=6), result(id="k"), result(profile="work")]
    assert len({entry.id for entry in entries}) == 4


@pytest.mark.parametrize(
    ("topic", "title", "action"),
    [
        ("memory", "A memory awaits review", "Open Hermes"),
        ("skills", "A skill awaits review", "Open Hermes"),
        ("pairing", "Someone asks to pair", "Show who asks"),
    ],
)
def test_each_thing_to_review_is_an_entry(topic, title, action):
    first, second = happenings.of_home(home(to_review=[Review(topic, name, NOW - 5) for name in "ab"]))
    assert (first.title, first.action, first.at, first.id == second.id) == (title, action, ago(5), False)


def fallbacks(fallback):
    return list(happenings.of_fallback(evidence(turn(fallback=fallback)), session()))


def test_a_fallback_is_one_entry_for_each_model():
    first, again, other = fallbacks(("b", NOW - 9)) + fallbacks(("b", NOW)) + fallbacks(("c", NOW))
    assert (first.title, first.detail, first.session_id, first.at) == (
        "b has taken over",
        "Plan",
        "s",
        ago(9),
    )
    assert (first.id == again.id, first.id == other.id, fallbacks(None)) == (True, False, [])


@pytest.mark.parametrize(
    ("session_id", "has_hook", "action"),
    [
        ("s", True, "Go to the session"),
        (None, True, "Go to the host"),
        ("s", False, "Copy its command"),
        (None, False, "Say where it is"),
    ],
)
def test_where_a_hosts_news_leads(session_id, has_hook, action):
    entry = happenings.on_host(news(session_id=session_id), "box", has_hook=has_hook)
    assert (entry.id, entry.host, entry.action) == ("host:box:n", "box", action)
