"""Finds the user's own hooks."""

import os
from typing import Literal

from ..base import folders
from ..base.environment import Environment

Name = Literal["notice", "go-host"]


def path(env: Environment, name: Name) -> str:
    return f"{env.xdg('XDG_CONFIG_HOME', '.config')}/{folders.NAME}/hooks/{name}"


def exists(env: Environment, name: Name) -> bool:
    """Return whether the user has put one there. One that cannot be run is then reported when it is due."""
    return os.path.lexists(path(env, name))
