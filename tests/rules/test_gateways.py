import pytest

from hermes_harness.base import values
from hermes_harness.probes.config import Config
from hermes_harness.probes.gateway import Heartbeat, Live, Platform, Run, Traces
from hermes_harness.probes.units import Attempts, Unit
from hermes_harness.rules import gateways
from tests.support.records import HOUR, NOW, env, home, pid_file, state_file, table, verdict

pytestmark = pytest.mark.quick

# `is-active` alone has been asked about these units.
NO_UNIT = Unit("not-installed", "inactive")
ACTIVE = Unit("active", "active")
STOPPED = Unit("stopped", "inactive")
FAILED = Unit("stopped", "failed")
LIVE = Live(pid=7, own_pid=7, started_at=NOW - 1800)
YOUNG = LIVE._replace(started_at=NOW - 20)


def unit(answer, restarts=0, age=1, always=True):
    attempts = Attempts(restarts=restarts, age=age, stopped_by_hand=always)
    return Unit(state="active" if answer == "active" else "stopped", answer=answer, attempts=attempts)


def beat(age, awake_age=None, pid=7):
    return Heartbeat(pid=pid, at=NOW - age, awake=HOUR - (age if awake_age is None else awake_age))


def runs(*ages, orderly=False, pid=7):
    """Return entries of the exit log that started so many seconds ago."""
    made = tuple(Run(pid, NOW - age) for age in ages)
    for run in made:
        run.orderly = orderly
    return made


def left(**traces):
    """Return the traces of a gateway that last said it was running."""
    return Traces(**{"state": state_file()} | traces)


def refused(age=30, **traces):
    """Return the traces of a gateway that said, so many seconds ago, that its start had failed."""
    return Traces(state=state_file(phase="startup_failed", updated_at=NOW - age), **traces)


def platform(name, state="connected"):
    return Platform(name, state, None, needs_attention=state == "fatal")


KILLED = left(pid_file=pid_file(), heartbeat=beat(10), runs=runs(1800))
EXITED = left(runs=runs(1800, orderly=True))
LONG_DOWN = EXITED._replace(heartbeat=beat(300))
BEFORE_BOOT = Traces(pid_file=pid_file(written_at=NOW - 2 * HOUR))
CONNECTING = state_file(phase="starting")
GAVE_UP = unit("failed", restarts=5, always=False)

# Running, starting, and the cause or else the fault.
UP = (True, False, None)
COMING_UP = (True, True, None)
LOADING = (False, True, None)
DOWN = (False, False, None)
UNKNOWN = (None, False, None)
STALLED = (True, False, "stalled")
DIED = (False, False, "died")
UNIT_FAILED = (False, False, "unit-failed")

