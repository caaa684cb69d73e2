"""The companion as a guest in Hermes's process."""

import asyncio
import json
import os
import subprocess
import sys
import threading
import time

from tests.support import REPO, eventually
from tests.support.machine import kinds
from tests.support.plugin import Plugin

FORKING = """
import os, sys, time
from pathlib import Path
from tests.support.plugin import Plugin
plugin = Plugin(Path(sys.argv[1]))
plugin.approval(session="parent")
time.sleep(0.3)
if os.fork() == 0:
    plugin.approval(session="child")
sys.stdin.read()
"""


def waiting(machine, *sessions):
    def holds(harness):
        return sorted(item["sessionId"] for item in harness["attention"]) == sorted(sessions)

    return machine.until(holds)


def writers():
    return sum(thread.name == "hermes-harness" for thread in threading.enumerate())


def test_a_reload_in_mid_turn_keeps_the_turn_and_the_thread(machine, plugin):
    plugin.turn("pre_llm_call", platform="tui")
    before = writers()
    for _ in range(3):
        plugin = Plugin(machine.root)
    plugin.approval()
    assert (waiting(machine, "s")["sessions"][0]["surface"], writers()) == ("tui", before)


def test_a_forked_child_has_a_state_of_its_own_and_does_not_keep_its_parents_alive(machine, plugin):
    argv = [sys.executable, "-B", "-W", "ignore", "-c", FORKING, machine.root]
    parent = machine.spawn(*argv, stdin=subprocess.PIPE, cwd=REPO, env=None)
    waiting(machine, "parent", "child")
    parent.kill()
    assert kinds(waiting(machine, "child")) == ["approval"]


def test_a_coroutine_is_left_alone_and_its_return_is_seen(machine, plugin):
    async def run_conversation():
        plugin.turn("pre_llm_call")
        await asyncio.sleep(0.8)
        state = machine.harness()["state"]
        plugin.turn("api_request_error", retryable=False)
        return state

    assert asyncio.run(asyncio.wait_for(run_conversation(), 20)) == "working"
    assert kinds(waiting(machine, "s")) == ["turn"]


def test_a_failed_write_is_tried_again(machine, plugin):
    plugin.turn("pre_llm_call")
    plugin.approval()
    waiting(machine, "s")
    (path,) = machine.root.glob("hermes-harness/*.json")
    path.with_suffix(".tmp").mkdir()
    plugin.turn("on_session_end", completed=True)
    time.sleep(0.3)
    assert kinds(machine.harness()) == ["approval"]
    path.with_suffix(".tmp").rmdir()
    waiting(machine)


def test_hooks_survive_any_keywords_and_a_removed_folder(machine, plugin):
    machine.run("hermes-companion", "remove")
    for hook in plugin.hooks:
        for value in (None, 7, [], "x", "\ud800"):
            plugin.fire(
                hook, **dict.fromkeys(["session_id", "turn_id", "retry_count", "surface", "kind"], value)
            )
    time.sleep(0.3)
    assert not (machine.root / "hermes-harness").exists()
    machine.run("hermes-companion", "install")
    plugin.approval()
    machine.until(lambda harness: "s" in [item["sessionId"] for item in harness["attention"]])


def test_only_what_the_dead_left_long_ago_is_swept(machine, plugin):
    folder = machine.root / "hermes-harness"
    other = Plugin(machine.profile("work"), installed_for=machine)
    other.approval()
    (living,) = eventually(lambda: list(folder.glob("*.json")))
    for name in ("p1-old.json", "p1-old.lock", "p1-new.json", "1-5-released.json"):
        machine.write(folder / name, "{}")
    for path in [*folder.glob("*old*"), *folder.glob("*released*"), *folder.glob(f"{living.stem}.*")]:
        os.utime(path, (time.time() - 3600,) * 2)
    plugin.approval()
    eventually(lambda: not list(folder.glob("*old*")))
    assert [path.exists() for path in (living, folder / "p1-new.json", folder / "1-5-released.json")] == [
        True
    ] * 3


def test_the_state_is_bounded_and_a_wait_and_a_failure_outlast_any_number_of_turns(machine, plugin):
    for session in ("s", "bad"):
        plugin.turn("pre_llm_call", session)
    plugin.approval()
    plugin.turn("on_session_end", "bad")
    for number in range(500):
        plugin.turn("pre_llm_call", f"t{number}")
        plugin.turn("on_session_end", f"t{number}", completed=True)
    (path,) = eventually(lambda: list(machine.root.glob("hermes-harness/*.json")))
    eventually(lambda: '"t499"' in path.read_text())
    assert (len(json.loads(path.read_text())["turns"]), waiting(machine, "s", "bad")["problems"]) == (201, [])
    for number in range(250):
        plugin.turn("pre_llm_call", f"busy{number}")
    machine.until(lambda harness: "more turns at once" in str(harness["problems"]))
    waiting(machine, "s", "bad")


def test_a_profile_that_is_reached_by_its_real_path(machine):
    real = machine.write("elsewhere/hermes/config.yaml", "model: demo").parent
    (machine.root / "profiles").mkdir()
    (machine.root / "profiles/work").symlink_to(real)
    Plugin(real, installed_for=machine).approval()
    assert waiting(machine, "s")["attention"][0]["profile"] == "work"


def test_forty_profiles_are_all_installed_and_told_apart(machine):
    homes = [machine.profile(f"p{number:02}") for number in range(40)]
    Plugin(homes[-1], installed_for=machine).approval()
    harness = waiting(machine, "s")
    assert harness["attention"][0]["profile"] == "p39"
    assert {profile["companion"] for profile in harness["profiles"]} == {"installed"}
