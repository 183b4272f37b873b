"""What a map says about itself."""

from datetime import datetime, timedelta
from typing import Literal, TypeAlias, TypedDict

import msgspec

Label: TypeAlias = int | str

State: TypeAlias = Literal["new", "unknown", "tracking", "stale", "damaged"]


class Options(TypedDict, total=False):
    """The settings that a caller may give. `Settings` says what each means."""

    model: str | None
    seed: int | None
    value_range: tuple[float, float] | None
    parameters: dict[str, float] | None
    timezone: str | None
    label_hours: bool | None
    interval: float | timedelta | None
    on_change: bool | None
    cumulative: bool | None
    stale_after: float | timedelta | None


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A map's settings. Only `stale_after` can change once the map exists."""

    model: str
    seed: int = 0
    value_range: tuple[float, float] | None = None
    """The lowest and highest reading to expect. Without it the map scales readings itself."""
    parameters: dict[str, float] = {}
    """The model's own, by name."""
    timezone: str | None = None
    """An IANA name. Timestamps without a zone are clock times there, or else UTC."""
    label_hours: bool = False
    """Label every reading with its hour of the day, so that the map has a χ."""
    interval: float | None = None
    """Seconds between readings. Without it the map takes the median of the latest."""
    on_change: bool = False
    """The sensor publishes only when its value changes, so a value holds until the next."""
    cumulative: bool = False
    """Readings are a register, such as kWh. The map follows its increase."""
    stale_after: float | None = None
    """Seconds of silence after which the stream is stale."""


class Status(msgspec.Struct, frozen=True, kw_only=True):
    """Where a map stands. Whatever is not known is None."""

    name: str = ""
    settings: Settings
    state: State
    learning: bool
    steps: int
    """Readings applied, missing ones included."""
    skipped: int
    """Readings left out as duplicates or late."""
    phase: int
    """-1 while warming up or unknown."""
    phase_count: int
    change_count: int
    label: Label | None = None
    confidence: float | None = None
    surprise: float | None = None
    steps_in_phase: int | None = None
    next_phase: int | None = None
    steps_until_next: float | None = None
    chi: float | None = None
    """The training error of decision stumps from position to label, over 100 labelled readings."""
    held_out_error: float | None = None
    """How often, of those 100, the phase's name was wrong before the label was seen."""
    forecast_skill: float | None = None
    """1 minus the forecast's recent error over that of repeating the last reading."""
    last_time: datetime | None = None
    """The latest timestamp, in UTC."""
    interval: float | None = None

    @property
    def stale(self) -> bool:
        return self.state == "stale"


class Successor(msgspec.Struct, frozen=True):
    phase: int
    probability: float


class Phase(msgspec.Struct, frozen=True, kw_only=True):
    id: int
    values: list[float]
    """The typical reading, for each channel. For a register, its typical increase in one step."""
    duration: float | None = None
    """In steps."""
    successors: list[Successor]
    """The likeliest first."""
    label: Label | None = None

    @property
    def value(self) -> float:
        return self.values[0]


class Change(msgspec.Struct, frozen=True, kw_only=True):
    """A lasting change of dynamics."""

    step: int
    """The reading at which it was detected, counted from 0."""
    time: datetime | None = None
    size: float
    """How far the stream's level, spread, period or fit moved, over the least that counts: 1 or more."""


class History(msgspec.Struct, frozen=True, kw_only=True):
    """A map's latest steps, oldest first, and its χ over its whole life."""

    values: list[float]
    """Of the first channel. NaN where the map coasted."""
    phases: list[int]
    positions: list[float]
    """One number a step, or two for a map with two dimensions."""
    chi_steps: list[int]
    chi: list[float]


class Description(msgspec.Struct, frozen=True, kw_only=True):
    status: Status
    phases: list[Phase]
    changes: list[Change]
    history: History
