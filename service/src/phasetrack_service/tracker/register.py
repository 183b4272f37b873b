"""A cumulative register, such as kWh, as its increase in each step."""

import numpy as np

from ..models.base import MAX_CHANNELS, Reading
from ..models.jit import inner
from ..models.layout import Layout, Record, counter, flag, real

REGISTER = Layout(
    last=real(MAX_CHANNELS),
    age=counter(MAX_CHANNELS),  # steps since `last` was read; 0 before the first reading
    dropped=flag(MAX_CHANNELS),
    before_drop=real(MAX_CHANNELS),
    level=real(MAX_CHANNELS),  # `last`, carried forward by the forecasts while readings are missing
)


@inner
def difference(register: Record, reading: Reading, expected: Reading) -> None:
    """Replace each level by its increase, spread evenly over the steps since it was last read.

    A drop is a reset or a rollover: that step is missing, and counting resumes from the new level.
    If the next level is back at the old one or above, the drop was a glitch and is forgotten.
    """
    for k in range(len(reading)):
        level, age = reading[k], register.age[k]
        if np.isnan(level):
            register.age[k] += age > 0
            register.level[k] += max(expected[k], 0.0)
            continue
        last = register.last[k]
        if register.dropped[k] and level >= register.before_drop[k]:
            last, age = register.before_drop[k], age + 1
        register.dropped[k] = age > 0 and level < last
        reading[k] = (level - last) / age if age > 0 and level >= last else np.nan
        register.before_drop[k] = last
        register.last[k] = register.level[k] = level
        register.age[k] = 1
