"""`hermes-status --watch`: polls at each interval and at each bell, and prints what has changed."""

import time
from collections.abc import Callable

from ..loop import Loop
from ..rules.status_object import Status
from ..status import Options


class Watch(Loop):
    def __init__(
        self, options: Options, render: Callable[[Status], str], *, interval: int, repeat: bool
    ) -> None:
        super().__init__()
        self.options = options
        self.timer_at = 0
        self._with_nodes = not options.skip_nodes
        self._render = render
        self._interval = interval
        self._repeat = repeat
        self._shown = ""

    def on_timer(self) -> None:
        self.timer_at = time.monotonic() + self._interval
        self.ask_for_poll(with_nodes=self._with_nodes)
        if self._repeat:
            self._shown = ""

    def show(self, status: Status) -> None:
        timeless = self._render(_timeless(status))
        if timeless != self._shown:
            self._shown = timeless
            print(self._render(status), flush=True)


def _timeless(status: Status) -> Status:
    """Return the status without the times that change at every poll."""
    hosts = [host._replace(received_at=None) if host.fresh else host for host in status.harness.hosts]
    return status._replace(harness=status.harness._replace(generated_at=None, observed_at=None, hosts=hosts))
