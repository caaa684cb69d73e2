"""Decides the state of each profile's gateway from its systemd unit, its process and its files."""

import math
from typing import NamedTuple

from ..base import values
from ..base.environment import Environment
from ..base.fields import Label, Pid, Time
from ..base.vocabulary import DEFAULT, Fault, UnitState
from ..probes.gateway import ENDED, Heartbeat, Live, Platform, Run, Traces
from ..probes.home import Home
from ..probes.process import CLOCK_SLACK
from ..probes.units import Unit

# A reboot does not mend a failed start, so one from before this boot counts until it is this old.
FAILED_START_SECONDS = 24 * 3600
LOADING_SECONDS = 180  # from a unit's start until its gateway can be seen, on a slow machine
SETTLING_SECONDS = 120  # a gateway that has lived so long is not in a crash loop
BEATS_MISSED_SECONDS = 70  # a gateway writes its heartbeat every 30 s, and a restart waits 5 s
STALLED_SECONDS = 300  # a live gateway with no heartbeat for so long has stalled
PATIENCE_SECONDS = 600  # for a start, a restart or a platform's retries to succeed
RETRY_PAUSES = (30, 60, 120, 240, 300)  # Hermes's seconds between a platform's first tries
# So many starts without an orderly exit, within so many seconds, are a crash loop.
LOOP_STARTS = 3
LOOP_SECONDS = 600


class Gateway(NamedTuple):
    running: bool | None
    platforms: list[Platform]
    starting: bool = False
    unit_state: UnitState = "unknown"
    pid: Pid | None = None
    served_by: Label | None = None
    exit_reason: str | None = None
    fault: Fault | None = None
    fault_at: Time | None = None
    cause: Label | None = None  # finer than the fault, or why a running gateway does not serve
    outdated: bool | None = None  # it runs older code than is installed
    draining: bool = False  # it takes no new turns


def judge(
    env: Environment, homes: dict[str, Home], units: dict[str, Unit], seconds_awake: float = math.inf
) -> dict[str, Gateway]:
    """Return the verdict on the gateway that serves each profile: its own, or the default profile's."""
    own = {
        name: of_home(env, home.gateway, units.get(name, Unit()), seconds_awake)
        for name, home in homes.items()
    }
    shared = own[DEFAULT]
    multiplexed = _multiplexed_profiles(homes[DEFAULT])
    verdicts = {}
    for name, gateway in own.items():
        # A multiplexing gateway calls another profile's platform "<profile>:<platform>".
        prefix = f"{name}:"
        has_own_gateway = gateway.running or gateway.unit_state == "active"
        if name in multiplexed and not has_own_gateway:
            served_by = DEFAULT if shared.running else None
            # The shared gateway's fault is reported once, for the default profile.
            gateway = shared._replace(served_by=served_by, fault=None, fault_at=None, cause=None)
            platforms = [platform for platform in shared.platforms if platform.name.startswith(prefix)]
        else:
            others = tuple(f"{other}:" for other in homes if other != name)
            platforms = [platform for platform in gateway.platforms if not platform.name.startswith(others)]
        unprefixed = [platform._replace(name=platform.name.removeprefix(prefix)) for platform in platforms]
        verdicts[name] = gateway._replace(platforms=unprefixed)
    return verdicts


def is_evident(gateway: Gateway) -> bool:
    """Return whether there is a sign of a gateway: it runs, or it has a fault."""
    return bool(gateway.running or gateway.fault)


def is_about_to_tick(env: Environment, traces: Traces) -> bool:
    """Return whether the live gateway is new, or the clock has jumped ahead since its last heartbeat."""
    beat = traces.heartbeat
    if traces.live and beat and beat.awake is not None:
        age = env.awake - beat.awake
        if 0 <= age < env.now - beat.at - BEATS_MISSED_SECONDS:
            return True
    return is_new(env, traces)


def is_new(env: Environment, traces: Traces) -> bool:
    """Return whether the live gateway started within SETTLING_SECONDS, by its exit log.

    A gateway says that it runs some seconds before its scheduler first ticks.
    """
    own_runs = [run for run in traces.runs if traces.live and run.pid == traces.live.own_pid]
    return bool(own_runs) and abs(env.now - own_runs[-1].started_at) < SETTLING_SECONDS


