"""The steps of `hermes-companion install --enable` that come after Hermes has enabled the companion."""

import os
import sys

from ..base.environment import Environment
from ..base.survey import Survey
from ..status import Options, gather, judge
from . import rehearsal

_COMMANDS = ("hermes-status", "hermes-harness", "hermes-companion", "hermes-safe-io")


def agrees(question: str) -> bool:
    print(f"{question} [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def offer_links(env: Environment) -> None:
    """Offer to link the commands that are not on PATH. Nothing that exists is replaced."""
    scripts = os.path.dirname(os.path.realpath(sys.argv[0]))
    folder = f"{env.home}/.local/bin"
    missing = [
        name for name in _COMMANDS if not env.program(name) and not os.path.lexists(f"{folder}/{name}")
    ]
    names = [name for name in missing if os.path.isfile(f"{scripts}/{name}")]
    if names and agrees(f"Link {', '.join(names)} into ~/.local/bin?"):
        os.makedirs(folder, exist_ok=True)
        for name in names:
            os.symlink(f"{scripts}/{name}", f"{folder}/{name}")


def name_restarts(env: Environment) -> None:
    facts = gather(Survey(env), Options(skip_nodes=True, sums=False))
    for each in judge(env, facts, None).processes:
        if each.is_gateway and each.needs_restart():
            print(f"Restart the gateway (pid {each.pid}), to load the companion: hermes gateway restart")
        elif each.needs_restart():
            print(f"Restart the Hermes with pid {each.pid}, to load the companion: /exit, then hermes -c")


def send_test_alert(env: Environment) -> None:
    """Send it, unless this is a machine with no desktop, such as a host."""
    if env.program("omarchy-notification-send") or env.program("notify-send"):
        print("Sending a test alert. `hermes-harness test` repeats it.", flush=True)
        rehearsal.print_steps(Environment(env.variables))
