"""Asks `systemctl --user` about every profile's gateway unit, in two calls at most."""

import os
from typing import NamedTuple

from .. import safe_io
from ..environment import Environment
from ..errors import SourceError
from ..survey import Source
from .profiles import DEFAULT

SOURCE = Source("systemctl", "Check that `systemctl --user status` works in this session.")
SECONDS = 2
LIMIT = 16 * safe_io.KIB

# The answers for which systemctl(1) exits 0.
_ACTIVE = {"active", "reloading", "refreshing"}
_ENABLED = {"enabled", "enabled-runtime", "alias", "static", "indirect", "generated", "transient"}
_NOT_ACTIVE = {"inactive", "failed", "activating", "deactivating", "maintenance", "unknown"}


class Unit(NamedTuple):
    state: str = "unknown"
    failed: bool = False


def read(env: Environment, program: str, homes: dict[str, str]) -> dict[str, Unit] | None:
    if not program:
        return None
    units = {profile: _unit_name(env, profile, homes) for profile in homes}
    status, answers = _ask(program, "is-active", list(units.values()))
    if len(answers) != len(units) or not set(answers) <= _ACTIVE | _NOT_ACTIVE:
        cause = "gave an answer of an unknown form" if answers or not status else "cannot reach the user bus"
        raise SourceError(f"`systemctl --user is-active` {cause}")
    found = {
        profile: Unit("active" if answer in _ACTIVE else "unknown", failed=answer == "failed")
        for profile, answer in zip(units, answers, strict=True)
    }
    if idle := [profile for profile, unit in found.items() if unit.state != "active"]:
        try:
            _, answers = _ask(program, "is-enabled", [units[profile] for profile in idle])
        except SourceError as error:
            raise SourceError(str(error), salvaged=found) from None
        # Before systemd 253, the answers stop at the first unit that does not exist.
        for profile, answer in zip(idle, [*answers, "not-found"], strict=False):
            found[profile] = found[profile]._replace(
                state="stopped" if answer in _ENABLED else "not-installed"
            )
    return found


def _ask(program: str, verb: str, units: list[str]) -> tuple[int, list[str]]:
    status, output = safe_io.run([program, "--user", verb, *units], SECONDS, LIMIT)
    return status, output.decode("utf-8-sig", "replace").split()


def _unit_name(env: Environment, profile: str, homes: dict[str, str]) -> str:
    if homes[DEFAULT] != f"{env.home}/.hermes":
        # From 0.22, Hermes names the units of a custom root after a hash of the home.
        folder = f"{env.folder('XDG_CONFIG_HOME', '.config')}/systemd/user"
        if os.path.isdir(folder):
            import hashlib

            digest = hashlib.sha256(os.fsencode(os.path.realpath(homes[profile]))).hexdigest()
            if os.path.exists(f"{folder}/hermes-gateway-{digest[:8]}.service"):
                return f"hermes-gateway-{digest[:8]}.service"
    return "hermes-gateway.service" if profile == DEFAULT else f"hermes-gateway-{profile}.service"
