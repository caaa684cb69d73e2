import json
import os
import pty
import subprocess
from xml.etree import ElementTree

import pytest

from tests.support import MARKUP
from tests.support.machine import RECORD, VERSION


@pytest.fixture(autouse=True)
def busy(machine, database):
    machine.write(".hermes/config.yaml", "model: demo")
    machine.write(RECORD, {"nodes": {"private-host": {"online": True}}})
    store = database()
    store.session("one", 1, title=MARKUP, input_tokens=1234)
    store.session("two", 2, title="a \x1b]0;terminal\x07 trick")
    machine.jobs({"name": "Backup", "last_status": "error", "last_error": "private detail"})


def test_text_summarises_without_control_characters(machine):
    text = machine.output("--format", "text")
    assert text.startswith(f"{VERSION}: 1 fault\n")
    for part in (
        MARKUP,
        "Scheduled job failed: Backup",
        "1/1 online (from the record of",
        "1,234 tokens, cost unknown",
    ):
        assert part in text
    assert text.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"NO_COLOR": ""}, True)]
)
def test_text_is_coloured_on_a_terminal_unless_told_not_to(machine, variables, coloured):
    ours, theirs = pty.openpty()
    subprocess.run(
        machine.command("hermes-status", "--format", "text"),
        env=machine.env | variables,
        stdout=theirs,
        check=True,
    )
    assert (b"\x1b[" in os.read(ours, 4096)) == coloured
    os.close(ours)
    os.close(theirs)


def test_waybar_gets_a_class_a_count_and_escaped_markup(machine):
    module = json.loads(machine.output("--format", "waybar"))
    tooltip = ElementTree.fromstring(f"<markup>{module['tooltip']}</markup>")
    assert (module["class"], module["text"][-2:], len(tooltip)) == ("trouble", " 1", 0)
    assert MARKUP in tooltip.text


def test_the_doctor_names_sources_and_remedies_but_nothing_private(machine):
    machine.write(".hermes/gateway.pid", "{")
    report = machine.output("--doctor")
    for part in (
        "~/.hermes/state.db: 2 listed",
        "absent  kanban",
        "PROBLEM gateway",
        "hermes gateway status",
        VERSION,
    ):
        assert part in report
    for private in (str(machine.home), "plan", "Backup", "private"):
        assert private not in report


def test_the_doctor_does_not_guess_that_the_companion_is_off(machine):
    machine.run("hermes-companion", "install")
    assert "installed but not enabled" in machine.output("--doctor")
    machine.write(".hermes/config.yaml", "plugins: [")
    assert "cannot be told whether it is enabled" in machine.output("--doctor")
