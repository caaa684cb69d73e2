"""docs/hosts.md, followed with real OpenSSH, and with real Hermes at the far end and none here."""

import json
import time

import pytest

from tests.desktop.driver import COLOURS, MIDDLE, REAL_OMARCHY, count
from tests.desktop.server import Server
from tests.support import eventually, manual

STORED = ".local/state/hermes-harness/hosts/box.json"


@pytest.fixture
def server(desktop):
    server = Server(desktop)
    desktop.service = "omarchy" if REAL_OMARCHY else "mako"
    desktop.settings(refreshIntervalSec=300)  # so that only a bell can bring news
    desktop.start()
    server.boot()
    server.follow_the_manual()
    return server


def test_an_approval_from_the_prompt_to_its_answer_and_to_a_cut_link(desktop, server):
    def ask():
        desktop.type_in_tmux("DANGER")
        desktop.turns("red")
        assert eventually(desktop.toasts) == ["Hermes on box: Approval needed"]

    server.connect()
    desktop.until(lambda widget: widget["tooltip"].startswith("Hermes: Ready"))
    server.open_hermes()
    time.sleep(2)
    ask()
    desktop.open()
    desktop.select("Approval needed")
    desktop.press("Return")
    command = desktop.shows("open on box")["text"].rpartition(": ")[2]
    assert command.startswith("hermes -p default --resume 2")
    eventually(lambda: desktop.call("wl-paste", "--no-newline")[1] == command)
    assert (desktop.windows(), len(desktop.toasts())) == ([], 1)
    desktop.press("Escape")

    desktop.type_in_tmux("")
    assert count(desktop.turns("foreground")) == 0
    eventually(lambda: desktop.toasts() == [])

    ask()
    desktop.sh("pkill", "-STOP", "-f", "^sshd-session")  # as a lost network, which says nothing
    time.sleep(1)
    stored = json.loads((desktop.home / STORED).read_text())
    desktop.write(STORED, stored | {"receivedAt": stored["receivedAt"] - 180})
    desktop.click(button=MIDDLE)
    widget = desktop.until(lambda widget: "Out of touch" in widget["tooltip"])
    assert (count(widget), widget["dimmed"], widget["icon"][0]["color"]) == (0, True, COLOURS["foreground"])
    desktop.open()
    desktop.shows("Quiet for 3m")
    assert desktop.toasts() == ["Hermes on box: Approval needed"]  # nothing says that it was answered


def test_the_key_runs_nothing_else_and_a_chatty_login_does_no_harm(desktop, server):
    server.write(".bashrc", "echo Welcome to box")
    login = "timeout 5 ssh -T -o ClearAllForwardings=yes -i .ssh/hermes-harness box 'touch ~/intruded'"
    banner, status = desktop.call("sh", "-c", login)[1].splitlines()
    assert (banner, json.loads(status)["installed"]) == ("Welcome to box", True)
    assert not (server.home / "intruded").exists()
    eventually(lambda: desktop.call("pgrep", "-f", "hermes-status --watc[h]")[0] == 1)

    server.connect()
    desktop.until(lambda widget: widget["tooltip"].startswith("Hermes: Ready"))
    assert ["login banner" in line for line in desktop.lines("pipe.log")] == [True]
    assert json.loads((desktop.home / STORED).read_text())["fault"] is None


def test_the_example_hook_leads_to_the_hosts_tmux_pane(desktop, server):
    desktop.sh("bash", "-ec", manual.block("docs/hosts.md", "go-host-tmux"))
    server.connect()
    server.open_hermes()
    server.sh("tmux", "new-window", "-n", "other")
    time.sleep(2)
    desktop.type_in_tmux("DANGER")
    desktop.turns("red")
    desktop.harness_command("go")
    eventually(lambda: server.sh("tmux", "list-clients", "-F", "#{window_name}") == "agent\n")
    assert len(desktop.windows()) == 1


def test_the_unit_works_where_the_keys_command_is_ignored(desktop, server):
    """As with Tailscale SSH."""
    server.write(".ssh/authorized_keys", desktop.sh("cat", ".ssh/hermes-harness.pub"))
    server.connect()
    desktop.until(lambda widget: widget["tooltip"].startswith("Hermes: Ready"))
