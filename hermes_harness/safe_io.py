"""The only place that reads a file or a database, or starts a process. Everything here is bounded.

What is absent gives None. What exists but cannot be used raises SourceError.
"""

import atexit
import errno
import fcntl
import json
import math
import os
import select
import signal
import sqlite3
import stat
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

from .base import values
from .base.environment import Environment
from .base.errors import AGAIN, SourceError, TooLargeError, TooSlowError

KIB = 1024
MIB = 1024 * KIB
MAX_DEPTH = 64
LOCK_SECONDS = 0.7
QUERY_SECONDS = 2.0

_READING = os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW | os.O_NOCTTY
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
    with _opened(path, follow=follow) as (descriptor, size):  # the size is 0 for a file in /proc
        if descriptor is None:
            return None
        data = b""
        while size <= limit and (chunk := os.read(descriptor, max(size, 16 * KIB))):
            data += chunk
            size = max(size, len(data))
    if size > limit:
        raise TooLargeError(f"{path} is larger than the limit of {limit:,} bytes")
    return data


def read_tail(path: str, limit: int) -> bytes | None:
    """Read the last `limit` bytes of a regular file."""
    with _opened(path) as (descriptor, size):
        return None if descriptor is None else os.pread(descriptor, limit, max(0, size - limit))


def is_locked(path: str) -> bool:
    """Return whether a process holds this lock file of our own."""
    with suppress(SourceError), _opened(path, follow=False) as (descriptor, _):
        if descriptor is not None:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
    return False


def read_text(path: str, limit: int, *, follow: bool = True) -> str | None:
    data = read_bytes(path, limit, follow=follow)
    return None if data is None else decode(path, data)


def decode(path: str, data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SourceError(f"{path} is not UTF-8", hint="Save the file as UTF-8.") from None


def read_json(path: str, limit: int, *kinds: type, follow: bool = True, finite: bool = False) -> Any:
    """Read a JSON document whose top level is one of `kinds`. `finite` refuses NaN and infinity."""
    source = read_text(path, limit, follow=follow)
    return None if source is None else parse_json(path, source, *kinds, finite=finite)


def parse_json(path: str, source: str, *kinds: type, finite: bool = False) -> Any:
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
    if not os.path.lexists(path):
        return []
    with _explained(path):
        return sorted(os.listdir(path))


def modified_at(path: str) -> float | None:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return None


def fingerprint(path: str, *, ctime: bool = True) -> str:
    """Return a value that changes whenever the file does.

    Tools that sync files keep their mtime, so the ctime counts too. A mere reader changes that of a database.
    """
    try:
        info = os.stat(path)
    except OSError as error:
        return f"{path}:{error.errno}:{os.path.islink(path)}"
    changed = info.st_ctime_ns if ctime else f"{info.st_mode}:{info.st_uid}"
    return f"{path}:{info.st_ino}:{info.st_size}:{info.st_mtime_ns}:{changed}"


def database_fingerprint(path: str) -> list[str]:
    target = os.path.realpath(path) if os.path.islink(path) else path
    return [fingerprint(each, ctime=False) for each in (path, f"{target}-wal", f"{target}-journal")]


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
    try:
        connection = sqlite3.connect(f"{values.sqlite_uri(path)}?mode=ro", uri=True, timeout=LOCK_SECONDS)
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
    env: Environment,
    command: Sequence[str],
    seconds: float,
    limit: int,
    *,
    stderr: bool = False,
    data: bytes = b"",
) -> tuple[int, bytes]:
    """Run a command with a few KiB of stdin. Return its exit status and output, and end its group."""
    deadline = time.monotonic() + seconds
    name = " ".join([os.path.basename(command[0]), *command[1:3]])
    errors = None if stderr else subprocess.DEVNULL
    stdin = subprocess.PIPE if data else subprocess.DEVNULL
    with _start(env, command, seconds, stdin=stdin, stdout=subprocess.PIPE, stderr=errors) as leader:
        try:
            _give(leader, data)
            output = _drain(leader, deadline, limit)
        finally:
            _end(leader.pid)
    if len(output) > limit:
        raise TooLargeError(f"`{name}` printed more than the limit of {limit:,} bytes")
    if time.monotonic() >= deadline:
        raise TooSlowError(f"`{name}` timed out after {seconds:g} s")
    return _exit_status(leader), output


def ask(env: Environment, command: Sequence[str], seconds: float) -> str | None:
    """Return what a command prints; None if it fails in any way."""
    with suppress(SourceError):
        status, output = run(env, command, seconds, MIB)
        return None if status else output.decode(errors="replace")
    return None


