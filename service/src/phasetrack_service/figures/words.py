"""Numbers as people read them. Whatever is not known is the empty string."""

from math import isnan

_UNITS = (("days", 86_400), ("h", 3600), ("min", 60))


def amount(value: float | None, digits: int = 4) -> str:
    if value is None or isnan(value):
        return ""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.{digits}g}"


def span(steps: float | None, interval: float | None) -> str:
    """How long some steps last, given the seconds in one."""
    if steps is None:
        return ""
    if not interval:
        text = amount(round(steps, 1 if steps < 10 else 0))
        return "1 step" if text == "1" else f"{text} steps"
    seconds = steps * interval
    unit, size = next((each for each in _UNITS if seconds >= each[1] * (1 + (each[0] == "days"))), ("s", 1))
    return f"{amount(seconds / size, 2 if seconds < 99 * size else 3)} {unit}"
