"""Arbitrary content in every file. The examples are the same at each run."""

import functools
import json
import operator
import time

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hermes_harness.base.environment import Environment
from hermes_harness.hosts.receive import Receiver
from tests.support import trouble
from tests.support.machine import RECORD, SCHEMA, ago

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)

SECRET = "hunter2SECRET"
VIEWS = ([], ["--format", "text"], ["--format", "waybar"], ["--doctor"], ["--private"])

text = st.text(st.characters(), max_size=12) | st.sampled_from(["\ud800", "\x1b[2J", "x" * 300, "<b>&"])
times = st.sampled_from(
    [time.time(), ago(0), ago(9000), "0001-01-01T00:00:00", "9999-12-31T23:59:59-23:59", 1e300]
)
scalars = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | text
    | times
)
anything = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=3),
    max_leaves=6,
)


def shaped(*names, **likely):
    """An object with a source's own keys, each holding a plausible value or anything at all."""
    fields = dict.fromkeys(names, anything) | {name: value | anything for name, value in likely.items()}
    return st.fixed_dictionaries({}, optional=fields)


def words(choices):
    return st.sampled_from(choices.split())


def views_hold(machine):
    status = machine.status()
    outputs = [machine.output(*view) for view in VIEWS]
    assert all(SECRET not in output and "\x1b" not in output for output in outputs)
    assert "<" not in json.loads(outputs[2])["tooltip"]
    return status


@seeded
@given(
    foreign=st.dictionaries(text, anything, max_size=4),
    ours=shaped(
        *SCHEMA["properties"], updatedAt=times, nodes=st.dictionaries(text, shaped(online=st.booleans()))
    ),
)
def test_any_record_keeps_its_foreign_fields(machine, foreign, ours):
    record = json.loads(json.dumps(foreign | ours))
    machine.write(RECORD, record)
    status = views_hold(machine)
    assert all(status[name] == record[name] for name in record.keys() - SCHEMA["properties"].keys())


@seeded
@given(
    config=shaped("provider", "gateway", "plugins", model=shaped("default", "model", "name", "provider")),
    cut=st.none() | st.integers(0, 200),
    junk=st.text(alphabet=" \t\n:-[]{}&*!|>'\"%@`#?,<=", max_size=4),
)
def test_no_config_gives_its_secret_away(machine, config, cut, junk):
    if isinstance(config.get("model"), dict):
        config["model"]["api_key"] = SECRET
    document = yaml.safe_dump(config | {"api_key": SECRET})
    machine.write(".hermes/config.yaml", document if cut is None else document[:cut] + junk + document[cut:])
    views_hold(machine)


node_line = st.tuples(st.sampled_from("abc"), st.booleans(), st.sampled_from(["", "\r", " "]))
noise = st.binary(max_size=20).filter(lambda line: b"line" not in line)


@seeded
@given(lines=st.lists(node_line | noise))
def test_any_node_output_gives_the_last_word_on_each_node(machine, lines):
    printed, online = [], {}
    for line in lines:
        if isinstance(line, tuple):
            alias, online[line[0]], ending = line
            line = f"{alias}: {'online' if online[alias] else 'offline'}{ending}".encode()
        printed.append(line)
    machine.write("output", b"\n".join(printed))
    machine.program("hermes-node", 'cat "$HOME/output"')
    status = machine.status()
    assert {alias: node["online"] for alias, node in status["nodes"].items()} == online
    assert (status["nodesOnline"], status["nodesTotal"]) == (list(online.values()).count(True), len(online))


@pytest.fixture
def live(machine):
    pid = machine.process("hermes gateway run").pid
    return {"pid": pid, "start_time": machine.start_ticks(pid), "startTime": machine.start_ticks(pid)}


platform = shaped(
    "error_code", "error_message", "needs_attention", state=words("fatal connected"), updated_at=times
)


