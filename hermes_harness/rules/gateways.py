"""Weighs each profile's unit and the traces in its home into one verdict on its gateway."""

from ..base import values
from ..base.environment import Environment
from ..base.tuples import NamedTuple
from ..base.vocabulary import DEFAULT, Fault, UnitState
from ..probes.gateway import ENDED, Heartbeat, Live, Platform, Run, Traces
from ..probes.home import Home
from ..probes.process import CLOCK_SLACK
from ..probes.units import Unit

# A failed start is not mended by a reboot, so it still counts for this long after one.
FAILED_START_SECONDS = 24 * 3600
LOADING_SECONDS = 180  # from a unit's start until its gateway can be seen, on a slow machine
SETTLING_SECONDS = 120  # a gateway that has lived so long is not in a crash loop
BEATS_MISSED_SECONDS = 70  # it beats every 30 s, and a unit waits 5 s to restart it
STALLED_SECONDS = 300
LOOP_STARTS = 3
LOOP_SECONDS = 600


class Gateway(NamedTuple):
    running: bool | None
    platforms: list[Platform]
    starting: bool = False
    unit_state: UnitState = "unknown"
    pid: int | None = None
    served_by: str | None = None
    exit_reason: str | None = None
    fault: Fault | None = None
    fault_at: str | None = None
    cause: str | None = None  # finer than the fault: "crash-loop" or "stalled"


def judge(env: Environment, homes: dict[str, Home], units: dict[str, Unit]) -> dict[str, Gateway]:
    own = {name: of_home(env, home.gateway, units.get(name, Unit())) for name, home in homes.items()}
    shared = own[DEFAULT]
    state = homes[DEFAULT].gateway.state
    # The list outlives the setting, because each gateway edits the state file that the last one left.
    served = state.served if state and homes[DEFAULT].config.multiplex is not False else []
    verdicts = {}
    for name, gateway in own.items():
        if name != DEFAULT and name in served and not gateway.running and gateway.unit_state != "active":
            served_by = DEFAULT if shared.running else None
            gateway = shared._replace(served_by=served_by, fault=None, fault_at=None, cause=None)
            platforms = [platform for platform in shared.platforms if platform.name.startswith(f"{name}:")]
        else:
            others = tuple(f"{other}:" for other in homes if other != name)
            platforms = [platform for platform in gateway.platforms if not platform.name.startswith(others)]
        named = [platform._replace(name=platform.name.removeprefix(f"{name}:")) for platform in platforms]
        verdicts[name] = gateway._replace(platforms=named)
    return verdicts


def is_evident(gateway: Gateway) -> bool:
    return bool(gateway.running or gateway.fault)


def is_new(env: Environment, traces: Traces) -> bool:
    """It says that it runs some seconds before its scheduler first ticks."""
    own_runs = [run for run in traces.runs if traces.live and run.pid == traces.live.own_pid]
    return bool(own_runs) and abs(env.now - own_runs[-1].started_at) < SETTLING_SECONDS


def is_in_doubt(env: Environment, traces: Traces, unit: Unit) -> bool:
    """Whether the verdict turns on the unit's restarts, which take a call of their own."""
    if unit.answer == "failed":
        return not traces.live and not traces.shut_down_cleanly
    return _is_trying(unit) and not _has_settled(env, traces)


def of_home(env: Environment, traces: Traces, unit: Unit) -> Gateway:
    """The verdict on a home's own gateway, whoever else may serve its profile."""
    gateway = _running(env, traces, traces.live) if traces.live else _not_seen(env, traces, unit)
    if _is_looping(env, traces, unit):
        fault: Fault = "unit-failed" if _is_trying(unit) else "died"
        gateway = _faulty(gateway, traces, fault)._replace(cause="crash-loop")
    elif traces.live and _start_has_failed(env, traces):  # until this attempt has done better
        gateway = _faulty(gateway, traces, "start-failed")
    return gateway._replace(unit_state=unit.state)


def _running(env: Environment, traces: Traces, live: Live) -> Gateway:
    gateway = Gateway(running=True, platforms=[], pid=live.pid)
    beat = traces.heartbeat
    if beat and beat.pid == live.own_pid and _is_frozen(env, beat, _started_at(traces, live)):
        gateway = gateway._replace(cause="stalled", fault_at=values.iso(beat.at))
    state = traces.state
    if state is None:
        return gateway
    is_own = state.pid == live.own_pid and not _start_differs(traces)
    if not is_own:  # the file is still the last gateway's, until this one has written it
        return gateway._replace(starting=True)
    # A platform since removed from the config keeps the last state that an earlier gateway gave it.
    earliest = _started_at(traces, live) - CLOCK_SLACK
    platforms = [platform for platform, at in state.platforms if at is None or at >= earliest]
    return gateway._replace(
        starting=state.phase in ("starting", "startup_failed"),
        platforms=sorted(platforms, key=lambda platform: not platform.needs_attention),
    )


def _start_differs(traces: Traces) -> bool:
    """In a container, one gateway after another has the same pid."""
    starts = {file.start_ticks for file in (traces.pid_file, traces.state) if file and file.start_ticks}
    return len(starts) > 1


