"""A headless Wayland desktop in a sandbox with no network, worked with real clicks and keys."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

from tests.support import REPO, STORE, clone, eventually, model
from tests.support.callbacks import NTFY, PHONE, require_ntfy
from tests.support.machine import VERSION, Machine, checked

ROOT = STORE / "desktop"
REAL_OMARCHY = os.environ.get("OMARCHY_PATH")
OMARCHY = Path(REAL_OMARCHY or REPO / "tests/desktop/host")
PLUGIN_ID = json.loads((REPO / "manifest.json").read_text())["id"]
PLUGIN = f".config/omarchy/plugins/{PLUGIN_ID}"
COLOURS = {"foreground": "#a9b1d6", "background": "#1a1b26", "accent": "#7aa2f7", "red": "#f7768e"}
LEFT, MIDDLE, RIGHT = 1, 2, 3
NTFY_URL = "http://127.0.0.1:2586"
MODEL_PORT = 18080
AGENTS = "omarchy.agents"

VARIABLES = {
    "HOME": "/home/user",
    "LANG": "C.UTF-8",
    "XDG_RUNTIME_DIR": "/run/user/1000",
    "OMARCHY_PATH": "/opt/omarchy",
    "PATH": "/home/user/.local/bin:/opt/omarchy/bin:/opt/tests/desktop/bin:/usr/bin",
    "WLR_BACKENDS": "headless",
    "WLR_RENDERER": "pixman",
    "WLR_LIBINPUT_NO_DEVICES": "1",
    "QT_QPA_PLATFORM": "wayland",
    "QT_QUICK_BACKEND": "software",
} | model.offline(MODEL_PORT)

# Logs how it was started, then stays open as Hermes would.
LOGGING_HERMES = f"""
[ "$1" = --version ] && exec echo '{VERSION}'
for word; do printf '[%s]' "$word"; done >>"$HOME/launches"
echo >>"$HOME/launches"
sleep 600
"""


def is_provisioned():
    return (STORE / "desktop.ready").exists() and shutil.which("bwrap")


def sandbox(home, *mounts):
    options = "--unshare-user --uid 1000 --gid 1000 --unshare-net --unshare-pid".split()
    options += ["--die-with-parent", "--clearenv"]
    options += ["--ro-bind", ROOT, "/", "--dev", "/dev", "--proc", "/proc"]
    options += (
        "--tmpfs /tmp --tmpfs /home --tmpfs /opt --tmpfs /run --perms 0700 --dir /run/user/1000".split()
    )
    options += ["--bind", home, "/home/user", "--chdir", "/home/user"]
    options += ["--ro-bind", OMARCHY, "/opt/omarchy", "--ro-bind", REPO / "tests", "/opt/tests", *mounts]
    return ["bwrap", *options, *(word for pair in VARIABLES.items() for word in ("--setenv", *pair))]


class Desktop(Machine):
    """Files are written from outside, at `home`; commands run inside, where it is /home/user."""

    def __init__(self, home):
        super().__init__(home)
        self.mounts = []
        self.variables = {}
        self.service = "mako"  # or "omarchy", in the real shell
        self.position = "top"
        self.screen = "1280x900"
        self.neighbours = []
        self.session = None
        self.has_real_hermes = False
        self.theme(COLOURS)
        self.program("hermes", LOGGING_HERMES)
        self.write(".hermes/config.yaml", "model: demo-model\n")
        shutil.copytree(REPO / "tests/desktop/spy", home / ".config/omarchy/plugins/test.spy")
        clone(home / PLUGIN)
        self.settings()

    def theme(self, colours):
        lines = "".join(f'{name} = "{value}"\n' for name, value in colours.items())
        self.write(".local/state/omarchy/current/theme/colors.toml", lines)

    def settings(self, present=True, **settings):
        right = [
            *({"id": name} for name in self.neighbours),
            {"id": "test.spy", "target": PLUGIN_ID},
            *([{"id": PLUGIN_ID} | settings] if present else []),
        ]
        bar = {"position": self.position, "layout": {"left": [], "center": [], "right": right}}
        self.write("shell.json", {"version": 1, "bar": bar}).replace(self.home / ".config/omarchy/shell.json")

    def add_agents_panel(self):
        """Puts the real shell's own Agents widget on the bar, with a week of use."""
        days = [{"date": f"2027-01-0{day}", "messageCount": day * 90_000} for day in range(1, 8)]
        usage = {"limits": [{"label": "Week", "percent": 0.4}], "recentDays": days, "totalPrompts": 9}
        self.write(".local/state/omarchy/agents/usage/codex.json", {"id": "codex", "name": "Codex"} | usage)
        self.program("omarchy-agent-usage-update", "")
        self.neighbours = [AGENTS]
        self.settings()

    def use_real_hermes(self, release="0.19.0", **config):
        self.has_real_hermes = True
        if release == "0.19.0":
            (self.bin / "hermes").unlink()
            (self.bin / "hermes").symlink_to("/usr/local/hermes/bin/hermes")
        else:
            self.mounts += ["--ro-bind", STORE / f"hermes-{release}/for-desktop", "/opt/hermes"]
            self.program("hermes", 'PYTHONPATH=/opt/hermes exec python3 /opt/hermes/bin/hermes "$@"')
        self.write(".hermes/config.yaml", model.config(MODEL_PORT) | config)

    def say(self, message):
        """In the chat of a gateway that has `model.chat_settings`."""
        post = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1], sys.argv[2].encode())"
        self.sh("python3", "-c", post, f"http://127.0.0.1:{MODEL_PORT}/say", message)

    def start(self, widgets=1):
        if self.service == "omarchy":
            self._mend_omarchys_service()
        variables = [f"{name}={value}" for name, value in self.variables.items()]
        argv = [
            *sandbox(self.home, *self.mounts),
            "env",
            *variables,
            "dbus-run-session",
            "session",
            self.screen,
            self.service,
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.session = self.spawn(*argv, env=None, text=True, **pipes)
        if self.has_real_hermes:
            self.background("python3", "-I", "/opt/tests/support/model.py", str(MODEL_PORT))
        eventually(lambda: self.service != "mako" or self.call("makoctl", "list")[0] == 0)
        self.start_shell(widgets)
        return self

    def start_with_a_phone(self):
        """Starts a real ntfy beside the shell, and sets the phone up."""
        require_ntfy()
        self.mounts += ["--ro-bind", NTFY, "/opt/ntfy"]
        self.start()
        options = ["--listen-http", NTFY_URL.removeprefix("http://"), "--cache-file", "ntfy.db"]
        self.background("/opt/ntfy", "serve", *options, "--visitor-request-limit-exempt-hosts", "127.0.0.1")
        eventually(
            lambda: self.call(f"{PLUGIN}/scripts/hermes-harness", "phone", "--server", NTFY_URL)[0] == 0
        )
        return self

    def on_the_phone(self):
        """The pushes that a phone would still show."""
        topic = json.loads((self.home / PHONE).read_text())["topic"]
        fetch = (
            "import sys, urllib.request; print(urllib.request.urlopen(sys.argv[1]).read().decode(), end='')"
        )
        lines = self.sh("python3", "-c", fetch, f"{NTFY_URL}/{topic}/json?poll=1").splitlines()
        events = [json.loads(line) for line in lines]
        cleared = {each["sequence_id"] for each in events if each["event"] == "message_clear"}
        return [each for each in events if each["event"] == "message" and each["sequence_id"] not in cleared]

    def _mend_omarchys_service(self):
        """On this Qt, `transient` is a reserved word."""
        name = "shell/plugins/notifications/Service.qml"
        mended = self.write(
            "Service.qml", re.sub(r'(?<!["`])\btransient\b', "fleeting", (OMARCHY / name).read_text())
        )
        self.mounts += ["--ro-bind", mended, f"/opt/omarchy/{name}"]

    def start_shell(self, widgets=1):
        self.shell = self.background("quickshell", "--no-color", "-p", "/opt/omarchy/shell", log="shell.log")
        eventually(lambda: (seen := self.look()) and len(seen["widgets"]) == widgets, 60)
        if widgets:
            self.until(lambda widget: "Checking" not in widget["tooltip"])

    def restart_shell(self, widgets=1):
        self.sh("kill", "-9", str(self.shell))
        eventually(lambda: not self.look())
        self.start_shell(widgets)

    def reload_plugins(self):
        self.sh("qs", "ipc", "-p", "/opt/omarchy/shell", "call", "shell", "rescanPlugins")
        time.sleep(3)

    def _ask(self, argv, log=None):
        print(json.dumps({"argv": argv, "log": log}), file=self.session.stdin, flush=True)
        return json.loads(self.session.stdout.readline())

    def call(self, *argv):
        return self._ask(argv)

    def sh(self, *argv):
        status, output, errors = self.call(*argv)
        assert status == 0, errors or output
        return checked(output)

    def background(self, *argv, log="background.log"):
        return self._ask(argv, log)

    def stat(self, pid):
        return self.sh("cat", f"/proc/{pid}/stat")

    def look(self):
        status, output, _ = self.call("qs", "ipc", "-p", "/opt/omarchy/shell", "call", "spy", "look")
        return json.loads(output) if status == 0 and output.startswith("{") else None

    def widget(self, index=0):
        return eventually(self.look)["widgets"][index]

    def until(self, condition, seconds=30):
        try:
            return eventually(lambda: condition(widget := self.widget()) and widget, seconds)
        except AssertionError as error:
            widget = self.widget()
            error.add_note(f"The widget shows {widget['tooltip']!r} and {texts(widget)}")
            raise

    def shows(self, text, seconds=30):
        """Waits for a label in the panel that contains the text, and returns it."""
        widget = self.until(lambda widget: any(text in shown for shown in texts(widget)), seconds)
        return next(label for label in widget["panel"] if text in label["text"])

    def turns(self, colour):
        return self.until(lambda widget: widget["icon"][0]["color"] == COLOURS[colour], 90)

    def point_at(self, box):
        x, y = round(box["x"] + min(box["width"] / 2, 20)), round(box["y"] + box["height"] / 2)
        for offset in (1, 0):
            self.sh("swaymsg", f"seat - cursor set {x + offset} {y}")

    def click(self, box=None, button=LEFT):
        self.point_at(box or self.widget())
        self.sh("swaymsg", f"seat - cursor press button{button}; seat - cursor release button{button}")

    def open(self):
        self.until(lambda widget: not widget["mapped"])  # a panel that is fading out swallows clicks
        time.sleep(0.3)
        self.click()
        title = self.shows("Hermes")
        time.sleep(0.3)
        # Omarchy's panels ask for the keyboard on demand. Hyprland lets them keep it; sway hands it
        # back to any window until the panel is clicked.
        if self.windows():
            self.click(title)
        self.until(lambda widget: widget["focused"])

    def press(self, *keys):
        self.sh("wtype", "-s", "100", *(word for key in keys for word in ("-k", key, "-s", "40")))

    def type(self, line):
        self.sh("wtype", "-s", "100", "-d", "10", line, "-s", "300", "-k", "Return")

    def cursor(self):
        return [label["text"] for label in self.widget()["panel"] if label["cursor"]]

    def select(self, text):
        """Moves the cursor down to the row that holds the text."""
        self.shows(text)
        for _ in range(60):
            if any(text in shown for shown in self.cursor()):
                return
            self.press("j")
        raise AssertionError(f"the cursor never reached {text!r}")

    def windows(self):
        return json.loads(self.sh("hyprctl", "clients", "-j"))

    def focused_class(self):
        return json.loads(self.sh("hyprctl", "activewindow", "-j")).get("class")

    def terminal(self, app_id, *argv):
        self.background("foot", f"--app-id={app_id}", *argv)
        eventually(lambda: self.focused_class() == app_id)

    def open_hermes_with_companion(self):
        """Installs and enables the companion as a user would, opens Hermes, and waits for its prompt."""
        self.sh(f"{PLUGIN}/scripts/hermes-companion", "install", "--enable", "--yes")
        self.click(button=MIDDLE)
        self.click(button=RIGHT)
        eventually(lambda: self.focused_class() == "org.omarchy.hermes")
        # The prompt is there once Hermes has taken the terminal out of line mode.
        raw = 'stty -F "/proc/$(pgrep -x hermes)/fd/0" | grep -q -- -icanon'
        eventually(lambda: self.call("sh", "-c", raw)[0] == 0, 120)
        time.sleep(2)

    def open_hermes_in_tmux(self):
        """In its window `agent`, behind the window `shell`, in a terminal that is behind another."""
        self.sh(f"{PLUGIN}/scripts/hermes-companion", "install", "--enable", "--yes")
        self.click(button=MIDDLE)
        self.terminal("tmux", "tmux", "new-session", "-n", "shell")
        eventually(lambda: self.call("tmux", "new-window", "-d", "-n", "agent", "hermes")[0] == 0)
        self.terminal("other", "sleep", "600")
        eventually(lambda: "❯" in self.sh("tmux", "capture-pane", "-p", "-t", "agent"), 120)
        time.sleep(2)

    def type_in_tmux(self, line, window="agent"):
        def drawn():
            return self.sh("tmux", "capture-pane", "-p", "-t", window)

        if line:
            before = drawn()
            self.sh("tmux", "send-keys", "-t", window, line)
            # An Enter that the CLI reads right after the keys counts as part of a paste.
            eventually(lambda: drawn() != before, 60)
            time.sleep(0.5)
        self.sh("tmux", "send-keys", "-t", window, "Enter")

    def click_toast(self):
        if self.service == "omarchy":
            time.sleep(1)  # it slides in
            self.click({"x": 1100, "y": 60, "width": 0, "height": 0})
        else:  # mako knows nothing of Omarchy's hint, so the command that the sender was given is run
            self.sh("sh", "-c", self.lines("click")[-1])

    def harness_command(self, *args):
        return self.sh(f"{PLUGIN}/scripts/hermes-harness", *args)

    def toasts(self):
        """The headlines on the screen, whichever service shows them."""
        if self.service == "mako":
            return [each["summary"] for each in self.notifications()]
        files = (self.home / ".local/state/omarchy/notifications").glob("*.json")
        with contextlib.suppress(FileNotFoundError, ValueError):  # it is being written, or moved
            return [json.loads(path.read_text())["summary"] for path in files]
        return self.toasts()

    def notifications(self):
        call = "--user --json=short call org.freedesktop.Notifications /fr/emersion/Mako fr.emersion.Mako"
        listed = json.loads(self.sh("busctl", *call.split(), "ListNotifications"))["data"][0]
        return [{name: field["data"] for name, field in each.items()} for each in listed]

    def screenshot(self, name="shot.png", region=None):
        self.sh("grim", *(["-g", region] if region else []), name)
        return self.home / name

    def warnings(self):
        return [line for line in self.lines("shell.log") if PLUGIN_ID in line and "DEBUG" not in line]


def texts(widget):
    return [label["text"] for label in widget["panel"]]


def count(widget):
    return int(widget["icon"][1]["text"]) if len(widget["icon"]) > 1 else 0
