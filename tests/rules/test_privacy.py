import pytest

from hermes_harness.rules import privacy
from hermes_harness.rules.status_object import Status
from tests.support.records import USAGE, harness, host, item, job, maker, month, session, table

pytestmark = pytest.mark.quick

status = maker(Status, foreign={}, nodes={}, harness=harness())


def spent(**money):
    return USAGE._replace(month=month(tokens=5, **money))


# A field of the harness. Then its value before and after.
MASKS = {
    "a session's words": (
        "sessions",
        [session(title="SECRET", cwd="/SECRET", tokens=5, yolo=True)],
        [session(title="Session", tokens=5, yolo=True)],
    ),
    "a job's words": ("cron", [job(name="SECRET", error="SECRET")], [job(name="Job")]),
    "an empty name": ("cron", [job(name="")], [job(name="")]),
    "an item's words": (
        "attention",
        [item(detail="SECRET", sources=["a"])],
        [item(detail="", sources=["a"])],
    ),
    "money": ("usage", spent(cost_usd=7.5, cost_partial=True, budget_usd=80), spent()),
    "a host's words": (
        "hosts",
        [host(sessions=[session(title="SECRET")])],
        [host(sessions=[session(title="Session")], private=True)],
    ),
    "a text where a switch belongs": ("paused", "SECRET", None),
}


@table(("name", "before", "after"), MASKS)
def test_words_and_money_go_and_all_else_stays(name, before, after):
    masked = privacy.mask(status(harness=harness(**{name: before})))
    assert masked.harness == harness(private=True, **{name: after})


def test_the_core_fields_lose_the_title_the_record_and_the_nodes_details():
    nodes = {"pi": {"online": True, "host": "SECRET"}}
    masked = privacy.mask(status(current_session_title="SECRET", foreign={"balance": "SECRET"}, nodes=nodes))
    assert (masked.current_session_title, masked.foreign, masked.nodes) == (
        "Hidden",
        {},
        {"pi": {"online": True}},
    )
