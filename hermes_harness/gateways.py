"""Weighs each profile's unit, pid file and state file into one verdict on its gateway."""

from typing import NamedTuple

from . import values
from .environment import Environment
from .facts import ProfileFacts
from .probes.gateway import Platform
from .probes.profiles import DEFAULT
from .probes.units import Unit

# A failed start is not mended by a reboot, so it still counts for this long after one.
FAILED_START_SECONDS = 24 * 3600
# This soon after boot, an active unit with no process to be seen is still loading Hermes.
LOGIN_SECONDS = 180


class Gateway(NamedTuple):
    running: bool | None
    starting: bool
    unit_state: str
    pid: int | None
    served_by: str | None
    exit_reason: str | None
    platforms: list[Platform]
    fault: str | None  # "start-failed", "died" or "unit-failed"
    fault_at: str | None


def judge(env: Environment, facts: dict[str, ProfileFacts], units: dict[str, Unit]) -> dict[str, Gateway]:
    own = {name: _own(env, profile, units.get(name, Unit())) for name, profile in facts.items()}
    shared = own[DEFAULT]
    state = facts[DEFAULT].state_file.value
    # The list outlives the setting, because each gateway edits the state file that the last one left.
    served = state.served if state and facts[DEFAULT].config.multiplex is not False else []
    verdicts = {}
    for name, gateway in own.items():
        if name != DEFAULT and name in served and not gateway.running and gateway.unit_state != "active":
            served_by = DEFAULT if shared.running else None
            gateway = shared._replace(served_by=served_by, fault=None, fault_at=None)
            platforms = [platform for platform in shared.platforms if platform.name.startswith(f"{name}:")]
        else:
            others = tuple(f"{other}:" for other in facts if other != name)
            platforms = [platform for platform in gateway.platforms if not platform.name.startswith(others)]
        named = [platform._replace(name=platform.name.removeprefix(f"{name}:")) for platform in platforms]
        verdicts[name] = gateway._replace(platforms=named)
    return verdicts


def _own(env: Environment, profile: ProfileFacts, unit: Unit) -> Gateway:
    pid_file, state = profile.pid_file.value, profile.state_file.value
    if live := next((file for file in (pid_file, state) if file and file.alive), None):
        # The state file is still the last gateway's until this one has written it.
        current = state if state and state.pid == live.pid else None
        starting = current.phase in ("starting", "startup_failed") if current else state is not None
        platforms = current.platforms if current else []
        return Gateway(True, starting, unit.state, live.pid, None, None, platforms, None, None)
    active = unit.state == "active"
    starting = active and env.awake < LOGIN_SECONDS
    unreadable = profile.pid_file.problem or (profile.state_file.problem and not pid_file)
    running = None if unreadable or (active and not pid_file and not state) else False
    reason = state.exit_reason if state else None
    fault, fault_at = _fault(env, profile, unit)
    return Gateway(
        running, starting, unit.state, None, None, reason, [], fault, values.iso(values.epoch(fault_at))
    )


def _fault(env: Environment, profile: ProfileFacts, unit: Unit) -> tuple[str | None, float | None]:
    pid_file, state = profile.pid_file.value, profile.state_file.value
    earliest = min(env.booted_at, env.now - FAILED_START_SECONDS)
    if state and state.phase == "startup_failed" and state.updated_at >= earliest:
        return "start-failed", state.updated_at
    if pid_file and pid_file.written_at >= env.booted_at:
        last_seen = state.updated_at if state and state.pid == pid_file.pid else pid_file.written_at
        if last_seen >= env.booted_at:
            return "died", last_seen
    # Hermes exits 1 on SIGTERM, so `systemctl stop` too leaves its unit failed.
    if unit.failed and not profile.shut_down_cleanly:
        return "unit-failed", None
    return None, None
