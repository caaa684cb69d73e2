"""--watch: polls at each interval and whenever a bell is written, and prints what has changed."""

import ctypes
import os
import select
import sys
import threading
import time
from collections import deque
from collections.abc import Callable

from .. import cache
from ..base.environment import Environment
from ..base.survey import Reading, Survey
from ..probes import companion, nodes, profiles
from ..rules.status_object import Status
from ..status import Options, collect

LOOKS_A_SECOND = 2  # however often a bell rings

_IN_CLOSE_WRITE = 0x8


def watch(options: Options, render: Callable[[Status], str], *, interval: int, repeat: bool) -> None:
    """Print the status again and again, until the reader of standard output has gone."""
    alarm = _Alarm()
    node_poller = _NodePoller(alarm.ring)
    shown = None
    next_poll = 0.0
    looks: deque[float] = deque(maxlen=LOOKS_A_SECOND)
    while True:
        if len(looks) == LOOKS_A_SECOND:
            time.sleep(max(0, looks[0] + 1 - time.monotonic()))
        looks.append(time.monotonic())
        env = Environment()
        # Listening starts before the look, so a ring during it is heard afterwards.
        alarm.listen(f"{companion.state_folder(profiles.root(env))}/{companion.BELL}")
        if not os.path.exists(cache.bell(env)):
            cache.ring(env)
        alarm.listen(cache.bell(env))
        is_poll = time.monotonic() >= next_poll
        if is_poll:
            next_poll = time.monotonic() + interval
            if not options.skip_nodes:
                node_poller.refresh(env)
        status = collect(Survey(env), options._replace(skip_nodes=True, asked_nodes=node_poller.reading))
        timeless = render(_timeless(status))
        if timeless != shown or (repeat and is_poll):
            shown = timeless
            print(render(status), flush=True)
        if not alarm.wait(next_poll - time.monotonic()):
            return


def _timeless(status: Status) -> Status:
    """Return the status without the times that change at every poll."""
    hosts = [host._replace(received_at=None) if host.fresh else host for host in status.harness.hosts]
    return status._replace(harness=status.harness._replace(generated_at=None, observed_at=None, hosts=hosts))


class _NodePoller:
    """Asks hermes-node beside the loop, so that its 18 seconds never delay word of an approval."""

    def __init__(self, on_answer: Callable[[], None]) -> None:
        self.reading: Reading[nodes.Nodes] | None = None
        self._on_answer = on_answer
        self._thread: threading.Thread | None = None

    def refresh(self, env: Environment) -> None:
        program = nodes.program(env)
        if program is None:
            self.reading = None
        elif self._thread is None or not self._thread.is_alive():
            self._thread = threading.Thread(target=self._ask, args=(env, program), daemon=True)
            self._thread.start()

    def _ask(self, env: Environment, program: str) -> None:
        self.reading = Survey(env).read(nodes.SOURCE, nodes.read, program)
        self._on_answer()


class _Alarm:
    """Sleeps until a bell is written, `ring` is called, the time is up or standard output closes."""

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None)
        self._inotify: int = self._libc.inotify_init1(os.O_CLOEXEC)
        self._reader, self._writer = os.pipe()
        self._poll = select.poll()
        self._poll.register(sys.stdout, 0)  # errors and hang-ups are always reported
        self._poll.register(self._reader, select.POLLIN)
        if self._inotify >= 0:
            self._poll.register(self._inotify, select.POLLIN)

    def listen(self, bell: str) -> None:
        """Watch a bell, if it exists. It is safe to call this again."""
        self._libc.inotify_add_watch(self._inotify, os.fsencode(bell), _IN_CLOSE_WRITE)

    def ring(self) -> None:
        os.write(self._writer, b"!")

    def wait(self, seconds: float) -> bool:
        for descriptor, _ in self._poll.poll(max(0, seconds) * 1000):
            if descriptor == sys.stdout.fileno():
                return False
            os.read(descriptor, 65_536)
        return True
