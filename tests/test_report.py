"""hermes-harness usage."""

import csv
import io
import json
import time
from datetime import date, datetime, timedelta

import pytest

from hermes_harness.cli import harness as cli
from hermes_harness.views.report import UNDETAILED

pytestmark = pytest.mark.quick

DAY = (date.today().replace(day=1) - timedelta(days=1)).replace(day=15)
MONTH = f"--month={DAY:%Y-%m}"


def spend(store, name, usd, **columns):
    age = time.time() - datetime(DAY.year, DAY.month, DAY.day, 12).timestamp()
    priced = {"estimated_cost_usd": usd, "cost_status": "estimated"} if usd else {}
    store.session(name, age, input_tokens=700, output_tokens=200, cache_read_tokens=100, **priced | columns)


@pytest.fixture
def usage(machine, capsys):
    def run(*args):
        return cli.main(["usage", *args], machine.environment()), *capsys.readouterr()

    return run


@pytest.fixture(autouse=True)
def store(machine, database):
    """Last month has $15 in two profiles, and a model with no price."""
    store = database()
    spend(store, "one", 8, title="SECRET", cwd="/srv/SECRET")
    spend(store, "two", 4, title="SECRET")
    spend(store, "local", None, model="qwen3:8b")
    spend(store, "cron_job0_20270101_000000", 2, source="cron")
    machine.jobs({"name": "SECRET job"})
    spend(database(machine.write(".hermes/profiles/work/config.yaml", "").parent), "three", 1)
    return store


def costs(usage, *args):
    status, output, complaint = usage(MONTH, "--format=json", *args)
    assert (status, complaint) == (0, "")
    return [(row["name"], row["costUsd"]) for row in json.loads(output) if row["costUsd"] != 0]


@pytest.mark.parametrize(
    ("cut", "expected"),
    [
        ("day", [(str(DAY), 15), (UNDETAILED, 0.5)]),
        ("model", [("demo", 15), (UNDETAILED, 0.5), ("qwen3:8b", None)]),
        ("project", [("SECRET", 8), ("No project", 7), (UNDETAILED, 0.5)]),
        ("job", [("Not a job", 13), ("SECRET job", 2), (UNDETAILED, 0.5)]),
        ("profile", [("default", 14), ("work", 1.5)]),
        (
            "session",
            [
                ("SECRET", 8),
                ("SECRET", 4),
                ("SECRET job", 2),
                ("three", 1),
                (UNDETAILED, 0.5),
                ("local", None),
            ],
        ),
    ],
)
def test_every_cut_has_the_whole_month_and_privacy_hides_words_and_money(machine, usage, cut, expected):
    roots = {machine.harness()["root"]: {"work": {"removedUsd": 0.5}}}
    machine.write(
        ".local/state/hermes-harness/spending.json", {"version": 1, "month": f"{DAY:%Y-%m}", "roots": roots}
    )
    assert costs(usage, f"--by={cut}") == expected
    assert "$15.50+ 5,000 3,500 1,000 500 0 Total" in " ".join(usage(MONTH, f"--by={cut}")[1].split())
    assert {usd for _, usd in costs(usage, f"--by={cut}", "--private")} == {None}
    for form in ("text", "json", "csv"):
        status, output, _ = usage(MONTH, f"--by={cut}", f"--format={form}", "--private")
        assert (status, "SECRET" in output, "$" in output) == (0, False, False)


def test_the_text_says_whose_it_is_and_tells_two_of_one_title_apart(usage):
    text = usage(MONTH, "--by=session")[1]
    assert text.startswith(f"{DAY:%B %Y}, all profiles, by session\n")
    assert ("SECRET  (default, one)" in text, "SECRET  (default, two)" in text) == (True, True)
    assert next(line for line in text.splitlines() if "local" in line).split()[0] == "unknown"
    assert costs(usage, "--profile=work") == [(str(DAY), 1)]
    assert usage("--profile=work")[1] == f"{date.today():%B %Y}, profile work, by day\nNothing was spent.\n"


def test_a_deleted_session_still_counts_and_is_named_as_such(machine, usage, store):
    store.session("now", 0, input_tokens=5, estimated_cost_usd=3, cost_status="estimated")
    machine.notify_here()
    store.db.executescript(
        "DELETE FROM messages WHERE session_id = 'now'; DELETE FROM sessions WHERE id = 'now'"
    )
    text = usage("--by=session")[1]
    assert "Deleted session  (default, now)" in text
    assert "Of the total, $3.00 is from deleted sessions." in text


@pytest.mark.parametrize(
    ("title", "cell"),
    [
        *((f"{sign}1", f"'{sign}1") for sign in "=+-@"),
        ("\t=1", "'=1"),
        ("a;=1", "a;'=1"),
        ('a, "b"', 'a, "b"'),
    ],
)
def test_csv_has_no_formula_and_an_unknown_cost_is_empty(usage, store, title, cell):
    store.db.execute("UPDATE sessions SET title = ? WHERE id = 'local'", [title])
    first, *_, last = csv.DictReader(io.StringIO(usage(MONTH, "--by=session", "--format=csv")[1]))
    assert (first["costUsd"], first["cacheRead"], first["costPartial"]) == ("8", "100", "false")
    assert (last["name"], last["costUsd"]) == (cell, "")


def test_own_prices_are_marked_and_a_bad_one_is_said(machine, usage):
    machine.write(".config/hermes-harness/prices.yaml", "qwen3:8b: {input: 1000, output: 1000}\nbad: 1")
    status, text, complaint = usage(MONTH)
    assert (status, "$16.00*" in text, "bad (line 2)" in complaint) == (0, True, True)


@pytest.mark.parametrize(
    "wrong",
    [
        "--month=2999-01",
        "--month=2026-13",
        "--month=2026-1",
        "--month=0000-01",
        "--month=",
        "--by=week",
        "--profile=no",
    ],
)
def test_a_wrong_call_gets_one_line(usage, wrong):
    status, output, complaint = usage(wrong)
    assert (status, output, complaint.count("\n")) == (2, "", 1)


@pytest.mark.parametrize(
    "path", [".hermes/profiles/other/state.db", ".local/state/hermes-harness/spent.json"]
)
def test_what_cannot_be_read_is_an_error_and_no_smaller_bill(machine, usage, path):
    machine.write(path, "damaged" * 100)
    status, output, complaint = usage(MONTH)
    assert (status, output, path in complaint) == (1, "", True)


def test_a_profile_that_cannot_be_entered_is_an_error(machine):
    (machine.root / "profiles/work").chmod(0)
    done = machine.run("hermes-harness", "usage", prefix=["unshare", "--user"])  # as root may enter anything
    status = machine.run("hermes-status", prefix=["unshare", "--user"])
    (machine.root / "profiles/work").chmod(0o700)
    assert (done.returncode, done.stdout, "profiles/work" in done.stderr) == (1, "", True)
    assert "profiles/work cannot be entered" in status.stdout