A_LIVE_PROCESS = {
    "running": (left(live=LIVE, heartbeat=beat(29)), NO_UNIT, UP),
    "no state file yet": (Traces(live=YOUNG, pid_file=pid_file()), NO_UNIT, UP),
    "connecting": (left(live=LIVE, state=CONNECTING), NO_UNIT, COMING_UP),
    "the previous gateway's state file": (left(live=LIVE, state=state_file(pid=6)), NO_UNIT, COMING_UP),
    "the previous gateway's state file, with the same pid in a container": (
        Traces(live=YOUNG, pid_file=pid_file(start_ticks=900), state=state_file(start_ticks=100)),
        NO_UNIT,
        COMING_UP,
    ),
    "a pid file with no start time": (
        Traces(live=LIVE, pid_file=pid_file(), state=state_file(start_ticks=100)),
        NO_UNIT,
        UP,
    ),
    "frozen": (left(live=LIVE, heartbeat=beat(900)), NO_UNIT, STALLED),
    "frozen since a first heartbeat dated just before its start": (
        left(live=LIVE, heartbeat=beat(1801)),
        NO_UNIT,
        STALLED,
    ),
    "frozen, and the clock set back": (
        left(live=LIVE, heartbeat=beat(-900, awake_age=900)),
        NO_UNIT,
        STALLED,
    ),
    "just woken": (left(live=LIVE, heartbeat=beat(900, awake_age=20)), NO_UNIT, UP),
    "beating by another monotonic clock": (left(live=LIVE, heartbeat=beat(20, awake_age=900)), NO_UNIT, UP),
    "an old heartbeat with no monotonic time": (
        left(live=LIVE, heartbeat=beat(900)._replace(awake=None)),
        NO_UNIT,
        UP,
    ),
    "a heartbeat from before its start": (left(live=YOUNG, heartbeat=beat(900)), NO_UNIT, UP),
    "another process's heartbeat": (left(live=LIVE, heartbeat=beat(900, pid=6)), NO_UNIT, UP),
}
NO_PROCESS = {
    "nothing": (Traces(), NO_UNIT, DOWN),
    "unreadable files": (Traces(unreadable=True), NO_UNIT, UNKNOWN),
    "killed": (KILLED, NO_UNIT, DIED),
    "killed, leaving only a pid file": (Traces(pid_file=pid_file()), NO_UNIT, DIED),
    "killed, and tidied by Hermes": (left(runs=runs(1800)), NO_UNIT, DIED),
    "killed, after it turned a second gateway away": (
        left(runs=runs(1800) + runs(900, orderly=True, pid=8)),
        NO_UNIT,
        DIED,
    ),
    "killed before this boot": (BEFORE_BOOT, NO_UNIT, DOWN),
    "killed after it said that it had stopped": (
        left(state=state_file(phase="stopped"), runs=runs(1800)),
        NO_UNIT,
        DOWN,
    ),
    "told to end": (EXITED, NO_UNIT, DOWN),
    "gone, with no pid file and no exit log": (left(), NO_UNIT, DOWN),
    "out of sight": (KILLED._replace(out_of_sight=True), NO_UNIT, UNKNOWN),
    "out of sight, and silent": (KILLED._replace(out_of_sight=True, heartbeat=beat(200)), NO_UNIT, DIED),
    "out of sight, with a heartbeat in the future": (
        KILLED._replace(out_of_sight=True, heartbeat=beat(-900)),
        NO_UNIT,
        DIED,
    ),
    "out of sight, with no heartbeat file": (left(out_of_sight=True), NO_UNIT, UNKNOWN),
    "out of sight, last heard before this boot": (BEFORE_BOOT._replace(out_of_sight=True), NO_UNIT, DOWN),
}
FAILED_STARTS = {
    "refused before this boot": (refused(23 * HOUR), NO_UNIT, (False, False, "start-failed")),
    "refused long ago": (refused(25 * HOUR), NO_UNIT, DOWN),
    "refused, and trying again": (
        refused(live=YOUNG),
        unit("active", restarts=1),
        (True, True, "start-failed"),
    ),
    "refused, then started out of sight": (
        refused(pid_file=pid_file(pid=8), heartbeat=beat(3, pid=8), out_of_sight=True),
        NO_UNIT,
        UNKNOWN,
    ),
    "refused again and again": (
        refused(heartbeat=beat(3)),
        unit("activating", restarts=2),
        (False, True, "crash-loop"),
    ),
}
UNITS = {
    "an active unit, and no files": (Traces(), ACTIVE, UNKNOWN),
    "an active unit, and a dead process's pid file": (Traces(pid_file=pid_file()), ACTIVE, DIED),
    "a unit that gave up": (Traces(), GAVE_UP, UNIT_FAILED),
    "a unit that gave up after an orderly exit": (EXITED, GAVE_UP, UNIT_FAILED),
    "a unit that gave up on a crash loop": (Traces(runs=runs(90, 55, 20)), GAVE_UP, UNIT_FAILED),
    "a failed unit, and no files": (Traces(), FAILED, UNIT_FAILED),
    "a failed unit, after a crash while stopping": (
        left(state=state_file(phase="stopped"), runs=runs(1800)),
        FAILED,
        UNIT_FAILED,
    ),
    "a failed unit, after an orderly exit": (EXITED, FAILED, DOWN),
    "a failed unit, after a clean shutdown": (left(shut_down_cleanly=True), FAILED, DOWN),
    "stopped in mid-turn": (EXITED, unit("failed"), DOWN),
    "stopped so slowly that it was killed": (KILLED, unit("failed"), DOWN),
    "one restart: cleaning up": (KILLED, unit("deactivating"), DOWN),
    "one restart: waiting": (KILLED, unit("activating"), LOADING),
    "one restart after many, months ago": (KILLED, unit("active", restarts=9), LOADING),
    "one restart after many, slow to load": (
        KILLED._replace(heartbeat=beat(110)),
        unit("active", restarts=9, age=100),
        LOADING,
    ),
    "a restart that never comes up": (KILLED, unit("active", restarts=1, age=600), DIED),
}
LOOPS = {
    "loop: waiting": (LONG_DOWN, unit("activating", restarts=3), (False, True, "crash-loop")),
    "loop: starting": (LONG_DOWN, unit("active", restarts=3), (False, True, "crash-loop")),
    "loop: no state file yet": (Traces(live=YOUNG), unit("active", restarts=3), (True, False, "crash-loop")),
    "loop: connecting": (
        LONG_DOWN._replace(live=YOUNG, state=CONNECTING),
        unit("active", restarts=3),
        (True, True, "crash-loop"),
    ),
    "loop: cleaning up": (LONG_DOWN, unit("deactivating", restarts=3), (False, False, "crash-loop")),
    "loop: up for a moment": (
        left(live=YOUNG, runs=runs(125, 90, 55, 20)),
        unit("active", restarts=3),
        (True, False, "crash-loop"),
    ),
    "loop in a container": (left(runs=runs(90, 55, 20)), NO_UNIT, (False, False, "crash-loop")),
    "loop, stopped": (LONG_DOWN, STOPPED, DOWN),
    "loop, stopped between two questions to systemctl": (LONG_DOWN, unit("inactive", restarts=3), DOWN),
    "loop, ended by an orderly exit": (left(runs=runs(125, 90, 55) + runs(20, orderly=True)), NO_UNIT, DOWN),
    "loop, mended": (left(live=YOUNG, heartbeat=beat(1)), unit("active", restarts=9, age=20), UP),
    "loop, mended, before the first heartbeat": (
        left(live=YOUNG, heartbeat=beat(300)),
        unit("active", restarts=9, age=20),
        UP,
    ),
    "loop, mended three minutes ago": (
        left(live=LIVE._replace(started_at=NOW - 180), runs=runs(300, 260, 220, 180)),
        NO_UNIT,
        UP,
    ),
    "three crashes in the future": (left(live=YOUNG, runs=runs(-3000, -2000, -1000, 20)), NO_UNIT, UP),
    "three crashes in an hour": (left(runs=runs(3000, 1500, 20)), NO_UNIT, DIED),
    "three restarts by hand": (
        left(live=YOUNG, runs=runs(125, 90, 55, orderly=True) + runs(20)),
        NO_UNIT,
        UP,
    ),
}


