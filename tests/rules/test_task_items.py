import pytest

from hermes_harness.alerts.findings import job_items
from hermes_harness.probes.kanban import BlockedTask, Boards
from hermes_harness.rules import sources
from tests.support.records import items_of, maker, outcome

pytestmark = pytest.mark.quick

task = maker(BlockedTask, board="site", id="t_1", title="Pick a name", assignee="", status="blocked")
BOARD = sources.key("board", "site")


def judged(*tasks, list_is_read=True, unread=()):
    return job_items.of_boards(Boards(list(tasks), list_is_read, list(unread)), ["default", "work"])


@pytest.mark.parametrize(
    ("tasks", "reading", "causes", "unjudged"),
    [
        ([], {}, [], set()),
        ([task(), task(id="t_2", status="triage")], {}, ["blocked", "parked"], set()),
        ([], {"list_is_read": False}, [], {sources.BOARD_LIST}),
        ([task(board="other")], {"unread": ["site"]}, ["blocked"], {BOARD}),
    ],
)
def test_the_boards(tasks, reading, causes, unjudged):
    assert outcome(judged(*tasks, **reading)) == (causes, unjudged)


@pytest.mark.parametrize(
    ("blocked", "profile", "detail", "more_sources"),
    [
        (task(), "default", "Pick a name", []),
        (task(title=""), "default", "t_1", []),
        (task(assignee="work"), "work", "Pick a name", [sources.PROFILE_LIST]),
        (task(assignee="deleted"), "default", "Pick a name", []),
        (task(assignee="deleted", status="ready"), "default", "Pick a name", [sources.PROFILE_LIST]),
    ],
)
def test_a_tasks_item(blocked, profile, detail, more_sources):
    (item,) = items_of(judged(blocked))
    assert (item.kind, item.profile, item.detail) == ("kanban", profile, detail)
    assert set(item.sources) == {sources.BOARD_LIST, BOARD, *more_sources}


def test_each_task_is_an_alert_of_its_own_and_a_new_one_once_parked():
    tasks = [task(), task(id="t_2"), task(board="other"), task(status="triage")]
    assert len({each.id for each in items_of(judged(*tasks))}) == len(tasks)
