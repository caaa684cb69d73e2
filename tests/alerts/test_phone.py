"""The phone's setup and its pushes, against a real ntfy on loopback."""

import http.server
import json
import os
import re
import socket
import subprocess
import threading
import time

import pytest

from hermes_harness.alerts import ledger
from hermes_harness.base.survey import Survey
from tests.support import eventually
from tests.support.callbacks import LOGGING, NTFY, PHONE, Ntfy, ask, follow, hook, omarchy, untouched
from tests.support.machine import kill

AWAY = 200  # seconds without input
WORKING = [{"session": "s", "state": "working", "since": time.time() - 400}]


@pytest.fixture(autouse=True)
def titled(database):
    database().session("s", title="Secret plan")


@pytest.fixture
def server(machine):
    return Ntfy(machine)


def phone(machine, *options):
    return machine.run("hermes-harness", "phone", *options)


def stored(machine):
    return json.loads((machine.home / PHONE).read_text())


def refusal(done):
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    return done.returncode, done.stderr


@pytest.mark.parametrize("options", [[], ["--cache-batch-timeout", "1s", "--cache-batch-size", "100"]])
def test_the_setup_makes_a_topic_keeps_it_and_forgets_it(machine, server, options):
    server.start(*options)
    machine.program("qrencode", 'echo "code of $(cat) by $*"')
    done = phone(machine, "--server", f"{server.url}/")
    topic = stored(machine)["topic"]
    assert re.fullmatch(r"hermes(-[a-z2-9]{5}){4}", topic)
    assert f"\n{server.url}/{topic}\n" in done.stdout
    assert (
        f"code of ntfy://{server.address}/{topic}?display=Hermes&secure=false by -t ANSIUTF8 -m 2\n"
        in done.stdout
    )
    assert (stored(machine)["canCancel"], (machine.home / PHONE).stat().st_mode & 0o777) == (True, 0o600)
    eventually(
        lambda: (
            [each.get("title") for each in server.events() if each["event"] == "message"]
            == ["Hermes: Test push"]
        )
    )
    assert (server.waiting(), machine.harness()["phone"]) == ([], True)
    assert topic not in machine.output() + machine.output("--doctor")

    assert "ntfy://" not in phone(machine, "--iphone", "--titles").stdout
    changed = {"server": server.url, "topic": topic, "iphone": True, "titles": True, "canCancel": False}
    assert stored(machine).items() >= changed.items()
    assert (phone(machine, "--off").returncode, machine.harness()["phone"]) == (0, False)


def test_a_server_with_no_cache_is_not_trusted_to_cancel(machine, server):
    server.start("--cache-duration", "0")
    assert "cannot cancel" in phone(machine, "--server", server.url).stdout
    assert stored(machine)["canCancel"] is False


def test_a_token_is_stored_and_goes_to_no_other_server(machine, server, far):
    users = machine.home / "users.db"
    server.start("--auth-file", users, "--auth-default-access", "deny-all")
    admin = {"NTFY_AUTH_FILE": str(users), "NTFY_PASSWORD": "password"}
    subprocess.run([NTFY, "user", "add", "--role=admin", "me"], env=admin, check=True, capture_output=True)
    made = subprocess.run([NTFY, "token", "add", "me"], env=admin, check=True, capture_output=True, text=True)
    server.token = re.search(r"tk_\w+", made.stdout + made.stderr)[0]
    status, line = refusal(phone(machine, "--server", server.url))
    assert (status, "NTFY_TOKEN" in line, (machine.home / PHONE).exists()) == (1, True, False)

    machine.env["NTFY_TOKEN"] = server.token
    assert phone(machine, "--server", server.url, "--iphone").returncode == 0
    before = stored(machine)
    machine.env["NTFY_TOKEN"] = "tk_wrong"
    assert (refusal(phone(machine))[0], stored(machine)) == (1, before)
    del machine.env["NTFY_TOKEN"]
    ask(machine)
    machine.serve().ask(input=untouched(AWAY))
    assert len(eventually(server.pushes)) == 1
    assert server.token not in machine.output() + machine.output("--doctor")
    assert phone(machine, "--server", Ntfy(far).start().url).returncode == 0
    assert stored(machine)["token"] == ""


@pytest.mark.parametrize(
    "url", ["ntfy.example", "https://a.example/topic", "ftp://a", "https://me:pw@a", "http://a?b", ""]
)
def test_a_bad_address_is_a_wrong_call(machine, url):
    assert refusal(phone(machine, "--server", url))[0] == 2


