from phasetrack.v1 import types_pb2 as _types_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CreateMapRequest(_message.Message):
    __slots__ = ("name", "settings")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    name: str
    settings: _types_pb2.Settings
    def __init__(self, name: _Optional[str] = ..., settings: _Optional[_Union[_types_pb2.Settings, _Mapping]] = ...) -> None: ...

class CreateMapResponse(_message.Message):
    __slots__ = ("created",)
    CREATED_FIELD_NUMBER: _ClassVar[int]
    created: bool
    def __init__(self, created: _Optional[bool] = ...) -> None: ...

class CreateMapsRequest(_message.Message):
    __slots__ = ("names", "settings")
    NAMES_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    settings: _types_pb2.Settings
    def __init__(self, names: _Optional[_Iterable[str]] = ..., settings: _Optional[_Union[_types_pb2.Settings, _Mapping]] = ...) -> None: ...

class CreateMapsResponse(_message.Message):
    __slots__ = ("created",)
    CREATED_FIELD_NUMBER: _ClassVar[int]
    created: int
    def __init__(self, created: _Optional[int] = ...) -> None: ...

class GetMapRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class GetMapResponse(_message.Message):
    __slots__ = ("status",)
    STATUS_FIELD_NUMBER: _ClassVar[int]
    status: _types_pb2.Status
    def __init__(self, status: _Optional[_Union[_types_pb2.Status, _Mapping]] = ...) -> None: ...

class DescribeMapRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class DescribeMapResponse(_message.Message):
    __slots__ = ("status", "phases", "changes", "history")
    STATUS_FIELD_NUMBER: _ClassVar[int]
    PHASES_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    status: _types_pb2.Status
    phases: _containers.RepeatedCompositeFieldContainer[_types_pb2.Phase]
    changes: _containers.RepeatedCompositeFieldContainer[_types_pb2.Change]
    history: _types_pb2.History
    def __init__(self, status: _Optional[_Union[_types_pb2.Status, _Mapping]] = ..., phases: _Optional[_Iterable[_Union[_types_pb2.Phase, _Mapping]]] = ..., changes: _Optional[_Iterable[_Union[_types_pb2.Change, _Mapping]]] = ..., history: _Optional[_Union[_types_pb2.History, _Mapping]] = ...) -> None: ...

class ListMapsRequest(_message.Message):
    __slots__ = ("page_size", "page_token", "contains")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    CONTAINS_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    contains: str
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., contains: _Optional[str] = ...) -> None: ...

