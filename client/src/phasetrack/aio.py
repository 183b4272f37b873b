"""The asyncio client. `phasetrack.blocking` runs these same methods for the blocking one."""

import os
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar, Unpack

import numpy as np
from google.protobuf.message import Message
from numpy.typing import ArrayLike, NDArray

from .addresses import DEFAULT_ADDRESS
from .batch import Batch
from .columns import field, read_observations
from .connection import FAILURES, Connection, ConnectionOptions, File
from .errors import InvalidInputError, LimitError, NotFoundError, PermissionDeniedError, PhasetrackError
from .files import write_whole
from .limits import MAX_BATCH, MAX_CLASSIFIED, MAX_NAMES, MAX_PAGE
from .messages import to_struct
from .names import as_names, check_name
from .observations import Observations
from .observe import read_response, write_batch, write_request
from .producer import AsyncProducer, ProducerOptions
from .settings import check_settings, given
from .streams import AsyncWatch, Reopening
from .transport import Awaiting, Connect
from .types import Change, Description, History, Options, Phase, Status
from .v1 import service_pb2 as pb

M = TypeVar("M", bound=Message)


async def _ask(connection: Connection, request: Message, response: type[M], more: bytes = b"") -> M:
    """`more` is further fields of the request, already written."""
    method = request.DESCRIPTOR.name.removesuffix("Request")
    return response.FromString(await connection.call(method, request.SerializeToString() + more))


async def _ask_once(connection: Connection, request: Any, response: type[M], more: bytes = b"") -> M:
    """Under a writer's number, so that a retry does not apply again."""
    with connection.writer() as writer:
        return await _ask(connection, request, response, more + field(request.WRITER_FIELD_NUMBER, writer))


def _request(kind: type[M], **fields: Any) -> M:
    """A request from arguments that only protobuf checks."""
    try:
        return kind(**fields)
    except (TypeError, ValueError) as error:
        raise InvalidInputError(
            f"bad arguments for {kind.__name__.removesuffix('Request')}: {error}"
        ) from None


async def _in_parts(
    batch: Batch, size: int, send: Callable[[int, Batch], Awaitable[Observations]]
) -> Observations:
    """Each part lists all the labels, so that too many are refused with the first."""
    if len(batch.values) <= size:
        return await send(0, batch)
    parts = []
    for start in range(0, len(batch), size):
        try:
            parts.append(await send(start, batch[start : start + size]))
        except PhasetrackError as error:
            if start:
                raise type(error)(f"{error} (the first {start:,} readings were applied)") from None
            raise
    return Observations.join(parts)


