"""Works a real Hermes under the guest's systemd, and samples `hermes-status` beside it."""

import hashlib
import hmac
import json
import re
import shlex
import time

from tests.support import clone, eventually, model
from tests.support.machine import validated
from tests.vm.guest import SECONDS

UNIT = "hermes-gateway.service"
PYTHON = "/usr/local/hermes/bin/python"
STATE = ".hermes/gateway_state.json"
MODEL_PORT, WEBHOOK_PORT = 18080, 18644
ROUTE = {"secret": "testsecret", "prompt": "{say}", "deliver": "log"}
WEBHOOK = {"enabled": True, "extra": {"host": "127.0.0.1", "port": WEBHOOK_PORT, "routes": {"t": ROUTE}}}
DEADLINE = re.compile(r"(?m)(^SECONDS = |\bseconds=)\d+")
POST = """
import json, sys, urllib.request
url, body, headers = json.load(sys.stdin)
urllib.request.urlopen(urllib.request.Request(url, body.encode(), headers))
"""


def copy_product(guest, folder):
    """With ten times the probes' deadlines, which emulation on a busy host would trip."""
    for probe in clone(folder).glob("hermes_harness/probes/**/*.py"):
        probe.write_text(DEADLINE.sub(r"\g<0> * 10", probe.read_text()))
    guest.put(folder, "clone")


def gateway_of(status):
    return status["harness"]["profiles"][0]["gateway"]


def items_of(status):
    return status["harness"]["attention"]


def is_up(status):
    return gateway_of(status)["running"] is True and not gateway_of(status)["starting"]


class GuestHermes:
    def __init__(self, guest):
        self.guest = guest
        self.configure(webhook=WEBHOOK)
        self.start_model()

    def close(self):
        """Leaves only the user unit, stopped, because Hermes takes so long to write it."""
        self.mend_python()
        self.guest.run(f"""
            systemctl --user stop model {UNIT} || true
            systemctl --user reset-failed
            if [ -e /etc/systemd/system/{UNIT} ]; then
              sudo systemctl disable --now {UNIT}
              sudo rm /etc/systemd/system/{UNIT}
            fi
            sudo rm -rf .hermes
        """)

    def start_model(self):
        self.guest.run(
            f"systemd-run --user --unit=model python3 -I clone/tests/support/model.py {MODEL_PORT}"
        )

    def configure(self, **platforms):
        tools = {"webhook": ["terminal"]}
        config = model.config(MODEL_PORT) | {"platforms": platforms, "platform_toolsets": tools}
        self.guest.run("mkdir -p .hermes; cat >.hermes/config.yaml", json.dumps(config).encode())

    def install_user_unit(self):
        self.guest.run(f"systemctl --user is-enabled {UNIT} || hermes gateway install --no-start-now")

    def remove_user_unit(self):
        self.guest.run(f"find .config -name {UNIT} -delete || true; systemctl --user daemon-reload")

    def install_system_unit(self):
        self.guest.run("sudo .local/bin/hermes gateway install --system --run-as-user user --no-start-now")
        self.guest.run("sudo chown -R user: .hermes")  # Hermes has made the missing folders as root

    def systemctl(self, verb):
        self.guest.run(f"systemctl --user --no-block {verb} {UNIT}")

    def unit(self, name):
        return self.guest.run(f"systemctl --user show --value --property={name} {UNIT}").strip()

    def restarts(self):
        return int(self.unit("NRestarts"))

    def start(self):
        self.systemctl("start")
        self.guest.wait_for(f"jq -e '.gateway_state == \"running\"' {STATE}")

    def remove_python(self):
        self.guest.run(f"sudo mv {PYTHON} {PYTHON}.gone")

    def mend_python(self):
        self.guest.run(f"[ -e {PYTHON} ] || sudo mv {PYTHON}.gone {PYTHON}")

    def add_job(self):
        self.guest.run("hermes cron create 'every 30m' hello --name Tidy")

    def begin_turn(self, prompt):
        body = json.dumps({"say": prompt})
        signature = hmac.new(ROUTE["secret"].encode(), body.encode(), hashlib.sha256).hexdigest()
        headers = {
            "Content-Type": "application/json",
            "X-Hub-Signature-256": f"sha256={signature}",
            "X-Request-ID": str(time.time_ns()),
        }
        request = [f"http://127.0.0.1:{WEBHOOK_PORT}/webhooks/t", body, headers]
        self.guest.run(f"python3 -I -c {shlex.quote(POST)}", json.dumps(request).encode())
        self.guest.wait_for(f"jq -e '.active_agents == 1' {STATE}")

    def status(self):
        status = validated(self.guest.run("clone/scripts/hermes-status"))
        harness = status["harness"]
        # Pytest shows these lines after a failure, which would take minutes to bring about again.
        print(harness["generatedAt"], status["gatewayState"], gateway_of(status), items_of(status))
        assert harness["problems"] == [], harness["problems"]
        return status

    def watch(self, until, seconds=SECONDS):
        """One sample after another, up to the first that meets the condition."""
        samples = []

        def is_over():
            samples.append(self.status())
            return until(samples[-1])

        eventually(is_over, seconds)
        return samples

    def watch_restarts(self, count):
        goal = self.restarts() + count
        return self.watch(lambda _: self.restarts() >= goal)

    def watch_ending(self):
        """The samples while the unit comes to rest, and one after."""
        samples = self.watch(lambda _: self.unit("ActiveState") in ("inactive", "failed"))
        return [*samples, self.status()]
