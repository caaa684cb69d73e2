"""What a run may know about the machine: paths, variables and the clocks."""

import os
import sys
import time
from collections.abc import Mapping
from typing import Any

from . import folders

_VERSION_FILE = f"{os.path.dirname(os.path.dirname(__file__))}/__init__.py"


class Environment:
    """The variables, folders and clocks of one run. A value that is not given is this process's own."""

    def __init__(
        self,
        variables: Mapping[str, str] | None = None,
        *,
        now: float | None = None,
        awake: float | None = None,
        asleep: float | None = None,
        uptime: float | None = None,
        installed_at: float | None = None,
        memory: dict[str, Any] | None = None,
    ) -> None:
        """`awake` is the monotonic clock, and `asleep` the seconds since boot that were spent suspended.

        `uptime` is what the rules take for the time since boot. It is `awake`, unless a test says otherwise.
        `installed_at` is when Hermes Harness came onto the machine. A poll corrects it after an update.
        `memory` is what a process that lives keeps from poll to poll; see `cache.remembered`.
        """
        self.variables = dict(os.environ if variables is None else variables)
        self.home = os.path.normpath(self.variables.get("HOME") or os.path.expanduser("~"))
        self.cache = folders.cache(self.variables.get("XDG_CACHE_HOME"), self.home)
        self.state = f"{self.xdg('XDG_STATE_HOME', '.local/state')}/{folders.NAME}"
        self.config = f"{self.xdg('XDG_CONFIG_HOME', '.config')}/{folders.NAME}"
        self.runtime = f"{self.xdg('XDG_RUNTIME_DIR', '/tmp')}/{folders.NAME}-{os.geteuid()}"  # for spares
        self.memory = {} if memory is None else memory
        self.hosts = f"{self.state}/hosts"
        self.now = time.time() if now is None else now
        self.awake = time.monotonic() if awake is None else awake
        self.asleep = _seconds_asleep() if asleep is None else asleep
        self.uptime = self.awake if uptime is None else uptime
        self.booted_at = self.now - self.awake - self.asleep
        self.installed_at = os.path.getmtime(_VERSION_FILE) if installed_at is None else installed_at

    def folder(self, variable: str, fallback: str) -> str:
        """Return the folder that a variable names, else the fallback, which may lie under the home."""
        return os.path.abspath(self.variables.get(variable) or os.path.join(self.home, fallback))

    def xdg(self, variable: str, fallback: str) -> str:
        return folders.xdg(self.variables.get(variable), self.home, fallback)

    def programs(self, name: str) -> list[str]:
        """Return every executable of that name on PATH, less those in relative folders."""
        entries = self.variables.get("PATH", os.defpath).split(os.pathsep)
        paths = dict.fromkeys(f"{folder}/{name}" for folder in entries if os.path.isabs(folder))
        return [path for path in paths if os.access(path, os.X_OK) and os.path.isfile(path)]

    def program(self, name: str) -> str | None:
        return next(iter(self.programs(name)), None)

    def carrying(self, command: list[str], folder: str | None = None) -> list[str]:
        """Return the command wrapped in `env`, so that it gets our HERMES_HOME and the given folder.

        The program that runs it need not inherit our environment or working folder.
        """
        settings = [f"--chdir={os.path.abspath(folder)}"] if folder else []
        if hermes_home := self.variables.get("HERMES_HOME"):
            settings.append(f"HERMES_HOME={hermes_home}")
        return ["env", *settings, *command] if settings else command

    def shorten(self, text: str) -> str:
        """Return the text with the home folder written as ~."""
        return text.replace(f"{self.home}/", "~/") if self.home != "/" else text


def own_command(name: str, *words: str) -> list[str]:
    """Return the argv that runs another of our commands, which lies beside this one."""
    script = f"{os.path.dirname(os.path.realpath(sys.argv[0]))}/{name}"
    return [sys.executable, *(["-I"] if sys.flags.isolated else []), script, *words]


def _seconds_asleep() -> float:
    return max(0.0, time.clock_gettime(time.CLOCK_BOOTTIME) - time.monotonic())