class AsyncClient:
    """A connection to a server. Calls are retried until their deadline, and apply once."""

    _connect: Connect = staticmethod(Awaiting)

    def __init__(self, address: str = DEFAULT_ADDRESS, **options: Unpack[ConnectionOptions]) -> None:
        self._connection = Connection(self._connect, address, **options)

    async def close(self) -> None:
        await self._connection.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def map(self, name: str, **options: Unpack[Options]) -> "AsyncMap":
        """Open a map, or create it. An existing one must agree with the options that are given."""
        request = pb.CreateMapRequest(name=check_name(name), settings=given(options))
        try:
            await _ask(self._connection, request, pb.CreateMapResponse)
        except PermissionDeniedError as denied:  # a read-only token can still open one
            try:
                check_settings(
                    name, (await AsyncMap(self._connection, name).status()).settings, given(options)
                )
            except NotFoundError:
                raise denied from None
        return AsyncMap(self._connection, name)

    async def get_map(self, name: str) -> "AsyncMap":
        """Open a map that exists."""
        found = AsyncMap(self._connection, check_name(name))
        await found.status()
        return found

    async def create_maps(self, names: Iterable[str], **options: Unpack[Options]) -> int:
        """Open or create many maps with the same options. Return how many were new."""
        checked, settings, created = [check_name(name) for name in as_names(names)], given(options), 0
        for start in range(0, len(checked), MAX_NAMES):
            request = pb.CreateMapsRequest(names=checked[start : start + MAX_NAMES], settings=settings)
            created += (await _ask(self._connection, request, pb.CreateMapsResponse)).created
        return created

    async def list_maps(self, contains: str = "") -> AsyncGenerator[Status]:
        """Every map whose name contains that text, by name."""
        request = _request(pb.ListMapsRequest, page_size=MAX_PAGE, contains=contains)
        while True:
            page = await _ask(self._connection, request, pb.ListMapsResponse)
            for status in page.maps:
                yield to_struct(status, Status)
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    async def delete_map(self, name: str) -> None:
        await _ask_once(self._connection, pb.DeleteMapRequest(name=check_name(name)), pb.DeleteMapResponse)

    async def import_map(self, name: str, saved: bytes | File) -> "AsyncMap":
        """Serve a map that was exported or saved, given its bytes or its file, under a new name."""
        data = Path(saved).read_bytes() if isinstance(saved, str | os.PathLike) else bytes(saved)
        request = pb.ImportMapRequest(name=check_name(name), data=data)
        await _ask_once(self._connection, request, pb.ImportMapResponse)
        return AsyncMap(self._connection, name)

    async def observe_many(
        self, names: Iterable[str], values: Any, timestamps: Any = None, labels: Any = None
    ) -> Observations:
        """One reading for each name. The maps must exist. A name may repeat: its readings apply in order."""
        listed, batch = as_names(names), Batch.of(values, timestamps, labels)
        if len(listed) != len(batch):
            raise InvalidInputError(f"unequal lengths: {len(listed)} names and {len(batch)} values")

        async def send(start: int, part: Batch) -> Observations:
            request = pb.ObserveManyRequest(names=listed[start : start + len(part)])
            response = await _ask_once(self._connection, request, pb.ObserveManyResponse, write_batch(part))
            return read_observations(response.observations)

        return await _in_parts(batch, MAX_NAMES, send)

    def producer(self, **options: Unpack[ProducerOptions]) -> AsyncProducer:
        """Takes readings one at a time, and sends them in batches."""
        return AsyncProducer(self.observe_many, **options)


