"""The loop of a process that lives. `--serve`, `--watch` and `notify` are its ends, in `cli/`.

It waits for a line, a bell or the next due time. Then it polls, and hands the status to its end and to the
notifier. What may be slow runs beside it, on a thread that ends with its work.
"""

import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from .. import cache, presence, safe_io, waking
from ..alerts.notifier import Notifier
from ..base.environment import Environment
from ..base.survey import Reading, Survey
from ..money import reading
from ..probes import companion, nodes, profiles
from ..rules.status_object import Harness, Status
from ..status import Options, collect
from .alarm import Alarm
from .update import Code, handed_over, restart

POLLS_A_SECOND = 4  # however often a bell rings
CLOSING_SECONDS = 2  # for the sends that are under way when the process is told to end
LONGEST_WAIT_SECONDS = 30


class Loop:
    """An end overrides `take`, `show` and `after_turn`. With `max_line` it reads stdin, and ends with it."""

    def __init__(self, *, max_line: int = 0, notifier_name: str = "") -> None:
        self.options: Options | None = None  # None if it does not poll
        self.nodes: Reading[nodes.Nodes] | None = None  # the latest answer of hermes-node
        self.timer_at = math.inf  # by the monotonic clock, when `on_timer` is called
        self.is_over = False
        self.alarm = Alarm(max_line, handed_over())
        self.input = presence.Input()
        screen_of = partial(presence.of, observed=self.input)
        self.notifier = Notifier(notifier_name, screen_of, self.alarm.wake) if notifier_name else None
        self._code = Code()
        self._variables = dict(os.environ)
        self._zone = (time.tzname, time.timezone)
        self._memory: dict[str, Any] = {}
        self._wants_poll = False
        self._polls: deque[float] = deque([-math.inf] * POLLS_A_SECOND, maxlen=POLLS_A_SECOND)
        self._errands: dict[str, threading.Thread] = {}
        self._finished: deque[tuple[str, BaseException | None]] = deque()
        self._noted: Harness | None = None

    def take(self, line: bytes) -> None:
        """Handle a line of stdin."""

    def show(self, status: Status) -> None:
        """Handle the status of a poll."""

    def on_timer(self) -> None:
        """Handle the time that the end has asked for."""

    def after_turn(self) -> None:
        """Handle what the notifier may have changed, and the end of stdin."""
        self.is_over = self.alarm.has_input_ended

    def run(self) -> None:
        """Run until the end says so, or nobody reads the output. After an update, start anew."""
        has_crashed = False
        try:
            while not self.is_over and not self.alarm.has_reader_gone:
                try:
                    self._turn()
                except Exception:
                    if not self._code.has_changed():  # else it has met half of an update
                        has_crashed = True
                        raise
        finally:
            self._close()
            if self.notifier and not has_crashed:
                self.notifier.leave(Environment(self._variables))

    def environment(self) -> Environment:
        time.tzset()  # the machine may have moved
        earlier, self._zone = self._zone, (time.tzname, time.timezone)
        if self._zone != earlier:  # a stored time that names no zone now means another moment
            self._memory.clear()
        return Environment(self._variables, memory=self._memory)

    def ask_for_poll(self, *, with_nodes: bool = False, afresh: bool = False) -> None:
        """Poll soon. Any number of calls before that make one poll. `afresh` forgets what is remembered."""
        self._wants_poll = True
        if afresh:
            self._memory.clear()
        if with_nodes and (self.nodes or nodes.program(Environment(self._variables))):
            self._beside("nodes", self._ask_nodes)

    def is_busy(self) -> bool:
        """Return whether the notifier is at work, or has something to do at once."""
        notifier = self.notifier
        return bool(
            notifier and ("step" in self._errands or notifier.is_sending() or notifier.is_due(time.time()))
        )

    def _turn(self) -> None:
        lines, has_rung = self.alarm.wait(self._patience())
        if not self.alarm.has_input_ended and self._code.has_changed() and self._code.await_rest():
            self._close()
            restart(self.alarm.unhandled_input(lines))
        self._collect_errands()
        for line in lines:
            self.take(line)
        if time.monotonic() >= self.timer_at:
            self.on_timer()
        self._wants_poll |= has_rung
        status = self._poll() if self._seconds_until_poll() <= 0 else None
        if self.notifier and self.notifier.is_due(time.time()):
            self._beside("step", self._step)
        if status:
            self.show(status)
        self.after_turn()

    def _patience(self) -> float:
        is_free = self.notifier is not None and "step" not in self._errands
        until_step = self.notifier.due_at - time.time() if self.notifier and is_free else math.inf
        return min(
            self._seconds_until_poll(), self.timer_at - time.monotonic(), until_step, LONGEST_WAIT_SECONDS
        )

    def _seconds_until_poll(self) -> float:
        return self._polls[0] + 1 - time.monotonic() if self._wants_poll and self.options else math.inf

    def _poll(self) -> Status:
        assert self.options
        self._wants_poll = False
        self._polls.append(time.monotonic())
        env = self.environment()
        if not os.path.exists(cache.bell(env)):
            cache.ring(env)
        # Listening starts before the look, so a ring during it is heard afterwards.
        self.alarm.listen(cache.bell(env), f"{companion.state_folder(profiles.root(env))}/{companion.BELL}")
        status = collect(Survey(env), self.options._replace(skip_nodes=True, asked_nodes=self.nodes))
        if self.notifier:
            self.input.note(status.harness)
            self.notifier.offer(status.harness)
        return status

    def _step(self) -> None:
        assert self.notifier
        env = Environment(self._variables)
        harness = self.notifier.act(env)
        if harness and harness is not self._noted:
            self._noted = harness
            waking.note(env)
            reading.save(Environment(memory=self._memory), harness.root)

    def _ask_nodes(self) -> None:
        env = Environment(self._variables)
        program = nodes.program(env)
        self.nodes = Survey(env).read(nodes.SOURCE, nodes.read, program) if program else None
        self.alarm.ring()

    def _beside(self, name: str, work: Callable[[], None]) -> None:
        """Start the work on a thread, unless that of this name still runs. Its failure ends the loop."""

        def errand() -> None:
            failure = None
            try:
                work()
            except BaseException as error:  # noqa: BLE001 - the loop raises it
                failure = error
            self._finished.append((name, failure))
            self.alarm.wake()

        if name not in self._errands:
            thread = threading.Thread(target=errand, daemon=True)
            thread.start()
            self._errands[name] = thread

    def _collect_errands(self) -> None:
        while self._finished:
            name, failure = self._finished.popleft()
            self._errands.pop(name).join()
            if failure:
                raise failure

    def _close(self) -> None:
        """Record the sends that are under way, so that none is repeated, and end every command."""
        if "step" in self._errands:
            self._errands["step"].join(CLOSING_SECONDS)
        if self.notifier:
            self.notifier.wait_for_sends(CLOSING_SECONDS)
            self.notifier.record_receipts(Environment(self._variables))
        safe_io.end_commands()
        with suppress(ChildProcessError):  # a restart keeps the pid, and with it any zombie
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
