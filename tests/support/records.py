"""Records with usual values, for table tests of the rules. A test names only what it is about."""

import pytest

from hermes_harness.base import values
from hermes_harness.base.environment import Environment
from hermes_harness.base.survey import Problem
from hermes_harness.base.vocabulary import Holder
from hermes_harness.probes import companion, config, cron, error_log, gateway, state_db
from hermes_harness.probes.home import NO_DATABASE, Home
from hermes_harness.probes.state_db.admissions import Admissions
from hermes_harness.probes.state_db.goals import StoredGoal
from hermes_harness.probes.state_db.listing import Conversation
from hermes_harness.rules.evidence import Evidence, Surroundings
from hermes_harness.rules.gateways import Gateway
from hermes_harness.rules.sessions import Session
from hermes_harness.rules.sources import Unjudged
from hermes_harness.rules.status_object import SCHEMA_VERSION, Harness, Host, Item, News, Omitted, Profile
from hermes_harness.rules.turns import LastTurn
from hermes_harness.rules.usage import Month, Usage

NOW = 1_800_000_000
HOUR = 3600
DAY = 24 * HOUR


def table(columns, rows):
    """Parametrize a test with a dict of rows, whose keys name the cases."""
    return pytest.mark.parametrize(columns, rows.values(), ids=rows)


def fields_of(record, names):
    """Return the named fields of a record, as a dict."""
    return {name: getattr(record, name) for name in names}


def env(awake=HOUR, asleep=0, installed_at=NOW - 9 * DAY):
    return Environment({"HOME": "/home/user"}, now=NOW, awake=awake, asleep=asleep, installed_at=installed_at)


def ago(seconds):
    """A time as the status writes it."""
    return values.iso(NOW - seconds)


def items_of(findings):
    return [each for each in findings if isinstance(each, Item)]


def outcome(findings):
    """What a rule says: the causes of its items, and the keys that it could not judge."""
    findings = list(findings)
    unjudged = {each.source for each in findings if isinstance(each, Unjudged)}
    return [each.cause for each in items_of(findings)], unjudged


def maker(record, **usual):
    """A required field without a usual value is None."""
    required = [name for name in record._fields if name not in record._field_defaults]
    return lambda **fields: record(**dict.fromkeys(required) | usual | fields)


pid_file = maker(gateway.PidFile, pid=7, written_at=NOW - 60)
state_file = maker(gateway.StateFile, pid=7, phase="running", updated_at=NOW - 30, served=[], platforms=[])
job = maker(
    cron.jobs.Job,
    id="j",
    profile="default",
    name="Backup",
    health="ok",
    next_run_at="2027-02-01T00:00:00+00:00",
)
turn = maker(
    companion.Turn,
    session_id="s",
    profile="default",
    state="working",
    since=NOW - 5,
    started_at=NOW - 6,
    holder=Holder(7, "cli"),
    writer=7,
)
waited = maker(
    companion.Waited, kind="approval", since=NOW - 100, until=NOW - 40, seconds=60, timed_out=False
)
conversation = maker(Conversation, ids=["s", "first"], tokens=0)
admissions = maker(Admissions, queued=0, started=False)
stored = maker(
    state_db.StateDb,
    conversations=[],
    unlisted=set(),
    working={},
    admissions={},
    subagents={},
    abandoned={},
    last_messages={},
    goals={},
)
home = maker(
    Home,
    name="default",
    config=config.Config(),
    gateway=gateway.Traces(),
    schedule=cron.Schedule([]),
    state_db=NO_DATABASE,
    errors=error_log.EMPTY,
)
goal = maker(StoredGoal, kind="goal", status="active", at=NOW - 5, turns=7, max_turns=20)
reporter = maker(companion.Reporter, pid=7, file="")
around = maker(Surroundings, reporters=[], processes=[], retries={}, commands={}, seconds_awake=HOUR)
verdict = maker(Gateway, running=True, platforms=[])
profile = maker(Profile, name="default", gateway=verdict(), paused=False, companion="absent")
last_turn = maker(
    LastTurn, state="finished", since="2027-01-15T08:00:00+00:00", id="t", seconds=45, in_terminal=True
)
session = maker(Session, id="s", profile="default", title="Plan", activity="idle", pid=7)
item = maker(Item, id="cron:default:1", kind="cron", profile="default", title="Title", detail="Detail")
news = maker(News, id="n", cause="over", title="Title", detail="Detail", at=ago(5), profile="default")
problem = maker(Problem, source="cron", message="Message", hint="Hint")
month = maker(Month, cost_partial=False, days=[], models=[], profiles=[])
USAGE = Usage(estimated=True, incomplete=False, days=[], models=[])
host = maker(
    Host,
    name="box",
    fresh=True,
    profiles=[profile()],
    sessions=[],
    usage=USAGE,
    problems=[],
    omitted=Omitted(),
)
harness = maker(
    Harness,
    schema_version=SCHEMA_VERSION,
    state="ready",
    nodes_source="none",
    model_source="none",
    session_source="none",
    profile="default",
    paused=False,
    generated_at="2027-01-15T08:00:00+00:00",
    observed_at=NOW,
    root="root",
    unjudged=[],
    problems=[],
    profiles=[profile()],
    sessions=[],
    attention=[],
    cron=[],
    usage=USAGE,
)


def evidence(*turns, **facts):
    """Return what is known of one session. Each fact is a field of one of its records."""

    def take(record):
        return {name: facts.pop(name) for name in record._fields if name in facts}

    its_conversation = conversation(**take(Conversation))
    database = stored(**take(state_db.StateDb))
    surroundings = around(**take(Surroundings))
    row = Evidence(home(**{"state_db": database} | facts), its_conversation, surroundings)
    row.turns += turns
    return row
