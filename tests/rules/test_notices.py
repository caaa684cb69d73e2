import pytest

from hermes_harness.rules.alerts import notices
from tests.support.records import NOW, harness, item, last_turn, profile, session

pytestmark = pytest.mark.quick


def wanted(status, mode, now=NOW):
    return [(each.headline, each.body) for each in notices.candidates(status, mode, now) if each.wanted]


@pytest.mark.parametrize(
    ("mode", "hidden", "expected"),
    [("attention", False, [("Hermes: Title", "Detail · default")]), ("off", False, []), ("all", True, [])],
)
def test_an_item(mode, hidden, expected):
    status = harness(attention=[item(hidden=hidden)], profiles=[profile(), profile(name="work")])
    assert wanted(status, mode) == expected


@pytest.mark.parametrize(
    ("mode", "turn", "age", "sent"),
    [
        ("all", {}, 0, True),
        ("attention", {}, 0, False),
        ("all", {}, 400, False),
        ("all", {"seconds": 29}, 0, False),
        ("all", {"in_terminal": False}, 0, False),
        ("all", {"state": "interrupted"}, 0, False),
    ],
)
def test_the_end_of_a_long_turn(mode, turn, age, sent):
    status = harness(sessions=[session(turn=last_turn(**turn))])
    assert wanted(status, mode, NOW + age) == [("Hermes: Finished after 45s", "Plan")] * sent


@pytest.mark.parametrize(
    ("room", "headlines"),
    [
        (3, ["a", "b", "c"]),
        (2, ["a", "Hermes: 2 more things to look at"]),
        (1, ["Hermes: 3 things to look at"]),
        (0, []),
    ],
)
def test_what_does_not_fit_is_summed_up(room, headlines):
    fitted = notices.fitted([notices.Notice([name], name, "", None) for name in "abc"], room)
    assert [each.headline for each in fitted] == headlines
    assert [name for each in fitted for name in each.ids] == (list("abc") if room else [])
