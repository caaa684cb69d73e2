import json
import shutil

import pytest

FAILED = {"last_status": "error", "last_error": "Disk full"}


@pytest.fixture
def item(machine):
    machine.jobs(FAILED)
    return machine.harness()["attention"][0]["id"]


def hidden(machine):
    return [each["hidden"] for each in machine.harness()["attention"]]


def test_every_view_agrees(machine, item):
    def views():
        waybar = json.loads(machine.output("--format", "waybar"))
        return (
            machine.harness()["state"],
            (waybar["class"], waybar["text"][1:], "job failed" in waybar["tooltip"]),
            "Needs you" in machine.output("--format", "text"),
            machine.output("--format", "line"),
        )

    shown = ("trouble", ("trouble", " 1", True), True, "Hermes: 1 fault\n")
    assert views() == shown
    machine.act("hide", item)
    assert (views(), hidden(machine)) == (
        ("ready", ("ready", "", False), False, "Hermes: Nothing new\n"),
        [True],
    )
    machine.act("unhide", item)
    assert views() == shown


def test_unhide_alone_shows_all(machine):
    machine.jobs(FAILED, FAILED)
    for each in machine.harness()["attention"]:
        machine.act("hide", each["id"])
    assert hidden(machine) == [True, True]
    machine.act("unhide")
    assert hidden(machine) == [False, False]


@pytest.mark.parametrize("mode", ["off", "attention"])
def test_a_cause_that_comes_back_is_shown_and_can_be_hidden_again_whatever_the_cache(machine, item, mode):
    for _ in range(2):
        machine.act("hide", item)
        shutil.rmtree(machine.home / ".cache")
        assert hidden(machine) == [True]
        machine.jobs({})
        machine.notify(mode=mode)
        shutil.rmtree(machine.home / ".cache")
        machine.jobs(FAILED)
        assert hidden(machine) == [False]


def test_an_unreadable_source_or_another_root_does_not_end_a_cause(machine, item):
    machine.act("hide", item)
    machine.write(".hermes/cron/jobs.json", "{")
    machine.notify()
    machine.jobs(FAILED)
    machine.env["HERMES_HOME"] = str(machine.home / "other")
    machine.write("other/config.yaml", "")
    assert (machine.notify(), hidden(machine)) == ([], [])
    del machine.env["HERMES_HOME"]
    assert hidden(machine) == [True]


def test_hides_at_the_same_time_all_count(machine):
    machine.jobs(*[FAILED] * 6)
    ids = [each["id"] for each in machine.harness()["attention"]]
    calls = [machine.spawn(*machine.command("hermes-harness", "hide", each)) for each in ids]
    assert ([call.wait() for call in calls], hidden(machine)) == ([0] * 6, [True] * 6)


@pytest.mark.parametrize(
    ("args", "status"),
    [
        ("", 2),
        ("hide", 2),
        ("nonsense", 2),
        ("unhide a b", 2),
        ("notify --mode loud", 2),
        ("hide no:such:id", 1),
    ],
)
def test_a_refusal_takes_one_line(machine, args, status):
    done = machine.run("hermes-harness", *args.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1)
