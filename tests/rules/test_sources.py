import pytest

from hermes_harness.rules import sources
from hermes_harness.rules.sources import key

pytestmark = pytest.mark.quick


def test_a_key_is_the_same_in_every_release_and_hides_the_name():
    assert key("board", "123456789") == "board-cbf43926"


def test_each_source_has_a_key_of_its_own():
    keys = [
        key("jobs", "default"),
        key("jobs", "work"),
        key("runs", "work"),
        key("platform", "work", "slack"),
        key("platform", "work", "telegram"),
        key("board", "not UTF-8 \udcff"),
        *sources.on_host("box", [key("jobs", "work")])[1:],
        *sources.on_host("attic", [key("jobs", "work")])[1:],
    ]
    assert len(set(keys)) == len(keys)


@pytest.mark.parametrize(
    ("profile", "topics", "keys"),
    [
        ("default", [], []),
        ("default", ["jobs", "runs"], [key("jobs", "default"), key("runs", "default")]),
        ("work", [], [sources.PROFILE_LIST]),
        ("work", ["jobs"], [sources.PROFILE_LIST, key("jobs", "work")]),
    ],
)
def test_only_a_named_profile_depends_on_the_list_of_profiles(profile, topics, keys):
    assert sources.in_profile(profile, *topics) == keys


@pytest.mark.parametrize(
    ("host", "keys"),
    [(None, ["boards"]), ("box", [sources.HOST_LIST, key("host", "box"), key("host", "box", "boards")])],
)
def test_a_source_on_another_machine_also_depends_on_its_report(host, keys):
    assert sources.on_host(host, ["boards"]) == keys
