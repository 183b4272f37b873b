"""One stream: its scaling, time, phases and χ."""

from .tracker import Tracker

__all__ = ["Tracker"]
