"""Follows the calls of the tool that moves the pointer and types, whose input is not the user's."""

import time

TOOL = "computer_use"
AFTER_SECONDS = 3  # for which an ended call still counts, so that the reader sees even the shortest
MAX_CALLS = 1000


class ComputerUse:
    def __init__(self) -> None:
        self.began_at: dict[str, float] = {}  # of each session that uses the computer, its latest call
        self._open: list[tuple[str, str, str]] = []  # the session, turn and id of each open call
        self._counts_until: dict[str, float] = {}  # by session, on the monotonic clock

    def begin(self, session: str, turn: str, call: str) -> None:
        self._open.append((session, turn, call))
        del self._open[:-MAX_CALLS]
        self.began_at[session] = time.time()

    def end(self, session: str, turn: str, call: str) -> None:
        self._counts_until[session] = time.monotonic() + AFTER_SECONDS
        if (session, turn, call) in self._open:
            self._open.remove((session, turn, call))

    def end_turn(self, key: str) -> None:
        """End the calls that a turn has left open."""
        for session, turn, call in list(self._open):
            if turn == key:
                self.end(session, turn, call)

    def settle(self) -> None:
        """Forget the sessions whose last call no longer counts."""
        now = time.monotonic()
        self._counts_until = {session: until for session, until in self._counts_until.items() if now <= until}
        in_use = {session for session, _, _ in self._open} | set(self._counts_until)
        self.began_at = {session: at for session, at in self.began_at.items() if session in in_use}
