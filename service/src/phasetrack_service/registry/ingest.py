"""The write path: wait for the maps' turn, check, append to the log, apply, answer."""

import time
from itertools import pairwise

import numpy as np

from phasetrack.batch import Batch
from phasetrack.errors import (
    InvalidInputError,
    LimitError,
    NotFoundError,
    OverloadedError,
    PartlyAppliedError,
    PhasetrackError,
    SequenceError,
    UnavailableError,
)
from phasetrack.observations import Observations
from phasetrack.writers import Token

from ..tracker.state import size_of
from ..tracker.stream import Stream, check_fit
from ..tracker.work import Work, work_for
from .backend import Answer
from .census import Activity
from .feeds import Feeds
from .fleet import Fleet, Slots
from .journal import Journal
from .keeper import Keeper
from .receipts import Receipts
from .records import Entry, Receipt, write_entry
from .turns import Turns
from .workers import ON_LOOP, Workers

MAX_SECONDS = 60.0
"""Of estimated work in one call."""
RECORD_SECONDS, _NAME_SECONDS = 1.5e-4, 1.1e-6  # what a replay costs beside the kernels


def plan(streams: list[Stream], batch: Batch, names: list[str]) -> Work:
    work = work_for(streams, batch, names)
    if work.seconds > MAX_SECONDS:
        raise LimitError(
            f"these readings and their gaps would take about {work.seconds:.0f} s, and a call may take "
            f"{MAX_SECONDS:.0f} s; send fewer at once"
        )
    return work


def _replay_seconds(work: Work) -> float:
    return work.seconds + RECORD_SECONDS + _NAME_SECONDS * len(work.streams)


