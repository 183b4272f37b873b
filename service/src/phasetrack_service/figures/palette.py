"""Colours for phases. Hue goes once round the wheel along the cycle, so that the order shows at a glance."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from phasetrack.types import Phase

from .figure import FAINT, Spec

Moves: TypeAlias = Mapping[tuple[int, int], float]
"""How common each move from one phase to another is."""

_MOST_COLOURS = 256
# From Oklab, in which equal steps of hue look equal, to linear sRGB.
_LAB_TO_CONES = np.array([[1, 0.39634, 0.21580], [1, -0.10556, -0.06385], [1, -0.08948, -1.29149]])
_CONES_TO_RGB = np.array(
    [[4.07674, -3.30771, 0.23097], [-1.26844, 2.60976, -0.34132], [-0.00420, -0.70342, 1.70761]]
)


class Palette:
    """A colour for each phase, in the order of the cycle. Any other id, -1 included, is grey.

    Phases that the map has dropped go round the wheel by themselves, and are paler.
    """

    def __init__(self, ids: Iterable[int], moves: Moves, dropped: Iterable[int] = ()) -> None:
        self.colours: dict[int, str] = {}
        for group, lightness, chroma in ((ids, 0.69, 0.15), (dropped, 0.82, 0.07)):
            order = _along_the_cycle(group, moves)
            self.colours |= zip(order, _wheel(len(order), lightness, chroma), strict=True)

    @classmethod
    def of_map(cls, phases: Sequence[Phase]) -> Self:
        moves = {(phase.id, to.phase): to.probability for phase in phases for to in phase.successors}
        return cls((phase.id for phase in phases), moves)

    @classmethod
    def of_stream(cls, phase: NDArray[np.int64], phases: Sequence[Phase]) -> Self:
        """For a long run of answers, which also holds phases that the map has since dropped."""
        visits = phase[np.diff(phase, prepend=-1) != 0]
        seen, index, counts = np.unique(visits[visits >= 0], return_inverse=True, return_counts=True)
        pairs, times = np.unique(index[:-1] * len(seen) + index[1:], return_counts=True)
        often = np.argsort(-times)[: 16 * _MOST_COLOURS]
        ends = seen[np.column_stack(np.divmod(pairs[often], max(len(seen), 1)))].tolist()
        moves = {(a, b): count for (a, b), count in zip(ends, times[often].tolist(), strict=True)}
        listed = {each.id for each in phases}
        return cls(listed, moves, {*seen[np.argsort(-counts)[:_MOST_COLOURS]].tolist()} - listed)

    def __getitem__(self, phase: int) -> str:
        return self.colours.get(phase, FAINT)

    def sort(self, phases: Sequence[Phase]) -> list[Phase]:
        order = list(self.colours)
        return sorted(phases, key=lambda phase: order.index(phase.id))

    def encoding(self) -> Spec:
        """Colour by the field `phase`."""
        scale = {"domain": [-1, *self.colours], "range": [FAINT, *self.colours.values()]}
        listed = {"test": {"field": "phase", "oneOf": scale["domain"]}}
        coloured = {"field": "phase", "type": "nominal", "scale": scale, "legend": None}
        return {"condition": listed | coloured, "value": FAINT}


def _along_the_cycle(ids: Iterable[int], moves: Moves) -> list[int]:
    """Join phases into chains, the commonest move first. The chain with the oldest phase leads."""
    chains = {phase: [phase] for phase in ids}
    for source, target in sorted(moves, key=lambda move: -moves[move]):
        before, after = chains.get(source), chains.get(target)
        if before and after and before is not after and (before[-1], after[0]) == (source, target):
            before += after
            chains |= dict.fromkeys(after, before)
    order = list(dict.fromkeys(phase for oldest in sorted(chains) for phase in chains[oldest]))
    # Starting at the oldest phase keeps a live page's colours still when the weakest link moves.
    start = order.index(min(order)) if order else 0
    return order[start:] + order[:start]


def _wheel(count: int, lightness: float, chroma: float) -> list[str]:
    """Where hues crowd, neighbours also differ in lightness."""
    place = np.arange(count)
    hue = 4.4 - 2 * np.pi * place / max(count, 1)
    stripe = (0.04 if count > 8 else 0.0) * (-1) ** place
    lab = np.array([lightness - stripe, chroma * np.cos(hue), chroma * np.sin(hue)])
    rgb = np.clip(_CONES_TO_RGB @ (_LAB_TO_CONES @ lab) ** 3, 0, 1) ** (1 / 2.2)
    return ["#" + bytes(colour).hex() for colour in np.rint(255 * rgb.T).astype(np.uint8).tolist()]
