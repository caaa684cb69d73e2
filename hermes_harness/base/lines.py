"""Splits a stream of bytes into lines of a bounded length."""


class Lines:
    def __init__(self, limit: int) -> None:
        self.unfinished = b""
        self._limit = limit
        self._is_cut = False

    def of(self, chunk: bytes) -> list[bytes]:
        """Return the lines that this chunk completes, less blank ones. An empty chunk ends the stream.

        A line that reaches the limit is given at once, cut there, since it may never end.
        """
        lines = []
        for number, part in enumerate((chunk or b"\n").split(b"\n")):
            if number:
                lines.append(self.unfinished)
                self.unfinished = b""
                self._is_cut = False
            if not self._is_cut:
                self.unfinished += part
            if len(self.unfinished) >= self._limit:
                lines.append(self.unfinished[: self._limit])
                self.unfinished = b""
                self._is_cut = True
        return [line for line in lines if line.strip()]
