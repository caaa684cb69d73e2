"""Runs inside the sandbox. Takes one command per line of JSON, and answers with its result."""

import json
import subprocess
import sys

for line in sys.stdin:
    request = json.loads(line)
    if request["log"]:
        with open(request["log"], "a") as log:
            answer = subprocess.Popen(request["argv"], stdin=subprocess.DEVNULL, stdout=log, stderr=log).pid
    else:
        done = subprocess.run(
            ["timeout", "120", *request["argv"]],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )
        answer = [done.returncode, done.stdout, done.stderr]
    print(json.dumps(answer), flush=True)