class AsyncMap:
    """One served map. It has the methods of the embedded `Tracker`, and gives the same answers."""

    def __init__(self, connection: Connection, name: str, stream: Reopening | None = None) -> None:
        self.name, self._named = name, pb.ObserveRequest(name=name).SerializeToString()
        self._connection, self._stream = connection, stream
        # The stream's messages have the same fields as the unary call's.
        self._exchange = stream.exchange if stream else connection.unary("Observe")
        self._in_order = connection.transport.lock()

    async def observe(
        self, values: Any, timestamps: Any = None, labels: Any = None, *, expected_steps: int | None = None
    ) -> Observations:
        """Learn from readings, and say what each was. They are stored when this returns.

        With `expected_steps`, they apply only if the map has taken exactly that many readings.
        """
        batch = Batch.of(values, timestamps, labels)
        async with self._in_order:
            if expected_steps is not None or len(batch.values) > MAX_BATCH:
                return await self._observe_in_parts(batch, expected_steps)
            with self._connection.writer() as writer:
                request = write_request(batch, writer, self._named)
                return read_response(await self._connection.retry(self._exchange, request))

    async def _observe_in_parts(self, batch: Batch, expected_steps: int | None) -> Observations:
        async def send(_start: int, part: Batch) -> Observations:
            nonlocal expected_steps
            rest = _request(pb.ObserveRequest, name=self.name, expected_steps=expected_steps)
            with self._connection.writer() as writer:
                request = write_request(part, writer, rest.SerializeToString())
                response = await self._connection.retry(self._exchange, request)
            if expected_steps is not None:
                expected_steps = pb.ObserveResponse.FromString(response).steps
            return read_response(response)

        return await _in_parts(batch, MAX_BATCH, send)

    def stream(self) -> "AsyncMap":
        """This map, observed over one long-lived stream. Use it as a context manager."""
        return AsyncMap(
            self._connection, self.name, Reopening(lambda: self._connection.open("ObserveStream"))
        )

    async def close(self) -> None:
        if self._stream:
            self._stream.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def classify(self, values: Any, timestamps: Any = None) -> Observations:
        """What the map, frozen as it is, would make of these readings if they came next."""
        batch = Batch.of(values, timestamps)
        if len(batch) > MAX_CLASSIFIED:
            raise LimitError(
                f"at most {MAX_CLASSIFIED:,} readings are classified at once; export the map for more"
            )
        response = await _ask(
            self._connection, pb.ClassifyRequest(name=self.name), pb.ClassifyResponse, write_batch(batch)
        )
        return read_observations(response.observations)

    async def forecast(self, horizon: int = 1) -> NDArray[np.float64]:
        """The next readings: shape (horizon,), or (horizon, channels)."""
        request = _request(pb.ForecastRequest, name=self.name, horizon=horizon)
        values = np.array((await _ask(self._connection, request, pb.ForecastResponse)).values)
        return values if len(values) == horizon else values.reshape(horizon, -1)

    async def status(self) -> Status:
        response = await _ask(self._connection, pb.GetMapRequest(name=self.name), pb.GetMapResponse)
        return to_struct(response.status, Status)

    async def describe(self) -> Description:
        """Status, phases, changes and history, all at one moment."""
        response = await _ask(self._connection, pb.DescribeMapRequest(name=self.name), pb.DescribeMapResponse)
        return to_struct(response, Description)

    async def phases(self) -> list[Phase]:
        return (await self.describe()).phases

    async def changes(self) -> list[Change]:
        return (await self.describe()).changes

    async def history(self) -> History:
        return (await self.describe()).history

    async def weights(self) -> dict[str, NDArray[np.float64]]:
        response = await _ask(self._connection, pb.GetWeightsRequest(name=self.name), pb.GetWeightsResponse)
        return {array.name: np.array(array.values).reshape(tuple(array.shape)) for array in response.arrays}

    async def update(self, *, learning: bool | None = None, stale_after: float | None = None) -> Status:
        request = pb.UpdateMapRequest(
            name=self.name, learning=learning, **given({"stale_after": stale_after})
        )
        return to_struct((await _ask(self._connection, request, pb.UpdateMapResponse)).status, Status)

    async def freeze(self) -> Status:
        """Go on tracking, but stop learning."""
        return await self.update(learning=False)

    async def resume(self) -> Status:
        return await self.update(learning=True)

    async def export(self) -> bytes:
        return (await _ask(self._connection, pb.ExportMapRequest(name=self.name), pb.ExportMapResponse)).data

    async def save(self, path: str | os.PathLike[str]) -> None:
        write_whole(path, await self.export())

    async def clone(self, new_name: str) -> "AsyncMap":
        request = pb.CloneMapRequest(name=self.name, new_name=check_name(new_name))
        await _ask_once(self._connection, request, pb.CloneMapResponse)
        return AsyncMap(self._connection, new_name)

    async def watch(self) -> AsyncWatch:
        """The readings that the map takes from now on, whoever sends them."""
        return await AsyncWatch(self._connection, self.name).start()

    async def generate(
        self, hmm: str | Mapping[str, ArrayLike], steps: int, seed: int = 0, every: int = 100
    ) -> AsyncGenerator[Status]:
        """Have the server drive the map from an HMM, for as long as the statuses are being read.

        `hmm` is notation, an experiment's name, or `transitions`, `means` and optionally `deviations`,
        `start` and `emissions` by name. It is not retried: a new run would start the HMM again.
        """
        source = (
            {"notation": hmm}
            if isinstance(hmm, str)
            else {"matrices": {k: np.ravel(v) for k, v in hmm.items()}}
        )
        request = _request(pb.GenerateRequest, name=self.name, steps=steps, seed=seed, every=every, **source)
        duplex = self._connection.open("Generate", request.SerializeToString())
        try:
            while response := await duplex.exchange(None, self._connection.timeout):
                yield to_struct(pb.GenerateResponse.FromString(response).status, Status)
        except FAILURES as failure:
            raise self._connection.typed(failure) from None
        finally:
            duplex.cancel()
