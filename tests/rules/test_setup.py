import pytest

from hermes_harness.rules.coverage import Running, Setup, setup_note
from tests.support.records import home

pytestmark = pytest.mark.quick


def profile(companion, name="default", outdated=False, config_is_read=True):
    return home(name=name, companion=companion, companion_outdated=outdated, config_is_read=config_is_read)


def not_enabled(where=""):
    detail = f"It is not enabled{where}, so approvals are not seen."
    return Setup("companion:not-enabled", "Enable the companion", detail)


def outdated(where=""):
    return Setup("companion:outdated", "Update the companion", f"It is outdated{where}.")


ABSENT = Setup(
    "companion:absent", "Set up the companion", "Without it, approvals and questions are not seen."
)
NOTES = {
    "enabled": ([profile("enabled")], None),
    "absent": ([profile("absent")], ABSENT),
    "absent from every profile": ([profile("absent"), profile("absent", "work")], ABSENT),
    "absent from one profile": ([profile("enabled"), profile("absent", "work")], not_enabled(" in work")),
    "installed but not enabled": ([profile("installed")], not_enabled()),
    "enabled in neither profile": (
        [profile("installed"), profile("absent", "work")],
        not_enabled(" in default, work"),
    ),
    "outdated": ([profile("enabled", outdated=True)], outdated()),
    "outdated in one profile": (
        [profile("enabled"), profile("enabled", "work", outdated=True)],
        outdated(" in work"),
    ),
    "outdated and not enabled": ([profile("installed", outdated=True)], not_enabled()),
    "a home that could not be read": ([profile("absent", config_is_read=False)], None),
    "installed, with an unreadable config": ([profile("installed", config_is_read=False)], None),
}


@pytest.mark.parametrize(("homes", "expected"), NOTES.values(), ids=NOTES)
def test_the_note(homes, expected):
    assert setup_note(homes, [], hidden=()) == expected


@pytest.mark.parametrize(("companion", "is_hidden"), [("absent", True), ("installed", False)])
def test_hiding_one_note_does_not_hide_another(companion, is_hidden):
    assert setup_note([profile(companion)], [], hidden={"companion:absent"}).hidden is is_hidden


def test_a_hermes_that_is_not_watched_is_to_be_restarted_once_the_companion_is_ready():
    running = [
        Running(5, watched=False, is_gateway=True),
        Running(6, watched=True),
        Running(7, watched=False),
    ]
    note = setup_note([profile("enabled")], running, hidden=())
    assert (note.title, note.needs_install) == ("Restart Hermes", False)
    assert note.detail.startswith("Not watched: the gateway, pid 7.")
    assert setup_note([profile("installed")], running, hidden=()) == not_enabled()
    assert setup_note([profile("enabled")], running[1:2], hidden=()) is None


def test_an_older_companion_is_first_to_be_updated_and_then_restarted():
    running = [Running(5, watched=True, is_outdated=True), Running(6, watched=True)]
    assert setup_note([profile("enabled", outdated=True)], running, hidden=()) == outdated()
    note = setup_note([profile("enabled")], running, hidden=())
    assert (note.title, note.needs_install, "in: pid 5." in note.detail) == ("Restart Hermes", False, True)
