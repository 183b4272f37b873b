"""What `trace` keeps: one record for the map and, as its weights, one block for each channel."""

import numpy as np

from ..base import MAX_CHANNELS
from ..envelope import ENVELOPES
from ..layout import Layout, counter, fixed, flag, integer, real
from .rows import UNITS, single

LAGS = 1536
"""The trace is compared with itself at every lag below this."""

BLOCK = 16
"""Readings are compared this many at a time, so that most steps leave `mismatch` out of the cache."""

KEPT, SLACK = 1792, 256
"""The trace holds `KEPT` readings, newest first, and slides back in its array every `SLACK`."""

ROUTED = 12
"""The first so many levels can be split by what came before them."""

TERMS = 12
"""Of the forecast."""

CHANNEL = Layout(
    # The ring.
    template=single(UNITS),  # each cell's typical value
    preceding=single(UNITS),  # that of the cell before it
    scatter=single(UNITS),  # how far readings stray in each cell
    usual=single(),  # and over all cells
    carry=single(2),  # moments for the regression of a departure from the template on the last one
    gathered=single(),  # the sum of the readings in this cell; their mean while the ring turns
    present=single(),  # their number
    last=single(),  # the mean in the cell before
    # The ring's rival: the same description of the channel, with a single cell.
    plain_mean=single(),
    plain_scatter=single(),
    plain_carry=single(2),
    spread=single(),  # the usual distance from `plain_mean`
    recent_mean=single(),
    recent_spread=single(),
    # The forecast.
    echoes=single(2),  # the shares of a departure from the template that return a lap and a week later
    terms=single(TERMS),
    gains=single(TERMS),
    energy=single(),  # the running mean of the terms' squares
    error=single(),  # and of the forecast's error
    forecast=single(),
    span=single(),  # of the channel's range
    # The levels.
    noise=single(),  # the standard deviation within a level
    residue=single(),  # the last reading, less its nearest level
    spare=single(3),  # so that every row starts on a cache line
    level=single(UNITS),
    trace=single(KEPT + SLACK),
)

MEMORY = Layout(
    head=integer(0, SLACK),  # where the newest reading is in the trace
    compared=integer(-BLOCK, 2**62),  # readings behind `mismatch`
    candidate=real(),  # the period that `mismatch` suggests, or 0
    steady=counter(),  # readings for which it has done so
    long_lag=integer(0, LAGS - 1),  # the multiple of the ring's period that matches best, or 0
    centre=real(),  # the mean of the first channel
    activity=real(2),  # the mean and the mean square of a block's distance from it
    fresh=flag(),  # a reading has come since the last comparison
    mismatch=single(LAGS),
)

RING = Layout(
    cells=integer(0, UNITS),  # 0 while there is no ring
    cell=integer(0, UNITS - 1),  # the likeliest, when the ring last turned
    anchor=integer(0, UNITS - 1),  # where it would be, had it kept time since it was last sure
    period=real(),  # in readings
    progress=real(),  # through the present cell, up to `period`
    turns=counter(),  # that it has learned from
    still=counter(),  # turns since the stream last moved
    failing=counter(),  # turns for which the strain has been far above the usual
    unsupported=counter(),  # readings for which the trace has shown no cycle
    confidence=real(),
    error=real(),  # the distance of the last cell's readings from what the ring expected, in spans
    strain=real(),  # its recent mean
    usual_strain=real(),
    slips=real(),  # how often a turn goes wrong by one cell
    jumps=real(),  # and by more
    strangeness=real(),  # the recent error, in usual errors
    lost=real(),
    fitting=single(2 + UNITS),  # each part of the belief starts with a copy of its last cells
    astray=single(1 + UNITS),
    visits=single(UNITS),
    known=flag(),
    idle=flag(),  # the stream has stopped; the ring keeps time and learns nothing
    broken=flag(),
    relaid=flag(),  # it replaced a ring of about the same period
)

LENGTH = Layout(count=counter(), mean=real(), deviation=real(), regular=flag())
"""Of something timed. The deviation is a share of the mean."""

STOPWATCH = Layout(
    age=counter(),  # readings since the last start
    rested=counter(),  # readings since the last high one
    rest=real(),  # the typical rest before a start
    span=real(),  # of the range when timing began
    between=real(),  # the share of readings that are neither low nor high
    interval=LENGTH,  # from start to start
    run=LENGTH,  # from a start to the rest that follows
)

LEVELS = Layout(
    crowding=real(),  # widens every unit, when 64 are too few
    age=counter(),  # readings that they have learned from
    moves=real(),  # the share of them that changed level
    between=real(),  # and that lay in the middle third between two
    unit=integer(-1, UNITS - 1),  # the likeliest level
    sure=integer(-1, UNITS - 1),  # the last one that was beyond doubt
    before=integer(-1, UNITS - 1),  # and the one before that
    stayed=counter(),  # readings since it became so
    dwell=real(),  # the running upper quartile of a whole stay
    belief=single(UNITS),
    scatter=single(UNITS),  # the mean squared distance of a unit's readings, in widths
    reported=flag(UNITS),
    routes=integer(0, 255, (ROUTED, ROUTED, ROUTED), np.uint8),
    branch=integer(0, UNITS - 1, (ROUTED, ROUTED), np.uint8),
    stage=single(UNITS),
    visits=single(UNITS),  # 0 for a free unit
    used=counter(UNITS),  # the step at which each last won
)

STATE = Layout(
    channels=fixed(np.int64),
    steps=counter(),
    learned=counter(),  # steps that it has learned from
    free=flag(),  # the cycle keeps its own time, so the levels serve and not a ring
    disputed=counter(),  # readings for which the evidence has been against `free`
    # Inside the model a reading is (value - origin) / unit. Both stay fixed once the channel has moved.
    origin=real(MAX_CHANNELS),
    unit=real(MAX_CHANNELS),
    ranges=ENVELOPES,
    stopwatch=STOPWATCH,
    ring=RING,
    levels=LEVELS,
    memory=MEMORY,
)
