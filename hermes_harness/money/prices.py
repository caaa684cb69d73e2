"""Reads prices.yaml: the user's own prices, for the models that Hermes cannot price."""

import os
from contextlib import suppress
from typing import Any, NamedTuple

from .. import cache, safe_io
from ..base import shapes, values
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Source, Survey, how_many
from ..probes import config
from .amounts import Price, Prices

LIMIT = safe_io.MIB
MAX_USD = 1e6  # for a million tokens
EXAMPLE = "{input: 3, output: 15}"

_KEYS = [shapes.camel(name) for name in Price._fields]

SOURCE = Source[Prices](
    "prices",
    remedy=f"Write a line for each model, in dollars for a million tokens: `NAME: {EXAMPLE}`.",
    describe=how_many,
)


class PriceList(NamedTuple):
    prices: dict[str, Price]
    faults: list[str]  # one for each entry that cannot be used


def path_of(env: Environment) -> str:
    return f"{env.config}/prices.yaml"


def gather(survey: Survey) -> Prices:
    return survey.read(SOURCE, _read, path_of(survey.env)).value or {}


def _read(env: Environment, path: str) -> Prices | None:
    if not os.path.lexists(path):
        return None
    found = cache.Entry(env, PriceList, path, [safe_io.fingerprint(path)]).get_or(lambda: _parse(path))
    if found.faults:
        raise SourceError(f"{path}: {'; '.join(found.faults)}", salvaged=found.prices)
    return found.prices


def _parse(path: str) -> PriceList:
    source = safe_io.read_text(path, LIMIT) or ""
    if not config.parse(path, source):  # which refuses what is no mapping, or too large to compose
        return PriceList({}, [])
    import yaml

    # The nodes have the text as it was typed. Once loaded, the name 3.10 is 3.1, and the price 010 is 8.
    given: dict[str, set[Price]] = {}
    faults = []
    for key, entry in _pairs(yaml.compose(source, config.loader())):
        name = values.text(key.value)
        try:
            prices = given.setdefault(name.casefold(), set())
            prices.add(_price(entry))
            if len(prices) > 1:
                raise ValueError("is there twice, with different prices")
        except ValueError as error:
            faults.append(f"{name} (line {key.start_mark.line + 1}) {error}")
    return PriceList({name: prices.pop() for name, prices in given.items() if len(prices) == 1}, faults)


def _pairs(node: Any) -> list[tuple[Any, Any]]:
    """Return the keys and values of a mapping's node, with those that `<<` brings in first."""
    import yaml

    if not isinstance(node, yaml.MappingNode):
        return []
    yaml.constructor.SafeConstructor().flatten_mapping(node)
    return list(node.value)


def _price(entry: Any) -> Price:
    """Return an entry's price, or raise ValueError with what is wrong."""
    typed = {key.value: value.value for key, value in _pairs(entry)}
    if not typed.keys() <= set(_KEYS):
        raise ValueError(f"has a key that is none of {', '.join(_KEYS)}")
    usual = dict.fromkeys(("cacheRead", "cacheWrite"), typed.get("input"))
    return Price._make(_dollars(key, (usual | typed).get(key)) for key in _KEYS)


def _dollars(key: str, typed: object) -> float:
    with suppress(ValueError):
        if isinstance(typed, str) and 0 <= (usd := float(typed.removeprefix("$"))) <= MAX_USD:
            return usd
    raise ValueError(f"needs a number from 0 to {MAX_USD:,.0f} as its {key}")
