"""What one refresh costs. Every round runs each subject once, so that they share the machine's moods."""

import json
import re
import sqlite3
import statistics
import subprocess
import sys
import time
from contextlib import closing

from tests.support import REPO, STORE, homes, model, release
from tests.support.machine import Machine, ago
from tests.support.plugin import Plugin

USUAL = 2000
# A child's peak memory starts at its parent's, so the parent that asks must be a small one.
PEAK = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"


class Subject(Machine):
    def __init__(self, home, python, sessions, profiles=1, code=REPO):
        super().__init__(home)
        (self.bin / "hermes").symlink_to(STORE / "hermes-0.19.0/bin/hermes")
        self.argv = [python, "-I", str(code / "scripts/hermes-status"), "--skip-nodes"]
        folders = [self.root, *(self.root / f"profiles/p{number}" for number in range(1, profiles))]
        self.oldest = {
            folder: homes.history(folder, sessions // profiles, profiles, seed)
            for seed, folder in enumerate(folders)
        }
        self.gateway(platforms={"telegram": {"state": "connected"}})
        self.jobs(*[{"next_run_at": ago(-86_400)}] * 5)

    def change(self):
        """Uses each profile's oldest session again."""
        for folder, session in self.oldest.items():
            with closing(sqlite3.connect(folder / "state.db")) as db, db:
                row = [session, time.time()]
                db.execute(
                    "INSERT INTO messages (session_id, role, timestamp) VALUES (?, 'assistant', ?)", row
                )

    def refresh(self):
        self.change()
        milliseconds, output = timed(self.argv, self.env)
        harness = json.loads(output)["harness"]
        assert harness["problems"] == [], harness["problems"]
        assert harness["sessions"][0]["id"] == list(self.oldest.values())[-1]
        return milliseconds

    def megabytes(self):
        self.change()
        output = subprocess.check_output([sys.executable, "-I", "-S", "-c", PEAK, *self.argv], env=self.env)
        return int(output.splitlines()[-1]) * 1024 / 1e6

    def forget(self):
        for path in self.home.glob(".cache/hermes-harness/*.json"):
            path.unlink()
        return self

    def programs(self):
        trace = ["/usr/bin/strace", "-f", "-qq", "-e", "trace=execve", *self.argv]
        calls = subprocess.run(trace, env=self.env, capture_output=True, text=True, check=True).stderr
        return re.findall(r'execve\("[^"]*/([^"]*)"', calls)


def timed(argv, env):
    start = time.perf_counter()
    output = subprocess.check_output(argv, env=env)
    return (time.perf_counter() - start) * 1000, output


def report(scratch, python, rounds):
    subjects = {
        "usual": Subject(scratch / "usual", python, USUAL),
        "usual, release 1.0": Subject(scratch / "before", python, USUAL, code=release(scratch / "1.0")),
        "large": Subject(scratch / "large", python, 10 * USUAL),
        "ten profiles": Subject(scratch / "ten", python, USUAL, profiles=10),
    }
    hermes = Machine(scratch / "hermes")
    # With a fresh answer in its cache, Hermes does not look for an update.
    hermes.write(".hermes/.update_check", {"ts": time.time(), "behind": 0, "rev": None, "ver": "0.19.0"})
    version = [STORE / "hermes-0.19.0/bin/hermes", "--version"]
    runs = {name: subject.refresh for name, subject in subjects.items()}
    runs["hermes --version"] = lambda: timed(version, hermes.env | model.offline(9))[0]
    runs["empty interpreter"] = lambda: timed([python, "-I", "-c", ""], hermes.env)[0]
    samples = [{name: run() for name, run in runs.items()} for _ in range(rounds + 2)][2:]
    peak = {name: max(subject.megabytes() for _ in range(3)) for name, subject in subjects.items()}

    def ratio(above, below):
        return statistics.median(sample[above] / sample[below] for sample in samples)

    for name in runs:
        print(f"{name}: median {statistics.median(sample[name] for sample in samples):.0f} ms")
    print(f"hermes --version / usual: {ratio('hermes --version', 'usual'):.1f} (must be at least 6)")
    print(f"usual / release 1.0: {ratio('usual', 'usual, release 1.0'):.2f} (at most 1)")
    memory = peak["large"] / peak["usual"]
    print(f"large / usual: time {ratio('large', 'usual'):.2f}, memory {memory:.2f} (at most 1.5)")
    print(f"ten profiles / usual: {ratio('ten profiles', 'usual'):.2f} (at most 2)")
    for name, subject in subjects.items():
        cold = f"{statistics.median(subject.forget().refresh() for _ in range(5)):.0f} ms"
        cold += f", {subject.forget().megabytes():.1f} MB"
        print(f"{name}: peak {peak[name]:.1f} MB (at most 30); with no cached facts {cold}")
    print("programs run for ten profiles:", *subjects["ten profiles"].programs())
    print(
        "companion hook: median {:.0f} µs, 99th percentile {:.0f} µs (under 1,000)".format(*hook_cost(hermes))
    )
    for subject in subjects.values():
        subject.close()


def hook_cost(machine):
    machine.run("hermes-companion", "install")
    plugin = Plugin(machine.root)
    costs = []
    for number in range(500):
        for hook in plugin.hooks:
            start = time.perf_counter()
            plugin.turn(hook, f"s{number}", completed=True)
            costs.append((time.perf_counter() - start) * 1e6)
        time.sleep(0.005)
    return statistics.median(costs), statistics.quantiles(costs, n=100)[-1]
