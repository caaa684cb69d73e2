"""prices.yaml."""

import sys

import pytest

from hermes_harness.base.survey import Survey
from hermes_harness.money import prices

pytestmark = pytest.mark.quick

FILE = ".config/hermes-harness/prices.yaml"
GOOD = "good: {input: 1, output: 2}\n"


def read(machine):
    survey = Survey(machine.environment())
    return prices.gather(survey), [problem.message for problem in survey.problems()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", {}),
        ("# none yet\n", {}),
        ("Acme/Large: {input: 3, output: 15, cacheRead: 0.3}", {"acme/large": (3, 15, 0.3, 3)}),
        ("\ufeffqwen3:8b:\r\n  input: 0 # free\r\n  output: 0\r\n", {"qwen3:8b": (0, 0, 0, 0)}),
        ('a: {input: 1e-3, output: "3", cacheRead: $3, cacheWrite: 010}', {"a": (0.001, 3, 3, 10)}),
        (
            "3.10: &p {input: 1, output: 2}\nno: {<<: *p, output: 5}",
            {"3.10": (1, 2, 1, 1), "no": (1, 5, 1, 1)},
        ),
        (GOOD + GOOD.replace("good", "GOOD"), {"good": (1, 2, 1, 1)}),
    ],
)
def test_prices_are_read_as_they_were_typed(bare, text, expected):
    bare.write(FILE, text)
    assert read(bare) == (expected, [])


@pytest.mark.parametrize(
    ("entry", "fault"),
    [
        *(
            (f"{{input: {typed}, output: 1}}", "as its input")
            for typed in ("-1", ".nan", "nan", "inf", "true", "[1]")
        ),
        ("{input: 1}", "as its output"),
        ("{input: 1, output: 1, cacheRead: }", "as its cacheRead"),
        ("{input: 1, output: 1, cachRead: 1}", "none of input, output, cacheRead, cacheWrite"),
        ("{input: 0,5, output: 1}", "none of"),
        ("3", "as its input"),
        ("", "as its input"),
        ("{input: 1, output: 1}\nbad: {input: 2, output: 1}", "twice"),
        ("{input: 1, output: 1}\nBAD: {input: 2, output: 1}", "twice"),
    ],
)
def test_a_bad_entry_is_named_on_every_run_and_the_others_count(bare, monkeypatch, entry, fault):
    bare.write(FILE, f"{GOOD}bad: {entry}")
    found, (message,) = read(bare)
    assert (list(found), "bad (line" in message.lower(), fault in message) == (["good"], True, True)
    monkeypatch.setitem(sys.modules, "yaml", None)  # so that importing it fails
    assert read(bare) == (found, [message])


@pytest.mark.parametrize(("text", "fault"), [("a: {", "not valid YAML"), ("- a", "should be a mapping")])
def test_a_bad_file_is_a_problem_of_the_status(machine, text, fault):
    machine.write(FILE, text)
    assert fault in machine.problem("prices")


def test_a_linked_file_prices_the_status_and_an_edit_counts_at_once(machine, database):
    database().session("one", 0, model="Good", input_tokens=10**6, output_tokens=10**6)
    link = machine.write(FILE, "")
    link.unlink()
    link.symlink_to(machine.home / "dotfiles.yaml")
    for text, usd in ((GOOD, 3), (GOOD.replace("2", "20"), 21)):
        machine.write("dotfiles.yaml", text)
        month = machine.harness()["usage"]["month"]
        assert (month["costUsd"], month["ownPrices"]) == (usd, True)
