"""The words of an alert: its project, its session's present title, and what comes first."""

import json
import re

import pytest

from hermes_harness.alerts import ledger
from hermes_harness.alerts.alert import Alert
from hermes_harness.alerts.phone import pushes
from hermes_harness.alerts.phone.settings import Phone
from hermes_harness.alerts.receivers import hook, toast
from hermes_harness.alerts.screen import Screen
from hermes_harness.base import shapes, words
from hermes_harness.base.survey import Survey
from hermes_harness.companion import endings
from tests.support import callbacks
from tests.support.records import NOW, ago, host, item, last_turn, maker, news, session, table
from tests.support.stepper import Stepper

pytestmark = pytest.mark.quick

TITLE = "A title of 95 characters ".ljust(95, "x")
IN_API = {"project": "acme/api", "branch": "fix"}
OF_SESSION = {"session_id": "s", "detail": TITLE, "since": ago(0)} | IN_API
OPEN = session(title=TITLE, surface="cli", **IN_API)
WAIT = item(kind="approval", cause="approval", reason="recursive delete", deadline=ago(-300), **OF_SESSION)
phone = maker(Phone)


def letter_of(receiver, *items, seconds=0, **fields):
    """Return the last letter to a receiver, for a user who is away."""
    stepper = Stepper(has_phone=True)
    for at in (0, seconds):
        stepper.poll(at, *items, away=True, **{"sessions": [OPEN]} | fields)
    return [each for each in stepper.letters if each.receiver == receiver and each.event != "ended"][-1]


def timeless(text):
    return re.sub(r"\d\d:\d\d:\d\d", "T", text)


# The items and other circumstances. Then the toast and the push with titles, less the title at their end.
WORDED = {
    "a wait": (
        [WAIT],
        {},
        "5:00 to answer, until T · acme/api (fix) · recursive delete",
        "answer by T · acme/api · recursive delete",
    ),
    "its reminder": (
        [WAIT],
        {"seconds": 201},
        "5:00 to answer, until T · acme/api (fix) · recursive delete",
        "Still waiting · answer by T · acme/api · recursive delete",
    ),
    "a retry": (
        [item(kind="turn", cause="rate-limited", retry_at=ago(-300), **OF_SESSION)],
        {},
        "retry at T · acme/api (fix)",
        "retry at T · acme/api",
    ),
    "a missed request": ([item(kind="turn", cause="missed", **OF_SESSION)], {}, "acme/api (fix)", "acme/api"),
    "HTTP 400": (
        [item(kind="turn", cause="failed", reason="format_error", **OF_SESSION)],
        {},
        "acme/api (fix) · request rejected by the provider",
        "acme/api · request rejected by the provider",
    ),
    "finished work": (
        [],
        {"sessions": [OPEN._replace(turn=last_turn(), branch=None)]},
        "acme/api",
        "acme/api",
    ),
}


@table(("items", "fields", "in_toast", "in_push"), WORDED)
def test_the_time_and_the_project_come_before_the_title(items, fields, in_toast, in_push):
    assert timeless(toast.body_of(letter_of("toast", *items, **fields))) == f"{in_toast} · {TITLE}"
    push = pushes._of_alerts(letter_of("phone", *items, **fields), phone(titles=True))
    assert timeless(push["message"]) == f"{in_push} · {TITLE}"


MANY = [item(id=str(number), cause="failed", project=name) for number, name in enumerate("aaabcb")]


def test_a_summary_names_each_project_once():
    assert toast.body_of(letter_of("toast", *MANY)) == "b · c"
    assert pushes._of_alerts(letter_of("phone", *MANY), phone(titles=True))["message"] == "b · c\nTitle (3)"


@pytest.mark.parametrize("items", [[WAIT], [each._replace(**IN_API) for each in MANY]])
def test_privacy_hides_the_project_and_a_push_has_it_only_with_titles(items):
    letter = letter_of("phone", *items)
    private = letter._replace(private=True)
    texts = [toast.body_of(private), pushes._of_alerts(private, phone(titles=True))["message"]]
    texts.append(pushes._of_alerts(letter, phone(titles=False))["message"])
    assert re.findall("acme|fix", str(texts)) == []


@pytest.mark.parametrize(("private", "project"), [(False, "acme/api"), (True, None)])
def test_the_hook_gets_the_project_and_hermess_own_label(machine, private, project):
    callbacks.hook(machine, callbacks.LOGGING)
    letter = letter_of("hook", item(kind="turn", cause="failed", reason="format_error", **OF_SESSION))
    hook.receive(machine.environment(), letter._replace(private=private), Screen(bool, bool, bool))
    (told,) = callbacks.hooked(machine, 1)
    assert (told["project"], told["reason"]) == (project, "format_error")


def named(stepper):
    return [(entry.detail, entry.project, entry.branch) for entry in stepper.listing().news]


FALLBACK = news(cause="fallback", session_id="s", detail=TITLE)
NEWS = {
    "finished work": lambda stepper: stepper.poll(0, sessions=[OPEN._replace(turn=last_turn())]),
    "a fallback": lambda stepper: stepper.poll(0, sessions=[OPEN], happenings=[FALLBACK]),
    "what is over": lambda stepper: [
        stepper.poll(at, *items, away=True, sessions=[OPEN])
        for at, items in [(0, [item(kind="turn", cause="silent", **OF_SESSION)]), (1, [])]
    ],
}


@table("happen", NEWS)
def test_news_follows_its_sessions_title_after_its_end_and_keeps_it(happen):
    stepper = Stepper()
    happen(stepper)
    assert named(stepper) == [(TITLE, "acme/api", "fix")]
    stepper.poll(2, sessions=[OPEN])
    stepper.poll(3, sessions=[OPEN._replace(title="Renamed")])
    stepper.poll(4, sessions=[session(title="Session")], private=True)
    stepper.poll(5, sessions=[])
    assert named(stepper) == [("Renamed", "acme/api", "fix")]


def test_a_hosts_news_follows_the_title_unless_the_host_is_private():
    stepper = Stepper()
    stepper.poll(0, hosts=[host(sessions=[OPEN._replace(turn=last_turn())])])
    stepper.poll(1, hosts=[host(sessions=[OPEN._replace(title="Renamed")])])
    stepper.poll(2, hosts=[host(sessions=[session(title="Session")], private=True)])
    assert named(stepper) == [("Renamed", "acme/api", "fix")]


def test_an_alert_that_was_stored_with_no_project_loads(machine):
    alert = Alert("n", "news", "over", "Title", NOW)
    fields = {
        key: each for key, each in shapes.dump(alert).items() if key not in ("project", "branch", "retryAt")
    }
    machine.write(".local/state/hermes-harness/alerts.json", json.dumps({"version": 1, "alerts": [fields]}))
    assert ledger.STORE.read(Survey(machine.environment())).alerts == [alert]


@pytest.mark.parametrize("label", [None, "recursive delete", "web_search", "telegram"])
def test_only_a_failures_label_is_reworded(label):
    assert words.reason(label) == (label or "")


def test_each_failed_ending_has_words():
    failures = [label for label, outcome in endings._OUTCOMES.items() if outcome == "failed"]
    assert ("guardrail_halt" in failures, [each for each in failures if words.reason(each) == each]) == (
        True,
        [],
    )
