"""Saved maps that are altered, with a checksum that still matches."""

import json
import struct
import zlib

import numpy as np

from phasetrack_service.models.layout import Layout
from phasetrack_service.tracker.state import head_layout


def altered(data, change):
    """`change(header, head, content)` edits the JSON header, the records or the bytes in place."""
    (length,) = struct.unpack_from("<I", data, 16)
    header, content = json.loads(data[20 : 20 + length]), bytearray(data[20 + length :])
    change(header, np.frombuffer(content, head_layout(header["settings"]["model"]).dtype, 1), content)
    text = json.dumps(header).encode()
    return data[:12] + struct.pack("<II", zlib.crc32(text + content), len(text)) + text + content


def fields_of(layout, path=()):
    for name, field in layout.fields.items():
        yield from fields_of(field, (*path, name)) if isinstance(field, Layout) else [((*path, name), field)]


def column_at(head, path):
    for name in path:
        head = head[name]
    return head
