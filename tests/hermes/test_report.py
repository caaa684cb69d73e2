"""A month's report and the user's prices, on what Hermes itself has stored."""

import json

from tests.hermes.test_money import insights


def test_the_report_has_the_tokens_of_insights_at_the_users_price(hermes, bare):
    def rows():
        return json.loads(bare.run("hermes-harness", "usage", "--by=model", "--format=json").stdout)

    hermes.chat("hello")
    (row,) = rows()
    assert (row["tokens"], row["costUsd"]) == (insights(hermes)[0], None)
    bare.write(".config/hermes-harness/prices.yaml", f"{row['name']}: {{input: 1e6, output: 1e6}}")
    assert [(each["costUsd"], each["ownPrices"]) for each in rows()] == [(row["tokens"], True)]