def said(phase, age, live=None, **fields):
    return Traces(live=live, state=state_file(phase=phase, updated_at=NOW - age, **fields))


TO_RESTART = said("stopped", 600, restart_requested=True)
STUCK = said("starting", 600, LIVE)
SERVING = {
    "gone to restart": (said("stopped", 599, restart_requested=True), NO_UNIT, LOADING),
    "never restarted": (TO_RESTART, NO_UNIT, (False, False, "not-restarted")),
    "being restarted at last": (TO_RESTART, unit("activating"), LOADING),
    "stopped by hand while it restarted": (TO_RESTART, unit("failed"), DOWN),
    "gone to restart before this boot": (said("stopped", 2 * HOUR, restart_requested=True), NO_UNIT, DOWN),
    "stopped long ago": (said("stopped", 600), NO_UNIT, DOWN),
    "refused, and then stopped": (said("startup_failed", 30, stop_requested=True), NO_UNIT, DOWN),
    "stopped, and then run by hand": (said("running", 30, LIVE, stop_requested=True), NO_UNIT, UP),
    "stuck in its start": (STUCK, NO_UNIT, (True, True, "start-stuck")),
    "no store": (said("running", 5, LIVE, store_fails=True), NO_UNIT, (True, False, "no-store")),
    "the previous gateway had no store": (said("starting", 5, LIVE, store_fails=True), NO_UNIT, COMING_UP),
}


@pytest.mark.parametrize("traces", [TO_RESTART, STUCK])
def test_a_suspend_or_a_step_of_the_clock_is_not_time_waited(traces):
    assert gateways.of_home(env(), traces, NO_UNIT, seconds_awake=599).cause is None