def is_outdated(traces: Traces, commit: str | None, code_changed_at: float | None) -> bool | None:
    """Return whether the live gateway runs older code than is installed; None if that is not known."""
    live, state = traces.live, traces.state
    if live is None or live.pid != live.own_pid:  # one in a container has its own install
        return None
    if commit and state and state.commit and state.pid == live.own_pid:
        return not (state.commit.startswith(commit) or commit.startswith(state.commit))
    if code_changed_at is None:
        return None
    return code_changed_at > live.started_at + CLOCK_SLACK


def is_in_doubt(env: Environment, traces: Traces, unit: Unit) -> bool:
    """Return whether the verdict depends on `unit.attempts`, which costs another call to systemctl."""
    if unit.answer == "failed":
        return not traces.live and not traces.shut_down_cleanly
    return _is_active_or_changing(unit) and not _has_settled(env, traces)


def of_home(env: Environment, traces: Traces, unit: Unit, seconds_awake: float = math.inf) -> Gateway:
    """Return the verdict on a home's own gateway, without regard to multiplexing.

    Nothing has been waited for longer than `seconds_awake`, whatever the clock says.
    """
    if traces.live:
        gateway = _of_live_process(env, traces, traces.live, seconds_awake)
    elif traces.state and traces.state.stop_requested and not traces.out_of_sight:
        return Gateway(running=False, platforms=[], unit_state=unit.state)
    else:
        gateway = _of_no_process(env, traces, unit, seconds_awake)
    if _is_crash_looping(env, traces, unit):
        fault: Fault = "unit-failed" if _is_active_or_changing(unit) else "died"
        gateway = _with_fault(gateway, traces, fault)._replace(cause="crash-loop")
    elif traces.live and _start_has_failed(env, traces):
        # The failure stands until the new process writes another phase to the state file.
        gateway = _with_fault(gateway, traces, "start-failed")
    return gateway._replace(unit_state=unit.state)


def _multiplexed_profiles(default: Home) -> list[str]:
    """Return the other profiles that the default profile's gateway serves."""
    state = default.gateway.state
    # The list outlives the setting, because each gateway edits the state file that the last one left.
    if state is None or default.config.multiplex is False:
        return []
    return [name for name in state.served if name != DEFAULT]


def _of_live_process(env: Environment, traces: Traces, live: Live, seconds_awake: float) -> Gateway:
    """Return the verdict on a gateway whose process was found."""
    gateway = Gateway(running=True, platforms=[], pid=live.pid)
    # What is dated earlier than this was written by a previous gateway.
    earliest = _started_at(traces, live) - CLOCK_SLACK
    beat = traces.heartbeat
    if beat and beat.pid == live.own_pid and beat.at >= earliest and _is_stale(env, beat):
        gateway = gateway._replace(cause="stalled", fault_at=values.iso(beat.at))
    state = traces.state
    if state is None:
        return gateway
    if state.pid != live.own_pid or _start_times_differ(traces):
        # The state file is still the previous gateway's: this one has not written it yet.
        return gateway._replace(starting=True)
    # A platform since removed from the config keeps the last state that an earlier gateway gave it.
    platforms = [
        _flagged(platform, _waited(env, at or env.now, seconds_awake))
        for platform, at in state.platforms
        if at is None or at >= earliest
    ]
    is_stuck = state.phase == "starting" and _waited(env, state.updated_at, seconds_awake) >= PATIENCE_SECONDS
    has_no_store = state.phase in ("running", "degraded") and state.store_fails
    return gateway._replace(
        cause=gateway.cause or ("start-stuck" if is_stuck else "no-store" if has_no_store else None),
        draining=state.phase == "draining",
        starting=state.phase in ("starting", "startup_failed"),
        platforms=sorted(platforms, key=lambda platform: not platform.needs_attention),
    )


