"""`hermes-status --serve`: the widget's watcher. It answers each request with a frame, and notifies.

The lines are internal. qml/service/Watcher.qml is their other end.
"""

import json
import sys
import time
from typing import Literal, NamedTuple

from .. import presence, safe_io
from ..alerts.step import WIDGET
from ..alerts.telling import Mode
from ..base import shapes, values
from ..loop import Loop
from ..rules import budget
from ..rules.privacy import mask
from ..rules.status_object import Status
from ..status import Options
from ..views import panel

PROTOCOL = 2  # rises with any change to a request or a frame
MAX_REQUEST = 16 * safe_io.KIB
MAX_FRAME = 512 * safe_io.KIB
RETURN_SECONDS = 10  # without input, after which the next is worth a look at once
BEAT_SECONDS = 20  # of silence, after which a line shows the widget that the watcher lives


class Request(NamedTuple):
    # A "look" only polls. A "timer" also asks hermes-node, and a "refresh" trusts no remembered answer.
    # An "input" does not poll.
    reason: Literal["look", "timer", "refresh", "input"] = "look"
    input: presence.Report | None = None
    notify: Mode = "attention"
    sound: bool = True
    quota: bool = False
    privacy: bool = False
    budget: str = ""  # as the user has set it
    place: str = ""  # the key of the profile or host that the panel shows


class Serve(Loop):
    def __init__(self) -> None:
        super().__init__(max_line=MAX_REQUEST, notifier_name=WIDGET)
        self.timer_at = time.monotonic() + BEAT_SECONDS
        self._request = Request()
        self._status: Status | None = None
        self._toast_failure = ""

    def take(self, line: bytes) -> None:
        assert self.notifier
        try:
            fields = values.mapping(json.loads(line))
            if fields.get("protocol") != PROTOCOL:
                raise shapes.ShapeError("it is of another protocol")
            request = shapes.load(Request, fields)
        except (ValueError, RecursionError):
            self._print({"error": "was sent a request that it does not understand"})
            return
        is_first = self.options is None
        has_other_place = request.place != self._request.place
        self._request = request
        self.options = Options(budget_usd=budget.dollars(request.budget), quota=request.quota)
        self.notifier.wish(time.time(), request.notify, sound=request.sound, private=request.privacy)
        earlier, self.input.report = self.input.report, request.input
        if request.reason != "input" or is_first:
            with_nodes = is_first or request.reason != "look"
            self.ask_for_poll(with_nodes=with_nodes, afresh=request.reason == "refresh")
        elif earlier and not earlier.is_active and time.time() - earlier.at > RETURN_SECONDS:
            self.notifier.look_again()
        if has_other_place and self._status:
            self.show(self._status)

    def show(self, status: Status) -> None:
        assert self.notifier
        self._status = status
        self._toast_failure = self.notifier.failure
        request = self._request
        is_bad_budget = request.budget.strip() and budget.dollars(request.budget) is None
        notes = [f"Toasts: {self._toast_failure}."] if self._toast_failure else []
        notes += [f"monthlyBudgetUsd {budget.FORM}."] if is_bad_budget else []
        view = panel.View(mask(status) if request.privacy else status, request.place, time.time(), notes)
        view = view._replace(are_nodes_pending=status.hermes_node_available and self.nodes is None)
        for most_rows in (200, 20):
            if self._print({"frame": shapes.dump(panel.frame(view, most_rows))}):
                return
        self._print({"error": f"has more to show than the limit of {MAX_FRAME:,} bytes"})

    def on_timer(self) -> None:
        self._print({})

    def after_turn(self) -> None:
        assert self.notifier
        if self._status and self.notifier.failure != self._toast_failure:
            self.show(self._status)
        super().after_turn()

    def _print(self, fields: dict[str, object]) -> bool:
        """Print a line, unless it is too long. Return whether it was printed."""
        text = json.dumps({"protocol": PROTOCOL} | fields, separators=(",", ":"), ensure_ascii=False)
        line = f"{text}\n".encode(errors="replace")
        if len(line) > MAX_FRAME:
            return False
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()
        self.timer_at = time.monotonic() + BEAT_SECONDS
        return True
