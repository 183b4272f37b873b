"""Structured logs."""

import logging
import sys
from typing import Any

import structlog
from structlog import processors


def start_logging(level: str, form: str | None) -> None:
    """One event a line on standard error, libraries' warnings included."""
    stamps: list[Any] = [processors.add_log_level, processors.TimeStamper("iso"), processors.format_exc_info]
    as_text = form == "text" if form else sys.stderr.isatty()
    render = structlog.dev.ConsoleRenderer() if as_text else processors.JSONRenderer()
    structlog.configure(
        [*stamps, render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(render, foreign_pre_chain=stamps))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("aiohttp.server").disabled = True  # it quotes a malformed header, which may be a token