def _waited(env: Environment, since: float, seconds_awake: float) -> float:
    """Return the seconds since a time, less any before a suspend or a step of the clock."""
    return max(0, min(env.now - since, seconds_awake))


def _flagged(platform: Platform, since_last_try: float) -> Platform:
    """Return the platform, as needing attention if it has been trying to connect for PATIENCE_SECONDS."""
    if platform.tries and sum(RETRY_PAUSES[: platform.tries - 1]) + since_last_try >= PATIENCE_SECONDS:
        return platform._replace(needs_attention=True)
    return platform


def _start_times_differ(traces: Traces) -> bool:
    """Return whether the pid file and the state file record different start times.

    The pid alone cannot tell two gateways apart: in a container, one after another has the same.
    """
    starts = {file.start_ticks for file in (traces.pid_file, traces.state) if file and file.start_ticks}
    return len(starts) > 1


def _started_at(traces: Traces, live: Live) -> float:
    """Return the earlier of the process's start time and the time at which it wrote its pid file.

    Setting the clock moves the process's start time, but not the times in files.
    """
    if traces.pid_file and traces.pid_file.pid == live.own_pid:
        return min(live.started_at, traces.pid_file.written_at)
    return live.started_at


def _is_stale(env: Environment, beat: Heartbeat) -> bool:
    """Return whether the heartbeat is over STALLED_SECONDS old by both the monotonic and the wall clock.

    A suspend, or setting the clock, moves only one of the two.
    """
    if beat.awake is None:
        return False
    age = min(env.awake - beat.awake, abs(env.now - beat.at))
    return age > STALLED_SECONDS


def _of_no_process(env: Environment, traces: Traces, unit: Unit, seconds_awake: float) -> Gateway:
    """Return the verdict on a gateway whose process was not found."""
    gateway = Gateway(running=False, platforms=[], exit_reason=_exit_reason(traces))
    is_active_without_files = unit.state == "active" and not traces.pid_file and not traces.state
    if traces.unreadable or is_active_without_files:
        gateway = gateway._replace(running=None)
    if traces.out_of_sight and _may_still_run(env, traces):
        return gateway._replace(running=None)

    gateway = gateway._replace(starting=_is_loading(env, unit))
    if _start_has_failed(env, traces):
        return _with_fault(gateway, traces, "start-failed")
    if gateway.starting or unit.answer == "deactivating" or _was_stopped_by_hand(unit):
        return gateway
    if _ended_abruptly(traces) and _last_heard_at(traces) >= env.booted_at:
        return _with_fault(gateway, traces, "died")
    if _unit_gave_up(traces, unit):
        return gateway._replace(fault="unit-failed")
    if _awaits_restart(env, traces):
        if _waited(env, _last_heard_at(traces), seconds_awake) < PATIENCE_SECONDS:
            return gateway._replace(starting=True)
        return _with_fault(gateway, traces, "died")._replace(cause="not-restarted")
    return gateway


def _awaits_restart(env: Environment, traces: Traces) -> bool:
    """Return whether the gateway exited in this boot in order to be started again."""
    state = traces.state
    return state is not None and state.restart_requested and state.updated_at >= env.booted_at


def _with_fault(gateway: Gateway, traces: Traces, fault: Fault) -> Gateway:
    fault_at = values.iso(values.epoch(_last_heard_at(traces)))
    return gateway._replace(fault=fault, fault_at=fault_at, exit_reason=_exit_reason(traces))


def _exit_reason(traces: Traces) -> str | None:
    return traces.state.exit_reason if traces.state else None


def _start_has_failed(env: Environment, traces: Traces) -> bool:
    """Return whether the state file records a failed start, in this boot or within FAILED_START_SECONDS."""
    state = traces.state
    earliest = min(env.booted_at, env.now - FAILED_START_SECONDS)
    return state is not None and state.phase == "startup_failed" and state.updated_at >= earliest


def _may_still_run(env: Environment, traces: Traces) -> bool:
    """Return whether the heartbeat is recent or, if there is none, the gateway wrote a file in this boot."""
    if traces.heartbeat:
        return abs(env.now - traces.heartbeat.at) < BEATS_MISSED_SECONDS
    return _last_heard_at(traces) >= env.booted_at


