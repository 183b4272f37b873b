"""Saving a file so that a crash leaves the old one or the new one."""

import os
import tempfile
from pathlib import Path


def write_whole(path: str | os.PathLike[str], data: bytes) -> None:
    """The file is private to its owner."""
    with tempfile.TemporaryDirectory(dir=Path(path).parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(0o600)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
