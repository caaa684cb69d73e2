"""Plays the part of Hermes's TUI or of Hermes Desktop towards their back end, which speaks JSON-RPC."""

import json
import subprocess
import threading
import uuid
from pathlib import Path
from typing import NamedTuple

from tests.hermes.driver import CONTAINER
from tests.support import eventually

PORT, TOKEN = 18700, "test-token"
# Runs in Hermes's network namespace, and passes lines to and from Desktop's websocket once that is up.
RELAY = """
import sys, threading, time
from websockets.sync.client import connect

def forward():
    for line in sys.stdin:
        server.send(line)

while True:
    try:
        server = connect(sys.argv[1], proxy=None, max_size=None, open_timeout=120, ping_interval=None)
        break
    except ConnectionRefusedError:
        time.sleep(0.2)
threading.Thread(target=forward, daemon=True).start()
for message in server:
    print(message.rstrip(), flush=True)
"""
ANSWER_FIELDS = {"approval": "choice", "secret": "value", "sudo": "password"}  # in Hermes 0.19


class Chat(NamedTuple):
    handle: str  # by which the back end knows it
    id: str  # in the database


def first_child(pid):
    return int(eventually(lambda: Path(f"/proc/{pid}/task/{pid}/children").read_text().split())[0])


class BackEnd:
    def __init__(self, hermes, surface, folder):
        self.hermes = hermes
        self.surface = surface
        self.inbox = []
        python = hermes.program.with_name("python")
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": hermes.env, "cwd": folder}
        if surface == "tui":
            self.peer = hermes.machine.spawn(*hermes.offline, python, "-m", "tui_gateway.entry", **options)
            self.pid = self.peer.pid
        else:
            env = hermes.env | {"HERMES_DESKTOP": "1", "HERMES_DASHBOARD_SESSION_TOKEN": TOKEN}
            # As it starts, 0.22 ends the gateways of other homes that it can see, a developer's too.
            outside, hermes.container = hermes.container, CONTAINER
            container = hermes.start("serve", "--host", "127.0.0.1", "--port", str(PORT), env=env)
            hermes.container = outside
            self.pid = first_child(first_child(container.pid))
            url = f"ws://127.0.0.1:{PORT}/api/ws?token={TOKEN}"
            self.peer = hermes.machine.spawn(*hermes.offline, python, "-c", RELAY, url, **options)
        threading.Thread(target=self._listen, daemon=True).start()
        self._receive("gateway.ready")
        if hermes.is_recent:
            self.request("client.capabilities", server_requests=True)

    def create(self, **params):
        result = self.request("session.create", source=self.surface, **params)
        return Chat(result["session_id"], result["stored_session_id"])

    def submit(self, chat, text):
        self.request("prompt.submit", session_id=chat.handle, text=text)

    def respond(self, kind, answer):
        """Answer the next prompt of that kind. In 0.22 it is a request, and in 0.19 an event."""
        if self.hermes.is_recent:
            field = "choice" if kind == "approval" else "value"
            self._write(id=self._receive(kind)["id"], result={field: answer})
            return
        event = self._receive(f"{kind}.request")["params"]
        names = {"session_id": event["session_id"], "request_id": event["payload"].get("request_id")}
        self.request(f"{kind}.respond", **names, **{ANSWER_FIELDS[kind]: answer})

    def request(self, method, **params):
        name = uuid.uuid4().hex
        self._write(id=name, method=method, params=params)
        reply = self._receive(name)
        assert "result" in reply, reply
        return reply["result"]

    def _write(self, **message):
        self.peer.stdin.write(f"{json.dumps(message | {'jsonrpc': '2.0'})}\n".encode())
        self.peer.stdin.flush()

    def _listen(self):
        for line in self.peer.stdout:
            if line.startswith(b"{"):
                self.inbox.append(json.loads(line))

    def _receive(self, name):
        """Wait for the oldest unread message of that name, and return it."""
        message = eventually(lambda: next((each for each in self.inbox if _name(each) == name), None), 120)
        self.inbox.remove(message)
        return message


def _name(message):
    """Return an event's type, a request's method or a reply's id."""
    if message.get("method") == "event":
        return message["params"]["type"]
    return message.get("method") or message["id"]