def _is_active_or_changing(unit: Unit) -> bool:
    """Return whether the unit is active, activating or deactivating. A crash loop goes through all three."""
    return unit.state == "active" or unit.answer in ("activating", "deactivating")


def _is_loading(env: Environment, unit: Unit) -> bool:
    """Return whether the unit is about to start the gateway, or did so within LOADING_SECONDS."""
    if unit.answer == "activating":
        return True
    age = unit.attempts.age if unit.attempts else env.uptime  # it cannot have started before the boot
    return unit.state == "active" and age < LOADING_SECONDS


def _was_stopped_by_hand(unit: Unit) -> bool:
    return unit.answer == "failed" and unit.attempts is not None and unit.attempts.stopped_by_hand


def _unit_gave_up(traces: Traces, unit: Unit) -> bool:
    """Return whether the unit has failed for a reason other than a stop.

    Hermes exits 1 on SIGTERM, so `systemctl stop` too leaves its unit failed.
    """
    if unit.answer != "failed" or traces.shut_down_cleanly:
        return False
    if unit.attempts:
        return not unit.attempts.stopped_by_hand
    run = _last_run(traces)
    return run is None or not run.orderly


def _has_settled(env: Environment, traces: Traces) -> bool:
    """Return whether the gateway's process has been alive for over SETTLING_SECONDS."""
    return traces.live is not None and env.now - traces.live.started_at > SETTLING_SECONDS


def _last_run(traces: Traces) -> Run | None:
    """Return the exit log's entry for the gateway that wrote the state file.

    That need not be the log's last entry: a second gateway that finds one running is logged too.
    """
    pid = traces.state.pid if traces.state else None
    return next((run for run in reversed(traces.runs) if run.pid == pid), None)


def _ended_abruptly(traces: Traces) -> bool:
    """Return whether the gateway left its pid file, or recorded its end in neither state file nor log."""
    if traces.pid_file:
        return True
    if traces.state is None or traces.state.phase in ENDED:
        return False
    run = _last_run(traces)
    return run is not None and not run.orderly


def _last_heard_at(traces: Traces) -> float:
    """Return when the latest gateway last wrote a file, or 0 if there is no pid file or state file."""
    pid_file, state, beat = traces.pid_file, traces.state, traces.heartbeat
    if state and (pid_file is None or pid_file.pid == state.pid):
        written_at, pid = state.updated_at, state.pid or 0
    elif pid_file:
        written_at, pid = pid_file.written_at, pid_file.pid
    else:
        return 0
    if beat and beat.pid == pid:
        return max(written_at, beat.at)
    return written_at


def _is_crash_looping(env: Environment, traces: Traces, unit: Unit) -> bool:
    """Return whether the gateway keeps crashing and being restarted. This holds at every step of the loop.

    The unit's count of restarts is not enough to tell, because it adds up over months.
    """
    if _has_settled(env, traces) or unit.answer == "failed":
        return False
    if unit.attempts and unit.attempts.restarts < LOOP_STARTS - 1:
        return False
    if _log_shows_crash_loop(env, traces.runs):
        return True
    if unit.attempts is None or not _is_active_or_changing(unit):
        return False
    phase = traces.state.phase if traces.state else None
    if phase == "startup_failed":
        return True  # each failed start may end in an orderly exit, which the log does not show as a crash
    if traces.live and phase == "running":
        return False
    restarted_at = env.now - unit.attempts.age
    last_beat_at = traces.heartbeat.at if traces.heartbeat else 0
    return restarted_at - last_beat_at > BEATS_MISSED_SECONDS


def _log_shows_crash_loop(env: Environment, runs: tuple[Run, ...]) -> bool:
    """Return whether LOOP_STARTS recent runs have had no orderly exit, and neither has the last run."""
    recent = [run for run in runs if abs(env.now - run.started_at) < LOOP_SECONDS]
    crashes = [run for run in recent if not run.orderly]
    return len(crashes) >= LOOP_STARTS and not runs[-1].orderly
