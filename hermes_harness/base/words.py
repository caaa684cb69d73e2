"""Formats durations and costs for display."""

import time


def duration(seconds: float) -> str:
    for size, unit in ((86_400, "d"), (3600, "h"), (60, "m")):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{int(seconds)}s"


def cost(usd: float | None, partial: bool) -> str:
    if usd is None:
        return "cost unknown"
    cents = int(usd * 100 + 0.5)
    amount = "<$0.01" if usd > 0 and cents == 0 else f"${cents // 100}.{cents % 100:02}"
    return f"{amount} + unpriced" if partial else amount


def budget(usd: float | None, partial: bool, budget_usd: float) -> str:
    whole = cost(budget_usd, partial=False).removesuffix(".00")
    if usd is None:
        return f"Unknown share of the {whole} budget"
    percent = int(100 * usd / budget_usd + 1e-6)
    return f"{'At least ' if partial else ''}{percent}% of the {whole} budget"


def forecast(usd: float, partial: bool) -> str:
    return f"Heading for {'at least' if partial else 'about'} {cost(usd, partial=False)}"


def times(count: int) -> str:
    """Return "8 times", or nothing for once."""
    return f"{count} times" if count > 1 else ""


def retry(moment: float | None) -> str:
    return time.strftime("retry at %H:%M:%S", time.localtime(moment)) if moment else ""


def joined(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))


def countdown(seconds: float) -> str:
    whole = max(0, int(seconds + 0.5))
    return f"{whole // 60}:{whole % 60:02}" if whole < 3600 else duration(whole)
