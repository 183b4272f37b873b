"""A map's whole state as one block of memory: the tracker's record, the model's, then its weights.

One block means one address, so a single kernel call can step thousands of maps, and a copy is exact.
"""

import ctypes
import struct
import zlib
from functools import cache

import numpy as np
from numpy.typing import NDArray

from phasetrack.errors import InvalidInputError, LimitError
from phasetrack.times import SECOND
from phasetrack.types import Settings

from ..models import MODELS
from ..models.base import MAX_CHANNELS, VERDICT, Weights
from ..models.layout import Layout, Record, counter, fixed, flag, integer, real
from .change import DETECTOR
from .chi import PAIRS, WINDOW
from .clock import CLOCK, NO_TIME, moment
from .phases import BOOK, start_book
from .register import REGISTER
from .scaling import SCALE, start_scale
from .zones import zone_table

MAX_BYTES = 24 << 20
RECENT, CHANGES = 192, 32
_LINE = 64  # the processor's cache line

TRACKER = Layout(
    model=fixed(np.int64),  # see `model_key`
    channels=fixed(np.int64),
    dimensions=fixed(np.int64),  # along which χ cuts; 0 for a map with no order
    weights=fixed(np.int64),
    cumulative=fixed(np.bool_),
    label_hours=fixed(np.bool_),
    learning=flag(),
    started=flag(),  # a value has been seen, so there is a forecast
    readings=counter(),
    skipped=counter(),
    steps=counter(),  # readings, and the steps between them that filled gaps
    surprise=real(),
    change_count=counter(),
    verdict=VERDICT,
    clock=CLOCK,
    scale=SCALE,
    detector=DETECTOR,
    register=REGISTER,
    holding=flag(MAX_CHANNELS),
    held=real(MAX_CHANNELS),
    book=BOOK,
    pairs=PAIRS,
    recent=Layout(
        value=real(RECENT, np.float32),
        missing=flag(RECENT),
        phase=integer(-1, 2**31 - 1, RECENT, np.int32),
        position=real((RECENT, 2), np.float32),
    ),
    changes=Layout(reading=counter(CHANGES), time=moment(CHANGES), ratio=real(CHANGES)),
)

# Two fields are used so often that they are reached directly, ten times sooner than through a record.
_INTEGER = struct.Struct("<q")
_READINGS, _ZONE = TRACKER.offset("readings"), TRACKER.offset("clock") + CLOCK.offset("zone")


def model_key(model: str) -> int:
    return zlib.crc32(model.encode())


@cache
def head_layout(model: str) -> Layout:
    return Layout(tracker=TRACKER, model=MODELS[model].state)


def weights_offset(model: str) -> int:
    return -(-head_layout(model).dtype.itemsize // _LINE) * _LINE


def size_of(settings: Settings, channels: int) -> int:
    model = MODELS[settings.model]
    if not 1 <= channels <= model.max_channels:
        raise InvalidInputError(f"{model.name} takes at most {model.max_channels} channel(s), not {channels}")
    size = weights_offset(model.name) + 4 * model.size(settings.parameters, channels)
    if size > MAX_BYTES:
        raise LimitError(f"these settings make a map of {size:,} bytes; the limit is {MAX_BYTES:,}")
    return size


class State:
    __slots__ = ("address", "memory", "readings", "settings")

    def __init__(self, settings: Settings, channels: int, content: bytes | memoryview | None = None) -> None:
        """A new state, or a copy of `content`."""
        size = size_of(settings, channels)
        block = (np.zeros if content is None else np.empty)(size + _LINE, np.uint8)
        address = block.ctypes.data
        start = -address % _LINE
        self.settings = settings
        self.memory: NDArray[np.uint8] = block[start : start + size]
        self.address: int = address + start
        self.readings = ctypes.c_int64.from_address(self.address + _READINGS)
        """The same count as `tracker.readings`, and far quicker to read."""
        if content is None:
            self._start(channels)
        else:
            self.memory[:] = np.frombuffer(content, np.uint8)
        zone = zone_table(settings.timezone).ctypes.data if settings.timezone else 0
        _INTEGER.pack_into(self.memory.data, _ZONE, zone)

    @property
    def head(self) -> Record:
        return np.frombuffer(self.memory, head_layout(self.settings.model).dtype, 1)[0]

    @property
    def tracker(self) -> Record:
        return np.frombuffer(self.memory, TRACKER.dtype, 1)[0]

    @property
    def weights(self) -> Weights:
        return self.memory[weights_offset(self.settings.model) :].view(np.float32)

    def _start(self, channels: int) -> None:
        settings, model, tracker = self.settings, MODELS[self.settings.model], self.tracker
        tracker.model, tracker.dimensions, tracker.weights = (
            model_key(model.name),
            model.cut_axes,
            len(self.weights),
        )
        tracker.channels, tracker.cumulative = channels, settings.cumulative
        tracker.label_hours, tracker.learning = settings.label_hours, True
        tracker.verdict.slot, tracker.pairs.stride = -1, WINDOW
        clock = tracker.clock
        clock.last = clock.before_leap = NO_TIME
        clock.on_change, clock.declared = settings.on_change, settings.interval is not None
        clock.interval = round((settings.interval or 0) * SECOND)
        start_scale(tracker.scale, settings.value_range, model.raw)
        start_book(tracker.book)
        model.start(self.head.model, self.weights, settings.parameters, channels, settings.seed)

    def dump(self) -> tuple[memoryview | bytes, ...]:
        """The state in pieces, less the one address that it holds. They are not copies."""
        data = self.memory.data
        return data[:_ZONE], _INTEGER.pack(0), data[_ZONE + _INTEGER.size :]

    def fault(self, channels: int, labels: int) -> str | None:
        """What would make this state unsafe for a kernel, if anything."""
        name, tracker = self.settings.model, self.tracker
        if field := head_layout(name).fault(self.head, State(self.settings, channels).head):
            return f"{field} is out of bounds"
        if max(tracker.book.name.max(), tracker.pairs.label[: tracker.pairs.count].max(initial=-1)) >= labels:
            return "it uses a label that it does not list"
        if not np.isfinite(self.weights).all() or not MODELS[name].sound(self.head.model, self.weights):
            return "its weights or its model's state are impossible"
        return None