def feed(env: Environment, command: Sequence[str], data: bytes, seconds: float) -> tuple[int, bool]:
    """Run a command with a few KiB on its stdin. Return its exit status, and whether it used stderr.

    Its output is discarded. Past the time its process group is killed. If it ends before that, what it has
    started may stay.
    """
    deadline = time.monotonic() + seconds
    leader = _start(
        env, command, seconds, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    has_complained = threading.Event()
    listener = threading.Thread(target=_listen, args=(leader.stderr, has_complained), daemon=True)
    listener.start()
    _give(leader, data)
    leader.wait()
    _running.discard(leader.pid)
    if leader.returncode and time.monotonic() >= deadline:
        raise TooSlowError(f"`{os.path.basename(command[0])}` timed out after {seconds:g} s")
    listener.join(0.1)
    return _exit_status(leader), has_complained.is_set()


def launch(env: Environment, command: Sequence[str], listen: float = 0) -> str:
    """Start a program that outlives this one. Return what it first prints within `listen` seconds."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE if listen else subprocess.DEVNULL}
    # setsid forks and ends at once, so that no child is left for us to wait for.
    with _spawn(env, [_SETSID, "--fork", *command], stderr=subprocess.DEVNULL, **streams) as starter:
        if starter.stdout and select.select([starter.stdout], [], [], listen)[0]:
            return starter.stdout.read(KIB).decode(errors="replace")
    return ""


@atexit.register
def end_commands() -> None:
    """End the commands that other threads still wait for."""
    for leader in list(_running):
        _end(leader)


def write_terminal(path: str, text: str) -> None:
    """Write to a terminal without making it ours. Raises OSError."""
    with open(os.open(path, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK), "wb", buffering=0) as terminal:
        terminal.write(text.encode())


@contextmanager
def _opened(path: str, *, follow: bool = True) -> Iterator[tuple[int | None, int]]:
    """Yield a regular file's descriptor, or None if it is absent, and its size."""
    descriptor, size = None, 0
    try:
        target = path
        try:
            descriptor = os.open(path, _READING)
        except FileNotFoundError:
            pass
        except OSError:  # as for a symlink
            if (target := _target(path, follow=follow)) == path:
                raise
            descriptor = os.open(target, _READING)
        if descriptor is not None:
            info = os.fstat(descriptor)
            _require_regular(path, info, linked=target != path)
            size = info.st_size
        yield descriptor, size
    except OSError as error:
        raise _explanation(path, error) from None
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _target(path: str, *, follow: bool = True) -> str:
    if not os.path.islink(path):
        return path
    if not follow:
        raise SourceError(f"{path} is a symlink, which is not followed here")
    target = os.path.realpath(path, strict=True)
    if os.path.basename(target) in _SECRET_FILES:
        raise SourceError(f"{path} is a symlink to a file of credentials")
    return target


def _spawn(env: Environment, argv: list[str], **options: Any) -> "subprocess.Popen[bytes]":
    try:
        with _explained(argv[0]):
            return subprocess.Popen(argv, env=env.variables, bufsize=0, **options)
    except ValueError:
        raise SourceError("a command has a character that this locale cannot pass on") from None


def _start(
    env: Environment, command: Sequence[str], seconds: float, **streams: Any
) -> "subprocess.Popen[bytes]":
    """Start a command in a group that `timeout` leads, so that the deadline holds even if we are killed."""
    leader = _spawn(
        env, [_TIMEOUT, "--signal=KILL", "--", str(seconds), *command], process_group=0, **streams
    )
    _running.add(leader.pid)
    return leader


def _give(leader: "subprocess.Popen[bytes]", data: bytes) -> None:
    if leader.stdin:
        with leader.stdin, suppress(BrokenPipeError):
            leader.stdin.write(data)


def _end(leader: int) -> None:
    _running.discard(leader)
    with suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def _exit_status(leader: "subprocess.Popen[bytes]") -> int:
    return leader.returncode if leader.returncode >= 0 else 128 - leader.returncode


def _drain(leader: "subprocess.Popen[bytes]", deadline: float, limit: int) -> bytes:
    """Read until the leader has ended: a child that it left behind may hold the pipe open for ever."""
    assert leader.stdout
    output = bytearray()
    while len(output) <= limit and time.monotonic() < deadline:
        # It is not reaped here, so that its pid names its group until that has been ended.
        ended = os.waitid(os.P_PID, leader.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        if select.select([leader.stdout], [], [], 0 if ended else 0.05)[0]:
            if chunk := leader.stdout.read(64 * KIB):
                output += chunk
                continue
            # `timeout` closes the pipe only as it exits.
            ended = os.waitid(os.P_PID, leader.pid, os.WEXITED | os.WNOWAIT)
        if ended:
            break
    return bytes(output)


def _listen(stream: BinaryIO, has_spoken: threading.Event) -> None:
    with stream:
        while stream.read(64 * KIB):
            has_spoken.set()


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _explanation(path, error) from None


def _explanation(path: str, error: OSError) -> SourceError:
    causes = {errno.ELOOP: "is a symlink loop", errno.ENOENT: "leads to a file that does not exist"}
    cause = causes.get(error.errno or 0, f"is unreadable: {error.strerror}")
    is_passing = error.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM)
    return SourceError(f"{path} {cause}", hint=AGAIN if is_passing else None)


def _require_regular(path: str, info: os.stat_result, *, linked: bool = False) -> None:
    if not stat.S_ISREG(info.st_mode):
        kind = _KINDS.get(stat.S_IFMT(info.st_mode), "a device")
        raise SourceError(f"{path} is {kind}, not a regular file")
    if linked and info.st_uid not in (0, os.geteuid()):
        raise SourceError(f"{path} is a symlink to another user's file")


def _database_error(path: str, error: sqlite3.Error) -> SourceError:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return SourceError(f"{path} is locked by a writer", hint=AGAIN)
    if name == "SQLITE_INTERRUPT":
        hint = f"{AGAIN} If this lasts, prune old sessions in Hermes."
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
