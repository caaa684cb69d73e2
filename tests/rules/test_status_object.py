import pytest

from hermes_harness.rules.status_object import Omitted
from tests.support.records import NOW, ago, harness, host, item, profile

pytestmark = pytest.mark.quick

ONE = [profile()]
TWO = [profile(), profile(name="work")]


@pytest.mark.parametrize(
    ("observed_at", "generated_at", "time"),
    [(NOW + 0.5, ago(0), NOW + 0.5), (None, ago(0), NOW), (None, None, 0)],
)
def test_the_time_of_a_status_is_the_most_exact_that_it_has(observed_at, generated_at, time):
    assert harness(observed_at=observed_at, generated_at=generated_at).time() == time


def test_the_item_count_has_the_omitted_items_but_not_the_hidden():
    assert (
        harness(attention=[item(), item(), item(hidden=True)], omitted=Omitted(attention=5)).item_count() == 7
    )


@pytest.mark.parametrize(
    ("its_host", "here", "there", "note"),
    [(None, ONE, TWO, ""), (None, TWO, ONE, "default"), ("box", ONE, TWO, "default"), ("box", TWO, ONE, "")],
)
def test_an_items_profile_is_named_only_if_its_machine_has_several(its_host, here, there, note):
    assert harness(profiles=here, hosts=[host(profiles=there)]).item_profile_note(item(host=its_host)) == note
