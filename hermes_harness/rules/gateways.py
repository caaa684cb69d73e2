"""Weighs each profile's unit, pid file and state file into one verdict on its gateway."""

from typing import NamedTuple

from ..base import values
from ..base.environment import Environment
from ..base.vocabulary import DEFAULT, Fault, UnitState
from ..probes.gateway import Platform, Traces
from ..probes.home import Home
from ..probes.units import Unit

# A failed start is not mended by a reboot, so it still counts for this long after one.
FAILED_START_SECONDS = 24 * 3600
# This soon after boot, an active unit with no process to be seen is still loading Hermes.
LOGIN_SECONDS = 180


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
            gateway = shared._replace(served_by=served_by, fault=None, fault_at=None)
            platforms = [platform for platform in shared.platforms if platform.name.startswith(f"{name}:")]
        else:
            others = tuple(f"{other}:" for other in homes if other != name)
            platforms = [platform for platform in gateway.platforms if not platform.name.startswith(others)]
        named = [platform._replace(name=platform.name.removeprefix(f"{name}:")) for platform in platforms]
        verdicts[name] = gateway._replace(platforms=named)
    return verdicts


def of_home(env: Environment, traces: Traces, unit: Unit) -> Gateway:
    """The verdict on a home's own gateway, whoever else may serve its profile."""
    state = traces.state
    for file in (traces.pid_file, state):
        if file and file.alive:
            return _running(file.pid, traces, unit)
    active = unit.state == "active"
    unknown = traces.unreadable or (active and not traces.pid_file and not state)
    fault, fault_at = _fault(env, traces, unit)
    return Gateway(
        running=None if unknown else False,
        platforms=[],
        starting=active and env.awake < LOGIN_SECONDS,
        unit_state=unit.state,
        exit_reason=state.exit_reason if state else None,
        fault=fault,
        fault_at=values.iso(values.epoch(fault_at)),
    )


def _running(pid: int | None, traces: Traces, unit: Unit) -> Gateway:
    gateway = Gateway(running=True, platforms=[], unit_state=unit.state, pid=pid)
    state = traces.state
    if state is None:
        return gateway
    if state.pid != pid:  # the file is still the last gateway's, until this one has written it
        return gateway._replace(starting=True)
    return gateway._replace(starting=state.phase in ("starting", "startup_failed"), platforms=state.platforms)


def _fault(env: Environment, traces: Traces, unit: Unit) -> tuple[Fault | None, float | None]:
    pid_file, state = traces.pid_file, traces.state
    earliest = min(env.booted_at, env.now - FAILED_START_SECONDS)
    if state and state.phase == "startup_failed" and state.updated_at >= earliest:
        return "start-failed", state.updated_at
    if pid_file and pid_file.written_at >= env.booted_at:
        last_seen = state.updated_at if state and state.pid == pid_file.pid else pid_file.written_at
        if last_seen >= env.booted_at:
            return "died", last_seen
    # Hermes exits 1 on SIGTERM, so `systemctl stop` too leaves its unit failed.
    if unit.failed and not traces.shut_down_cleanly:
        return "unit-failed", None
    return None, None
