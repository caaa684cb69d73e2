"""The rules for sessions in the TUI, in Desktop, and in a gateway's local clients."""

import pytest

from hermes_harness.alerts.findings import happenings
from hermes_harness.base.vocabulary import Holder
from hermes_harness.probes import agents
from hermes_harness.probes.registry import Opening
from hermes_harness.rules import sessions
from hermes_harness.rules.evidence import join, surroundings
from tests.support.records import (
    NOW,
    ago,
    around,
    conversation,
    env,
    evidence,
    fields_of,
    home,
    last_turn,
    reporter,
    session,
    stored,
    table,
    turn,
)

pytestmark = pytest.mark.quick

IN_TUI = reporter(openings={"s": Opening(Holder(7, "tui"), NOW - 60, "/site")})
# How the session is stored. Then some of its fields.
OPEN_IN_THE_TUI = {
    "with no prompt yet": ({}, {"activity": "idle", "pid": 7, "surface": "tui", "watched": True}),
    "resumed after its end": ({"ended_at": NOW - 90}, {"activity": "idle"}),
    "ended since": ({"ended_at": NOW - 30}, {"activity": "closed"}),
    "with no folder": ({"source": "tui"}, {"cwd": "/site"}),
    "with a folder": ({"cwd": "/chosen"}, {"cwd": "/chosen"}),
    "through a gateway": ({"via_gateway": True, "source": "tui"}, {"activity": "unknown", "pid": None}),
}


@table(("fields", "expected"), OPEN_IN_THE_TUI)
def test_a_session_that_the_companion_reports_as_open(fields, expected):
    homes = {"default": home(state_db=stored(conversations=[conversation(**fields)]))}
    (row,) = join(env(), homes, [], surroundings([], [IN_TUI], [], 0))
    assert fields_of(sessions.describe(env(), row), expected) == expected


# The wait's surface, its other fields and the other facts. Then the seconds that sudo waits.
SUDO = {
    "in the CLI": ("cli", {}, {}, 45),
    "in Desktop": ("desktop", {}, {}, 120),
    "in the CLI, through a gateway": ("cli", {}, {"via_gateway": True, "source": "cli"}, 120),
    "for as long as Hermes says": ("cli", {"allowed_seconds": 200}, {}, 200),
}


@table(("surface", "fields", "facts", "seconds"), SUDO)
def test_the_deadline_of_sudo(surface, fields, facts, seconds):
    wait = turn(state="question", cause="password", since=NOW, holder=Holder(7, surface), **fields)
    assert sessions.deadline(evidence(wait, **facts), wait, NOW) == ago(-seconds)


def test_a_gateway_knows_better_than_its_client_whether_approvals_are_off():
    row = evidence(turn(yolo=True), via_gateway=True, reporters=[reporter(session_id="s", yolo=False)])
    assert sessions.describe(env(), row).yolo is True


@pytest.mark.parametrize(
    ("in_default", "in_work", "profiles"),
    [(None, NOW, ["work"]), (NOW, NOW, ["default", "work"]), (None, None, ["default", "work"])],
)
def test_an_empty_row_gives_way_to_its_twin_with_messages(in_default, in_work, profiles):
    homes = {
        name: home(name=name, state_db=stored(conversations=[conversation(last_message_at=at)]))
        for name, at in {"default": in_default, "work": in_work}.items()
    }
    assert [row.home.name for row in join(env(), homes, [], around())] == profiles


@pytest.mark.parametrize(
    ("module", "age", "is_starting"),
    [("tui_gateway.entry", 59, True), ("tui_gateway.entry", 60, False), ("acp_adapter", 1, False)],
)
def test_only_the_tui_has_time_to_load_its_plugins(module, age, is_starting):
    assert agents.is_starting(["python", "-m", module], age) is is_starting


@pytest.mark.parametrize(
    ("source", "surface", "is_news"),
    [("cli", "desktop", True), ("desktop", None, True), ("desktop", "telegram", False), ("acp", None, False)],
)
def test_work_that_finishes_in_desktop_is_news(source, surface, is_news):
    finished = session(source=source, surface=surface, turn=last_turn(in_terminal=False))
    assert bool(happenings.of_finished_work(finished)) is is_news
