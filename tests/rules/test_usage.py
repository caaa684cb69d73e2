import pytest

from hermes_harness.probes.state_db.spending import NANOS, Spend
from hermes_harness.rules import usage
from tests.support.records import NOW, home, stored

pytestmark = pytest.mark.quick

UNREAD = home(name="unread", state_db_unread=True)


def spent(*costs, name="default"):
    spends = [Spend(day=99, model="demo", tokens=10, nanos=cost and int(cost * NANOS)) for cost in costs]
    return home(name=name, state_db=stored(spending=spends, is_summed=True))


@pytest.mark.parametrize(
    ("homes", "today", "incomplete"),
    [
        ([home()], (0, 0, False), False),
        ([spent(0.5), spent(0.25, name="work")], (20, 0.75, False), False),
        ([spent(None)], (10, None, False), False),
        ([spent(None, 0)], (20, 0, True), False),
        ([spent(1.0), UNREAD], (10, 1, False), True),
        ([UNREAD], (None, None, False), True),
    ],
)
def test_unknown_is_kept_apart_from_zero(homes, today, incomplete):
    total = usage.total(NOW, homes)
    day = total.days[-1]
    assert ((day.tokens, day.cost_usd, day.cost_partial), total.incomplete) == (today, incomplete)
