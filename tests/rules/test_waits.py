import pytest

from hermes_harness.base.vocabulary import Holder
from hermes_harness.probes.config import Config
from hermes_harness.probes.home import NO_DATABASE
from hermes_harness.rules import turns as rules
from tests.support.records import DAY, NOW, conversation, home, stored, turn, waited

pytestmark = pytest.mark.quick

UNREAD = None  # the release is known from the database


@pytest.mark.parametrize(
    ("kind", "surface", "release", "config", "seconds"),
    [
        ("approval", "cli", 19, {}, 60),
        ("approval", "cli", 20, {}, None),
        ("approval", "cli", 22, {}, 300),
        ("approval", "cli", UNREAD, {}, None),
        ("approval", "cli", UNREAD, {"approval_timeout": 90}, 90),
        ("approval", "telegram", 20, {"approval_timeout": 90}, 90),
        ("approval", "cli", 22, {"approval_timeout": 90}, 90),
        ("question", "cli", 19, {}, 120),
        ("question", "cli", 19, {"clarify_timeout": 5}, 5),
        ("question", "tui", 19, {"clarify_timeout": 5}, 300),
        ("question", "telegram", 19, {"clarify_timeout": 5}, 3600),
        ("question", "telegram", 19, {"agent_clarify_timeout": 50}, 50),
        ("question", "cli", 20, {}, None),
        ("question", "cli", 22, {}, 3600),
        ("question", "cli", 22, {"agent_clarify_timeout": 50}, 50),
        ("question", "tui", 22, {"clarify_timeout": 5, "agent_clarify_timeout": 50}, 5),
        ("question", "cli", 22, {"clarify_timeout": 0}, None),
        ("question", "cli", 22, {"agent_clarify_timeout": 0}, None),
        ("question", "cli", 22, {"clarify_timeout": -1}, None),
    ],
)
def test_the_time_allowed(kind, surface, release, config, seconds):
    found = home(config=Config(**config), state_db=stored(release=release) if release else NO_DATABASE)
    assert rules.seconds_allowed(kind, None, surface, found) == seconds


@pytest.mark.parametrize(
    ("kind", "reason", "surface", "release", "seconds"),
    [
        ("password", None, "cli", 22, 45),
        ("password", "sudo", "tui", 22, 120),
        ("password", "sudo", "telegram", 22, None),
        ("password", "skill secret", "cli", 19, 120),
        ("password", "skill secret", "tui", 22, 300),
        ("password", "vault", "cli", 22, None),
        ("approval", "file edit", "acp", 19, 60),
        ("approval", "file edit", "acp", 22, 90),
        ("approval", "memory write", "cli", 19, 90),
    ],
)
def test_the_time_allowed_for_each_kind_of_prompt(kind, reason, surface, release, seconds):
    found = home(config=Config(approval_timeout=90), state_db=stored(release=release))
    assert rules.seconds_allowed(kind, reason, surface, found) == seconds


def missed(turns, last_message_at=None):
    return rules.missed_wait(
        turns, home(state_db=stored(release=19)), NOW, conversation(last_message_at=last_message_at)
    )


@pytest.mark.parametrize(
    ("wait", "surface", "ran_out"),
    [
        (waited(seconds=30), "cli", False),
        (waited(seconds=59.5), "cli", False),
        (waited(seconds=59.75), "cli", True),
        (waited(seconds=63), "cli", True),
        (waited(seconds=64), "cli", False),  # it was under another limit
        (waited(seconds=1, timed_out=True), "cli", True),
        (waited(since=NOW - DAY + 1), "cli", True),
        (waited(since=NOW - DAY), "cli", False),
        (waited(kind="password", seconds=45), "cli", True),
        (waited(kind="password", seconds=45), "tui", False),
        (waited(kind="password", seconds=120), "desktop", True),
        (waited(seconds=20, allowed_seconds=20), "cli", True),
        (waited(seconds=60, allowed_seconds=90), "cli", False),
    ],
)
def test_whether_a_wait_ran_out(wait, surface, ran_out):
    assert missed([turn(waited=(wait,), holder=Holder(7, surface))]) == (wait if ran_out else None)


@pytest.mark.parametrize(
    ("closed_at", "later", "last_message_at", "stands"),
    [
        (None, [], NOW, True),  # the turn goes on
        (None, [turn(started_at=NOW)], None, False),
        (None, [turn(started_at=NOW, delegated=True)], None, True),
        (None, [turn(started_at=NOW, state="approval")], None, True),
        (NOW - 20, [], None, True),
        (NOW - 20, [], NOW - 30, True),
        (NOW - 20, [], NOW - 19.5, True),  # stored as the process exited
        (NOW - 20, [], NOW - 10, False),
    ],
)
def test_a_missed_wait_stands_until_the_next_prompt(closed_at, later, last_message_at, stands):
    assert bool(missed([turn(waited=(waited(),), closed_at=closed_at), *later], last_message_at)) == stands


def test_the_latest_wait_that_ran_out_is_told():
    question = waited(kind="question", since=NOW - 400, timed_out=True)
    answered = waited(kind="password", since=NOW - 10, seconds=2)
    assert missed([turn(waited=(question, waited(), answered))]) == waited()


def test_a_session_with_no_turn_has_missed_nothing():
    assert missed([]) is None
