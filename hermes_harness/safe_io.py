"""The only place that opens a file or a database, or starts a process. Everything here is bounded.

What is absent gives None. What exists but cannot be used raises SourceError.
"""

import atexit
import errno
import json
import math
import os
import select
import signal
import sqlite3
import stat
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

from .base.environment import Environment
from .base.errors import SourceError, TooLargeError, TooSlowError

KIB = 1024
MIB = 1024 * KIB
MAX_DEPTH = 64
LOCK_SECONDS = 0.7
QUERY_SECONDS = 2.0

_SECRET_FILES = (".env", "auth.json")
_KINDS = {
    stat.S_IFDIR: "a directory",
    stat.S_IFIFO: "a FIFO",
    stat.S_IFSOCK: "a socket",
    stat.S_IFLNK: "a symlink",
}
_TIMEOUT = "/usr/bin/timeout" if os.path.exists("/usr/bin/timeout") else "timeout"
_SETSID = "/usr/bin/setsid" if os.path.exists("/usr/bin/setsid") else "setsid"
_running: set[int] = set()


def read_bytes(path: str, limit: int, *, follow: bool = True) -> bytes | None:
    """Read a regular file of at most `limit` bytes. A symlink must lead to the user's or root's file."""
    with _opened(path, follow=follow) as file:
        if file is None:
            return None
        data = file.read(limit + 1) if os.fstat(file.fileno()).st_size <= limit else None
    if data is None or len(data) > limit:
        raise TooLargeError(f"{path} is larger than the limit of {limit:,} bytes")
    return data


def read_tail(path: str, limit: int) -> bytes | None:
    """Read the last `limit` bytes of a regular file."""
    with _opened(path) as file:
        if file is None:
            return None
        file.seek(max(0, os.fstat(file.fileno()).st_size - limit))
        return file.read(limit)


def is_locked(path: str) -> bool:
    """Return whether a process holds this lock file of our own."""
    with suppress(SourceError), _opened(path, follow=False) as file:
        if file is not None:
            import fcntl

            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
    return False


def read_text(path: str, limit: int, *, follow: bool = True) -> str | None:
    data = read_bytes(path, limit, follow=follow)
    try:
        return None if data is None else data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SourceError(f"{path} is not UTF-8", hint="Save the file as UTF-8.") from None


def read_json(path: str, limit: int, *kinds: type, follow: bool = True, finite: bool = False) -> Any:
    """Read a JSON document whose top level is one of `kinds`. `finite` refuses NaN and infinity."""
    source = read_text(path, limit, follow=follow)
    if source is None:
        return None
    if not source.strip():
        raise SourceError(f"{path} is empty")
    try:
        document = (
            json.loads(source, parse_float=_finite, parse_constant=_finite) if finite else json.loads(source)
        )
    except RecursionError:
        raise too_deep(path) from None
    except json.JSONDecodeError as error:
        raise SourceError(f"{path} is not valid JSON (line {error.lineno})") from None
    except ValueError:
        raise SourceError(f"{path} holds a number that JSON cannot carry") from None
    if source.count("[") + source.count("{") > MAX_DEPTH and _depth(document) > MAX_DEPTH:
        raise too_deep(path)
    if type(document) not in kinds:
        raise SourceError(f"{path} holds the wrong type of JSON value")
    return document


def too_deep(path: str) -> SourceError:
    return SourceError(f"{path} is nested deeper than {MAX_DEPTH} levels")


def list_folder(path: str) -> list[str]:
    with _explained(path):
        return sorted(os.listdir(path)) if os.path.lexists(path) else []


def modified_at(path: str) -> float | None:
    with suppress(OSError):
        return os.stat(path).st_mtime
    return None


def fingerprint(path: str) -> str:
    """Return a value that changes whenever the file does."""
    try:
        info = os.stat(path)
    except OSError as error:
        return f"{path}:{error.errno}:{os.path.islink(path)}"
    return f"{path}:{info.st_ino}:{info.st_size}:{info.st_mtime_ns}:{info.st_ctime_ns}"


