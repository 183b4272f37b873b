"""A Vega-Lite spec in the project's theme, and the ways to draw it. None of them uses the network.

Specs are plain dictionaries, which cost a server next to nothing to build. Users' text goes in data or
in titles, never in an expression or a field's name.
"""

import os
from collections.abc import Sequence
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any, TypeAlias

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from phasetrack.errors import InvalidInputError

Spec: TypeAlias = dict[str, Any]

INK, MUTED, FAINT, ACCENT, ALARM = "#1f2933", "#616e7c", "#c9cfd6", "#2563a8", "#c62f3e"
FORMATS = ("png", "svg", "pdf")

_VEGA_LITE = "6.4"
_THEME: Spec = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "background": "white",
    "view": {"stroke": None},
    "mark": {"color": ACCENT},
    "text": {"color": INK},
    "title": {"anchor": "start", "color": INK, "fontSize": 13, "subtitleColor": MUTED},
    "axis": {
        "domainColor": FAINT,
        "gridColor": "#eef0f3",
        "labelColor": MUTED,
        "labelFontSize": 11,
        "labelOverlap": True,
        "labelSeparation": 6,
        "tickColor": FAINT,
        "titleColor": MUTED,
        "titleFontWeight": "normal",
    },
    "legend": {"labelColor": MUTED, "titleColor": MUTED, "titleFontWeight": "normal"},
}


class Figure:
    """A chart. A notebook shows it, and `spec` can be changed or given to any Vega-Lite tool."""

    def __init__(self, spec: Spec) -> None:
        self.spec = {"config": _THEME, **spec}

    def render(self, kind: str, scale: float = 2) -> bytes:
        """The picture in one of FORMATS. `scale` is a PNG's pixels to the point."""
        import vl_convert  # it holds a JavaScript engine, which a server that only builds specs does without

        spec = msgspec.json.encode(self.spec).decode()  # NaN becomes null, which Vega-Lite leaves out
        offline: dict[str, Any] = {"vl_version": _VEGA_LITE, "allowed_base_urls": []}
        match kind:
            case "png":
                return vl_convert.vegalite_to_png(spec, scale=scale, **offline)
            case "svg":
                return vl_convert.vegalite_to_svg(spec, **offline).encode()
            case "pdf":
                return vl_convert.vegalite_to_pdf(spec, **offline)
        raise InvalidInputError(f"a figure is saved as {', '.join(FORMATS)}, not as {kind!r}")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it in the format that the name ends with."""
        path = Path(path)
        path.write_bytes(self.render(path.suffix[1:].lower()))

    def _repr_png_(self) -> bytes:
        return self.render("png", scale=1.25)


def animate(specs: Sequence[Spec]) -> bytes:
    """A GIF with a frame for each spec, which rests on the last."""
    from PIL import Image

    pictures = (BytesIO(Figure(spec).render("png", scale=1.25)) for spec in specs)
    first, *rest = (Image.open(picture).convert("RGB").quantize(32) for picture in pictures)
    gif = BytesIO()
    first.save(gif, "GIF", save_all=True, append_images=rest, duration=[150] * len(rest) + [2000], loop=0)
    return gif.getvalue()


def table(**columns: ArrayLike) -> Spec:
    """A spec's `data`, from columns of one length. A single value stands for a whole column."""
    lists = [column.tolist() for column in np.broadcast_arrays(*map(np.atleast_1d, columns.values()))]
    return {"values": [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]}


def number(field: str, title: str | None = None, **more: Any) -> Spec:
    """An encoding of a quantitative field."""
    return {"field": field, "type": "quantitative", "title": title, **more}


@cache
def vega_script() -> str:
    """Vega, Vega-Lite and `vegaEmbed` as one script for a page. The first call takes about a second."""
    import vl_convert

    return vl_convert.javascript_bundle(vl_version=_VEGA_LITE)  # type: ignore[call-arg]
