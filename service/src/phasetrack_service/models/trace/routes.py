"""States that share a level: the way up and the way down are two phases if they lead to different places.

`routes[level, source, target]` counts the passages through a level. `branch[level, source]` is the unit
that stands for the level when it is entered from that source, or 0 for the level's own.
"""

import numpy as np

from ..jit import inner
from ..layout import Record
from .rows import Channels
from .state import ROUTED
from .stopwatch import STAGES
from .units import claim, touch

_BRANCH = STAGES + 1  # the stage of a branch: no reading is matched with it
_SURE = 0.985  # a belief that makes a visit count
_USUAL = 0.12  # the least share of a level's passages that deserves a phase
_MARGIN = 0.3  # chances of a target that differ by no more than this are alike
_PROOF = 9  # the square of a z-score


@inner
def follow_route(state: Record, channels: Channels, unit: int, confidence: float, learn: bool) -> int:
    """The unit that stands for a level, given the level before it."""
    levels = state.levels
    source = levels.before if unit == levels.sure else levels.sure
    levels.stayed += 1
    if unit != levels.sure and confidence > _SURE:
        if learn and min(levels.before, levels.sure) >= 0 and max(levels.before, levels.sure, unit) < ROUTED:
            _count(levels.routes[levels.sure], levels.before, unit)
            _regroup(state, levels.sure, levels.before)
        if learn:  # by a bounded factor, so that one long stay before a change does not hide the change
            levels.dwell = max(levels.dwell, 8) * (1.33 if levels.stayed > levels.dwell else 0.91)
        levels.before, levels.sure, levels.stayed = levels.sure, unit, 0
    if not (0 <= source < ROUTED and unit < ROUTED and levels.branch[unit, source]):
        return unit
    branch = np.int64(levels.branch[unit, source])
    if learn:
        touch(state, int(branch))
        for k in range(len(channels)):
            channels[k].level[branch] = channels[k].level[unit]
    return int(branch)


@inner
def _count(routes: Record, source: int, target: int) -> None:
    if routes[source, target] == 255:
        for a in range(ROUTED):
            for b in range(ROUTED):
                routes[a, b] //= 2
    routes[source, target] += 1


@inner
def _regroup(state: Record, level: int, source: int) -> None:
    """A source joins others that lead its way, or starts a branch if its fellows lead elsewhere."""
    routes, branches = state.levels.routes[level], state.levels.branch[level]
    for branch in branches:
        if 0 <= _contrast(routes, branches, source, branch) < 1:
            branches[source] = branch
            return
    if _contrast(routes, branches, source, branches[source]) > _PROOF:
        branches[source] = max(claim(state, _BRANCH, False), 0)


@inner
def _contrast(routes: Record, branches: Record, source: int, branch: int) -> float:
    """How surely a source and the others of a branch lead to different places; -1 if either is rare."""
    own = others = every = 0.0
    for a in range(ROUTED):
        passages = 0
        for target in range(ROUTED):
            passages += routes[a, target]
        every += passages
        own += passages * (a == source)
        others += passages * (a != source and branches[a] == branch)
    if min(own, others) <= _USUAL * every:
        return -1.0
    most = 0.0
    for target in range(ROUTED):
        ours, theirs = float(routes[source, target]), 0.0
        for a in range(ROUTED):
            theirs += routes[a, target] * (a != source and branches[a] == branch)
        gap, pooled = abs(ours / own - theirs / others) - _MARGIN, (ours + theirs) / (own + others)
        if gap > 0:
            most = max(most, gap * gap / (pooled * (1 - pooled) * (1 / own + 1 / others)))
    return most
