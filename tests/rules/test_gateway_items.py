import pytest

from hermes_harness.alerts.findings import gateway_items
from hermes_harness.alerts.findings.items import Subject
from hermes_harness.probes.gateway import Platform, Traces
from hermes_harness.probes.units import Unit
from hermes_harness.rules import sources
from tests.support.records import ago, items_of, maker, outcome, verdict

pytestmark = pytest.mark.quick

GATEWAY, UNIT, PLATFORMS = (sources.key(topic, "work") for topic in ("gateway", "unit", "platforms"))
SLACK = sources.key("platform", "work", "slack")
READ, PARTLY_READ = Traces(), Traces(is_partial=True)
KNOWN, NO_SYSTEMD = Unit("stopped"), Unit()


def down(fault="died", **fields):
    return verdict(running=False, fault=fault, **{"fault_at": ago(60)} | fields)


def item_of(gateway, unit=KNOWN):
    (item,) = items_of(gateway_items.of_gateway("work", gateway, READ, unit))
    return item


@pytest.mark.parametrize(
    ("gateway", "traces", "unit", "causes", "unjudged"),
    [
        (verdict(), READ, KNOWN, [], set()),
        (verdict(running=False), READ, KNOWN, [], set()),
        (down("died"), READ, KNOWN, ["died"], set()),
        (down("start-failed"), READ, KNOWN, ["start-failed"], set()),
        (down("unit-failed"), READ, KNOWN, ["unit-failed"], set()),
        (down("died", cause="crash-loop"), READ, KNOWN, ["crash-loop"], set()),
        (verdict(cause="stalled"), READ, KNOWN, ["stalled"], set()),
        (verdict(running=None), READ, KNOWN, [], {GATEWAY}),
        (verdict(starting=True), READ, KNOWN, [], {GATEWAY}),
        (verdict(), PARTLY_READ, KNOWN, [], {GATEWAY}),
        (verdict(), READ, Unit("active", attempts_unread=True), [], {UNIT}),
        (down("died"), PARTLY_READ, NO_SYSTEMD, ["died"], {GATEWAY, UNIT}),
    ],
)
def test_the_gateway(gateway, traces, unit, causes, unjudged):
    assert outcome(gateway_items.of_gateway("work", gateway, traces, unit)) == (causes, unjudged)


@pytest.mark.parametrize(("unit", "keys"), [(KNOWN, {GATEWAY, UNIT}), (NO_SYSTEMD, {GATEWAY})])
def test_the_unit_is_a_source_only_where_it_can_be_known(unit, keys):
    assert set(item_of(down(), unit).sources) == {sources.PROFILE_LIST, *keys}


@pytest.mark.parametrize(
    ("reason", "detail"), [("Port in use", "Port in use"), (None, "Hermes recorded no reason.")]
)
def test_what_a_gateways_item_says(reason, detail):
    item = item_of(down("start-failed", exit_reason=reason))
    assert (item.kind, item.profile, item.detail, item.since) == ("gateway", "work", detail, ago(60))


@pytest.mark.parametrize(
    ("first", "then", "is_same"),
    [
        (down("died"), {"fault_at": ago(5)}, False),
        (verdict(cause="stalled", fault_at=ago(900)), {"fault_at": ago(400)}, False),
        (down(cause="crash-loop"), {"fault_at": ago(5), "exit_reason": "Killed"}, True),
        (down("start-failed", exit_reason="Held by PID 41"), {"exit_reason": "Held by PID 52"}, True),
        (down("start-failed", exit_reason="Port in use"), {"fault_at": ago(5)}, True),
        (down("start-failed", exit_reason="Port in use"), {"exit_reason": "Bad token"}, False),
    ],
)
def test_whether_a_gateway_that_fails_again_is_the_same_alert(first, then, is_same):
    assert (item_of(first).id == item_of(first._replace(**then)).id) == is_same


def test_a_death_at_an_unknown_time_has_the_id_of_no_episode():
    assert item_of(down("died", fault_at=None)).id == Subject("gateway", "work", "gateway").id("died ")


slack = maker(Platform, name="slack", state="fatal", needs_attention=True)
CONNECTED = slack(state="connected", needs_attention=False)
RETRYING = slack(state="retrying", needs_attention=False)


@pytest.mark.parametrize(
    ("gateway", "traces", "causes", "unjudged"),
    [
        (verdict(platforms=[CONNECTED]), READ, [], set()),
        (verdict(platforms=[CONNECTED, slack(name="discord")]), READ, ["down"], set()),
        (verdict(platforms=[RETRYING, slack(name="discord")]), READ, ["down"], {SLACK}),
        (verdict(platforms=[CONNECTED]), PARTLY_READ, [], {PLATFORMS}),
        (verdict(starting=True), READ, [], {PLATFORMS}),
        (verdict(running=False), READ, [], {PLATFORMS}),
        (verdict(running=None), READ, [], {PLATFORMS}),
    ],
)
def test_the_platforms(gateway, traces, causes, unjudged):
    assert outcome(gateway_items.of_platforms("work", gateway, traces)) == (causes, unjudged)


def platform_item(**fields):
    (item,) = items_of(gateway_items.of_platforms("work", verdict(platforms=[slack(**fields)]), READ))
    return item


@pytest.mark.parametrize(("error", "detail"), [("Bad token", "Bad token"), (None, "fatal")])
def test_what_a_platforms_item_says(error, detail):
    item = platform_item(error=error)
    assert (item.kind, item.profile, item.title, item.detail) == ("platform", "work", "Slack is down", detail)
    assert set(item.sources) == {sources.PROFILE_LIST, PLATFORMS, SLACK}


@pytest.mark.parametrize(
    ("then", "is_same"),
    [
        ({"error": "HTTP 401 on try 9"}, True),
        ({"error": "HTTP 429 on try 8"}, False),
        ({"error": "HTTP 401 on try 8", "name": "discord"}, False),
    ],
)
def test_whether_a_platform_that_fails_again_is_the_same_alert(then, is_same):
    assert (platform_item(error="HTTP 401 on try 8").id == platform_item(**then).id) == is_same