def write_bytes(path: str, data: bytes) -> None:
    """Replace a file in one step, private to the user. Raises OSError."""
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    draft = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(data)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def write_json(path: str, document: object) -> None:
    write_bytes(path, f"{json.dumps(document)}\n".encode())


def touch(path: str) -> None:
    """Open a file for writing and close it, which a watcher sees. Raises OSError."""
    os.close(_open_own(path, os.O_TRUNC))


def is_private_folder(path: str) -> bool:
    """Return whether the path is a folder, not a symlink, that only this user can enter."""
    with suppress(OSError):
        info = os.lstat(path)
        return stat.S_ISDIR(info.st_mode) and info.st_uid == os.geteuid() and not info.st_mode & 0o077
    return False


def make_private_folder(path: str) -> None:
    """Make a folder in a place that others may write too. Raises OSError if one of theirs is there."""
    with suppress(FileExistsError):
        os.mkdir(path, 0o700)
    if not is_private_folder(path):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)


@contextmanager
def locked(path: str, seconds: float = math.inf) -> Iterator[None]:
    """Hold a lock file of our own. Raises BlockingIOError after waiting so long, or another OSError."""
    import fcntl

    descriptor = _open_own(path)
    deadline = time.monotonic() + seconds
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.005)
        yield
    finally:
        os.close(descriptor)


def lines(descriptor: int, limit: int, patience: Callable[[], float | None]) -> Iterator[bytes | None]:
    """Yield a stream's lines, less blank ones, and None after `patience()` silent seconds.

    A line that reaches `limit` bytes is given at once, cut there, since it may never end.
    """
    line = b""
    is_cut = False
    while True:
        if not select.select([descriptor], [], [], patience())[0]:
            yield None
            continue
        chunk = os.read(descriptor, 64 * KIB)
        for number, part in enumerate((chunk or b"\n").split(b"\n")):
            if number:
                yield from [line] if line.strip() else []
                line, is_cut = b"", False
            line += b"" if is_cut else part
            if len(line) >= limit:
                yield line[:limit]
                line, is_cut = b"", True
        if not chunk:
            return


