"""Writing results as CSV, JSON Lines or Parquet."""

from collections.abc import Iterable
from typing import BinaryIO

import polars as pl
import polars.selectors as cs

_ISO = "%Y-%m-%dT%H:%M:%S%.f"


def write_results(frames: Iterable[pl.DataFrame], stream: BinaryIO, form: str) -> None:
    """Write frames of one schema. The text formats are flushed frame by frame."""
    if form == "parquet":
        _write_parquet(frames, stream)
        return
    for index, frame in enumerate(frames):
        frame = frame.with_columns(
            cs.datetime(time_zone=None).dt.to_string(_ISO),
            cs.datetime(time_zone="*").dt.to_string(_ISO + "%:z"),
        )
        if form == "csv":
            text = frame.with_columns(_inert(cs.string())).write_csv(include_header=index == 0)
        else:
            text = frame.write_ndjson()
        stream.write(text.encode())
        stream.flush()


def _inert(text: pl.Expr) -> pl.Expr:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    formula = text.str.contains(r"^\s*[-+=@＝＋－＠]") & ~text.str.contains(r"^[-+]?\d+(\.\d+)?$")
    return pl.when(formula).then(text.str.replace("^", "'")).otherwise(text)


def _write_parquet(frames: Iterable[pl.DataFrame], stream: BinaryIO) -> None:
    held: list[pl.DataFrame] = []
    try:
        held.extend(frames)
    finally:  # an interrupted run still leaves a whole file of what it answered
        if held:
            pl.concat(held).write_parquet(stream)