class Ingest:
    def __init__(
        self,
        fleet: Fleet,
        turns: Turns,
        receipts: Receipts,
        journal: Journal,
        workers: Workers,
        activity: Activity,
        keeper: Keeper,
        feeds: Feeds,
    ) -> None:
        self._fleet, self._turns, self._receipts, self._journal = fleet, turns, receipts, journal
        self._workers, self._activity, self._keeper, self._feeds = workers, activity, keeper, feeds

    async def observe(
        self, names: list[str], batch: Batch, token: Token | None, expected: int | None
    ) -> Answer:
        entry = write_entry(names, batch, token, time.time())
        async with self._turns.take(names):
            try:
                slots = self._fleet.find(names)
            except NotFoundError:  # it may have been deleted since this call was applied
                if token and self._receipts.is_retry(token, entry.fingerprint):
                    return self._receipts.answer(token)
                raise
            if not (cuts := self._cuts(slots, batch)):
                return await self._observe(entry, slots, expected)
            self.check(slots, batch)
        return await self._observe_in_parts(names, batch, token, cuts)

    async def vet(self, names: list[str], batch: Batch, token: Token | None) -> bool:
        """Refuse what `observe` would, and change nothing. Return whether the call was applied before."""
        async with self._turns.take(names):
            slots = self._fleet.find(names)
            if self._cuts(slots, batch):
                self.check(slots, batch)
            elif token and self.was_applied(names, batch, token):
                return True
            else:
                plan(await self._keeper.load(slots), batch, names)
        return False

    def was_applied(self, names: list[str], batch: Batch, token: Token) -> bool:
        return self._receipts.is_retry(token, write_entry(names, batch, token, 0).fingerprint)

    async def _observe(self, entry: Entry, slots: Slots, expected: int | None) -> Answer:
        if entry.token and self._receipts.is_retry(entry.token, entry.fingerprint):
            return self._receipts.answer(entry.token)
        streams = await self._keeper.load(slots)
        if expected is not None and expected != streams[0].steps:
            raise SequenceError(
                f"map {entry.names[0]!r} has taken {streams[0].steps} readings, not {expected}"
            )
        if not len(entry.batch):
            return Answer(streams[0].observe(entry.batch), streams[0].steps)
        work = plan(streams, entry.batch, entry.names)
        self._fleet.rows["changed"][slots] = self._fleet.tick()
        await self._journal.append(entry.data, entry.token.writer if entry.token else None)
        return self._announce(entry, await self._apply(entry, slots, work), _replay_seconds(work))

    def observe_now(
        self, name: str, batch: Batch, token: Token | None, expected_steps: int | None
    ) -> Answer | None:
        """`observe`, if a small batch would wait for nothing. Otherwise None, and nothing is done."""
        slot, writer = self._fleet.slots.get(name), token.writer if token else None
        if slot is None or name in self._turns.last or not self._journal.is_free_for(writer):
            return None
        stream = self._fleet.streams[slot]
        if stream is None or (codes := stream.codes_for(batch)) is None:
            return None
        entry, seconds = write_entry([name], batch, token, time.time()), stream.seconds_for(batch)
        if not 0 < seconds <= ON_LOOP or self._receipts.is_retry(token, entry.fingerprint):
            return None
        if expected_steps is not None and expected_steps != stream.steps:
            return None
        self._journal.write((entry.data,))
        answer = self._note(entry, slot, Answer(stream.advance(batch, codes), stream.steps))
        return self._announce(entry, answer, seconds + RECORD_SECONDS)

    async def _apply(self, entry: Entry, slots: Slots, work: Work) -> Answer:
        out = await self._workers.do(work)
        if work.growing:
            slot_of = dict(zip(work.streams, slots.tolist(), strict=True))
            for stream in work.growing:
                self._fleet.place(slot_of[stream], stream)
        return self._note(entry, slots, Answer(out, work.streams[0].steps))

    def _note(self, entry: Entry, slots: Slots | int, answer: Answer) -> Answer:
        """Record that an entry was applied."""
        self._fleet.stamp(slots, entry.arrived)
        if token := entry.token:
            self._receipts.keep(
                token.writer, Receipt(token.sequence, entry.fingerprint, entry.arrived, answer)
            )
        return answer

    def _announce(self, entry: Entry, answer: Answer, replay_seconds: float) -> Answer:
        """What a replay leaves out."""
        self._activity.readings += len(entry.batch.values)
        self._feeds.publish(entry.names, entry.batch, answer.observations)
        self._keeper.logged(replay_seconds)
        return answer

    def _cuts(self, slots: Slots, batch: Batch) -> list[int]:
        """Where to cut a call whose maps do not fit in memory together. A retry is cut the same way."""
        if len(slots) == 1:
            return []
        fleet, at_once, channels = self._fleet, self._keeper.at_once, batch.values.shape[1]
        sizes = fleet.rows["nominal"][slots]
        if sizes.sum() * channels <= at_once:
            return []
        if channels > 1:
            _, examples, kinds = np.unique(sizes, return_index=True, return_inverse=True)
            sizes = np.array([size_of(fleet.settings[slot], channels) for slot in slots[examples]])[kinds]
        distinct = np.zeros(len(fleet.rows), np.int64)
        distinct[slots] = sizes
        if distinct.sum() <= at_once:
            return []
        part_of = sizes.cumsum() // (at_once // 4)
        return [0, *(np.flatnonzero(np.diff(part_of)) + 1).tolist(), len(slots)]

    def check(self, slots: Slots, batch: Batch) -> None:
        """Refuse, without loading a map, nearly all that loading it would refuse."""
        fleet = self._fleet
        fleet.check_sound(slots)
        rows = fleet.rows[slots]
        fleet.refresh(
            slots[(fleet.summaries["steps"][slots] == 0) & (rows["channels"] != batch.values.shape[1])]
        )
        channels = np.where(fleet.summaries["steps"][slots] > 0, rows["channels"], 0).tolist()
        labelled = (batch.codes >= 0).tolist() or [False] * len(slots)
        kinds = {
            (id(fleet.settings[s]), c, b): s
            for s, c, b in zip(slots.tolist(), channels, labelled, strict=True)
        }
        for (_, width, has_label), slot in kinds.items():
            try:
                check_fit(fleet.settings[slot], width or None, batch, has_label)
            except InvalidInputError as error:
                raise type(error)(f"map {fleet.names[slot]!r}: {error}") from None

    async def _observe_in_parts(
        self, names: list[str], batch: Batch, token: Token | None, cuts: list[int]
    ) -> Answer:
        parts: list[Answer] = []
        for start, stop in pairwise(cuts):
            part_token = token and (Token(f"{token.writer}/{start}", token.sequence) if start else token)
            try:
                parts.append(await self.observe(names[start:stop], batch[start:stop], part_token, None))
            except PhasetrackError as error:
                raise partly_applied(error, f"the first {start:,} readings") if start else error from None
        return Answer(Observations.join([part.observations for part in parts]), parts[0].steps)

    async def reapply(self, entry: Entry, slots: Slots) -> float:
        """Apply an entry from the log, to maps whose turn the caller holds. Return its estimated seconds."""
        work = work_for(await self._keeper.load(slots), entry.batch, entry.names)
        await self._apply(entry, slots, work)
        return _replay_seconds(work)


def partly_applied(error: PhasetrackError, what: str) -> PhasetrackError:
    """The error for a call that failed after a part of it was applied. What can pass is worth a retry."""
    kind = (
        UnavailableError
        if isinstance(error, OverloadedError) or error.code == "UNAVAILABLE"
        else PartlyAppliedError
    )
    return kind(f"{error} ({what} were applied)")
