#!/usr/bin/python3 -IS
"""In the guest: runs each request from the virtio port as the user, and answers with status and output."""

import base64
import json
import subprocess
import time

HOME = "/home/user"
ENV = {
    "HOME": HOME,
    "USER": "user",
    "LANG": "C.UTF-8",
    "XDG_RUNTIME_DIR": "/run/user/1000",
    "PATH": f"{HOME}/.local/bin:/usr/bin",
}


def answer(request):
    done = subprocess.run(
        ["timeout", str(request["seconds"]), "bash", "-c", request["command"]],
        input=base64.b64decode(request["stdin"]),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=ENV,
        cwd=HOME,
        user=1000,
        group=1000,
        extra_groups=[],
    )
    return [request["id"], done.returncode, done.stdout.decode(errors="replace")]


def serve(requests, replies):
    while True:
        line = requests.readline()
        if not line:  # no host is connected
            time.sleep(0.1)
            continue
        reply = answer(json.loads(line))
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    # The port can be opened only once.
    with open("/dev/virtio-ports/agent", "r+b", buffering=0) as port:
        descriptor = port.fileno()
        with (
            open(descriptor, "rb", closefd=False) as requests,
            open(descriptor, "w", closefd=False) as replies,
        ):
            serve(requests, replies)
