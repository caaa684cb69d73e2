"""Opens a terminal that runs a command. Every word of the command stays one argument."""

import os

from .. import safe_io
from ..base.environment import Environment
from ..base.errors import ActError

HERMES = "org.omarchy.hermes"
OTHER = "org.omarchy.terminal"


def open_on(env: Environment, command: list[str], *, app_id: str = OTHER, folder: str | None = None) -> None:
    if launcher := env.program("omarchy-launch-tui"):
        start = [launcher, f"--app-id={app_id}"]
    elif launcher := env.program("xdg-terminal-exec"):
        start = [launcher]
    else:
        raise ActError("there is nothing to open a terminal with; install xdg-terminal-exec")
    safe_io.launch(env, [*start, *carried(env, command, folder)])


def carried(env: Environment, command: list[str], folder: str | None = None) -> list[str]:
    """Return the command wrapped in `env`, so that it gets our HERMES_HOME and the given folder.

    The program that runs it need not inherit our environment or working folder.
    """
    settings = [f"--chdir={os.path.abspath(folder)}"] if folder else []
    if hermes_home := env.variables.get("HERMES_HOME"):
        settings.append(f"HERMES_HOME={hermes_home}")
    return ["env", *settings, *command] if settings else command
