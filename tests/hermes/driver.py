"""Works a real Hermes, offline, in a scratch home."""

import contextlib
import hashlib
import hmac
import http.client
import json
import os
import socket
import sqlite3
import subprocess
import termios
import threading
import time

import yaml

from tests.support import eventually, model


def gateway_of(harness, profile="default"):
    return next(row["gateway"] for row in harness["profiles"] if row["name"] == profile)


class RealHermes:
    def __init__(self, machine, port):
        self.machine = machine
        self.port = port
        self.env = (
            machine.env | model.offline(port) | {"PATH": f"{machine.bin}:{os.defpath}", "TERM": "xterm"}
        )
        self.files = contextlib.ExitStack()
        self.configure()

    def close(self):
        self.machine.close()
        self.files.close()

    def configure(self, home=".hermes", **settings):
        path = self.machine.home / home / "config.yaml"
        existing = yaml.safe_load(path.read_text()) if path.exists() else {}
        self.machine.write(path, yaml.safe_dump(existing | model.config(self.port) | settings))

    def start(self, *args, **options):
        log = self.files.enter_context((self.machine.home / "hermes.log").open("a"))
        usual = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "env": self.env}
        # A shell's background job would pass on its indifference to SIGINT.
        argv = ["/usr/bin/env", "--default-signal=INT", self.machine.bin / "hermes", *args]
        return self.machine.spawn(*argv, cwd=self.machine.home, start_new_session=True, **usual | options)

    def run(self, *args):
        options = {"env": self.env, "cwd": self.machine.home, "stdin": subprocess.DEVNULL, "timeout": 180}
        done = subprocess.run([self.machine.bin / "hermes", *args], capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def chat(self, prompt, *args):
        return self.run("chat", "-Q", "-q", prompt, *args)

    def query(self, sql, home=".hermes"):
        with contextlib.closing(
            sqlite3.connect(f"file:{self.machine.home}/{home}/state.db?mode=ro", uri=True)
        ) as db:
            return db.execute(sql).fetchall()

    def enable_companion(self):
        """By the very command that the installer prints."""
        command = self.machine.run("hermes-companion", "install").stdout.splitlines()[1].split()
        self.run(*command[1:])

    def terminal(self):
        """The interactive CLI on a pseudo-terminal. Returns a function that types a line, or one key."""
        ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (40, 120))
        self.start(stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        screen = bytearray()

        def drain():
            with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as output:
                while chunk := output.read(4096):
                    screen.extend(chunk)

        threading.Thread(target=drain, daemon=True).start()
        eventually(lambda: "❯".encode() in screen, 120)

        def send(keys, enter=True):
            for part in (keys, "\r") if enter else (keys,):
                time.sleep(0.7)  # or the CLI takes it for a paste
                os.write(ours, part.encode())

        return send

    def gateway(self, *args, **options):
        child = self.start(*args, "gateway", "run", **options)
        state = self.machine.root.joinpath(*(["profiles", args[1]] if args else []), "gateway_state.json")

        def is_up():
            fields = json.loads(state.read_text()) if state.exists() else {}
            return (fields.get("pid"), fields.get("gateway_state")) == (child.pid, "running")

        eventually(is_up, 120)
        return child

    def with_webhook(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.webhook_port = free.getsockname()[1]
        route = {"secret": "testsecret", "prompt": "{say}", "deliver": "log"}
        extra = {"host": "127.0.0.1", "port": self.webhook_port, "routes": {"t": route}}
        tools = {"webhook": ["terminal"]}
        self.configure(platforms={"webhook": {"enabled": True, "extra": extra}}, platform_toolsets=tools)

    def post(self, prompt):
        body = json.dumps({"say": prompt}).encode()
        signature = hmac.new(b"testsecret", body, hashlib.sha256).hexdigest()
        headers = {"X-Hub-Signature-256": f"sha256={signature}", "X-Request-ID": str(time.time_ns())}
        with contextlib.closing(
            http.client.HTTPConnection("127.0.0.1", self.webhook_port, timeout=60)
        ) as client:
            client.request("POST", "/webhooks/t", body, headers | {"Content-Type": "application/json"})
            assert client.getresponse().status == 202
