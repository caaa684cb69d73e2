"""widget-poll: prints the status as `hermes-status` does, and then notifies, all in one process.

The widget shows the line at once, and a toast does not wait for a second interpreter to start. What went
wrong in notifying is printed on stderr. If a reminder or the like is due, a second line gives the seconds
until then.

    widget-poll MODE [--sound] [OPTION...]

MODE and `--sound` are as for `hermes-harness notify`, and the options as for `hermes-status`.
"""

import os
import sys
from typing import TYPE_CHECKING, cast

from . import safe_io
from .base.environment import Environment
from .base.survey import Survey
from .cli import status as cli
from .status import collect
from .views import as_json

if TYPE_CHECKING:
    from .rules.alerts.notices import Mode

RETRY = 75  # the exit status that asks the widget to poll again soon


def entry_point() -> int:
    safe_io.exit_on_signals()
    mode, *options = sys.argv[1:]
    arguments = cli.parse([option for option in options if option != "--sound"])
    status = collect(Survey(Environment()), arguments.poll)
    if "private" in arguments.flags:
        from .rules.privacy import mask

        status = mask(status)
    print(as_json.render(status), flush=True)

    from .acts.notify.notifier import Notifier

    program = f"{os.path.dirname(os.path.abspath(sys.argv[0]))}/hermes-harness"
    notifier = Notifier(cast("Mode", mode), program, sound="--sound" in options)
    outcome = notifier.notify(Environment(), status.harness)
    if outcome.due_in is not None:
        print(f"{outcome.due_in:.1f}", flush=True)
    print(outcome.failure or outcome.warning, end="", file=sys.stderr, flush=True)
    exit_status = RETRY if outcome.wants_retry() else 0
    safe_io.hasten_exit(exit_status)
    return exit_status
