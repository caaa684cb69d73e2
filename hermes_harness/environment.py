"""What a probe may know about the machine: paths, variables and the clock."""

import os
import time
from collections.abc import Mapping

from .launch import cache_folder


class Environment:
    def __init__(self) -> None:
        self.variables: Mapping[str, str] = dict(os.environ)
        self.home = os.path.expanduser("~")
        self.cache = cache_folder()
        self.now = time.time()
        self.awake = time.monotonic()
        uptime = time.clock_gettime(time.CLOCK_BOOTTIME)
        self.booted_at = self.now - uptime
        self.asleep = max(0.0, uptime - self.awake)

    def folder(self, variable: str, fallback: str) -> str:
        """The folder that a variable names, else the fallback, which may lie under the home."""
        return os.path.abspath(self.variables.get(variable) or os.path.join(self.home, fallback))

    def programs(self, name: str) -> list[str]:
        """Every executable of that name on PATH. Relative entries depend on the caller and are skipped."""
        folders = self.variables.get("PATH", os.defpath).split(os.pathsep)
        paths = dict.fromkeys(f"{folder}/{name}" for folder in folders if os.path.isabs(folder))
        return [path for path in paths if os.access(path, os.X_OK) and os.path.isfile(path)]

    def program(self, name: str) -> str | None:
        return next(iter(self.programs(name)), None)

    def shorten(self, text: str) -> str:
        """The text with the home folder written as ~."""
        return text.replace(f"{self.home}/", "~/") if self.home != "/" else text
