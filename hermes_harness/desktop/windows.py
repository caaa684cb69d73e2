"""Finds the window that a process runs in, from its ancestry and Hyprland's list of windows."""

import json
import re
from contextlib import suppress
from typing import Any

from .. import safe_io
from ..base import values
from ..base.environment import Environment
from ..base.errors import SourceError
from ..probes import process

SECONDS = 2


def find(env: Environment, pid: int) -> str | None:
    """The window's address. None also where one terminal process has several: a guess could hide a notice."""
    listed = _query(env, "clients")
    windows = [values.mapping(window) for window in listed] if isinstance(listed, list) else []
    for ancestor in process.ancestry(pid):
        if own := [window for window in windows if window.get("pid") == ancestor.pid]:
            address = str(own[0].get("address")) if len(own) == 1 else ""
            return address if re.fullmatch(r"0x[0-9a-f]+", address) else None
    return None


def has_focus(env: Environment, pid: int) -> bool:
    address = find(env, pid)
    return address is not None and address == values.mapping(_query(env, "activewindow")).get("address")


def focus(env: Environment, address: str) -> bool:
    """Hyprland takes the first form with a Lua config, and the second with the older kind."""
    forms = ([f'hl.dsp.focus({{ window = "address:{address}" }})'], ["focuswindow", f"address:{address}"])
    return any(_hyprctl(env, "dispatch", *form).strip() == "ok" for form in forms)


def _query(env: Environment, subject: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(_hyprctl(env, subject, "-j"))
    return None


def _hyprctl(env: Environment, *arguments: str) -> str:
    with suppress(SourceError):
        return safe_io.run(env, ["hyprctl", *arguments], SECONDS, safe_io.MIB)[1].decode(errors="replace")
    return ""
