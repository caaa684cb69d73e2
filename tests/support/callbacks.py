"""What the tests of calling the user back share: hooks, Omarchy's screen, input, and a real ntfy."""

import json
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress

import pytest

from tests.support import STORE, eventually

HOOKS = ".config/hermes-harness/hooks"
PHONE = ".config/hermes-harness/phone.json"
NTFY = STORE / "ntfy/bin/ntfy"
LOGGING = 'echo "$#$(cat)" >>"$HOME/hooked"'
# As Omarchy 4.0.0 answers. A target that is not loaded is a failure.
SHELL = """case "$*" in
  "lock isLocked") cat "$HOME/locked" ;;
  "idle status") printf '{"enabled":%s,"idle":%s,"inIdleCycle":false}\\n' $(cd; cat enabled idle) ;;
  "notifications isDnd") cat "$HOME/dnd" ;;
  *) echo "Target not found." >&2; exit 1 ;;
esac"""


def hook(machine, script, name="notice"):
    machine.write(f"{HOOKS}/{name}", f"#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n").chmod(0o755)


def omarchy(machine, locked="false", idle="false", dnd="off", enabled="true"):
    for name, value in {"locked": locked, "idle": idle, "dnd": dnd, "enabled": enabled}.items():
        machine.write(name, f"{value}\n")
    if not (machine.bin / "omarchy-shell").exists():
        machine.program("omarchy-shell", SHELL)


def hooked(machine, count):
    """What the hook has got, once it has run so often. It must have had no arguments."""
    lines = eventually(lambda: len(machine.lines("hooked")) >= count and machine.lines("hooked"))
    return [json.loads(line.removeprefix("0")) for line in lines]


def follow(machine, *options):
    watch = machine.spawn(*machine.command("hermes-status", "--watch"), stdout=subprocess.PIPE)
    return machine.spawn(*machine.command("hermes-harness", "notify", *options), stdin=watch.stdout)


def ask(machine, **fields):
    machine.record_turns([{"session": "s", "state": "approval", "since": time.time()} | fields])


def untouched(seconds=1):
    """What the widget reports when the last input was so long ago."""
    return {"at": time.time() - seconds, "isActive": False, "since": time.time() - 900}


def require_ntfy():
    if not NTFY.exists():
        pytest.skip("no ntfy: run `scripts/provision ntfy`")


class Ntfy:
    """A real server on loopback. It keeps its port and its messages when it is started again."""

    def __init__(self, machine):
        require_ntfy()
        self.machine = machine
        self.token = None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.address = f"127.0.0.1:{free.getsockname()[1]}"
        self.url = f"http://{self.address}"

    def start(self, *options):
        cache = self.machine.home / "ntfy.db"  # in memory, it answers 500 when a poll meets a push
        argv = [NTFY, "serve", "--listen-http", self.address, "--cache-file", cache, *options]
        if not any("visitor" in str(option) for option in options):  # the tests' own polls count too
            argv += ["--visitor-request-limit-exempt-hosts", "127.0.0.1"]
        self.process = self.machine.spawn(*argv, stderr=subprocess.DEVNULL)
        eventually(self._is_up)
        return self

    def _is_up(self):
        with suppress(OSError):
            return self._get("v1/health")
        return False

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def _get(self, path):
        with self._open(path) as answer:
            return [json.loads(line) for line in answer]

    def _open(self, path):
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        request = urllib.request.Request(f"{self.url}/{path}", headers=headers)
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)

    def subscription(self):
        return self._open(f"{json.loads((self.machine.home / PHONE).read_text())['topic']}/json")

    def events(self, topic=None, *, scheduled=False):
        topic = topic or json.loads((self.machine.home / PHONE).read_text())["topic"]
        return self._get(f"{topic}/json?poll=1{'&scheduled=1' if scheduled else ''}")

    def pushes(self, topic=None):
        """The messages, but for those of the setup."""
        messages = [each for each in self.events(topic) if each["event"] == "message"]
        return [each for each in messages if each["title"] != "Hermes: Test push"]

    def showing(self):
        """The titles that a phone would still show."""
        cleared = {each["sequence_id"] for each in self.events() if each["event"] == "message_clear"}
        return [each["title"] for each in self.pushes() if each["sequence_id"] not in cleared]

    def waiting(self):
        return [each for each in self.events(scheduled=True) if each["time"] > time.time() + 5]

    def set_up(self, **fields):
        """Writes the settings as the setup would, which takes some seconds."""
        usual = {"version": 1, "server": self.url, "topic": "secret-topic", "canCancel": True}
        self.machine.write(PHONE, usual | fields)
        return self