@pytest.mark.parametrize(
    ("status", "words"), [(301, "redirects"), (200, "does not answer as ntfy"), (502, "HTTP 502")]
)
def test_what_is_not_ntfy_changes_no_setting(machine, server, status, words):
    class Other(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(b"<html>Log in</html>")

        def log_message(self, *_args):
            pass

    before = stored(server.set_up().machine)
    with http.server.HTTPServer(("127.0.0.1", 0), Other) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        code, line = refusal(phone(machine, "--server", f"http://127.0.0.1:{other.server_port}"))
        other.shutdown()
    assert (code, words in line, stored(machine)) == (1, True, before)


def test_a_certificate_is_checked(machine, server):
    key, certificate = machine.home / "key.pem", machine.home / "certificate.pem"
    names = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    making = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate]
    subprocess.run([*making, *names], check=True, capture_output=True)
    address = Ntfy(machine).address
    server.start("--listen-https", address, "--key-file", key, "--cert-file", certificate)
    eventually(lambda: "not trusted" in phone(machine, "--server", f"https://{address}").stderr)
    machine.env["SSL_CERT_FILE"] = str(certificate)
    assert phone(machine, "--server", f"https://{address}", "--iphone").returncode == 0


@pytest.mark.parametrize(
    "content", ["{", '{"version": 2}', '{"version": 1, "server": "x", "topic": "secret-topic"}']
)
def test_a_damaged_file_is_named_and_left_alone(machine, content):
    path = machine.write(PHONE, content)
    status, line = refusal(phone(machine))
    assert (status, "phone.json" in line, path.read_text()) == (1, True, content)
    assert "secret-topic" not in line + machine.problem("phone")


@pytest.mark.parametrize(
    ("settings", "privacy", "has_title"),
    [({}, False, False), ({"titles": True}, False, True), ({"titles": True}, True, False)],
)
def test_a_push_has_our_words_and_is_cleared_by_the_answer(machine, server, settings, privacy, has_title):
    server.start("--cache-batch-timeout", "1s", "--cache-batch-size", "100").set_up(**settings)
    machine.write(".hermes/config.yaml", "approvals: {timeout: 300}")
    machine.jobs({"last_status": "error", "last_error": "Secret error"})
    ask(machine, reason="recursive delete")
    widget = machine.serve().ask(input=untouched(AWAY), privacy=privacy)
    wait, failure = eventually(lambda: len(pushes := server.pushes()) == 2 and pushes)
    assert (wait["title"], wait["priority"], failure["title"]) == (
        "Hermes: Approval needed",
        4,
        "Hermes: Scheduled job failed",
    )
    assert re.fullmatch(r"answer by \d\d:\d\d:\d\d · recursive delete( · Secret plan)?", wait["message"])
    assert ("Secret plan" in wait["message"], "Task 0" in failure["message"]) == (has_title, has_title)
    assert "Secret error" not in json.dumps(failure)
    machine.record_turns([])
    widget.ask(input=untouched(AWAY), privacy=privacy)
    eventually(lambda: server.showing() == ["Hermes: Scheduled job failed"])


@pytest.mark.parametrize(("iphone", "clears"), [(False, 2), (True, 0)])
def test_a_reminder_is_a_push_of_its_own_and_an_iphone_gets_no_clears(machine, server, iphone, clears):
    server.start().set_up(iphone=iphone)
    machine.write(".hermes/config.yaml", "approvals: {timeout: 9}")
    ask(machine)
    widget = machine.serve().ask(input=untouched(AWAY))
    eventually(lambda: len({each["sequence_id"] for each in server.pushes()}) == 2)
    machine.record_turns([])
    widget.ask(input=untouched(AWAY))
    time.sleep(3)
    eventually(lambda: len(server.events()) == 2 + clears)


@pytest.mark.parametrize("trouble", ["down", "at its limit"])
def test_a_push_that_fails_shows_as_trouble_and_arrives_after_a_restart(machine, server, trouble):
    server.set_up()
    if trouble == "at its limit":
        server.start("--visitor-request-limit-burst", "1", "--visitor-request-limit-replenish", "1h").events()
    machine.jobs({"last_status": "error"})
    widget = machine.serve().ask(input=untouched(AWAY))
    frame = widget.frame(lambda frame: frame["itemCount"] == 2)
    assert "Pushes fail" in [row["title"] for row in frame["pages"]["Now"]["upper"][0]["entries"]]
    assert ("cannot be reached" if trouble == "down" else "too many") in machine.problem("phone")
    assert "Pushes fail: http" in machine.output("--format=text")
    kill(widget.process)
    if trouble == "at its limit":
        server.stop()
    server.start()
    machine.serve().ask(input=untouched(AWAY)).frame(lambda frame: frame["itemCount"] == 1)
    assert (server.showing(), machine.harness()["problems"]) == (["Hermes: Scheduled job failed"], [])


