"""What one command costs. Every round runs each subject once, so that they share the machine's moods."""

import json
import os
import random
import re
import sqlite3
import statistics
import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from tests.support import REPO, STORE, homes
from tests.support.machine import Machine, ago
from tests.support.plugin import Plugin

USUAL = 2000
SEARCHES = {  # each with whether it finds anything
    "a rare word": ("word5000", True),
    "a common word": ("word7", True),
    "no match": ("word5001", False),
    "no match, of a letter that no message has": ("nowhere", False),
    "two words": ("word5000 word7", True),
}
# A child's peak memory starts at its parent's, so the parent that asks must be a small one.
PEAK = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"


class Subject(Machine):
    def __init__(self, home, python, sessions, profiles=1, code=REPO, **history):
        super().__init__(home)
        (self.bin / "hermes").symlink_to(STORE / "hermes-0.19.0/bin/hermes")
        self.harness_argv = [python, "-I", str(code / "scripts/hermes-harness")]
        self.argv = [
            python,
            "-I",
            str(code / "scripts/hermes-status"),
            "--skip-nodes",
            "--quota",
            "--budget=500",
        ]
        self.write(".config/hermes-harness/prices.yaml", "local: {input: 0.1, output: 0.4}\n")
        folders = [self.root, *(self.root / f"profiles/p{number}" for number in range(1, profiles))]
        self.oldest = {
            folder: homes.history(folder, sessions // profiles, profiles, seed, **history)
            for seed, folder in enumerate(folders)
        }
        self.gateway(platforms={"telegram": {"state": "connected"}})
        self.jobs(*[{"next_run_at": ago(-86_400), "last_run_at": ago(3600), "last_status": "ok"}] * 5)
        for number in range(5):
            self.write(
                f".hermes/cron/output/job{number}/run.md", f"{'A prompt. ' * 200}\n## Response\n\nA result\n"
            )
        self.write(".hermes/logs/errors.log", "2027-01-01 00:00:00,000 WARNING tools: A warning\n" * 5000)

    def open_sessions(self, count=20, repositories=10):
        """Opens the latest sessions, each in a process of its own: in a repository or in its worktree."""
        folders = [self.repository(f"src/repository{number}") for number in range(repositories)]
        for number, repository in enumerate(folders[: count - repositories]):
            self.git(repository, "worktree", "add", f".worktrees/hermes-{number}")
            folders.append(repository / f".worktrees/hermes-{number}")
        with closing(sqlite3.connect(self.root / "state.db")) as db, db:
            latest = db.execute("SELECT id FROM sessions ORDER BY rowid DESC LIMIT ?", [count]).fetchall()
            for (session,), folder in zip(latest, folders, strict=True):
                db.execute("UPDATE sessions SET cwd = ? WHERE id = ?", [str(folder), session])
                self.record_turn(session, "working", self.process().pid)
        assert sum(bool(row["branch"]) for row in self.harness("--skip-nodes")["sessions"]) == count
        return self

    def change(self):
        """Uses each profile's oldest session again, or its long one."""
        for folder, session in self.oldest.items():
            with closing(sqlite3.connect(folder / "state.db")) as db, db:
                row = [session, time.time()]
                used = (
                    "last_seen = ?2, input_tokens = input_tokens + 900, api_call_count = api_call_count + 1"
                )
                db.execute(f"UPDATE session_model_usage SET {used} WHERE session_id = ?1", row)
                db.execute(
                    "INSERT INTO messages (session_id, role, timestamp) VALUES (?, 'assistant', ?)", row
                )

    def refresh(self):
        self.change()
        milliseconds, output = timed(self.argv, self.env)
        harness = json.loads(output)["harness"]
        # Hermes 0.19 has no `usage`, so the cached answer is a failure.
        assert {problem["source"] for problem in harness["problems"]} <= {"quota"}, harness["problems"]
        assert harness["sessions"][0]["id"] == list(self.oldest.values())[-1]
        self.is_whole = not harness["usage"]["incomplete"]
        return milliseconds

    def warm_up(self):
        """The time of each refresh from an empty cache until the usage is whole."""
        for folder in self.oldest:  # the kernel may have dropped its pages since it was written
            subprocess.run(["cat", folder / "state.db"], stdout=subprocess.DEVNULL, check=True)
        times = [self.forget().refresh()]
        while not self.is_whole:
            assert len(times) < 100
            times.append(self.refresh())
        return times

    def search(self, words, found):
        milliseconds, output = timed([*self.harness_argv, "find", words], self.env, stderr=subprocess.DEVNULL)
        assert bool(json.loads(output)) == found
        return milliseconds

    def first_results(self, words, found):
        """The time until the panel has its first answer."""
        asked = json.dumps({"query": words, "profile": "", "limit": 30, "privacy": False})
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.change()
        start = time.perf_counter()
        with subprocess.Popen([*self.harness_argv, "find-for-panel"], env=self.env, **pipes) as process:
            print(asked, file=process.stdin, flush=True)
            answer = json.loads(process.stdout.readline())
            milliseconds = (time.perf_counter() - start) * 1000
            process.kill()
        assert bool(answer["sections"][0]["entries"]) == found
        return milliseconds

    def like(self, words):
        """The time of one LIKE over all messages, for the first of the words."""
        query = "SELECT count(*) FROM messages WHERE content LIKE ?"
        start = time.perf_counter()
        with closing(sqlite3.connect(self.root / "state.db")) as db:
            db.execute(query, [f"%{words.split()[0]}%"]).fetchone()
        return (time.perf_counter() - start) * 1000

    def acts(self):
        """A timed call of each command, by its name. The home gets a failed job, to go to and to hide."""
        self.program("xdg-terminal-exec", "")
        self.program("less", "")
        self.jobs({"last_status": "error"})
        line = subprocess.check_output(self.argv, env=self.env)
        item = json.loads(line)["harness"]["attention"][0]["id"]

        def act(*words, stdin=None):
            self.change()
            return timed([*self.harness_argv, *words], self.env, stdin)[0]

        def receive():
            milliseconds = act("receive", "box", stdin=line)
            act("forget", "box")
            return milliseconds

        return {
            "go": partial(act, "go", f"--item={item}"),
            "hide": partial(act, "hide", item),
            "receive": receive,
        }

    def megabytes_read(self):
        """The kernel adds a child's count to its parent's when it is waited for."""
        self.change()
        before = bytes_read()
        subprocess.check_output(self.argv, env=self.env)
        return (bytes_read() - before) / 1e6

    def megabytes_after_chats(self, count):
        """The same, after so many chats of the last three weeks have each got a message."""
        with closing(sqlite3.connect(self.root / "state.db")) as db, db:
            chats = db.execute("SELECT id, ? FROM sessions WHERE source = 'cli'", [time.time()]).fetchall()
            query = "INSERT INTO messages (session_id, role, timestamp) VALUES (?, 'assistant', ?)"
            db.executemany(query, chats[-400 :: 400 // count])
        return self.megabytes_read()

    def megabytes(self, argv=None):
        self.change()
        output = subprocess.check_output(
            [sys.executable, "-I", "-S", "-c", PEAK, *(argv or self.argv)], env=self.env
        )
        return int(output.splitlines()[-1]) * 1024 / 1e6

    def forget(self):
        for path in self.home.glob(".cache/hermes-harness/*.*"):
            if not path.name.startswith("quota"):  # or Hermes would run beside the measurement
                path.unlink()
        return self

    def programs(self):
        trace = ["/usr/bin/strace", "-f", "-qq", "-e", "trace=execve", *self.argv]
        calls = subprocess.run(trace, env=self.env, capture_output=True, text=True, check=True).stderr
        return re.findall(r'execve\("[^"]*/([^"]*)"', calls)


def bytes_read():
    return int(re.search(r"rchar: (\d+)", Path("/proc/self/io").read_text())[1])


def timed(argv, env, stdin=None, **options):
    start = time.perf_counter()
    output = subprocess.check_output(argv, env=env, input=stdin or b"", **options)
    return (time.perf_counter() - start) * 1000, output


def rounds_of(runs, rounds):
    """Returns the median of each run, and of the ratio of two. A run is slower after some others."""
    chance = random.Random(0)
    orders = [chance.sample(list(runs), len(runs)) for _ in range(rounds + 2)]
    samples = [{name: runs[name]() for name in order} for order in orders][2:]
    return lambda name, below=None: statistics.median(each[name] / each.get(below, 1) for each in samples)


def report(scratch, python, earlier, rounds):
    subjects = {
        "usual": Subject(scratch / "usual", python, USUAL, searchable=True),
        "large": Subject(scratch / "large", python, 10 * USUAL, searchable=True),
        "10,000 runs": Subject(scratch / "runs", python, USUAL, more=homes.job_each_minute(10_000)),
        "300,000 runs": Subject(scratch / "many", python, USUAL, more=homes.job_each_minute(300_000)),
        "100,000 messages": Subject(scratch / "long", python, USUAL, more=homes.long_session(100_000)),
        "100,000 requests": Subject(scratch / "api", python, USUAL, more=homes.api_requests(100_000)),
        "subagents": Subject(scratch / "subagents", python, USUAL, more=homes.subagents(5000)),
        "ten profiles": Subject(scratch / "ten", python, USUAL, profiles=10),
        "20 open sessions": Subject(scratch / "open", python, USUAL).open_sessions(),
    }
    before = {
        "usual": Subject(scratch / "before", python, USUAL, code=earlier, searchable=True),
        "large": Subject(scratch / "large before", python, 10 * USUAL, code=earlier, searchable=True),
    }
    os.sync()  # or writing out the homes would stall the first refreshes
    for subject in [*subjects.values(), *before.values()]:
        subject.warm_up()
    report_statuses(subjects, before["usual"], rounds)
    report_acts(subjects, before, rounds)
    report_searches(subjects["large"], rounds)
    report_months(subjects["large"], rounds)
    print("programs run for ten profiles:", *subjects["ten profiles"].programs())
    hook = hook_cost(Machine(scratch / "hermes"))
    print("companion hook: median {:.0f} µs, 99th percentile {:.0f} µs (under 1,000)".format(*hook))
    for subject in [*subjects.values(), *before.values()]:
        subject.close()


def report_statuses(subjects, before, rounds):
    median = rounds_of({name: each.refresh for name, each in (subjects | {"1.2": before}).items()}, rounds)
    times = f"{median('usual'):.0f} ms against {median('1.2'):.0f}"
    print(f"a single hermes-status: {times}: {median('usual', '1.2'):.2f} (at most 1.25)")
    print("Against the usual home, time may be 1.25 (ten profiles: 2), with 20 MB read and a peak of 30 MB.")
    for name, subject in subjects.items():
        peak = max(subject.megabytes() for _ in range(3))
        cold_peak = subject.forget().megabytes()
        cold = subject.warm_up()
        warm = f"time {median(name, 'usual'):.2f}, read {subject.megabytes_read():.1f} MB, peak {peak:.1f} MB"
        print(
            f"{name}: {warm}; from no cache, {len(cold)} runs of up to {max(cold):.0f} ms, {cold_peak:.1f} MB"
        )
    after_chats = subjects["10,000 runs"].megabytes_after_chats(20)
    print(f"read after twenty chats, beside 10,000 runs: {after_chats:.1f} MB")


def report_acts(subjects, before, rounds):
    for size in before:
        now, then = subjects[size].acts(), before[size].acts()
        median = rounds_of(now | {f"{name} 1.2": run for name, run in then.items()}, rounds)
        for name in now:
            ratio = median(name, f"{name} 1.2")
            print(f"{name}, {size} home: {median(name):.0f} ms, {ratio:.2f} of release 1.2")


def report_searches(large, rounds):
    for name, (words, found) in SEARCHES.items():
        runs = {
            "status": large.refresh,
            "first": partial(large.first_results, words, found),
            "like": partial(large.like, words),
            "whole": partial(large.search, words, found),
        }
        median = rounds_of(runs, rounds)
        first = f"first results {median('first'):.0f} ms, {median('first', 'status'):.2f} of a status"
        whole = f"all {median('whole'):.0f} ms, {median('whole', 'like'):.2f} of a LIKE"
        print(f"find {name}: {first} (at most 1.5); {whole} (at most 1.25)")


def report_months(large, rounds):
    """Each report has a cache folder of its own, with only the bytecode."""
    env = large.env | {"XDG_CACHE_HOME": str(large.home / "empty")}
    for days in (0, 31, 500, 950):
        month = time.strftime("%Y-%m", time.localtime(time.time() - days * 86_400))
        argv = [*large.harness_argv, "usage", f"--month={month}", "--by=session", "--format=json"]
        assert json.loads(timed(argv, env)[1])
        assert not list(large.home.glob("empty/hermes-harness/book-*"))
        median = rounds_of({"status": large.refresh, "report": lambda argv=argv: timed(argv, env)[0]}, rounds)
        figures = f"{median('report'):.0f} ms, {median('report', 'status'):.2f} of a status (at most 5)"
        print(f"usage for {month}: {figures}, {large.megabytes(argv):.1f} MB (at most 40)")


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
