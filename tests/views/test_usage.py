"""How the views word a month."""

import json

import pytest

from tests.support.panel import frame

pytestmark = pytest.mark.quick

PRICED = {"estimated_cost_usd": 2, "cost_status": "estimated"}


def test_the_page_has_projects_the_split_own_prices_and_how_to_add_one(machine, database):
    machine.write(".config/hermes-harness/prices.yaml", "mine: {input: 1000, output: 0}")
    store = database()
    store.session("a", 0, cwd="/srv/shop", output_tokens=1000, cache_read_tokens=6000, **PRICED)
    store.session("b", 0, model="mine", input_tokens=1000)
    store.session("c", 0, model="lab/new", input_tokens=2000)
    page = frame(machine).pages["Usage"].usage
    projects, models, _ = page.charts
    assert (page.cost, page.split) == ("$3.00* + unpriced", "3k input · 1k output · 6k cache (60%)")
    assert [(bar.label, bar.cost) for bar in projects.bars] == [("shop", "$2.00"), ("No project", "$1.00+*")]
    assert [(bar.label, bar.cost) for bar in models.bars] == [
        ("demo", "$2.00"),
        ("mine", "$1.00*"),
        ("new", "?"),
    ]
    assert models.remark.endswith("prices.yaml, as in\nlab/new: {input: 3, output: 15}")
    assert "shop" not in str(frame(machine, private=True).pages["Usage"])


def test_a_reply_with_no_counts_has_an_unknown_cost_in_every_view(machine, database):
    database().session("uncounted", 0)
    page = frame(machine).pages["Usage"]
    assert (page.usage.cost, page.lower[0].entries[0].note) == ("cost unknown", "unknown")
    assert (page.usage.charts[0].bars[0].cost, page.usage.charts[0].remark) == ("?", "")
    for text in (machine.output("--format=text"), json.loads(machine.output("--format=waybar"))["tooltip"]):
        assert (text.count("0 tokens, cost unknown"), "$" in text) == (2, False)


def test_the_text_view_says_whose_cost_it_shows(machine, database):
    database().session("a", 0, input_tokens=10, **PRICED)
    database(machine.write(".hermes/profiles/work/config.yaml", "").parent).session(
        "b", 0, input_tokens=5, **PRICED
    )
    text = machine.output("--format=text", "--profile=work")
    assert text.count("all profiles: about 15 tokens, $4.00") == 2
    assert ("work alone: about 5 tokens, $2.00" in text, "$2.00  default · a" in text) == (True, True)