def test_a_hook_that_fails_is_trouble_though_hermes_is_ready(machine):
    hook(machine, "exit 3")
    ask(machine)
    machine.notify()
    machine.record_turns([])
    frame = machine.serve().ask().frame()
    assert (frame["state"], frame["headline"], frame["itemCount"]) == ("trouble", "The hook fails", 1)
    assert (machine.harness()["state"], "exit status 3" in machine.problem("hook")) == ("ready", True)


def test_a_server_that_hangs_delays_no_toast(machine, server):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        server.set_up(server=f"http://127.0.0.1:{silent.getsockname()[1]}")
        machine.jobs({"last_status": "error"})
        widget = machine.serve().ask(input=untouched(AWAY))
        with silent.accept()[0]:
            ask(machine)
            widget.ask(input=untouched(AWAY)).frame(lambda frame: frame["state"] == "waiting")
            eventually(lambda: len(machine.lines("toasts")) == 2)
            assert machine.harness()["problems"] == []  # so the first push is still under way
            eventually(lambda: "no answer within" in machine.output("--format=text"))
        (job, *_) = [
            each for each in ledger.STORE.read(Survey(machine.environment())).alerts if each.kind == "cron"
        ]
        assert job.told["phone"].is_open  # the server may have it, so it will be cleared


@pytest.mark.parametrize(
    "end", ["the work ends", "the user returns", "it is stopped", "it is killed", "--off"]
)
def test_a_message_waits_on_the_server_while_hermes_works_for_a_user_who_is_away(machine, server, end):
    server.start("--cache-batch-timeout", "1s", "--cache-batch-size", "100").set_up()
    machine.record_turns(WORKING)
    widget = machine.serve().ask(input=untouched(AWAY))
    (message,) = eventually(server.waiting, 30)
    assert message["title"].startswith(f"No word from {os.uname().nodename} since ")
    assert 1780 < message["time"] - time.time() <= 1800
    if end == "it is killed":
        kill(widget.process)
        time.sleep(3)
        assert server.waiting() == [message]
        return
    if end == "--off":
        time.sleep(2)
        phone(machine, "--off")
        server.set_up(canCancel=False)  # for the topic
    elif end == "the work ends":
        machine.record_turns([])
        widget.ask(input=untouched(AWAY))
    elif end == "the user returns":
        widget.ask("input", input=untouched(0) | {"isActive": True})
    else:
        widget.process.terminate()
    eventually(lambda: not server.waiting(), 10)


def test_the_widget_and_notify_push_once_and_notify_reads_no_news_for_an_absent_user(machine, server, desk):
    server.start().set_up()
    omarchy(machine, enabled="false")
    address, pid = desk.window()
    desk.look_at(address)
    widget = machine.serve().ask(input=untouched(AWAY))
    follow(machine)
    eventually(lambda: "observer" in "".join(machine.lines(".local/state/hermes-harness/alerts.json")))
    time.sleep(2)
    machine.record_turn("s", "finished", pid, seconds=45)
    widget.ask(input=untouched(AWAY))
    eventually(server.pushes)
    time.sleep(3)
    assert (len(server.showing()), machine.harness()["unread"]) == (1, 1)


def test_the_widget_hears_at_once_of_what_a_notify_has_found(machine):
    widget = machine.serve().ask(input=untouched())
    widget.frame()
    eventually(lambda: '"pid"' in "".join(machine.lines(".local/state/hermes-harness/alerts.json")))
    machine.jobs({"last_status": "error"})
    machine.notify()
    assert widget.frame(lambda frame: frame["itemCount"])


def test_the_test_alert_says_whether_a_push_would_come(machine, server):
    def verdicts():
        lines = machine.run("hermes-harness", "test").stdout.splitlines()
        return [line[:8].strip() for line in lines[-2:]]

    machine.run("hermes-companion", "install")
    machine.write(".hermes/config.yaml", "plugins: {enabled: [hermes-harness]}")
    omarchy(machine, enabled="false")
    hook(machine, LOGGING)
    follow(machine)
    assert verdicts() == ["FAILED", "skipped"]
    server.set_up()
    machine.serve().ask(input=untouched())
    assert verdicts() == ["ok", "FAILED"]
    server.start()
    assert (verdicts(), machine.harness()["problems"]) == (["ok", "ok"], [])
    assert server.pushes()[0]["title"] == "Hermes: Test alert"


def test_the_panels_offer_can_be_hidden(machine):
    def offers():
        sections = machine.serve().ask().frame()["pages"]["Now"]["lower"]
        return [row["dismiss"] for section in sections for row in section["entries"] if row["key"] == "phone"]

    (dismiss,) = offers()
    machine.act(*dismiss)
    assert offers() == []
