"""A virtual machine under QEMU's software emulation, with no network card and a disk that forgets."""

import base64
import contextlib
import json
import socket
import subprocess
import time
from datetime import UTC, datetime, timedelta

from tests.support import STORE, eventually

IMAGE = STORE / "vm"
SECONDS = 300  # only keeps a broken test from hanging
# Relative paths, because a socket's is limited to 108 bytes.
# No cx16, because under QEMU 7.2 the kernel has panicked with corrupt flags just after a cmpxchg16b.
QEMU = """
nice -n 5 qemu-system-x86_64 -accel tcg,thread=multi -cpu Nehalem,-cx16 -smp 2 -m 4G -nic none -display none
-kernel image/vmlinuz -initrd image/initrd.img -drive file=image/disk.img,format=raw,if=virtio -snapshot
-device virtio-serial -device virtserialport,chardev=agent,name=agent
-chardev socket,id=agent,path=agent,server=on,wait=off -qmp unix:monitor,server=on,wait=off
-serial file:console.log -no-shutdown
""".split()
KERNEL_LINE = "root=/dev/vda rw console=ttyS0 quiet mitigations=off"


def _exchange(link, request, is_answer):
    print(json.dumps(request), file=link, flush=True)
    for line in link:
        reply = json.loads(line)
        if is_answer(reply):
            return reply
    raise ConnectionError("QEMU has exited")


class Guest:
    def __init__(self, folder):
        self.folder = folder
        (folder / "image").symlink_to(IMAGE)
        # From midnight, hours can be added to the clock without a carry into the date.
        tomorrow = datetime.now(UTC).date() + timedelta(days=1)
        argv = [*QEMU, "-append", KERNEL_LINE, "-rtc", f"base={tomorrow}"]
        self.qemu = subprocess.Popen(argv, cwd=folder, stdin=subprocess.DEVNULL)

    def close(self):
        self.qemu.kill()
        self.qemu.wait()

    def run(self, command, stdin=b""):
        """The output of a shell command, which must succeed. It runs as the user, who has sudo."""
        request = {
            "id": time.time_ns(),
            "command": f"set -e\n{command}",
            "seconds": SECONDS,
            "stdin": base64.b64encode(stdin).decode(),
        }
        with self._connect("agent") as link:
            _, status, output = _exchange(link, request, lambda reply: reply[0] == request["id"])
        assert status == 0, f"`{command}` gave status {status}: {output}"
        return output

    def wait_for(self, command):
        self.run(f"until {command} &>/dev/null; do sleep 0.5; done")

    def wait_for_login(self):
        self.wait_for("systemctl --user is-active default.target")

    def put(self, folder, target):
        archive = subprocess.check_output(["tar", "-c", "--exclude=.git", "-C", folder, "."])
        self.run(f"mkdir {target}; tar -x -C {target}", archive)

    def suspend(self, hours):
        self._rest("suspend", "suspended", hours)
        self._monitor("system_wakeup")

    def reboot(self, hours):
        self._rest("poweroff", "shutdown", hours)
        self._monitor("system_reset")
        self._monitor("cont")
        self.wait_for_login()

    def _rest(self, verb, state, hours):
        hour = int(self.run("date --utc +%H")) + hours
        # Delayed, so that the agent can answer first.
        self.run(f"sudo systemd-run --on-active=1 --timer-property=AccuracySec=1 systemctl {verb}")
        eventually(lambda: self._monitor("query-status")["status"] == state, SECONDS)
        # The hardware clock's register 4 holds the hour, in binary-coded decimal.
        for line in "o /b 0x70 4", f"o /b 0x71 0x{hour}":
            self._monitor("human-monitor-command", {"command-line": line})

    def _monitor(self, command, arguments=None):
        with self._connect("monitor") as link:
            for request in (
                {"execute": "qmp_capabilities"},
                {"execute": command, "arguments": arguments or {}},
            ):
                reply = _exchange(link, request, lambda reply: "return" in reply or "error" in reply)
                assert "error" not in reply, reply
        return reply["return"]

    @contextlib.contextmanager
    def _connect(self, name):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(SECONDS + 30)
            with contextlib.chdir(self.folder):
                eventually(lambda: connection.connect_ex(name) == 0)
            with connection.makefile("rw") as link:
                yield link
