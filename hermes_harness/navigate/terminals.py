"""Opens a terminal that runs a command. Every word of the command stays one argument."""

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
    safe_io.launch(env, [*start, *env.carrying(command, folder)])
