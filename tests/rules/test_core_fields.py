import pytest

from hermes_harness.probes.install import UpdateCheck
from hermes_harness.probes.nodes import Nodes
from hermes_harness.probes.record import Record
from hermes_harness.rules import core_fields
from tests.support.records import NOW, session

pytestmark = pytest.mark.quick

MODELS = {
    "the config wins": ("configured", "recorded", ("live", "configured")),
    "only the record has one": (None, "recorded", ("record", "recorded")),
    "neither has one": (None, "", ("none", "")),
}


@pytest.mark.parametrize(("configured", "recorded", "expected"), MODELS.values(), ids=MODELS)
def test_the_active_model(configured, recorded, expected):
    assert core_fields.model(configured, Record({}, model=recorded)) == expected


NEWEST_FIRST = [session(id="w", profile="work"), session(id="new"), session(id="old")]
SESSIONS = {
    "the record has only an id": ("default", Record({}, session_id="r"), ("record", "r", "")),
    "the record has only a title": ("default", Record({}, session_title="Notes"), ("record", "", "Notes")),
    "the selected profile's newest": ("default", Record({}), ("live", "new", "Plan")),
    "the selected profile has none": ("empty", Record({}), ("none", "", "")),
}


@pytest.mark.parametrize(("profile", "record", "expected"), SESSIONS.values(), ids=SESSIONS)
def test_the_current_session(profile, record, expected):
    assert core_fields.session(NEWEST_FIRST, profile, record) == expected


OFFLINE = Nodes.counted({"desk": {"online": False}})
ONLINE = Nodes.counted({"desk": {"online": True}})
NODES = {
    "hermes-node wins": (OFFLINE, ONLINE, ("live", OFFLINE)),
    "only the record has some": (None, ONLINE, ("record", ONLINE)),
    "neither has any": (None, None, ("none", Nodes({}, online=0, total=0))),
}


@pytest.mark.parametrize(("live", "recorded", "expected"), NODES.values(), ids=NODES)
def test_the_nodes(live, recorded, expected):
    assert core_fields.nodes(live, Record({}, nodes=recorded)) == expected


def check(behind=True, age=60, version="", commit=""):
    return UpdateCheck(checked_at=NOW - age, behind=behind, version=version, commit=commit)


UPDATES = {
    "never checked": ([], None),
    "Hermes could not tell": ([check(behind=None)], None),
    "a check that names no version or commit": ([check()], True),
    "a check of this version and commit": ([check(version="0.19.10", commit="abc")], True),
    "a check of another version": ([check(version="0.19.1")], None),
    "a check of another commit": ([check(version="0.19.10", commit="def")], None),
    "the newer of two checks": ([check(age=900), check(behind=False)], False),
    "a newer check of another commit": ([check(age=900), check(behind=False, commit="def")], True),
}


@pytest.mark.parametrize(("checks", "expected"), UPDATES.values(), ids=UPDATES)
def test_whether_an_update_is_available(checks, expected):
    assert core_fields.update_available(checks, "Hermes Agent v0.19.10 (2027.1.2)", "abc") is expected
