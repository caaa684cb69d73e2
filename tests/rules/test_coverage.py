import pytest

from hermes_harness.base.vocabulary import Holder
from hermes_harness.probes.companion import Recorded
from hermes_harness.probes.gateway import Live, Traces
from hermes_harness.probes.home import UNREAD_DATABASE
from hermes_harness.probes.registry import Opening
from hermes_harness.rules import coverage, gateways
from tests.support.records import NOW, home, reporter, state_file, stored, table, turn

pytestmark = pytest.mark.quick

LIVE = Live(7, 7, NOW - 900)
EVERYWHERE = home(
    openings={"s": Opening(Holder(7, "cli"), NOW)},
    state_db=stored(working={"s": Holder(7, "cli")}),
    gateway=Traces(live=LIVE),
)

# A home, the agents' pids, the reporters and their turns. Then how many are open, and how many watched.
COUNTS = {
    "nothing": (home(), [], [], [], (0, 0)),
    "an agent": (home(), [7], [], [], (1, 0)),
    "one of two is watched": (home(), [7, 8], [reporter()], [], (2, 1)),
    "in the registry": (home(openings=EVERYWHERE.openings), [], [], [], (1, 0)),
    "holding a lease": (home(state_db=EVERYWHERE.state_db), [], [], [], (1, 0)),
    "a gateway": (home(gateway=Traces(live=LIVE, state=state_file())), [], [], [], (1, 0)),
    "a starting gateway": (
        home(gateway=Traces(live=LIVE, state=state_file(phase="starting"))),
        [],
        [],
        [],
        (0, 0),
    ),
    "one that has written nothing yet": (
        home(gateway=Traces(live=LIVE, state=state_file(pid=6))),
        [],
        [],
        [],
        (0, 0),
    ),
    "known to every source": (EVERYWHERE, [7], [reporter()], [turn()], (1, 1)),
    "a command that only loads plugins": (home(), [], [reporter()], [], (0, 0)),
    "known only by its terminal": (home(), [], [reporter(session_id="s")], [], (1, 1)),
    "out of sight": (home(), [], [reporter(pid=None)], [turn()], (1, 1)),
}


@table(("found", "pids", "reporters", "turns", "expected"), COUNTS)
def test_the_count(found, pids, reporters, turns, expected):
    running = coverage.running([found], dict.fromkeys(pids, NOW), Recorded(turns, True, [], reporters))
    assert coverage.count(running, [])[:2] == expected


FRESH = reporter(session_id="s")
# A home, the reporter, its turns and the pids with a listed session. Then whether it has had no prompt.
UNPROMPTED = {
    "a fresh chat": (home(), FRESH, [], [], True),
    "after /new": (home(), FRESH, [turn(session_id="earlier")], [], True),
    "in the TUI": (home(), reporter(openings=EVERYWHERE.openings), [], [], True),
    "resumed": (home(), FRESH, [], [7], False),
    "a worker, whose session is not listed": (home(), FRESH, [turn()], [], False),
    "at work in an archived session": (home(state_db=stored(unlisted={"s"})), FRESH, [], [], False),
    "a back end or an editor's agent with no chat": (home(), reporter(), [], [], False),
    "its database is unread": (home(state_db=UNREAD_DATABASE), FRESH, [], [], False),
}


@table(("found", "reporting", "turns", "holders", "expected"), UNPROMPTED)
def test_a_chat_with_no_prompt(found, reporting, turns, holders, expected):
    running = coverage.running([found], {7: NOW}, Recorded(turns, True, [], [reporting]))
    assert coverage.count(running, holders) == (1, 1, int(expected))


# The gateway, the installed commit and when the code changed. Then whether it is outdated.
OUTDATED = {
    "not running": (Traces(), "abc", NOW, None),
    "in a container": (Traces(live=Live(7, 1, NOW - 900)), None, NOW, None),
    "another commit": (Traces(live=LIVE, state=state_file(commit="def")), "abc", NOW - 999, True),
    "the same commit, shortened": (Traces(live=LIVE, state=state_file(commit="abc123")), "abc", NOW, False),
    "an earlier gateway's commit": (
        Traces(live=LIVE, state=state_file(pid=6, commit="def")),
        "abc",
        None,
        None,
    ),
    "the code has changed since its start": (Traces(live=LIVE), "abc", NOW - 890, True),
    "started as the code changed": (Traces(live=LIVE), None, NOW - 899, False),
}


@table(("traces", "commit", "changed_at", "expected"), OUTDATED)
def test_whether_a_gateway_runs_old_code(traces, commit, changed_at, expected):
    assert gateways.is_outdated(traces, commit, changed_at) is expected
