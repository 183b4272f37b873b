"""Draw the picture in docs/trace.md from an hourly load curve and a dishwasher's minutes.

python -m tests.benchmarks.trace_picture LOAD.csv DISHWASHER.csv docs/images/trace.png
"""

import sys

import numpy as np

from phasetrack_service import Tracker
from phasetrack_service.figures.figure import FAINT, Figure, number, table

from .accuracy import read
from .measures import start_times

WIDTH, HEIGHT = 640, 120


def panel(title, subtitle, x, y, axes, width=WIDTH, colours=None, scheme="sinebow"):
    """A line, with a coloured point for each entry if there are colours."""
    place = {
        "x": number("x", axes[0], scale={"nice": False}),
        "y": number("y", axes[1], scale={"zero": False}),
    }
    layers = [{"mark": {"type": "line", **({} if colours is None else {"color": FAINT})}, "encoding": place}]
    if colours is not None:
        colour = {"field": "colour", "type": "nominal", "scale": {"scheme": scheme}, "legend": None}
        mark = {"type": "circle", "opacity": 1, "size": 22}
        layers.append({"mark": mark, "encoding": {**place, "color": colour}})
    return {
        "title": {"text": title, "subtitle": subtitle},
        "data": table(x=x, y=y, colour=0 if colours is None else colours),
        "layer": layers,
        "width": width,
        "height": HEIGHT,
    }


def ring_panels(values):
    tracker, lags = Tracker(), np.arange(1, 181)
    places, template = tracker.observe(values).position, tracker.weights()["input"]
    mismatch = [np.abs(values[lag:] - values[:-lag]).mean() for lag in lags]
    cells, shown = np.arange(len(template)), slice(-240, None)
    dips = "It dips at a day, and at a week"
    first = panel("1. The trace against itself", dips, lags, mismatch, ("lag, hours", "mismatch"), 340)
    each = "Each cell learns a typical value"
    second = panel("2. A ring of one period", each, cells, template, ("cell", "load"), 240, cells)
    kept = "Colours are phases. The clock runs on through the weekend"
    days = np.arange(240) / 24
    third = panel("3. The likeliest cell", kept, days, values[shown], ("days", "load"), colours=places[shown])
    return [{"hconcat": [first, second], "resolve": {"scale": {"color": "independent"}}}, third]


def levels_panel(values):
    start = start_times(values)[-5]
    shown = slice(start - 20, start + 140)
    phases = Tracker().observe(values).phase[shown]
    title, subtitle = (
        "With no clock: a level at a stage",
        'A dishwasher. Its pause and "off" are different phases',
    )
    minutes = np.arange(-20, 140)
    return panel(title, subtitle, minutes, values[shown], ("minutes", "watts"), WIDTH, phases, "tableau20")


if __name__ == "__main__":
    load, dishwasher, output = sys.argv[1:]
    panels = [*ring_panels(read(load)[1][:2400]), levels_panel(read(dishwasher)[1])]
    Figure({"vconcat": panels, "spacing": 24, "resolve": {"scale": {"color": "independent"}}}).save(output)