@contextmanager
def database(path: str) -> Iterator[sqlite3.Connection | None]:
    """Open one short read-only snapshot of a database; None if it is absent or has no tables yet.

    A read-write connection may delete a live writer's WAL when it closes, and an immutable one misses
    the rows in it. The file is never opened directly, since closing it would drop SQLite's locks.
    """
    if not os.path.lexists(path):
        yield None
        return
    with _explained(path):
        target = _target(path)
        _require_regular(path, os.stat(target), linked=target != path)
        if not os.access(path, os.R_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        for sidecar in (f"{target}-wal", f"{target}-shm", f"{target}-journal"):
            with suppress(FileNotFoundError):
                _require_regular(sidecar, os.lstat(sidecar))
    escaped = path.replace("%", "%25").replace("?", "%3F").replace("#", "%23")
    try:
        connection = sqlite3.connect(f"file://{escaped}?mode=ro", uri=True, timeout=LOCK_SECONDS)
        try:
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.execute("BEGIN")
            has_tables = connection.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchone()
            connection.execute("PRAGMA cache_size = -256")  # KiB; few pages are read twice
            connection.execute("PRAGMA temp_store = MEMORY")
            deadline = time.monotonic() + QUERY_SECONDS
            connection.set_progress_handler(lambda: time.monotonic() > deadline, 50_000)
            yield connection if has_tables else None
        finally:
            connection.close()
    except sqlite3.Error as error:
        raise _database_error(path, error) from None


@contextmanager
def time_permitting() -> Iterator[None]:
    """Let a `database`'s deadline end the queries in this block without an error."""
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname != "SQLITE_INTERRUPT":
            raise


def run(
    env: Environment, command: Sequence[str], seconds: float, limit: int, *, stderr: bool = False
) -> tuple[int, bytes]:
    """Run a command with no shell and no stdin. Return its exit status and output, and end its group.

    `timeout` leads the group, so the deadline holds even if this process is killed. posix_spawn
    saves importing subprocess, a tenth of a poll's cost.
    """
    deadline = time.monotonic() + seconds
    name = " ".join([os.path.basename(command[0]), *command[1:3]])
    reader, writer = os.pipe()
    with open(reader, "rb", buffering=0), _explained(_TIMEOUT):
        actions: list[Any] = [(os.POSIX_SPAWN_DUP2, writer, 1)]
        actions += [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in ([0] if stderr else [0, 2])]
        argv = [_TIMEOUT, "--signal=KILL", "--", str(seconds), *command]
        try:
            leader = os.posix_spawnp(
                _TIMEOUT, argv, env.variables, file_actions=actions, setpgroup=0, setsigdef=[signal.SIGPIPE]
            )
        finally:
            os.close(writer)
        _running.add(leader)
        try:
            output = _drain(reader, leader, deadline, limit)
        finally:
            _end(leader)
            status = os.waitstatus_to_exitcode(os.waitpid(leader, 0)[1])
    if len(output) > limit:
        raise TooLargeError(f"`{name}` printed more than the limit of {limit:,} bytes")
    if time.monotonic() >= deadline:
        raise TooSlowError(f"`{name}` timed out after {seconds:g} s")
    return (status if status >= 0 else 128 - status), output


def ask(env: Environment, command: Sequence[str], seconds: float) -> str | None:
    """Return what a command prints; None if it fails in any way."""
    with suppress(SourceError):
        status, output = run(env, command, seconds, MIB)
        return None if status else output.decode(errors="replace")
    return None


def feed(env: Environment, command: Sequence[str], data: bytes, seconds: float) -> int:
    """Run a command with `data` on its stdin, discard its output, and return its exit status.

    Past the time its process group is killed. If it ends before that, what it has started may stay.
    """
    deadline = time.monotonic() + seconds
    with _holding(data) as source, _explained(_TIMEOUT):
        actions: list[Any] = [(os.POSIX_SPAWN_DUP2, source, 0)]
        actions += [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (1, 2)]
        argv = [_TIMEOUT, "--signal=KILL", "--", str(seconds), *command]
        leader = os.posix_spawnp(
            _TIMEOUT, argv, env.variables, file_actions=actions, setpgroup=0, setsigdef=[signal.SIGPIPE]
        )
    status = os.waitstatus_to_exitcode(os.waitpid(leader, 0)[1])
    if status and time.monotonic() >= deadline:
        raise TooSlowError(f"`{os.path.basename(command[0])}` timed out after {seconds:g} s")
    return status if status >= 0 else 128 - status


def launch(env: Environment, command: Sequence[str], listen: float = 0, data: bytes = b"") -> str:
    """Start a program that outlives this one, with `data` on its stdin.

    Return what it prints first, if it does within `listen` seconds.
    """
    reader, writer = os.pipe()
    actions: list[Any] = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (1, 2)]
    actions += [(os.POSIX_SPAWN_DUP2, writer, 1)] if listen else []
    with open(reader, "rb", buffering=0), _holding(data) as source, _explained(_SETSID):
        actions.append((os.POSIX_SPAWN_DUP2, source, 0))
        try:
            # setsid forks and ends at once, so that no child is left for us to wait for.
            argv = [_SETSID, "--fork", *command]
            starter = os.posix_spawnp(
                argv[0], argv, env.variables, file_actions=actions, setsigdef=[signal.SIGPIPE]
            )
        finally:
            os.close(writer)
        os.waitpid(starter, 0)
        return (
            os.read(reader, KIB).decode(errors="replace")
            if select.select([reader], [], [], listen)[0]
            else ""
        )


def write_terminal(path: str, text: str) -> None:
    """Write to a terminal without making it ours. Raises OSError."""
    with open(os.open(path, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK), "wb", buffering=0) as terminal:
        terminal.write(text.encode())