@seeded
@given(
    pid_file=shaped("pid", "start_time") | anything,
    state=shaped(
        *("pid", "exit_reason", "served_profiles"),
        gateway_state=words("running startup_failed"),
        updated_at=times,
        platforms=st.dictionaries(text, platform, max_size=3),
    ),
    registry=shaped(
        entries=st.lists(shaped("session_id", "pid", "surface", process_start_time=times), max_size=3)
    ),
    check=shaped("behind", "ver", "status", ts=times),
)
def test_any_gateway_files(machine, live, pid_file, state, registry, check):
    machine.write(".hermes/gateway.pid", json.dumps(pid_file))
    machine.write(".hermes/gateway_state.json", live | state | {"argv": [SECRET]})
    machine.write(".hermes/runtime/active_sessions.json", registry)
    machine.write(".hermes/.update_check", check)
    views_hold(machine)


job = shaped(
    *("name", "enabled", "last_error", "last_delivery_error"),
    id=text,
    state=words("scheduled paused completed error"),
    last_status=words("ok error"),
    next_run_at=times,
)


@seeded
@given(jobs=st.lists(job, max_size=4), tick=anything)
def test_no_job_gives_its_prompt_away(machine, jobs, tick):
    filled = [{"id": "j", "name": SECRET} | each | {"prompt": SECRET} for each in jobs]
    machine.write(".hermes/cron/jobs.json", {"jobs": filled})
    machine.write(".hermes/cron/ticker_heartbeat", json.dumps(tick))
    views_hold(machine)


turn = shaped(
    "platform",
    "open",
    id=text,
    state=words("approval working failed finished"),
    since=times,
    turnStartedAt=times,
)


@seeded
@given(turns=st.lists(turn, max_size=3), header=st.just({}) | shaped("version", "pid", "profile", "sessions"))
def test_any_companion_file(machine, live, turns, header):
    sessions = [{"id": "s", "state": "approval", "since": time.time(), "open": True} | each for each in turns]
    machine.write(".hermes/hermes-harness/one.json", {"version": 1, "sessions": sessions} | live | header)
    views_hold(machine)


cell = (
    st.none()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats()
    | st.binary(max_size=8)
    | words("a b compression")
)
COLUMNS = """title model model_config cwd parent_session_id ended_at end_reason input_tokens output_tokens
    estimated_cost_usd actual_cost_usd cost_status last_activity_at message_count hidden""".split()


@pytest.fixture
def store(database):
    return database()


@seeded
@given(rows=st.lists(st.dictionaries(st.sampled_from(COLUMNS), cell), min_size=2, max_size=2))
def test_no_session_gives_its_messages_away(machine, store, rows):
    store.db.executescript("DELETE FROM sessions; DELETE FROM messages")
    for name, row in zip("ab", rows, strict=True):
        store.session(name, system_prompt=SECRET, **row)
        store.message(name, role="user", content=SECRET)
        store.message(name, content=SECRET)
    assert views_hold(machine)["harness"]["problems"] == []


def places_in(value, path=()):
    parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [path, *(place for key, part in parts for place in places_in(part, (*path, key)))]


@pytest.fixture
def line(far, database):
    """A status with a record of every kind in it."""
    store = database(far.root)
    store.session("s", input_tokens=5, cwd="/srv")
    pid = far.process("hermes gateway run").pid
    trouble.furnish(far, pid)
    far.record_turn("s", "approval", pid, context={"tokens": 1, "limit": 2})
    far.write(".hermes/config.yaml", "[")
    return far.output("--budget=5")


@settings(seeded, max_examples=150)
@given(data=st.data(), value=anything | st.sampled_from([-1, 0, "", [], float("nan")]))
def test_any_value_in_a_hosts_line_is_refused_or_made_fit(bare, line, data, value):
    status = json.loads(line)
    *parents, key = data.draw(st.sampled_from(places_in(status["harness"], ("harness",))))
    functools.reduce(operator.getitem, parents, status)[key] = value
    with bare.write("lines", f"{line}{json.dumps(status)}").open() as lines:
        Receiver(Environment(bare.env), "box", print).follow(lines.fileno())
    assert [host["name"] for host in views_hold(bare)["harness"]["hosts"]] == ["box"]
