"""Each writer's latest call and its answer, which make a retry safe."""

import time
from collections import OrderedDict

import structlog
from msgspec.structs import replace

from phasetrack.errors import FormatError, OverloadedError, SequenceError
from phasetrack.writers import Token

from ..store.base import Rows
from .backend import Answer
from .records import Receipt, read_receipt, write_receipt

MAX_WRITERS = 250_000
KEPT_SECONDS = 600
"""A writer is forgotten only to make room for another, and never sooner than this."""
ANSWER_BYTES = 64 << 20

_log = structlog.get_logger()


class Receipts:
    def __init__(self) -> None:
        self._latest: OrderedDict[str, Receipt] = OrderedDict()  # oldest first, as is the next
        self._answer_sizes: OrderedDict[str, int] = OrderedDict()
        self._answer_bytes = 0
        self._unsaved: dict[str, Receipt | None] = {}

    def load(self, rows: Rows) -> None:
        receipts = []
        for writer, data in rows:
            try:
                receipts.append((writer, read_receipt(data)))
            except FormatError as error:
                _log.error("a receipt is damaged", writer=writer, cause=str(error))
        for writer, receipt in sorted(receipts, key=lambda pair: pair[1].time):
            self.keep(writer, receipt)
        self._unsaved.clear()

    def is_retry(self, token: Token | None, fingerprint: int) -> bool:
        """Whether this call was applied before. Refuse one that is out of sequence."""
        if token is None:
            return False
        latest = self._latest.get(token.writer)
        if latest is None:
            self._make_room()
        if latest is None or token.sequence > latest.sequence:
            return False
        if token.sequence < latest.sequence:
            raise SequenceError(f"this writer is at sequence {latest.sequence}, past {token.sequence}")
        if fingerprint != latest.fingerprint:
            raise SequenceError(f"this writer used sequence {token.sequence} for another call")
        return True

    def answer(self, token: Token) -> Answer:
        if answer := self._latest[token.writer].answer:
            return answer
        raise SequenceError(f"sequence {token.sequence} was applied, but its answer is no longer kept")

    def keep(self, writer: str, receipt: Receipt) -> None:
        latest = self._latest.get(writer)
        if latest and latest.sequence > receipt.sequence:
            return
        self._latest[writer] = self._unsaved[writer] = receipt
        self._latest.move_to_end(writer)
        self._answer_bytes -= self._answer_sizes.pop(writer, 0)
        if receipt.answer:
            out = receipt.answer.observations
            self._answer_sizes[writer] = size = out.table.nbytes + 100 * len(out.labels) + 1000
            self._answer_bytes += size
        while self._answer_bytes > ANSWER_BYTES:
            oldest, size = self._answer_sizes.popitem(last=False)
            self._answer_bytes -= size
            self._latest[oldest] = self._unsaved[oldest] = replace(self._latest[oldest], answer=None)

    def _make_room(self) -> None:
        while len(self._latest) >= MAX_WRITERS:
            oldest, receipt = next(iter(self._latest.items()))
            if time.time() - receipt.time < KEPT_SECONDS:
                raise OverloadedError(f"{MAX_WRITERS:,} writers were seen of late; reuse clients")
            del self._latest[oldest]
            self._answer_bytes -= self._answer_sizes.pop(oldest, 0)
            self._unsaved[oldest] = None

    def unsaved(self) -> dict[str, Receipt | None]:
        """What the store lacks. None is a writer to forget."""
        return dict(self._unsaved)

    def saved(self, receipts: dict[str, Receipt | None]) -> None:
        for writer, receipt in receipts.items():
            if self._unsaved.get(writer, ...) is receipt:
                del self._unsaved[writer]


def as_rows(receipts: dict[str, Receipt | None]) -> tuple[Rows, list[str]]:
    """The rows to store, and the writers to remove."""
    rows = [(writer, write_receipt(receipt)) for writer, receipt in receipts.items() if receipt]
    return rows, [writer for writer, receipt in receipts.items() if receipt is None]
