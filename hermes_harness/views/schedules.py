"""Puts a job's schedule into words. What it is not sure of stays as Hermes has it."""

import re

_DAYS = ("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat")
_NAMED_DAYS = {"0123456": "Daily", "12345": "Weekdays", "06": "Weekends"}
_MINUTE = "([0-5]?[0-9])"
_HOUR = "([01]?[0-9]|2[0-3])"


def in_words(schedule: str) -> str:
    """Return such as "Weekdays at 09:00" for `0 9 * * 1-5`, and "Every 2h" for `every 120m`."""
    text = " ".join(schedule.lower().split()).replace("* * * * *", "*/1 * * * *")
    if match := re.fullmatch("every ([1-9][0-9]{0,8})m", text):
        return _every(int(match[1]))
    # Cron starts its count afresh each hour and each day, so only these steps are even.
    if match := re.fullmatch(r"\*/([1-6]|10|12|15|20|30) \* \* \* \*", text):
        return _every(int(match[1]))
    if match := re.fullmatch(rf"{_MINUTE} \*(?:/([1-4]|6|8|12))? \* \* \*", text):
        every = _every(60 * int(match[2] or 1))
        return f"{every} at :{int(match[1]):02}" if int(match[1]) else every
    if match := re.fullmatch(rf"{_MINUTE} {_HOUR} (\S+) \* (\S+)", text):
        days = _days(match[3], match[4])
        return f"{days} at {int(match[2]):02}:{int(match[1]):02}" if days else schedule
    return schedule


def _every(minutes: int) -> str:
    days, hours = minutes // 1440, minutes // 60 % 24
    parts = [(days, "d"), (hours, "h"), (minutes % 60, "m")]
    return "Every " + " ".join(f"{count}{unit}" for count, unit in parts if count)


def _days(of_month: str, of_week: str) -> str | None:
    if of_month != "*":
        is_in_every_month = re.fullmatch("[1-9]|1[0-9]|2[0-8]", of_month)
        return f"Monthly on day {of_month}" if is_in_every_month and of_week == "*" else None
    for number, name in enumerate(_DAYS):
        of_week = of_week.replace(name.lower(), str(number))
    numbers: set[int] = set()
    for part in ("0-6" if of_week == "*" else of_week).split(","):
        match = re.fullmatch("([0-7])(?:-([0-7]))?", part)
        if match is None or (match[2] and match[2] <= match[1]):
            return None
        numbers |= {day % 7 for day in range(int(match[1]), int(match[2] or match[1]) + 1)}
    from_monday = [_DAYS[day % 7] for day in range(1, 8) if day % 7 in numbers]
    return _NAMED_DAYS.get("".join(map(str, sorted(numbers))), f"Every {', '.join(from_monday)}")
