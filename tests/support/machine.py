"""A scratch home with a PATH of its own, and `hermes-status` run against it."""

import contextlib
import io
import json
import os
import queue
import shutil
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

import jsonschema_rs

from hermes_harness import presence, waking
from hermes_harness.alerts.notifier import Notifier
from hermes_harness.base.environment import Environment
from hermes_harness.cli import harness as harness_cli
from hermes_harness.cli import status as cli
from hermes_harness.money import reading
from hermes_harness.rules.status_object import load_harness
from tests.support.database import Database

from . import REPO, eventually

SCHEMA = json.loads((REPO / "hermes_harness/status.schema.json").read_text())
RECORD = ".local/state/omarchy/agents/usage/hermes.json"
VERSION = "Hermes Agent v0.19.0 (2026.7.20)"

# It answers as systemd 257 did in tests/vm: a line for each unit, and status 0 if one of them qualifies.
SYSTEMCTL = """
echo "$*" >>"$HOME/systemctl.log"
verb=$2 status=4 gap=
shift 2
[ "$verb" = show ] && shift && status=0
for unit; do
  active=inactive enabled=not-found shown="Restart=no Result=success NRestarts=0"
  [ -f "$HOME/units/$unit" ] && read -r active enabled shown <"$HOME/units/$unit"
  [ "$verb" = show ] && printf "$gap" && printf '%s\\n' $shown && gap='\\n' && continue
  [ "$verb" = is-active ] && answer=$active || answer=$enabled
  echo "$answer"
  case $answer in
    active | reloading | enabled | static) status=0 ;;
    disabled) [ $status = 0 ] || status=1 ;;
    *) [ $status = 0 ] || [ $enabled = not-found ] || status=3 ;;
  esac
done
exit $status
"""

# Logs each toast as "headline|body".
SENDER = 'shift 4; printf "%s|%s\\n" "$1" "$2" >>"$HOME/toasts"; echo 7'


