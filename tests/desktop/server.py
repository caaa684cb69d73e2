"""Another machine for the desktop: real OpenSSH on loopback, with real Hermes in a home of its own."""

import re
import shutil

from tests.desktop.driver import MODEL_PORT, PLUGIN
from tests.support import eventually, manual, model
from tests.support.machine import Machine

PAGE = "docs/hosts.md"
HOME = "/home/user/far"
SSHD = f"""
ListenAddress 127.0.0.1:2222
HostKey {HOME}/host_key
AuthorizedKeysFile {HOME}/.ssh/authorized_keys
PidFile none
StrictModes no
SetEnv HOME={HOME}
"""
SSH = "Host box\n  HostName 127.0.0.1\n  Port 2222\n  StrictHostKeyChecking accept-new\n"
SSH += (
    "  LocalForward 2222 127.0.0.1:22\n  ExitOnForwardFailure yes\n  RequestTTY force\n"  # as a user may have
)


class Server(Machine):
    """The user can log in to it as `box`. The desktop itself is left with no Hermes."""

    def __init__(self, desktop):
        super().__init__(desktop.home / "far")
        self.desktop = desktop
        (desktop.bin / "hermes").unlink()
        shutil.rmtree(desktop.root)
        (desktop.bin / "hermes-harness").symlink_to(f"../../{PLUGIN}/scripts/hermes-harness")
        desktop.write(".ssh/config", SSH)
        (self.bin / "hermes").symlink_to("/usr/local/hermes/bin/hermes")
        self.write(".hermes/config.yaml", model.config(MODEL_PORT))
        self.write("sshd_config", SSHD)
        # sshd gives a terminal to the group `tty`, and the sandbox has only one group.
        desktop.mounts += ["--ro-bind", self.write("group", "user:x:1000:\ntty:x:1000:\n"), "/etc/group"]

    def boot(self):
        desktop = self.desktop
        for key in (f"{HOME}/host_key", ".ssh/id_ed25519"):
            desktop.sh("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
        self.write(".ssh/authorized_keys", desktop.sh("cat", ".ssh/id_ed25519.pub"))
        desktop.background("python3", "-I", "/opt/tests/support/model.py", str(MODEL_PORT))
        desktop.background("/usr/sbin/sshd", "-D", "-e", "-f", f"{HOME}/sshd_config")
        eventually(lambda: desktop.call("ssh", "-T", "-o", "ClearAllForwardings=yes", "box", "true")[0] == 0)

    def follow_the_manual(self):
        self.sh("git", "clone", "--quiet", PLUGIN, f"{HOME}/clone")
        self.sh("sh", "-ec", f"cd ~/clone; echo y | {{\n{manual.block(PAGE, 'ln -s')}}}")
        self.desktop.sh("bash", "-ec", manual.block(PAGE, "ssh-keygen"))

    def connect(self):
        """Runs what the unit would."""
        unit = manual.block(PAGE, "[Service]").replace("\\\n", " ").replace("%i", "box")
        self.desktop.background("sh", "-c", re.search("ExecStart=(.*)", unit)[1], log="pipe.log")

    def sh(self, *argv):
        return self.desktop.sh(
            "env", "-u", "DBUS_SESSION_BUS_ADDRESS", f"HOME={HOME}", f"PATH={HOME}/.local/bin:/usr/bin", *argv
        )

    def open_hermes(self):
        """In a tmux window that `Desktop.type_in_tmux` reaches."""
        self.sh("tmux", "new-session", "-d", "-n", "agent", "hermes")
        eventually(lambda: "❯" in self.sh("tmux", "capture-pane", "-p", "-t", "agent"), 120)