def exit_on_signals() -> None:
    """Turn the signals that ask a program to end into an orderly exit, which ends its commands too."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: sys.exit(128 + received))


def hasten_exit(status: int) -> None:
    """Make the process exit without taking the interpreter apart, which is a twentieth of a poll's cost.

    Output must have been flushed.
    """
    # The last to be registered runs first. A thread on a stalled mount may outlive us, and must not hold the
    # pipe.
    atexit.register(os._exit, status)
    atexit.register(os.closerange, 1, 3)
    atexit.register(_end_all)


@contextmanager
def _opened(path: str, *, follow: bool = True) -> Iterator[BinaryIO | None]:
    if not follow and os.path.islink(path):
        raise SourceError(f"{path} is a symlink, which is not followed here")
    with _explained(path):
        target = _target(path)
        try:
            descriptor = os.open(target, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW | os.O_NOCTTY)
        except FileNotFoundError:
            yield None
            return
        try:
            _require_regular(path, os.fstat(descriptor), linked=target != path)
            with open(descriptor, "rb", closefd=False) as file:
                yield file
        finally:
            os.close(descriptor)


@contextmanager
def _holding(data: bytes) -> Iterator[int]:
    """Give a descriptor from which the data can be read. Unlike a pipe, it never blocks its writer."""
    if not data:
        with open(os.devnull, "rb") as nothing:
            yield nothing.fileno()
        return
    import tempfile  # some builds of Python have no `os.memfd_create`

    with tempfile.TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        yield file.fileno()


def _target(path: str) -> str:
    if not os.path.islink(path):
        return path
    target = os.path.realpath(path, strict=True)
    if os.path.basename(target) in _SECRET_FILES:
        raise SourceError(f"{path} is a symlink to a file of credentials")
    return target


def _open_own(path: str, flags: int = 0) -> int:
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK | flags, 0o600)


def _end(leader: int) -> None:
    _running.discard(leader)
    with suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


@atexit.register
def _end_all() -> None:
    """End the commands that other threads still wait for."""
    for leader in list(_running):
        _end(leader)


def _drain(reader: int, leader: int, deadline: float, limit: int) -> bytes:
    """Read until the leader has ended: a child that it left behind may hold the pipe open for ever."""
    output = bytearray()
    pipe = select.poll()
    pipe.register(reader, select.POLLIN)
    while len(output) <= limit and time.monotonic() < deadline:
        ended = os.waitid(os.P_PID, leader, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        if pipe.poll(0 if ended else 50):
            if chunk := os.read(reader, 64 * KIB):
                output += chunk
                continue
            # `timeout` closes the pipe only as it exits.
            ended = os.waitid(os.P_PID, leader, os.WEXITED | os.WNOWAIT)
        if ended:
            break
    return bytes(output)


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        causes = {errno.ELOOP: "is a symlink loop", errno.ENOENT: "leads to a file that does not exist"}
        cause = causes.get(error.errno or 0, f"is unreadable: {error.strerror}")
        raise SourceError(f"{path} {cause}") from None


def _require_regular(path: str, info: os.stat_result, *, linked: bool = False) -> None:
    if not stat.S_ISREG(info.st_mode):
        kind = _KINDS.get(stat.S_IFMT(info.st_mode), "a device")
        raise SourceError(f"{path} is {kind}, not a regular file")
    if linked and info.st_uid not in (0, os.geteuid()):
        raise SourceError(f"{path} is a symlink to another user's file")


def _database_error(path: str, error: sqlite3.Error) -> SourceError:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return SourceError(f"{path} is locked by a writer", hint="It is read again at the next refresh.")
    if name == "SQLITE_INTERRUPT":
        hint = "It is read again at the next refresh. If this lasts, prune old sessions in Hermes."
        return TooSlowError(f"{path} took more than {QUERY_SECONDS:g} s to read", hint=hint)
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return SourceError(f"{path} is corrupt or not a database")
    return SourceError(f"{path} cannot be queried: {error}")


def _finite(literal: str) -> float:
    if not math.isfinite(number := float(literal)):
        raise ValueError(literal)
    return number


def _depth(document: object) -> int:
    depth, level = 0, [document]
    while containers := [value for value in level if isinstance(value, dict | list)]:
        depth += 1
        level = [item for box in containers for item in (box.values() if isinstance(box, dict) else box)]
    return depth
