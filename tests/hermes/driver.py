"""Works a real Hermes in a scratch home, and in a network namespace that holds only the model."""

import contextlib
import hashlib
import hmac
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import termios
import threading
import time

import yaml

from tests.support import STORE, eventually, model

MODEL_PORT, WEBHOOK_PORT, API_PORT = 18080, 18644, 18642
API_KEY = "a-key-of-the-tests-0123456789abcdef"
# A container, as far as pids go. Its first process is a shell, as an init would be.
CONTAINER = ["unshare", "--pid", "--kill-child", "--mount-proc", "sh", "-c", '"$@"; sleep 600', "sh"]
POST = """
import http.client, json, sys
client = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]), timeout=60)
client.request("POST", sys.argv[2], sys.argv[3], json.loads(sys.argv[4]))
print(client.getresponse().status)
"""


def gateway_of(harness, profile="default"):
    return next(row["gateway"] for row in harness["profiles"] if row["name"] == profile)


def turns(harness):
    return sorted(row["turn"]["state"] for row in harness["sessions"] if row["turn"])


def causes_of(harness):
    return [item["cause"] for item in harness["attention"]]


class RealHermes:
    def __init__(self, machine, release):
        self.machine = machine
        self.is_recent = release >= "0.22"
        self.program = STORE / f"hermes-{release}/bin/hermes"
        self.container = []  # set it to CONTAINER to start Hermes in one
        self.screen = bytearray()
        self.env = machine.env | {"PATH": f"{machine.bin}:{os.defpath}", "TERM": "xterm"}
        # Under pytest, 0.22 opens no state.db in $HOME/.hermes unless told to. This HOME is a scratch one.
        self.env["HERMES_STATE_DB_GUARD_BYPASS"] = "1"
        self.files = contextlib.ExitStack()
        (machine.bin / "hermes").symlink_to(self.program)
        isolated = [
            "unshare",
            "--user",
            "--map-root-user",
            "--net",
            "sh",
            "-c",
            'ip link set lo up && exec "$@"',
            "sh",
        ]
        server = machine.spawn(
            *isolated, sys.executable, "-I", model.__file__, str(MODEL_PORT), env=None, stdout=subprocess.PIPE
        )
        assert server.stdout.readline() == b"ready\n"
        self.offline = [
            "/usr/bin/nsenter",
            f"--target={server.pid}",
            "--user",
            "--net",
            "--preserve-credentials",
        ]
        self.configure()

    def close(self):
        self.machine.close()
        self.files.close()

    def configure(self, home=".hermes", **settings):
        path = self.machine.home / home / "config.yaml"
        existing = yaml.safe_load(path.read_text()) if path.exists() else {}
        self.machine.write(path, yaml.safe_dump(existing | model.config(MODEL_PORT) | settings))

    def start(self, *args, **options):
        log = self.files.enter_context((self.machine.home / "hermes.log").open("a"))
        usual = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "env": self.env}
        usual["cwd"] = self.machine.home
        # A shell's background job would pass on its indifference to SIGINT.
        argv = [*self.offline, *self.container, "/usr/bin/env", "--default-signal=INT", self.program, *args]
        return self.machine.spawn(*argv, start_new_session=True, **usual | options)

    def run(self, *args):
        options = {"env": self.env, "cwd": self.machine.home, "stdin": subprocess.DEVNULL, "timeout": 180}
        done = subprocess.run([*self.offline, self.program, *args], capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def judge(self, *args):
        """Runs a command on a copy of the home, since some delete files. Returns what it prints."""
        copy = self.machine.home / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(self.machine.root, copy, symlinks=True, ignore=shutil.ignore_patterns("*.sock"))
        child = self.start(*args, env=self.env | {"HERMES_HOME": str(copy)}, stdout=subprocess.PIPE)
        return child.communicate(timeout=180)[0].decode()

    def chat(self, prompt, *args):
        """With the source that 0.22 lists. That release sometimes exits badly after a good reply."""
        child = self.start("chat", "-Q", "-q", prompt, "--source", "cli", *args, stdout=subprocess.PIPE)
        assert b"Mock reply" in child.communicate(timeout=180)[0]

    def query(self, sql, home=".hermes"):
        with contextlib.closing(
            sqlite3.connect(f"file:{self.machine.home}/{home}/state.db?mode=ro", uri=True)
        ) as db:
            return db.execute(sql).fetchall()

    def enable_companion(self):
        done = self.machine.run("hermes-companion", "install", "--enable", "--yes")
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def reaches(self, *states):
        """Waits until the sessions' turns are in these states."""
        return self.machine.until(lambda harness: turns(harness) == sorted(states))

    def terminal(self, *args, **options):
        """The interactive CLI on a pseudo-terminal. Returns a function that types a line, or one key."""
        ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (40, 120))
        self.cli = self.start(*args, stdin=theirs, stdout=theirs, stderr=theirs, **options)
        os.close(theirs)
        self.screen = screen = bytearray()

        def drain():
            with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as output:
                while chunk := output.read(4096):
                    screen.extend(chunk)

        threading.Thread(target=drain, daemon=True).start()
        eventually(lambda: "❯".encode() in screen, 120)

        def is_submitted(line):
            history = self.machine.root / ".hermes_history"
            return history.exists() and line.encode() in history.read_bytes().rpartition(b"\n# ")[2]

        def send(keys, enter=True):
            time.sleep(0.7)
            drawn = len(screen)
            os.write(ours, keys.encode())
            if not enter:
                return
            # A busy CLI reads Enter together with the keys, and takes it for a line break in a paste.
            eventually(lambda: keys.rpartition(" ")[2].encode() in screen[drawn:], 60)
            for _attempt in range(10):
                time.sleep(0.7)
                os.write(ours, b"\r")
                with contextlib.suppress(AssertionError):
                    eventually(lambda: not keys or is_submitted(keys), 3)
                    return
            raise AssertionError(f"Hermes never took {keys!r}")

        return send

    def editor(self, prompt):
        """`hermes acp`, prompted by a small client. Returns a function that answers its request to write."""
        self.cli = self.start("acp", stdin=subprocess.PIPE, stdout=subprocess.PIPE)

        def send(**message):
            self.cli.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
            self.cli.stdin.flush()

        def receive(is_wanted):
            return next(filter(is_wanted, map(json.loads, self.cli.stdout)))

        send(id=1, method="initialize", params={"protocolVersion": 1})
        receive(lambda message: message.get("id") == 1)
        send(id=2, method="session/new", params={"cwd": str(self.machine.home), "mcpServers": []})
        session = receive(lambda message: message.get("id") == 2)["result"]["sessionId"]
        words = [{"type": "text", "text": prompt}]
        send(id=3, method="session/prompt", params={"sessionId": session, "prompt": words})
        request = receive(lambda message: message.get("method") == "session/request_permission")
        choice = {"outcome": "selected", "optionId": request["params"]["options"][0]["optionId"]}
        return lambda: send(id=request["id"], result={"outcome": choice})

    def shows(self, *causes):
        """Waits until the items have these causes."""
        return self.machine.until(lambda harness: causes_of(harness) == list(causes))

    def gateway(self, *args, **options):
        child = self.start(*args, "gateway", "run", **options)
        state = self.machine.root.joinpath(*(["profiles", args[1]] if args else []), "gateway_state.json")

        def is_up():
            fields = json.loads(state.read_text()) if state.exists() else {}
            return fields.get("gateway_state") == "running" and (self.container or fields["pid"] == child.pid)

        eventually(is_up, 120)
        return child

    def with_webhook(self, with_chat=False):
        route = {"secret": "testsecret", "prompt": "{say}", "deliver": "log"}
        extra = {"host": "127.0.0.1", "port": WEBHOOK_PORT, "routes": {"t": route}}
        platforms = {"webhook": {"enabled": True, "extra": extra}}
        if with_chat:
            platforms["ntfy"] = {"enabled": True}
            self.machine.write(".hermes/.env", model.chat_settings(MODEL_PORT))
        self.configure(
            platforms=platforms, platform_toolsets={name: ["terminal", "delegation"] for name in platforms}
        )

    def post(self, prompt):
        body = json.dumps({"say": prompt}).encode()
        signature = hmac.new(b"testsecret", body, hashlib.sha256).hexdigest()
        headers = {"X-Hub-Signature-256": f"sha256={signature}", "X-Request-ID": str(time.time_ns())}
        headers["Content-Type"] = "application/json"
        assert self._post(WEBHOOK_PORT, "/webhooks/t", body, headers) == 202

    def say(self, prompt):
        """In the chat that `with_chat` sets up."""
        assert self._post(MODEL_PORT, "/say", prompt, {}) == 202

    def with_api(self):
        self.machine.write(".hermes/.env", f"API_SERVER_KEY={API_KEY}\nAPI_SERVER_PORT={API_PORT}\n")

    def request(self, prompt):
        """Through the API that `with_api` sets up. Waits for the answer."""
        body = json.dumps({"messages": [{"role": "user", "content": prompt}]})
        headers = {"Authorization": f"Bearer {API_KEY}", "Content-Type": "application/json"}
        self._post(API_PORT, "/v1/chat/completions", body, headers)

    def _post(self, port, path, body, headers):
        argv = [*self.offline, sys.executable, "-I", "-c", POST, str(port), path, body, json.dumps(headers)]
        return int(subprocess.check_output(argv))