@pytest.mark.parametrize(
    ("tries", "age", "seconds_awake", "is_down"),
    [
        (0, 900, HOUR, False),
        (1, 599, HOUR, False),
        (1, 600, HOUR, True),
        (1, 900, 5, False),
        (5, 149, HOUR, False),
        (5, 150, HOUR, True),
        (6, -900, 5, True),
    ],
)
def test_a_platform_that_is_retried_for_ten_minutes_is_down(tries, age, seconds_awake, is_down):
    traces = said("running", 5, LIVE, platforms=[(platform("irc")._replace(tries=tries), NOW - age)])
    assert gateways.of_home(env(), traces, NO_UNIT, seconds_awake).platforms[0].needs_attention == is_down


@table(
    ("traces", "its_unit", "expected"), A_LIVE_PROCESS | NO_PROCESS | FAILED_STARTS | UNITS | LOOPS | SERVING
)
def test_the_verdict(traces, its_unit, expected):
    gateway = gateways.of_home(env(), traces, its_unit)
    assert (gateway.running, gateway.starting, gateway.cause or gateway.fault) == expected


@pytest.mark.parametrize(
    ("its_unit", "fault"), [(unit("activating", restarts=3), "unit-failed"), (NO_UNIT, "died")]
)
def test_a_crash_loop_is_the_units_fault_if_a_unit_restarts_it(its_unit, fault):
    assert gateways.of_home(env(), left(runs=runs(90, 55, 20)), its_unit).fault == fault


# The pid file was written 60 s ago, and the state file 30 s ago.
LAST_HEARD = {
    "its state file": (left(pid_file=pid_file()), 30),
    "a later heartbeat": (left(pid_file=pid_file(), heartbeat=beat(10)), 10),
    "an earlier heartbeat": (left(pid_file=pid_file(), heartbeat=beat(40)), 30),
    "another process's heartbeat": (left(pid_file=pid_file(), heartbeat=beat(10, pid=6)), 30),
    "another process's state file": (left(pid_file=pid_file(), state=state_file(pid=6)), 60),
    "a state file and a heartbeat that name no process": (
        Traces(state=state_file(pid=None, phase="startup_failed"), heartbeat=beat(10, pid=None)),
        30,
    ),
    "the heartbeat of a stalled gateway": (left(live=LIVE, heartbeat=beat(900)), 900),
}


@table(("traces", "age"), LAST_HEARD)
def test_a_fault_is_dated_when_the_gateway_was_last_heard_of(traces, age):
    assert gateways.of_home(env(), traces, NO_UNIT).fault_at == values.iso(NOW - age)


@pytest.mark.parametrize("phase", ["stopped", "startup_failed"])
def test_a_gateway_that_has_ended_gives_its_reason(phase):
    traces = Traces(state=state_file(phase=phase, exit_reason="port in use"))
    assert gateways.of_home(env(), traces, NO_UNIT).exit_reason == "port in use"


@pytest.mark.parametrize("step", [0, 30, 7200])
def test_a_step_of_the_clock_keeps_the_platforms(step):
    down = Platform("discord", "fatal", None, needs_attention=True)
    state = state_file(platforms=[(down, NOW - 8000), (down._replace(name="removed"), NOW - 9000)])
    live = LIVE._replace(started_at=NOW - 8002 + step)
    traces = Traces(live=live, pid_file=pid_file(written_at=NOW - 8001), state=state)
    assert gateways.of_home(env(), traces, NO_UNIT).platforms == [down]


def test_the_previous_gateways_pid_file_does_not_bring_back_its_platforms():
    state = state_file(platforms=[(platform("removed"), NOW - 2000)])
    traces = Traces(live=LIVE, pid_file=pid_file(pid=6, written_at=NOW - 3000), state=state)
    assert gateways.of_home(env(), traces, NO_UNIT).platforms == []


def test_platforms_that_need_attention_come_first():
    up, down = platform("telegram"), platform("discord", "fatal")
    traces = Traces(live=LIVE, state=state_file(platforms=[(up, None), (down, NOW)]))
    assert gateways.of_home(env(), traces, NO_UNIT).platforms == [down, up]


