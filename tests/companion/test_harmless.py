"""The companion blocks and changes nothing in the process that it runs in."""

import gc
import subprocess
import sys

import pytest

from hermes_harness.companion import inside
from tests.support import REPO

pytestmark = pytest.mark.every_python

START = """
import gc, os, signal, sys, threading, time
from pathlib import Path
from tests.support.plugin import Plugin
plugin = Plugin(Path(sys.argv[1]))
plugin.turn("pre_llm_call")
plugin.turn("pre_tool_call", tool_name="terminal", tool_call_id="c")
(publisher,) = sys.modules["_hermes_harness_2"].publishers.values()
"""
# Each runs with a tool open, and ends by itself unless the companion freezes it.
HAZARDS = {
    "garbage is collected while the threads are looked at": """
class Garbage:
    def __init__(self):
        self.itself = self
    def __del__(self):
        time.sleep(0.001)
def nested(depth):
    nested(depth - 1) if depth else time.sleep(0.02)
def busy():
    while True:
        nested(3)
for _ in range(150):
    threading.Thread(target=busy, daemon=True).start()
sys.modules[type(publisher).__module__].LOOK_SECONDS = 0.005
gc.set_threshold(100)
end = time.monotonic() + 4
while time.monotonic() < end:
    Garbage()
    threading.Thread(target=int).start()
    time.sleep(0.005)
os._exit(0)
""",
    "a finalizer on our thread waits for a lock of Hermes's": """
hermes_lock, is_stuck = threading.Lock(), threading.Event()
def finalizer():
    is_stuck.set()
    with hermes_lock:
        pass
with hermes_lock:
    publisher._lifecycle.settle = finalizer
    is_stuck.wait()
    plugin.approval()
""",
    "a signal's handler fires a hook within a hook": """
signal.signal(signal.SIGALRM, lambda *_: plugin.turn("post_api_request"))
signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
for _ in range(50_000):
    plugin.turn("post_api_request")
signal.setitimer(signal.ITIMER_REAL, 0)
""",
    "the disk hangs at the exit": """
publisher._file.write = lambda state: time.sleep(600)
""",
}


@pytest.mark.parametrize("hazard", HAZARDS)
def test_hermes_goes_on(machine, hazard):
    machine.run("hermes-companion", "install")
    argv = [sys.executable, "-B", "-c", START + HAZARDS[hazard], machine.root]
    done = subprocess.run(argv, cwd=REPO, capture_output=True, text=True, timeout=40)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("is_enabled", [True, False])
def test_a_look_at_the_threads_leaves_the_collector_as_it_was(is_enabled):
    gc.enable() if is_enabled else gc.disable()
    try:
        assert (bool(inside.innermost_frames()), gc.isenabled()) == (True, is_enabled)
    finally:
        gc.enable()
