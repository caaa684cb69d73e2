"""The limits of the record, of Hermes's errors, and of `hermes usage`, faked from its source."""

import json
import time

import pytest

from tests.support import eventually
from tests.support.machine import RECORD, ago

ANSWER = {
    "provider": "openai-codex",
    "plan": "SECRET",
    "fetched_at": ago(1),
    "windows": [
        {"label": "Session", "used_percent": 37.5, "resets_at": ago(-3600), "detail": "SECRET"},
        {"label": "Week"},
    ],
    "details": ["Credits balance: $4.20", "SECRET"],
}
HERMES = """[ "$1" = --version ] && exec echo v1
echo "$*" >>"$HOME/asked"; while [ -e "$HOME/slow" ]; do sleep 0.1; done; cat "$HOME/answer"
"""


def figures(harness):
    assert "SECRET" not in str(harness["limits"])
    return [
        (row["source"], row["label"], row["usedPercent"], row["remainingUsd"]) for row in harness["limits"]
    ]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (
            {"limits": [{"label": "Week", "percent": 0.29}, {"percent": "much"}, 7]},
            [("record", "Week", 29, None)],
        ),
        ({"balance": {"remaining": 5, "funded": 20, "currency": "usd"}}, [("record", "Balance", 75, 5)]),
        ({"balance": {"remaining": 5, "funded": 20, "currency": "EUR"}}, [("record", "Balance", 75, None)]),
        ({"limits": "none", "balance": {"remaining": None}}, []),
    ],
)
def test_the_records_limits(machine, fields, expected):
    machine.write(RECORD, fields)
    assert figures(machine.harness()) == expected
    assert [row["remainingUsd"] for row in machine.harness("--private")["limits"]] == [None] * len(expected)


def test_the_text_view_has_a_meter_the_reset_and_the_age_for_a_host_too(machine, far, database):
    store = database()
    store.session("s")
    store.close_turn(
        "s", {"error": "SECRET", "error_surface": {"provider": "codex", "resets_at": time.time() + 900}}
    )
    machine.write(
        RECORD, {"limits": [{"label": "Week", "percent": 0.4, "resetsAt": ago(-60)}], "updatedAt": ago(60)}
    )
    far.receive(machine.output())
    for each in (machine, far):
        text = each.output("--format=text")
        assert "██████████ codex · Rate limit: reached, resets " in text
        assert ("████░░░░░░ Week: 40% used, resets " in text, text.count(", as of ")) == (True, 2)


def test_hermes_is_asked_only_on_request_in_the_background_and_once_for_all_pollers(machine):
    machine.program("hermes", HERMES)
    machine.write("answer", ANSWER)
    slow = machine.write("slow", "")
    assert machine.harness()["limits"] == []
    pollers = [machine.spawn(*machine.command("hermes-status", "--quota"), stdout=-1) for _ in range(4)]
    assert [json.loads(each.communicate()[0])["harness"]["limits"] for each in pollers] == [[]] * 4
    slow.unlink()
    expected = [
        ("hermes", "Session", 37.5, None),
        ("hermes", "Week", None, None),
        ("hermes", "Balance", None, 4.2),
    ]
    assert eventually(lambda: figures(machine.harness("--quota"))) == expected
    assert (machine.lines("asked"), machine.harness()["limits"]) == (["-p default usage --json"], [])

    before = machine.harness("--quota")["limits"]
    (machine.home / "answer").unlink()
    machine.clocks["now"] = time.time() + 900
    (problem,) = eventually(lambda: machine.harness("--quota")["problems"])
    assert (problem["source"], machine.harness("--quota")["limits"], len(machine.lines("asked"))) == (
        "quota",
        before,
        2,
    )


def test_omarchys_stub_is_passed_by(machine):
    machine.program("hermes", '# Written by omarchy-install-hermes-cli.\necho stub >>"$HOME/asked"')
    assert machine.harness("--quota")["limits"] == []
    machine.package(".hermes/hermes-agent/venv").write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{HERMES}")
    machine.write("answer", ANSWER)
    eventually(lambda: machine.harness("--quota")["limits"])
    assert machine.lines("asked") == ["-p default usage --json"]
