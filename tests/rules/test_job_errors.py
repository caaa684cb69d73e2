import pytest

from hermes_harness.probes.cron import errors
from tests.support.records import table

pytestmark = pytest.mark.quick

EXITED = "Script exited with code 12"
# What follows the exit code in Hermes's record. Then what follows it in ours.
CAUSES = {
    "nothing": ("", ""),
    "on stdout": ("\nstdout:\nconnection refused", ": connection refused"),
    "before a summary": (
        "\nstderr:\nssh: SECRET: Connection refused\nrsync error",
        ": connection refused; rsync error",
    ),
    "the last of two": ("\nstderr:\ntimed out\nNo space left on device", ": no space left on device"),
    "a traceback": ("\nstderr:\nTraceback:\n  SECRET\nKeyError: 'a'\nstdout:\ntimed out", ": KeyError: 'a'"),
    "a complaint among data": ("\nstdout:\nERROR: no such bucket\nSECRET", ": ERROR: no such bucket"),
    "only data": ("\nstdout:\nSECRET", ""),
    "a credential": ("\nstderr:\nrefused password=SECRET", ": refused [hidden]"),
    "the prompt": ("\nstderr:\ncannot Mail the SECRET today", ": cannot [hidden] today"),
}


@table(("printed", "cause"), CAUSES)
def test_a_scripts_error_gives_its_cause(printed, cause):
    assert errors.shown(EXITED + printed, "Mail the SECRET") == EXITED + cause


@pytest.mark.parametrize(
    ("recorded", "shown"),
    [
        (
            "RuntimeError: Skipped to prevent unintended spend: SECRET",
            "Skipped, since the default model has changed",
        ),
        ("RuntimeError: Connection error.", "The model could not be reached"),
        ("RuntimeError: no\nstderr:\nSECRET", "The agent did not finish"),
    ],
)
def test_an_agents_error_is_a_fixed_sentence(recorded, shown):
    assert errors.shown(recorded, None) == shown
