"""Every map, in or out of memory, as a row of columns, so that fleet-wide work is NumPy's."""

from collections.abc import Sequence
from itertools import count
from typing import Any, TypeAlias

import numpy as np
import structlog
from numpy.typing import NDArray

from phasetrack.errors import DamagedMapError, NotFoundError
from phasetrack.types import Label, Settings, Status

from ..tracker.state import size_of
from ..tracker.stream import Stream
from ..tracker.summary import BLANK, SUMMARY, patience, states_of, status_of, summarise
from .records import Card, pack_settings, unpack_settings

Slots: TypeAlias = NDArray[np.intp]

_ROW = np.dtype(
    [
        ("live", bool),
        ("damaged", bool),
        ("has_snapshot", bool),
        ("channels", np.int8),
        ("nominal", np.int32),  # bytes with one channel and no labels
        ("resident", np.int64),  # bytes in memory; 0 if it is not
        ("position", np.int64),  # in the log, of the snapshot that the server started with
        ("patience", float),
        ("arrived", float),
        # Ticks: of the last use, the last change, and the changes that the store and the summary hold.
        ("used", np.int64),
        ("changed", np.int64),
        ("saved", np.int64),
        ("summarised", np.int64),
    ],
    align=True,
)

_log = structlog.get_logger()


class Fleet:
    def __init__(self) -> None:
        self.slots: dict[str, int] = {}
        self.names: list[str] = []
        self.settings: list[Settings] = []
        self.streams: list[Stream | None] = []
        self.labels: list[Label | None] = []
        self.damage: dict[int, str] = {}
        self.rows: NDArray[Any] = np.zeros(0, _ROW)
        self.summaries: NDArray[Any] = np.zeros(0, SUMMARY)
        self.resident_bytes = 0
        self._free: list[int] = []
        self._in_order: list[str] | None = None
        self.tick = count(1).__next__
        self._grow()

    def add(self, name: str, card: Card) -> None:
        if not self._free:
            self._grow()
        slot = self.slots[name] = self._free.pop()
        settings = unpack_settings(card.settings)
        self.names[slot], self.settings[slot], self.labels[slot] = name, settings, card.label
        fixed = True, False, card.has_snapshot, card.channels, size_of(settings, 1), 0, card.position
        self.rows[slot] = (*fixed, patience(settings), card.arrived, *(self.tick(),) * 4)
        self.summaries[slot] = np.frombuffer(card.summary, SUMMARY)[0]
        self._in_order = None
        if card.damage:
            self.set_aside(slot, card.damage)

    def _grow(self) -> None:
        size, more = len(self.rows), len(self.rows) // 2 + 64
        self.rows = np.concatenate([self.rows, np.zeros(more, _ROW)])
        self._stamps = self.rows["used"], self.rows["changed"], self.rows["arrived"]
        self.summaries = np.concatenate([self.summaries, BLANK.repeat(more)])
        for column in (self.names, self.settings, self.streams, self.labels):
            column.extend([None] * more)  # type: ignore[list-item]
        self._free = list(range(size + more - 1, size - 1, -1))

    def remove(self, name: str) -> None:
        slot = self.slots.pop(name)
        self.place(slot, None)
        self.rows[slot], self.summaries[slot] = np.zeros((), _ROW), BLANK[0]
        self.damage.pop(slot, None)
        self._free.append(slot)
        self._in_order = None

    def find(self, names: Sequence[str]) -> Slots:
        try:
            return np.fromiter(map(self.slots.__getitem__, names), np.intp, len(names))
        except KeyError as error:
            raise NotFoundError(f"there is no map named {error.args[0]!r:.220}") from None

    def in_order(self) -> list[str]:
        """The names, sorted. It is the same list until a map comes or goes."""
        if self._in_order is None:
            self._in_order = sorted(self.slots)
        return self._in_order

    def stamp(self, slots: Slots | int, time: float) -> None:
        """Note that maps took readings."""
        used, changed, arrived = self._stamps
        used[slots] = changed[slots] = self.tick()
        arrived[slots] = time

    def place(self, slot: int, stream: Stream | None) -> None:
        """Put a map in memory, note its new size, or take it out."""
        row, size = self.rows[slot], stream.nbytes if stream else 0
        self.resident_bytes += size - int(row["resident"])
        self.streams[slot], row["resident"] = stream, size
        if stream:
            row["channels"] = stream.channels

    def set_aside(self, slot: int, cause: str) -> None:
        _log.error("a damaged map is set aside", map=self.names[slot], cause=cause)
        self.place(slot, None)
        self.damage[slot], self.rows["damaged"][slot] = cause, True

    def check_sound(self, slots: Slots) -> None:
        if self.damage and (damaged := slots[self.rows["damaged"][slots]].tolist()):
            name, cause = self.names[damaged[0]], self.damage[damaged[0]]
            raise DamagedMapError(f"map {name!r} is set aside ({cause}); delete it, then import or create it")

    def outdated(self, slots: Slots) -> Slots:
        """Those whose summary is behind."""
        summarised, changed, resident = (self.rows[k][slots] for k in ("summarised", "changed", "resident"))
        return slots.compress((summarised != changed) & (resident > 0))

    def refresh(self, slots: Slots) -> None:
        """Bring summaries up to date. One taken while a kernel runs is redone, as the map changes after."""
        slots = self.outdated(slots)
        streams = [stream for slot in slots.tolist() if (stream := self.streams[slot])]
        self.summaries[slots] = summarise(np.array([stream.address for stream in streams], np.int64))
        self.rows["summarised"][slots] = self.rows["changed"][slots]
        for slot, stream, code in zip(
            slots.tolist(), streams, self.summaries["label"][slots].tolist(), strict=True
        ):
            self.labels[slot] = stream.label(code)

    def states(self, slots: Slots) -> NDArray[np.intp]:
        rows = self.rows[slots]
        return states_of(self.summaries[slots], rows["patience"], rows["arrived"], rows["damaged"])

    def statuses(self, slots: Slots) -> list[Status]:
        self.refresh(slots)
        return [
            status_of(self.summaries[slot], self.settings[slot], state, self.labels[slot], self.names[slot])
            for slot, state in zip(slots.tolist(), self.states(slots).tolist(), strict=True)
        ]

    def card(self, slot: int, position: int) -> Card:
        row = self.rows[slot]
        return Card(
            settings=pack_settings(self.settings[slot]),
            position=position,
            has_snapshot=bool(row["has_snapshot"] or row["resident"]),
            channels=int(row["channels"]),
            summary=self.summaries[slot].tobytes(),
            label=self.labels[slot],
            arrived=float(row["arrived"]),
            damage=self.damage.get(slot, ""),
        )


def new_card(settings: Settings, position: int) -> Card:
    """For a map with no reading yet. It needs no snapshot: its settings say everything."""
    return Card(pack_settings(settings), position, False, 1, BLANK.tobytes(), None, np.nan, "")


def card_of(stream: Stream, position: int, arrived: float) -> Card:
    summary = summarise(stream.addresses)
    settings, label = pack_settings(stream.settings), stream.label(summary["label"].item())
    return Card(settings, position, True, stream.channels, summary.tobytes(), label, arrived, "")
