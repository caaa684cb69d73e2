import pytest

from hermes_harness.rules import caps
from hermes_harness.rules.status_object import Omitted
from hermes_harness.rules.usage import ModelUsage
from tests.support.records import USAGE, harness, host, item, job, month, problem, profile, verdict

pytestmark = pytest.mark.quick

CHEAP, DEAR = ModelUsage("cheap", 900, None), ModelUsage("dear", 5, 9)


def test_each_list_is_cut_and_what_is_left_out_is_counted():
    gateway = verdict(platforms=["platform"] * 35)
    capped = caps.applied(
        harness(
            problems=[problem()] * 31,
            profiles=[profile(gateway=gateway), profile(name="work", gateway=gateway)],
            cron=[job()] * 52 + [job(profile="work")],
            usage=USAGE._replace(models=[CHEAP] * 21, month=month(models=[CHEAP] * 23 + [DEAR])),
        )
    )
    lists = [
        capped.problems,
        capped.profiles[1].gateway.platforms,
        capped.usage.models,
        capped.usage.month.models,
    ]
    assert [len(each) for each in lists] == [30, 32, 20, 20]
    assert capped.usage.month.models[-2:] == [CHEAP, DEAR]
    assert capped.cron == [job()] * 50 + [job(profile="work")]
    assert capped.omitted == Omitted(problems=1, cron=2, platforms=6, models=4)


# A letter is an item's id and its source. A capital is a hidden item.
@pytest.mark.parametrize(
    ("found", "kept", "more", "omitted", "unjudged"),
    [("Ab", "Ab", "", 0, ""), ("Abc", "bc", "A", 0, ""), ("abcd", "ab", "c", 2, "d")],
)
def test_hidden_items_go_first_and_one_left_out_altogether_is_unjudged(
    monkeypatch, found, kept, more, omitted, unjudged
):
    monkeypatch.setattr(caps, "MAX_ITEMS", 2)
    monkeypatch.setattr(caps, "MAX_MORE_ITEMS", 1)
    items = [item(id=letter, sources=[letter], hidden=letter.isupper()) for letter in found]
    capped = caps.applied(harness(attention=items, unjudged=["z"]))
    assert [each.id for each in capped.attention] == list(kept)
    assert [each.id for each in capped.more_attention] == list(more)
    assert (capped.omitted.attention, capped.unjudged) == (omitted, [*unjudged, "z"])


def test_the_items_that_hosts_omit_are_counted():
    hosts = [host(omitted=Omitted(attention=2, cron=1))] * 2
    assert caps.applied(harness(hosts=hosts)).omitted == Omitted(attention=4)
