"""What a user can say about a file where the file does not say it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """The reading options of `phasetrack track`. A column is given by its name or its number from 1."""

    value: tuple[str, ...] = ()
    time: tuple[str, ...] = ()
    no_time: bool = False
    label: str | None = None
    by: str | None = None
    where: tuple[str, ...] = ()
    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    time_format: str | None = None
    skip_bad: bool = False
    timezone: str | None = None
    cumulative: bool | None = None  # None: not declared either way
