"""The records of spending, and their sums. What has no price is never taken for free."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Literal, NamedTuple, TypeVar

K = TypeVar("K", bound=Hashable)

NANOS = 10**9  # per dollar. Costs are whole numbers, so that a sum does not depend on its order.
API_OWNER = "api:"  # of all requests to the gateway's API, which may be very many

# Whether the cost covers the tokens. "own" is by the user's prices, and is never stored.
Priced = Literal["yes", "partly", "no", "own"]


class Amounts(NamedTuple):
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    calls: int = 0
    nanos: int = 0

    def tokens(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write

    def less(self, other: "Amounts") -> "Amounts":
        return Amounts(*(own - theirs for own, theirs in zip(self, other, strict=True)))


def total(parts: Iterable[Amounts]) -> Amounts:
    return Amounts(*map(sum, zip(*parts, strict=True)))


class Spend(NamedTuple):
    """What one conversation or job has spent on one model in one day."""

    day: str  # local, as 2027-01-31
    profile: str
    project: str  # its path, or ""
    owner: str  # the id of a conversation's first session; "" for a job
    job: str  # its id, or ""
    model: str
    priced: Priced
    is_gone: bool  # Hermes no longer has the session
    amounts: Amounts


class Split(NamedTuple):
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


class Cost(NamedTuple):
    tokens: int = 0
    usd: float | None = 0  # None if none of it has a price
    partial: bool = False  # only some of it has one
    own_prices: bool = False
    split: Split = Split()

    def rank(self) -> tuple[float, int]:
        """Return a key that sorts the costliest first, and then what has no price by its tokens."""
        return -(self.usd or 0), -self.tokens


class Price(NamedTuple):
    """Dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float


Prices = Mapping[str, Price]  # by the model's name, casefolded


def with_own_price(spend: Spend, prices: Prices) -> Spend:
    """Return the spend at the user's price, if Hermes has none and has counted its tokens."""
    price = prices.get(spend.model.casefold()) if spend.priced == "no" else None
    if price is None or not spend.amounts.tokens():
        return spend
    millionths = sum(count * dollars for count, dollars in zip(spend.amounts, price, strict=False))
    return spend._replace(priced="own", amounts=spend.amounts._replace(nanos=round(millionths * NANOS / 1e6)))


def summed(spends: Iterable[Spend]) -> Cost:
    spends = list(spends)
    amounts = total(spend.amounts for spend in spends)
    kinds = {spend.priced for spend in spends}
    is_unknown = kinds == {"no"}
    return Cost(
        tokens=amounts.tokens(),
        usd=None if is_unknown else round(amounts.nanos / NANOS, 6),
        partial=not is_unknown and not kinds.isdisjoint(("no", "partly")),
        split=Split(*amounts[:4]),
        own_prices="own" in kinds,
    )


def summed_by(key: Callable[[Spend], K], spends: Iterable[Spend]) -> dict[K, Cost]:
    """Return the cost of each group of the spends, the costliest first."""
    groups: dict[K, list[Spend]] = {}
    for spend in spends:
        groups.setdefault(key(spend), []).append(spend)
    costs = {name: summed(group) for name, group in groups.items()}
    return dict(sorted(costs.items(), key=lambda pair: (pair[1].rank(), str(pair[0]))))
