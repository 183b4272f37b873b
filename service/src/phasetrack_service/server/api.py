"""The methods of `phasetrack.v1`, from request bytes to response bytes."""

import asyncio
import math
from collections.abc import AsyncIterator
from typing import Any

import grpc
import numpy as np

from phasetrack.batch import Batch
from phasetrack.columns import field, read_readings, write_observations, write_readings
from phasetrack.errors import InvalidInputError, LimitError
from phasetrack.limits import MAX_BATCH, MAX_CLASSIFIED, MAX_GENERATED, MAX_NAMES, MAX_PAGE
from phasetrack.messages import SERVICE, to_fields, to_plain
from phasetrack.observations import Observations
from phasetrack.observe import read_request, write_answer, write_response
from phasetrack.v1 import service_pb2 as pb
from phasetrack.v1 import types_pb2
from phasetrack.writers import read_token

from ..hmm import Generator, Hmm, parse
from ..registry.backend import Backend
from .gate import Context, Gate, weight_of

_SMALL = 512
"""Bytes of a request that may be answered at once. One that is not is read twice."""
_LARGE_ANSWERS = {"ExportMap", "GetWeights", "ListMaps", "Forecast", "Classify", "CloneMap"}


class Api:
    """Each RPC is the method of the same name."""

    def __init__(self, backend: Backend, gate: Gate) -> None:
        self._backend, self._gate = backend, gate

    def handlers(self) -> grpc.GenericRpcHandler:
        handlers: dict[str, Any] = {}
        for method in pb.DESCRIPTOR.services_by_name["PhasetrackService"].methods:
            name, options = method.name, method.GetOptions()
            handler, writing = getattr(self, name), options.idempotency_level != options.NO_SIDE_EFFECTS
            if method.client_streaming:
                handlers[name] = grpc.stream_stream_rpc_method_handler(
                    self._gate.streaming(name, handler, writing)
                )
            elif method.server_streaming:
                handlers[name] = grpc.unary_stream_rpc_method_handler(
                    self._gate.streaming(name, handler, writing)
                )
            else:
                extra = 4 << 20 if name in _LARGE_ANSWERS else 0
                handlers[name] = grpc.unary_unary_rpc_method_handler(
                    self._gate.unary(
                        name, handler, writing, extra, self._observe_now if name == "Observe" else None
                    )
                )
        return grpc.method_handlers_generic_handler(SERVICE, handlers)

    async def CreateMap(self, data: bytes) -> bytes:
        request = pb.CreateMapRequest.FromString(data)
        created = await self._backend.create([request.name], _options(request.settings))
        return pb.CreateMapResponse(created=bool(created)).SerializeToString()

    async def CreateMaps(self, data: bytes) -> bytes:
        request = pb.CreateMapsRequest.FromString(data)
        _within("names", len(request.names), 0, MAX_NAMES)
        created = await self._backend.create(list(request.names), _options(request.settings))
        return pb.CreateMapsResponse(created=created).SerializeToString()

    async def GetMap(self, data: bytes) -> bytes:
        status = await self._backend.status(pb.GetMapRequest.FromString(data).name)
        return pb.GetMapResponse(status=to_fields(status)).SerializeToString()

    async def DescribeMap(self, data: bytes) -> bytes:
        description = await self._backend.describe(pb.DescribeMapRequest.FromString(data).name)
        return pb.DescribeMapResponse(**to_fields(description)).SerializeToString()

    async def ListMaps(self, data: bytes) -> bytes:
        request = pb.ListMapsRequest.FromString(data)
        size = _within("page_size", min(request.page_size, MAX_PAGE) or 100, 1, MAX_PAGE)
        maps = await self._backend.page(request.page_token, size + 1, request.contains)
        token = maps[size - 1].name if len(maps) > size else ""
        return pb.ListMapsResponse(maps=to_fields(maps[:size]), next_page_token=token).SerializeToString()

    async def UpdateMap(self, data: bytes) -> bytes:
        request = to_plain(pb.UpdateMapRequest.FromString(data))
        status = await self._backend.update(
            request["name"], request.get("learning"), request.get("stale_after")
        )
        return pb.UpdateMapResponse(status=to_fields(status)).SerializeToString()

    async def DeleteMap(self, data: bytes) -> bytes:
        request = pb.DeleteMapRequest.FromString(data)
        await self._backend.delete(request.name, read_token(request.writer))
        return b""

    async def Observe(self, data: bytes) -> bytes:
        name, batch, token, expected = read_request(data)
        answer = await self._backend.observe([name], batch, token, expected)
        return write_response(answer.observations, answer.steps)

    def _observe_now(self, data: bytes) -> bytes | None:
        if len(data) > _SMALL:
            return None
        name, batch, token, expected = read_request(data)
        answer = self._backend.observe_now(name, batch, token, expected)
        return write_response(answer.observations, answer.steps) if answer else None

    async def ObserveStream(self, requests: AsyncIterator[bytes], context: Context) -> AsyncIterator[bytes]:
        async for data in requests:  # its messages have the same fields as the unary call's
            response = self._observe_now(data) if self._gate.open else None
            yield response or await self._gate.run(context, weight_of(data), self.Observe, data)

    async def ObserveMany(self, data: bytes) -> bytes:
        request = pb.ObserveManyRequest.FromString(data)
        batch = read_readings(request.readings, MAX_NAMES)
        if len(request.names) != len(batch):
            raise InvalidInputError(f"unequal lengths: {len(request.names)} names and {len(batch)} values")
        if not len(batch):
            return write_answer(Observations.empty(batch.values.shape[1]))
        return write_answer(
            (await self._backend.observe(request.names[:], batch, read_token(request.writer))).observations
        )

    async def Generate(self, data: bytes, context: Context) -> AsyncIterator[bytes]:
        request = pb.GenerateRequest.FromString(data)
        steps = _within("steps", request.steps, 1, MAX_GENERATED)
        every = _within("every", request.every or 100, 1, MAX_GENERATED)
        generator = Generator(
            await asyncio.to_thread(_hmm, request), _within("seed", request.seed, 0, 2**63 - 1)
        )
        for start in range(0, steps, every):
            for left in range(min(every, steps - start), 0, -MAX_BATCH):
                values, states = await asyncio.to_thread(generator.take, min(left, MAX_BATCH))
                batch, weight = Batch.of(values, labels=states), weight_of(values.tobytes())
                await self._gate.run(context, weight, self._backend.observe, [request.name], batch, None)
            status = await self._gate.run(context, weight_of(b""), self._backend.status, request.name)
            yield pb.GenerateResponse(status=to_fields(status)).SerializeToString()

    async def Classify(self, data: bytes) -> bytes:
        request = pb.ClassifyRequest.FromString(data)
        return write_answer(
            await self._backend.classify(request.name, read_readings(request.readings, MAX_CLASSIFIED))
        )

    async def Forecast(self, data: bytes) -> bytes:
        request = pb.ForecastRequest.FromString(data)
        rows = await self._backend.forecast(request.name, request.horizon)
        return field(pb.ForecastResponse.VALUES_FIELD_NUMBER, rows.tobytes())

    async def GetWeights(self, data: bytes) -> bytes:
        weights = await self._backend.weights(pb.GetWeightsRequest.FromString(data).name)
        arrays = (
            types_pb2.Array(name=name, shape=array.shape).SerializeToString()
            + field(types_pb2.Array.VALUES_FIELD_NUMBER, array.tobytes())
            for name, array in weights.items()
        )
        return b"".join(field(pb.GetWeightsResponse.ARRAYS_FIELD_NUMBER, array) for array in arrays)

    async def WatchMap(self, data: bytes, _context: Context) -> AsyncIterator[bytes]:
        request, response = pb.WatchMapRequest.FromString(data), pb.WatchMapResponse
        updates = await self._backend.poll(request.name, None)
        if request.HasField("from_step"):
            updates = [updates[0]._replace(step=_within("from_step", request.from_step, 0, 2**63 - 1))]
        while True:
            for update in updates:
                yield (
                    response(step=update.step).SerializeToString()
                    + field(response.READINGS_FIELD_NUMBER, write_readings(update.batch))
                    + field(response.OBSERVATIONS_FIELD_NUMBER, write_observations(update.observations))
                )
                step = update.step + len(update.batch)
            updates = await self._backend.poll(request.name, step)

    async def ExportMap(self, data: bytes) -> bytes:
        exported = await self._backend.export(pb.ExportMapRequest.FromString(data).name)
        return pb.ExportMapResponse(data=exported).SerializeToString()

    async def ImportMap(self, data: bytes) -> bytes:
        request = pb.ImportMapRequest.FromString(data)
        await self._backend.restore(request.name, request.data, read_token(request.writer))
        return b""

    async def CloneMap(self, data: bytes) -> bytes:
        request = pb.CloneMapRequest.FromString(data)
        await self._backend.restore(
            request.new_name, await self._backend.export(request.name), read_token(request.writer)
        )
        return b""


def _within(what: str, number: int, low: int, high: int) -> int:
    if not low <= number <= high:
        kind = LimitError if number > high else InvalidInputError
        raise kind(f"{what} must be from {low} to {high:,}, not {number:,}")
    return number


def _options(settings: types_pb2.Settings) -> dict[str, Any]:
    _within("the bytes of settings", settings.ByteSize(), 0, 4096)
    options: dict[str, Any] = to_plain(settings)
    return options


def _hmm(request: pb.GenerateRequest) -> Hmm:
    if not request.HasField("matrices"):
        return parse(request.notation)
    given = request.matrices
    states = math.isqrt(len(given.transitions))

    def rows(name: str, width: int) -> Any:
        numbers = getattr(given, name)
        if len(numbers) != states * width:
            raise InvalidInputError(f"{name} must be {states} by {width}, and has {len(numbers)} numbers")
        return np.reshape(numbers, (states, width))

    deviations, start = (np.array(column) if column else None for column in (given.deviations, given.start))
    emissions = rows("emissions", len(given.means)) if given.emissions else None
    return Hmm.from_matrices(rows("transitions", states), np.array(given.means), deviations, start, emissions)
