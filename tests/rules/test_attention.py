import pytest

from hermes_harness.rules import attention
from tests.support.records import item, session

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("present", "activities", "items", "state"),
    [
        (False, [], [item()], "missing"),
        (False, ["closed"], [], "missing"),
        (False, ["idle"], [], "ready"),
        (True, ["working", "waiting"], [item(hidden=True)], "waiting"),
        (True, ["working"], [item(), item(kind="question", host="box")], "waiting"),
        (True, ["idle", "working"], [item()], "working"),
        (True, ["idle"], [item(hidden=True), item()], "trouble"),
        (True, ["idle"], [item(hidden=True)], "ready"),
        (True, [], [], "ready"),
    ],
)
def test_the_state(present, activities, items, state):
    assert attention.overall_state(present, [session(activity=each) for each in activities], items) == state


def test_the_most_pressing_kind_comes_first():
    kinds = ["approval", "question", "turn", "gateway", "platform", "cron", "kanban"]
    ranked = attention.ranked([item(id=kind, kind=kind) for kind in sorted(kinds)], hidden=())
    assert [each.kind for each in ranked] == kinds


def test_each_item_is_listed_once_in_the_order_found_and_marked_if_hidden():
    ranked = attention.ranked([item(id="b"), item(id="a"), item(id="b")], hidden={"a", "gone"})
    assert [(each.id, each.hidden) for each in ranked] == [("b", False), ("a", True)]