def _closed(schema):
    """The published schema admits future fields. Today's output must have none that it does not name."""
    if isinstance(schema, list):
        return [_closed(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    closed = {key: _closed(part) for key, part in schema.items()}
    return closed | {"additionalProperties": False} if "required" in schema else closed


CLOSED_DEFINITIONS = {"$defs": _closed(SCHEMA["$defs"])}
# It checks every output, and `jsonschema` takes a hundred times as long.
VALIDATOR = jsonschema_rs.Draft202012Validator(SCHEMA | CLOSED_DEFINITIONS)


def conforming(output):
    """One line of strict JSON that fits today's schema."""
    assert output.count("\n") == 1
    status = json.loads(output, parse_constant=lambda name: 1 / 0)
    as_utf_8 = json.dumps(status, ensure_ascii=False).encode(errors="replace")  # it takes no lone surrogate
    VALIDATOR.validate(json.loads(as_utf_8))
    return output


def checked(output):
    """Whatever a command printed. If that is a status object, it must conform."""
    return conforming(output) if '"harness":{"' in output else output


def validated(output):
    """A status object from a run in which no probe crashed."""
    status = json.loads(conforming(output))
    assert not [problem for problem in status["harness"]["problems"] if ": unexpected " in problem["message"]]
    return status


def ago(seconds):
    return datetime.fromtimestamp(time.time() - seconds, UTC).isoformat()


class Machine:
    def __init__(self, home):
        self.home = home
        self.root = home / ".hermes"
        self.bin = home / ".local/bin"
        self.children = []
        self.databases = []
        self.clocks = {"uptime": 86_400, "installed_at": 0}  # for runs in this process; see `Environment`
        self.root.mkdir(parents=True)
        self.bin.mkdir(parents=True)
        self.env = {"HOME": str(home), "PATH": str(self.bin), "HERMES_MANAGED_DIR": str(home / "managed")}
        self.env["XDG_RUNTIME_DIR"] = str(home)
        self.program("systemctl", SYSTEMCTL)

    def close(self):
        for child in self.children:
            with child:
                child.kill()
        while self.databases:
            self.databases.pop().close()

    def database(self, home=None, **options):
        """Makes a state.db, by default in the root, that stays open until the machine is closed."""
        self.databases.append(Database(home or self.root, **options))
        return self.databases[-1]

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def lines(self, name):
        path = self.home / name
        return path.read_text().splitlines() if path.exists() else []

    def program(self, name, script):
        (self.bin / name).unlink(missing_ok=True)
        path = self.write(self.bin / name, f"#!/bin/sh\nPATH=$PATH:/usr/bin:/bin\n{script}\n")
        path.chmod(0o755)
        return path

    def package(self, venv, version="0.19.0"):
        """The files that pip leaves of Hermes; returns the launcher."""
        init = f'__version__ = "{version}"\n__release_date__ = "2026.7.20"\n'
        self.write(f"{venv}/lib/python3.11/site-packages/hermes_cli/__init__.py", init)
        launcher = self.write(f"{venv}/bin/hermes", "#!/nowhere/python\nfrom hermes_cli.main import main\n")
        launcher.chmod(0o755)
        return launcher

    def install(self):
        (self.bin / "hermes").symlink_to(self.package("venv"))
        self.program("notify-send", SENDER)
        return self

    def profile(self, name, model="demo"):
        self.write(f".hermes/profiles/{name}/config.yaml", f"model: {model}\n")
        return self.root / "profiles" / name

    def git(self, folder, *args):
        """Real git, in a folder under the home."""
        settings = ["user.name=A", "user.email=a@example.org", "protocol.file.allow=always"]
        options = [word for setting in settings for word in ("-c", setting)]
        argv = [shutil.which("git"), *options, "-C", self.home / folder, *args]
        env = self.env | {"PATH": os.defpath}
        return subprocess.run(argv, env=env, check=True, capture_output=True, text=True).stdout.strip()

    def repository(self, folder, *options):
        """A repository with one commit, on the branch main."""
        self.git(".", "init", "--initial-branch=main", *options, folder)
        self.git(folder, "commit", "--allow-empty", "--message=Begin")
        return self.home / folder

    def unit(self, name, active="active", enabled="enabled", age=3600, **shown):
        """`age` is that of its latest start. By default it is a unit that is not restarted."""
        started = max(1, int((self.clocks["uptime"] - age) * 1e6))
        usual = {
            "Restart": "no",
            "Result": "success",
            "NRestarts": 0,
            "ExecMainStartTimestampMonotonic": started,
        }
        properties = " ".join(f"{key}={value}" for key, value in (usual | shown).items())
        self.write(f"units/{name}.service", f"{active} {enabled} {properties}\n")

    def spawn(self, *argv, **options):
        self.children.append(subprocess.Popen(argv, **{"env": self.env} | options))
        return self.children[-1]

    def contained(self, title="hermes chat"):
        """A live process in a PID namespace of its own, where it is pid 1. Returns its pid here."""
        shell = f"exec -a '{title}' sleep 600"
        container = self.spawn(
            "unshare", "--map-root-user", "--pid", "--kill-child", "bash", "-c", shell, env=None
        )
        children = Path(f"/proc/{container.pid}/task/{container.pid}/children")
        pid = int(eventually(children.read_text))
        eventually(lambda: Path(f"/proc/{pid}/cmdline").read_text().startswith(title))
        return pid

    def process(self, title="hermes chat"):
        """A live process with that command line."""
        words = title.split()
        child = self.spawn(
            words[0],
            "-c",
            "echo; read _",
            *words,
            executable="/bin/sh",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        child.stdout.readline()
        return child

    def gateway(self, home=".hermes", title="hermes gateway run", pid_file=True, **state):
        child = self.process(title)
        record = {"pid": child.pid, "kind": "hermes-gateway", "start_time": self.start_ticks(child.pid)}
        if pid_file:
            self.write(f"{home}/gateway.pid", record)
        defaults = {"gateway_state": "running", "exit_reason": None, "updated_at": ago(0), "platforms": {}}
        self.write(f"{home}/gateway_state.json", record | defaults | state)
        return child

    def jobs(self, *jobs, home=".hermes"):
        usual = {"prompt": "a prompt", "enabled": True, "state": "scheduled", "next_run_at": ago(-3600)}
        filled = [{"id": f"job{n}", "name": f"Task {n}"} | usual | job for n, job in enumerate(jobs)]
        return self.write(f"{home}/cron/jobs.json", {"jobs": filled})

    def log_error(self, message, session=None, age=0):
        """Adds a line to errors.log, as Hermes writes it."""
        stamp = time.strftime("%Y-%m-%d %H:%M:%S,000", time.localtime(time.time() - age))
        line = f"{stamp} WARNING{f' [{session}]' if session else ''} agent.loop: {message}"
        return self.write(
            ".hermes/logs/errors.log", "\n".join([*self.lines(".hermes/logs/errors.log"), line, ""])
        )

    def stat(self, pid):
        return Path(f"/proc/{pid}/stat").read_text()

    def start_ticks(self, pid):
        return int(self.stat(pid).rpartition(") ")[2].split()[19])

    def record_turn(self, session, state, pid, age=0, seconds=1, **entry):
        """What a companion in that process would write, and its ring."""
        since = time.time() - age
        turn = {"session": session, "platform": "cli", "state": state, "since": since}
        turns = [turn | {"startedAt": since - seconds} | entry]
        draft = self.write("draft", self._header(pid) | {"turns": turns})
        bell = self.root / "hermes-harness/bell"
        if not bell.with_name("installed").exists():
            self.write(bell.with_name("installed"), "")
        draft.replace(bell.with_name(f"{pid}-{session}.json"))
        bell.write_text("!")

    def record_turns(self, turns):
        """The file of a companion in this very process, with these entries."""
        pid = os.getpid()
        self.write(f".hermes/hermes-harness/p{pid}-0.lock", "")
        return self.write(f".hermes/hermes-harness/p{pid}-0.json", self._header(pid) | {"turns": turns})

    def _header(self, pid):
        return {
            "version": 2,
            "revision": 1,
            "pid": pid,
            "startTime": self.start_ticks(pid),
            "profile": "default",
        }

    def command(self, script, *args, code=REPO):
        return [sys.executable, "-I", str(code / "scripts" / script), *map(str, args)]

    def run(self, script, *args, prefix=(), stdin="", code=REPO):
        """One of the commands, in a process of its own. `code` may be the folder of a `release`."""
        argv = [shutil.which(prefix[0]), *prefix[1:]] if prefix else []
        argv += self.command(script, *args, code=code)
        done = subprocess.run(argv, env=self.env, input=stdin, capture_output=True, text=True, timeout=60)
        if code == REPO:
            checked(done.stdout)
        return done

    def environment(self):
        return Environment(self.env, **self.clocks)

    def serve(self, code=REPO, **options):
        """The widget's watcher, not yet asked anything."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        return Served(self.spawn(*self.command("hermes-status", "--serve", code=code), **pipes | options))

    def output(self, *args):
        """`hermes-status`, in this process."""
        with contextlib.redirect_stdout(io.StringIO()) as out:
            assert cli.main(args, self.environment()) == 0
        return checked(out.getvalue())

    def act(self, *args):
        """`hermes-harness`, in this process."""
        assert harness_cli.main(args, self.environment()) == 0

    def notify(self, lines=None, mode="attention"):
        """The toasts that these lines bring, by default those of the present status."""
        before = len(self.lines("toasts"))
        done = self.run("hermes-harness", "notify", f"--mode={mode}", stdin=lines or self.output())
        assert (done.returncode, done.stderr) == (0, "")
        return self.lines("toasts")[before:]

    def notify_here(self, line=None):
        """The same for one status, in this process and so under `clocks`."""
        harness = load_harness(json.loads(line or self.output())["harness"])
        before = len(self.lines("toasts"))
        notifier = Notifier("notify", presence.of, lambda: None)
        settle(notifier, harness, self.environment)
        waking.note(self.environment())
        reading.save(self.environment(), harness.root)
        return self.lines("toasts")[before:]

    def receive(self, lines, name="box"):
        """Another machine's lines, all of which must be good."""
        done = self.run("hermes-harness", "receive", name, stdin=lines)
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")

    def status(self, *args):
        return validated(self.output(*args))

    def harness(self, *args):
        return self.status(*args)["harness"]

    def until(self, condition):
        try:
            return eventually(lambda: (harness := self.harness()) and condition(harness) and harness, 90)
        except AssertionError as error:
            error.add_note(self.output("--format=text"))
            raise

    def problem(self, source):
        """The message of the only problem, which must be that source's."""
        (problem,) = self.harness()["problems"]
        assert problem["source"] == source
        return problem["message"]


class Served:
    """The widget's end of a watcher's pipes."""

    def __init__(self, process):
        self.process = process
        self.pid = process.pid
        self._lines = queue.SimpleQueue()
        stream = open(os.dup(process.stdout.fileno()), "rb")  # noqa: SIM115 - its thread closes it
        threading.Thread(target=self._listen, args=[stream], daemon=True).start()

    def _listen(self, stream):
        with stream:
            for line in stream:
                self._lines.put(line)

    def ask(self, reason="timer", **settings):
        self.process.stdin.write(json.dumps({"protocol": 2, "reason": reason} | settings).encode() + b"\n")
        return self

    def answer(self, seconds=30):
        return json.loads(self._lines.get(timeout=seconds))

    def frame(self, condition=bool):
        """The next frame for which the condition holds."""
        deadline = time.monotonic() + 30
        while not (
            (frame := self.answer(max(0, deadline - time.monotonic())).get("frame")) and condition(frame)
        ):
            pass
        return frame

    def close(self):
        self.process.stdin.close()
        return self.process.wait(30)


def settle(notifier, harness, environment, mode="attention"):
    """Has a notifier act on a status until nothing more is due at once."""
    notifier.wish(environment().now, mode, sound=False, private=harness.private)
    notifier.offer(harness)
    notifier.act(environment())
    while notifier.is_sending():
        notifier.wait_for_sends(60)
        notifier.act(environment())


def kinds(harness):
    return [item["kind"] for item in harness["attention"]]


def kill(child):
    child.kill()
    child.wait()
