"""The path of a reading: clock, register, scale, model, then surprise, phases, labels and the answer."""

from collections.abc import Callable
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from phasetrack.observations import CHANGE, CONFIDENCE, FORECAST, LABEL, PHASE, POSITION, SKIPPED, SURPRISE
from phasetrack.times import HOUR

from ..models import MODELS
from ..models.base import MAX_CHANNELS, Reading
from ..models.jit import array_at, inlined, kernel, on_stack
from ..models.layout import Record
from .change import assess
from .chi import add_pair, extend_curve
from .clock import CLOCK, NO_TIME, SKIP, tick
from .phases import current_name, current_phase, enter, teach_name
from .register import difference
from .scaling import to_model, to_stream
from .state import CHANGES, RECENT, TRACKER, head_layout, model_key, weights_offset
from .zones import offset_at

Integers: TypeAlias = NDArray[np.int64]
Table: TypeAlias = NDArray[np.float64]
Advance: TypeAlias = Callable[[Integers, Table, Integers, bool, NDArray[np.int32], Table, int, int], None]

_TRACKER, _CLOCK = TRACKER.dtype, CLOCK.dtype


@inlined
def tracker_at(address: int) -> Record:
    return array_at(address, (1,), _TRACKER)[0]


@cache
def advance_for(model: str) -> Advance:
    """The kernel for one model, so that a process compiles only the models that it uses."""
    step, head, offset, key = (
        MODELS[model].step,
        head_layout(model).dtype,
        weights_offset(model),
        model_key(model),
    )

    def advance(
        addresses: Integers,
        values: Table,
        times: Integers,
        local: bool,
        codes: NDArray[np.int32],
        table: Table,
        start: int,
        stop: int,
    ) -> None:
        """Apply readings `start` to `stop`, to one map or each to its own. Other models' are left."""
        channels = values.shape[1]
        scratch = on_stack((2, MAX_CHANNELS), np.float64)
        reading, scaled = scratch[0, :channels], scratch[1, :channels]
        for i in range(start, stop):
            address = addresses[i if len(addresses) > 1 else 0]
            state = array_at(address, (1,), head)[0]
            tracker = state.tracker
            if tracker.model != key:
                continue
            weights = array_at(address + offset, (tracker.weights,), np.float32)
            steps = tick(tracker.clock, times[i] if len(times) else NO_TIME, local)
            changes, learn = tracker.change_count, tracker.learning != 0
            for to_come in range(steps - 1, -1, -1):
                _prepare(tracker, values[i], to_come > 0, reading, scaled)
                step(state.model, weights, scaled, learn, tracker.verdict)
                _record(tracker, reading)
            _answer(tracker, steps, tracker.change_count != changes, table, i)
            if steps == SKIP:
                tracker.skipped += 1
            else:
                _accept(tracker, values[i], codes[i] if len(codes) else -1)

    advance.__qualname__ = f"advance_{model}"  # names the cache file and the compiled symbol
    return kernel(advance)


@inlined
def _prepare(tracker: Record, value: Reading, filling: bool, reading: Reading, scaled: Reading) -> None:
    """Make a step's reading, in the stream's units and the model's, and weigh it against the forecast."""
    for k in range(len(value)):
        reading[k] = value[k] if not filling else tracker.held[k] if tracker.holding[k] else np.nan
    if tracker.cumulative:
        for k in range(len(value)):
            scaled[k] = to_stream(tracker.scale, k, tracker.verdict.forecast[k])
        difference(tracker.register, reading, scaled)
    to_model(tracker.scale, reading, tracker.learning != 0, scaled)
    tracker.surprise, size = assess(tracker.detector, tracker.scale, reading, tracker.verdict)
    if size > 0:
        k, changes = tracker.change_count % CHANGES, tracker.changes
        changes.reading[k], changes.time[k], changes.ratio[k] = tracker.readings, tracker.clock.last, size
        tracker.change_count += 1


@inlined
def _record(tracker: Record, reading: Reading) -> None:
    present = False
    for value in reading:
        present |= not np.isnan(value)
    tracker.started |= present
    enter(tracker.book, tracker.verdict, reading, present and tracker.learning != 0)
    k, recent = tracker.steps % RECENT, tracker.recent
    recent.missing[k] = np.isnan(reading[0])
    recent.value[k] = 0.0 if np.isnan(reading[0]) else reading[0]
    recent.phase[k] = min(current_phase(tracker.book), 2**31 - 1)
    recent.position[k, 0], recent.position[k, 1] = tracker.verdict.position[0], tracker.verdict.position[1]
    tracker.steps += 1


@inlined
def _answer(tracker: Record, steps: int, changed: bool, table: Table, i: int) -> None:
    verdict = tracker.verdict
    table[POSITION, i] = verdict.position[0]
    table[POSITION + 1, i] = verdict.position[1] if tracker.dimensions == 2 else np.nan
    table[PHASE, i], table[LABEL, i] = current_phase(tracker.book), current_name(tracker.book)
    table[CONFIDENCE, i] = verdict.confidence
    table[SURPRISE, i] = tracker.surprise if steps > 0 else 0.0
    table[CHANGE, i], table[SKIPPED, i] = changed, steps == SKIP
    for k in range(len(table) - FORECAST):
        table[FORECAST + k, i] = next_reading(tracker, k)


@inlined
def next_reading(tracker: Record, channel: int) -> float:
    if not tracker.started:
        return np.nan
    forecast = to_stream(tracker.scale, channel, tracker.verdict.forecast[channel])
    return tracker.register.level[channel] + max(forecast, 0.0) if tracker.cumulative else forecast


@inlined
def _accept(tracker: Record, value: Reading, code: int) -> None:
    """Count the reading. Its label comes after the answer, so that no answer has seen its own label."""
    tracker.readings += 1
    clock = tracker.clock
    if clock.on_change:
        for k in range(len(value)):
            tracker.holding[k] = not np.isnan(value[k])
            tracker.held[k] = value[k] if tracker.holding[k] else 0.0
    if tracker.label_hours:
        code = (clock.last + offset_at(clock.zone, clock.last)) // HOUR % 24
    if code >= 0:
        if add_pair(tracker.pairs, tracker.verdict.position, code, current_name(tracker.book) != code):
            extend_curve(tracker.pairs, tracker.dimensions, tracker.readings)
        teach_name(tracker.book, code)


@kernel
def rehearse(addresses: Integers, times: Integers, local: bool, clocks: Record, steps: Integers) -> None:
    """Count the steps that each reading will take, and change nothing. `clocks` is room for one a map."""
    for k in range(len(addresses)):
        clocks[k] = tracker_at(addresses[k]).clock
    for i in range(len(times)):
        steps[i] = max(1, tick(tracker_at(addresses[i if len(addresses) > 1 else 0]).clock, times[i], local))
    for k in range(len(addresses)):
        tracker_at(addresses[k]).clock = clocks[k]


@kernel
def count_steps(address: int, times: Integers, local: bool) -> int:
    """The sum of what `rehearse` would give for one map. It needs no arrays, so a short call is quick."""
    clocks, steps = on_stack((1,), _CLOCK), 0
    clocks[0] = tracker_at(address).clock
    for time in times:
        steps += max(1, tick(clocks[0], time, local))
    return steps