def multiplexer(served=("default", "work"), multiplex=None, **traces):
    """Return the default home, whose gateway has one platform for itself and one for the profile `work`."""
    platforms = [(platform("telegram"), NOW), (platform("work:slack"), NOW)]
    state = state_file(served=list(served), platforms=platforms)
    return home(gateway=Traces(state=state, **traces), config=Config(multiplex=multiplex))


def judged(default, work_traces, work_unit=NO_UNIT):
    homes = {"default": default, "work": home(name="work", gateway=work_traces)}
    return gateways.judge(env(), homes, {"work": work_unit})


OWN_GATEWAY = Traces(
    live=Live(8, 8, NOW - 900), state=state_file(pid=8, platforms=[(platform("work:irc"), NOW)])
)

# The default home, and the traces and unit of `work`. Then its running, served_by, fault and platforms.
MULTIPLEXING = {
    "served": (multiplexer(live=LIVE), Traces(), NO_UNIT, (True, "default", None, ["slack"])),
    "served, after its own gateway was refused": (
        multiplexer(live=LIVE, multiplex=True),
        refused(),
        NO_UNIT,
        (True, "default", None, ["slack"]),
    ),
    "not listed": (multiplexer(["default"], live=LIVE), Traces(), NO_UNIT, (False, None, None, [])),
    "listed, but multiplexing is off": (
        multiplexer(live=LIVE, multiplex=False),
        Traces(),
        NO_UNIT,
        (False, None, None, []),
    ),
    "listed, but its own gateway runs": (
        multiplexer(live=LIVE),
        OWN_GATEWAY,
        NO_UNIT,
        (True, None, None, ["irc"]),
    ),
    "listed, but its own unit is active": (multiplexer(live=LIVE), Traces(), ACTIVE, (None, None, None, [])),
    "the default profile has never had a gateway": (home(), KILLED, NO_UNIT, (False, None, "died", [])),
}


@table(("default", "traces", "its_unit", "expected"), MULTIPLEXING)
def test_which_gateway_serves_a_second_profile(default, traces, its_unit, expected):
    work = judged(default, traces, its_unit)["work"]
    assert (work.running, work.served_by, work.fault, [each.name for each in work.platforms]) == expected


def test_a_multiplexer_lists_only_its_own_platforms():
    assert judged(multiplexer(live=LIVE), Traces())["default"].platforms == [platform("telegram")]


def test_a_dead_multiplexer_is_the_default_profiles_fault_alone():
    default, work = judged(multiplexer(pid_file=pid_file()), Traces()).values()
    assert (default.fault, work.fault, work.running, work.served_by) == ("died", None, False, None)


SIGNS = {
    "running": (verdict(), True),
    "dead": (verdict(running=False, fault="died"), True),
    "not running": (verdict(running=False), False),
    "unknown": (verdict(running=None), False),
}


@table(("gateway", "expected"), SIGNS)
def test_what_is_a_sign_of_a_gateway(gateway, expected):
    assert gateways.is_evident(gateway) is expected


STARTS = {
    "just started": (left(live=YOUNG, runs=runs(1800, 20)), True),
    "started long ago": (left(live=LIVE, runs=runs(1800)), False),
    "started long ago, and the clock was set back": (left(live=LIVE, runs=runs(-1800)), False),
    "a second gateway was just turned away": (left(live=LIVE, runs=runs(1800) + runs(20, pid=8)), False),
    "no exit log": (left(live=LIVE), False),
    "just started, and dead": (left(runs=runs(20)), False),
}


@table(("traces", "expected"), STARTS)
def test_which_gateway_is_new(traces, expected):
    assert gateways.is_new(env(), traces) is expected


DOUBTS = {
    "a failed unit": (KILLED, FAILED, True),
    "a failed unit, after a clean shutdown": (left(shut_down_cleanly=True), FAILED, False),
    "a failed unit, beside a foreground gateway": (left(live=YOUNG), FAILED, False),
    "an active unit with no process": (KILLED, ACTIVE, True),
    "an active unit with a young process": (left(live=YOUNG), ACTIVE, True),
    "an active unit with an old process": (left(live=LIVE), ACTIVE, False),
    "a stopped unit": (KILLED, STOPPED, False),
}


@table(("traces", "its_unit", "expected"), DOUBTS)
def test_when_systemctl_is_asked_for_a_units_restarts(traces, its_unit, expected):
    assert gateways.is_in_doubt(env(), traces, its_unit) is expected