class ListMapsResponse(_message.Message):
    __slots__ = ("maps", "next_page_token")
    MAPS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    maps: _containers.RepeatedCompositeFieldContainer[_types_pb2.Status]
    next_page_token: str
    def __init__(self, maps: _Optional[_Iterable[_Union[_types_pb2.Status, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class UpdateMapRequest(_message.Message):
    __slots__ = ("name", "learning", "stale_after")
    NAME_FIELD_NUMBER: _ClassVar[int]
    LEARNING_FIELD_NUMBER: _ClassVar[int]
    STALE_AFTER_FIELD_NUMBER: _ClassVar[int]
    name: str
    learning: bool
    stale_after: float
    def __init__(self, name: _Optional[str] = ..., learning: _Optional[bool] = ..., stale_after: _Optional[float] = ...) -> None: ...

class UpdateMapResponse(_message.Message):
    __slots__ = ("status",)
    STATUS_FIELD_NUMBER: _ClassVar[int]
    status: _types_pb2.Status
    def __init__(self, status: _Optional[_Union[_types_pb2.Status, _Mapping]] = ...) -> None: ...

class DeleteMapRequest(_message.Message):
    __slots__ = ("name", "writer")
    NAME_FIELD_NUMBER: _ClassVar[int]
    WRITER_FIELD_NUMBER: _ClassVar[int]
    name: str
    writer: _types_pb2.Writer
    def __init__(self, name: _Optional[str] = ..., writer: _Optional[_Union[_types_pb2.Writer, _Mapping]] = ...) -> None: ...

class DeleteMapResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ObserveRequest(_message.Message):
    __slots__ = ("name", "readings", "writer", "expected_steps")
    NAME_FIELD_NUMBER: _ClassVar[int]
    READINGS_FIELD_NUMBER: _ClassVar[int]
    WRITER_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_STEPS_FIELD_NUMBER: _ClassVar[int]
    name: str
    readings: _types_pb2.Readings
    writer: _types_pb2.Writer
    expected_steps: int
    def __init__(self, name: _Optional[str] = ..., readings: _Optional[_Union[_types_pb2.Readings, _Mapping]] = ..., writer: _Optional[_Union[_types_pb2.Writer, _Mapping]] = ..., expected_steps: _Optional[int] = ...) -> None: ...

class ObserveResponse(_message.Message):
    __slots__ = ("observations", "steps")
    OBSERVATIONS_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    observations: _types_pb2.Observations
    steps: int
    def __init__(self, observations: _Optional[_Union[_types_pb2.Observations, _Mapping]] = ..., steps: _Optional[int] = ...) -> None: ...

class ObserveStreamRequest(_message.Message):
    __slots__ = ("name", "readings", "writer", "expected_steps")
    NAME_FIELD_NUMBER: _ClassVar[int]
    READINGS_FIELD_NUMBER: _ClassVar[int]
    WRITER_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_STEPS_FIELD_NUMBER: _ClassVar[int]
    name: str
    readings: _types_pb2.Readings
    writer: _types_pb2.Writer
    expected_steps: int
    def __init__(self, name: _Optional[str] = ..., readings: _Optional[_Union[_types_pb2.Readings, _Mapping]] = ..., writer: _Optional[_Union[_types_pb2.Writer, _Mapping]] = ..., expected_steps: _Optional[int] = ...) -> None: ...

class ObserveStreamResponse(_message.Message):
    __slots__ = ("observations", "steps")
    OBSERVATIONS_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    observations: _types_pb2.Observations
    steps: int
    def __init__(self, observations: _Optional[_Union[_types_pb2.Observations, _Mapping]] = ..., steps: _Optional[int] = ...) -> None: ...

class ObserveManyRequest(_message.Message):
    __slots__ = ("names", "readings", "writer")
    NAMES_FIELD_NUMBER: _ClassVar[int]
    READINGS_FIELD_NUMBER: _ClassVar[int]
    WRITER_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    readings: _types_pb2.Readings
    writer: _types_pb2.Writer
    def __init__(self, names: _Optional[_Iterable[str]] = ..., readings: _Optional[_Union[_types_pb2.Readings, _Mapping]] = ..., writer: _Optional[_Union[_types_pb2.Writer, _Mapping]] = ...) -> None: ...

class ObserveManyResponse(_message.Message):
    __slots__ = ("observations",)
    OBSERVATIONS_FIELD_NUMBER: _ClassVar[int]
    observations: _types_pb2.Observations
    def __init__(self, observations: _Optional[_Union[_types_pb2.Observations, _Mapping]] = ...) -> None: ...

class GenerateRequest(_message.Message):
    __slots__ = ("name", "notation", "matrices", "steps", "seed", "every")
    NAME_FIELD_NUMBER: _ClassVar[int]
    NOTATION_FIELD_NUMBER: _ClassVar[int]
    MATRICES_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    EVERY_FIELD_NUMBER: _ClassVar[int]
    name: str
    notation: str
    matrices: _types_pb2.Matrices
    steps: int
    seed: int
    every: int
    def __init__(self, name: _Optional[str] = ..., notation: _Optional[str] = ..., matrices: _Optional[_Union[_types_pb2.Matrices, _Mapping]] = ..., steps: _Optional[int] = ..., seed: _Optional[int] = ..., every: _Optional[int] = ...) -> None: ...

class GenerateResponse(_message.Message):
    __slots__ = ("status",)
    STATUS_FIELD_NUMBER: _ClassVar[int]
    status: _types_pb2.Status
    def __init__(self, status: _Optional[_Union[_types_pb2.Status, _Mapping]] = ...) -> None: ...

class ClassifyRequest(_message.Message):
    __slots__ = ("name", "readings")
    NAME_FIELD_NUMBER: _ClassVar[int]
    READINGS_FIELD_NUMBER: _ClassVar[int]
    name: str
    readings: _types_pb2.Readings
    def __init__(self, name: _Optional[str] = ..., readings: _Optional[_Union[_types_pb2.Readings, _Mapping]] = ...) -> None: ...

class ClassifyResponse(_message.Message):
    __slots__ = ("observations",)
    OBSERVATIONS_FIELD_NUMBER: _ClassVar[int]
    observations: _types_pb2.Observations
    def __init__(self, observations: _Optional[_Union[_types_pb2.Observations, _Mapping]] = ...) -> None: ...

class ForecastRequest(_message.Message):
    __slots__ = ("name", "horizon")
    NAME_FIELD_NUMBER: _ClassVar[int]
    HORIZON_FIELD_NUMBER: _ClassVar[int]
    name: str
    horizon: int
    def __init__(self, name: _Optional[str] = ..., horizon: _Optional[int] = ...) -> None: ...

class ForecastResponse(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, values: _Optional[_Iterable[float]] = ...) -> None: ...

class GetWeightsRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class GetWeightsResponse(_message.Message):
    __slots__ = ("arrays",)
    ARRAYS_FIELD_NUMBER: _ClassVar[int]
    arrays: _containers.RepeatedCompositeFieldContainer[_types_pb2.Array]
    def __init__(self, arrays: _Optional[_Iterable[_Union[_types_pb2.Array, _Mapping]]] = ...) -> None: ...

class WatchMapRequest(_message.Message):
    __slots__ = ("name", "from_step")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FROM_STEP_FIELD_NUMBER: _ClassVar[int]
    name: str
    from_step: int
    def __init__(self, name: _Optional[str] = ..., from_step: _Optional[int] = ...) -> None: ...

class WatchMapResponse(_message.Message):
    __slots__ = ("step", "readings", "observations")
    STEP_FIELD_NUMBER: _ClassVar[int]
    READINGS_FIELD_NUMBER: _ClassVar[int]
    OBSERVATIONS_FIELD_NUMBER: _ClassVar[int]
    step: int
    readings: _types_pb2.Readings
    observations: _types_pb2.Observations
    def __init__(self, step: _Optional[int] = ..., readings: _Optional[_Union[_types_pb2.Readings, _Mapping]] = ..., observations: _Optional[_Union[_types_pb2.Observations, _Mapping]] = ...) -> None: ...

class ExportMapRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class ExportMapResponse(_message.Message):
    __slots__ = ("data",)
    DATA_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    def __init__(self, data: _Optional[bytes] = ...) -> None: ...

class ImportMapRequest(_message.Message):
    __slots__ = ("name", "data", "writer")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    WRITER_FIELD_NUMBER: _ClassVar[int]
    name: str
    data: bytes
    writer: _types_pb2.Writer
    def __init__(self, name: _Optional[str] = ..., data: _Optional[bytes] = ..., writer: _Optional[_Union[_types_pb2.Writer, _Mapping]] = ...) -> None: ...

class ImportMapResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class CloneMapRequest(_message.Message):
    __slots__ = ("name", "new_name", "writer")
    NAME_FIELD_NUMBER: _ClassVar[int]
    NEW_NAME_FIELD_NUMBER: _ClassVar[int]
    WRITER_FIELD_NUMBER: _ClassVar[int]
    name: str
    new_name: str
    writer: _types_pb2.Writer
    def __init__(self, name: _Optional[str] = ..., new_name: _Optional[str] = ..., writer: _Optional[_Union[_types_pb2.Writer, _Mapping]] = ...) -> None: ...

class CloneMapResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