def _started_at(traces: Traces, live: Live) -> float:
    """The earliest word on it. A step of the clock moves the process's start time, but not those in files."""
    times = [live.started_at]
    if traces.pid_file and traces.pid_file.pid == live.own_pid:
        times.append(traces.pid_file.written_at)
    return min(times)


def _is_frozen(env: Environment, beat: Heartbeat, started_at: float) -> bool:
    """Silent by both clocks: a suspend or a step moves only one of them."""
    is_last_ones = beat.at < started_at - CLOCK_SLACK
    return (
        beat.awake is not None
        and not is_last_ones
        and min(env.awake - beat.awake, env.now - beat.at) > STALLED_SECONDS
    )


def _not_seen(env: Environment, traces: Traces, unit: Unit) -> Gateway:
    state = traces.state
    gateway = Gateway(running=False, platforms=[], exit_reason=state.exit_reason if state else None)
    no_word = unit.state == "active" and not traces.pid_file and not state
    if traces.unreadable or no_word:
        gateway = gateway._replace(running=None)
    if traces.out_of_sight and _may_still_beat(env, traces):
        return gateway._replace(running=None)

    gateway = gateway._replace(starting=_is_loading(env, unit))
    if _start_has_failed(env, traces):
        return _faulty(gateway, traces, "start-failed")
    if gateway.starting or unit.answer == "deactivating" or _was_stopped_by_hand(unit):
        return gateway
    if _ended_abruptly(traces) and _last_heard(traces) >= env.booted_at:
        return _faulty(gateway, traces, "died")
    # Hermes exits 1 on SIGTERM, so `systemctl stop` too leaves its unit failed.
    run = _last_run(traces)
    if (
        unit.answer == "failed"
        and not traces.shut_down_cleanly
        and (unit.attempts or not (run and run.orderly))
    ):
        return gateway._replace(fault="unit-failed")
    return gateway


def _faulty(gateway: Gateway, traces: Traces, fault: Fault) -> Gateway:
    reason = traces.state.exit_reason if traces.state else None
    return gateway._replace(
        fault=fault, fault_at=values.iso(values.epoch(_last_heard(traces))), exit_reason=reason
    )


def _start_has_failed(env: Environment, traces: Traces) -> bool:
    earliest = min(env.booted_at, env.now - FAILED_START_SECONDS)
    return bool(
        traces.state and traces.state.phase == "startup_failed" and traces.state.updated_at >= earliest
    )


def _may_still_beat(env: Environment, traces: Traces) -> bool:
    if traces.heartbeat:
        return env.now - traces.heartbeat.at < BEATS_MISSED_SECONDS
    return _last_heard(traces) >= env.booted_at


def _is_trying(unit: Unit) -> bool:
    """A unit in a crash loop goes through all three."""
    return unit.state == "active" or unit.answer in ("activating", "deactivating")


def _is_loading(env: Environment, unit: Unit) -> bool:
    if unit.answer == "activating":
        return True
    return unit.state == "active" and (unit.attempts.age if unit.attempts else env.uptime) < LOADING_SECONDS


def _was_stopped_by_hand(unit: Unit) -> bool:
    return unit.answer == "failed" and unit.attempts is not None and unit.attempts.stopped_by_hand


def _has_settled(env: Environment, traces: Traces) -> bool:
    return traces.live is not None and env.now - traces.live.started_at > SETTLING_SECONDS


def _last_run(traces: Traces) -> Run | None:
    """Not simply the log's last: a second gateway that finds one running is logged too."""
    pid = traces.state.pid if traces.state else None
    return next((run for run in reversed(traces.runs) if run.pid == pid), None)


def _ended_abruptly(traces: Traces) -> bool:
    if traces.pid_file:
        return True
    run = _last_run(traces)
    return bool(traces.state and traces.state.phase not in ENDED and run and not run.orderly)


def _last_heard(traces: Traces) -> float:
    """When the latest gateway last wrote anything."""
    pid_file, state, beat = traces.pid_file, traces.state, traces.heartbeat
    if pid_file and not (state and state.pid == pid_file.pid):
        times, pid = [pid_file.written_at], pid_file.pid
    elif state:
        times, pid = [state.updated_at], state.pid or 0
    else:
        return 0
    if beat and beat.pid == pid:
        times.append(beat.at)
    return max(times)


def _is_looping(env: Environment, traces: Traces, unit: Unit) -> bool:
    """True in every phase of a loop. The count of restarts alone will not do, as it adds up over months."""
    if _has_settled(env, traces) or unit.answer == "failed":
        return False
    if unit.attempts and unit.attempts.restarts < LOOP_STARTS - 1:
        return False
    crashes = [run for run in traces.runs if not run.orderly and env.now - run.started_at < LOOP_SECONDS]
    if len(crashes) >= LOOP_STARTS and not traces.runs[-1].orderly:
        return True
    if unit.attempts is None or not _is_trying(unit):
        return False
    if (
        traces.state and traces.state.phase == "startup_failed"
    ):  # it may exit in good order, round after round
        return True
    last_beat = traces.heartbeat.at if traces.heartbeat else 0
    is_up = traces.live and traces.state and traces.state.phase == "running"
    return not is_up and (env.now - unit.attempts.age) - last_beat > BEATS_MISSED_SECONDS
