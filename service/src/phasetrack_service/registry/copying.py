"""Copies a store into a new PostgreSQL one, with any number of shards."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial

from phasetrack.errors import FormatError, InvalidInputError, StoreError

from ..store import Store, is_postgres, open_store, store_file
from ..store.base import Rows
from ..store.postgres import PostgresStore
from ..store.tables import fill, settle
from .records import read_receipt
from .registry import Registry

_MEMORY, _SNAPSHOTS_AT_ONCE = 1 << 30, 256


def copy_store(source: str, target: str, shards: int) -> int:
    """Return the number of maps. A source that is being served is refused, as it would move on."""
    with ExitStack() as stack:
        stores = []
        for opener in _openers(source):
            asyncio.run(_fold_log(opener()))
            stores.append(stack.enter_context(closing(opener())))
            if stores[-1].log(0, 1):
                raise StoreError("the source's log could not be folded into its snapshots; is its disk full?")
        fill(target, shards, _content(stores))
        return sum(len(store.maps()) for store in stores)


def _openers(location: str) -> list[Callable[[], Store]]:
    if is_postgres(location):
        return [partial(PostgresStore, location, shard) for shard in range(settle(location, None).shards)]
    if "://" not in location and not store_file(location).is_file():
        raise InvalidInputError(f"there is no store at {location}")
    return [partial(open_store, location)]


async def _fold_log(store: Store) -> None:
    """Start and stop as a server would, which leaves snapshots and receipts and an empty log."""
    registry = Registry(store, _MEMORY, 0)
    try:
        await registry.open()
    finally:
        await registry.close()


def _content(stores: Sequence[Store]) -> Iterator[tuple[str, Rows]]:
    for store in stores:
        yield "maps", (maps := store.maps())
        for start in range(0, len(maps), _SNAPSHOTS_AT_ONCE):
            names = [name for name, _ in maps[start : start + _SNAPSHOTS_AT_ONCE]]
            yield "snapshots", list(store.snapshots(names).items())
    yield "receipts", _latest_receipts(stores)


def _latest_receipts(stores: Sequence[Store]) -> Rows:
    latest: dict[str, tuple[int, bytes]] = {}
    for store in stores:
        for writer, data in store.receipts():
            with suppress(FormatError):  # the registry has reported it
                latest[writer] = max(latest.get(writer, (-1, b"")), (read_receipt(data).sequence, data))
    return [(writer, data) for writer, (_, data) in latest.items()]
