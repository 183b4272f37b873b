import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class State(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STATE_UNSPECIFIED: _ClassVar[State]
    STATE_NEW: _ClassVar[State]
    STATE_UNKNOWN: _ClassVar[State]
    STATE_TRACKING: _ClassVar[State]
    STATE_STALE: _ClassVar[State]
    STATE_DAMAGED: _ClassVar[State]
STATE_UNSPECIFIED: State
STATE_NEW: State
STATE_UNKNOWN: State
STATE_TRACKING: State
STATE_STALE: State
STATE_DAMAGED: State

class Label(_message.Message):
    __slots__ = ("number", "text")
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    number: int
    text: str
    def __init__(self, number: _Optional[int] = ..., text: _Optional[str] = ...) -> None: ...

class Settings(_message.Message):
    __slots__ = ("model", "seed", "value_range", "parameters", "timezone", "label_hours", "interval", "on_change", "cumulative", "stale_after")
    class ParametersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    VALUE_RANGE_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    TIMEZONE_FIELD_NUMBER: _ClassVar[int]
    LABEL_HOURS_FIELD_NUMBER: _ClassVar[int]
    INTERVAL_FIELD_NUMBER: _ClassVar[int]
    ON_CHANGE_FIELD_NUMBER: _ClassVar[int]
    CUMULATIVE_FIELD_NUMBER: _ClassVar[int]
    STALE_AFTER_FIELD_NUMBER: _ClassVar[int]
    model: str
    seed: int
    value_range: _containers.RepeatedScalarFieldContainer[float]
    parameters: _containers.ScalarMap[str, float]
    timezone: str
    label_hours: bool
    interval: float
    on_change: bool
    cumulative: bool
    stale_after: float
    def __init__(self, model: _Optional[str] = ..., seed: _Optional[int] = ..., value_range: _Optional[_Iterable[float]] = ..., parameters: _Optional[_Mapping[str, float]] = ..., timezone: _Optional[str] = ..., label_hours: _Optional[bool] = ..., interval: _Optional[float] = ..., on_change: _Optional[bool] = ..., cumulative: _Optional[bool] = ..., stale_after: _Optional[float] = ...) -> None: ...

class Status(_message.Message):
    __slots__ = ("name", "settings", "state", "learning", "steps", "skipped", "phase", "phase_count", "change_count", "label", "confidence", "surprise", "steps_in_phase", "next_phase", "steps_until_next", "chi", "held_out_error", "forecast_skill", "last_time", "interval")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    LEARNING_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    PHASE_FIELD_NUMBER: _ClassVar[int]
    PHASE_COUNT_FIELD_NUMBER: _ClassVar[int]
    CHANGE_COUNT_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    SURPRISE_FIELD_NUMBER: _ClassVar[int]
    STEPS_IN_PHASE_FIELD_NUMBER: _ClassVar[int]
    NEXT_PHASE_FIELD_NUMBER: _ClassVar[int]
    STEPS_UNTIL_NEXT_FIELD_NUMBER: _ClassVar[int]
    CHI_FIELD_NUMBER: _ClassVar[int]
    HELD_OUT_ERROR_FIELD_NUMBER: _ClassVar[int]
    FORECAST_SKILL_FIELD_NUMBER: _ClassVar[int]
    LAST_TIME_FIELD_NUMBER: _ClassVar[int]
    INTERVAL_FIELD_NUMBER: _ClassVar[int]
    name: str
    settings: Settings
    state: State
    learning: bool
    steps: int
    skipped: int
    phase: int
    phase_count: int
    change_count: int
    label: Label
    confidence: float
    surprise: float
    steps_in_phase: int
    next_phase: int
    steps_until_next: float
    chi: float
    held_out_error: float
    forecast_skill: float
    last_time: _timestamp_pb2.Timestamp
    interval: float
    def __init__(self, name: _Optional[str] = ..., settings: _Optional[_Union[Settings, _Mapping]] = ..., state: _Optional[_Union[State, str]] = ..., learning: _Optional[bool] = ..., steps: _Optional[int] = ..., skipped: _Optional[int] = ..., phase: _Optional[int] = ..., phase_count: _Optional[int] = ..., change_count: _Optional[int] = ..., label: _Optional[_Union[Label, _Mapping]] = ..., confidence: _Optional[float] = ..., surprise: _Optional[float] = ..., steps_in_phase: _Optional[int] = ..., next_phase: _Optional[int] = ..., steps_until_next: _Optional[float] = ..., chi: _Optional[float] = ..., held_out_error: _Optional[float] = ..., forecast_skill: _Optional[float] = ..., last_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., interval: _Optional[float] = ...) -> None: ...

class Successor(_message.Message):
    __slots__ = ("phase", "probability")
    PHASE_FIELD_NUMBER: _ClassVar[int]
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    phase: int
    probability: float
    def __init__(self, phase: _Optional[int] = ..., probability: _Optional[float] = ...) -> None: ...

class Phase(_message.Message):
    __slots__ = ("id", "values", "duration", "successors", "label")
    ID_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    DURATION_FIELD_NUMBER: _ClassVar[int]
    SUCCESSORS_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    id: int
    values: _containers.RepeatedScalarFieldContainer[float]
    duration: float
    successors: _containers.RepeatedCompositeFieldContainer[Successor]
    label: Label
    def __init__(self, id: _Optional[int] = ..., values: _Optional[_Iterable[float]] = ..., duration: _Optional[float] = ..., successors: _Optional[_Iterable[_Union[Successor, _Mapping]]] = ..., label: _Optional[_Union[Label, _Mapping]] = ...) -> None: ...

class Change(_message.Message):
    __slots__ = ("step", "time", "size")
    STEP_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    step: int
    time: _timestamp_pb2.Timestamp
    size: float
    def __init__(self, step: _Optional[int] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., size: _Optional[float] = ...) -> None: ...

class History(_message.Message):
    __slots__ = ("values", "phases", "positions", "chi_steps", "chi")
    VALUES_FIELD_NUMBER: _ClassVar[int]
    PHASES_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    CHI_STEPS_FIELD_NUMBER: _ClassVar[int]
    CHI_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    phases: _containers.RepeatedScalarFieldContainer[int]
    positions: _containers.RepeatedScalarFieldContainer[float]
    chi_steps: _containers.RepeatedScalarFieldContainer[int]
    chi: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, values: _Optional[_Iterable[float]] = ..., phases: _Optional[_Iterable[int]] = ..., positions: _Optional[_Iterable[float]] = ..., chi_steps: _Optional[_Iterable[int]] = ..., chi: _Optional[_Iterable[float]] = ...) -> None: ...

class Readings(_message.Message):
    __slots__ = ("values", "channels", "timestamps", "local_time", "label_indexes", "labels")
    VALUES_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMPS_FIELD_NUMBER: _ClassVar[int]
    LOCAL_TIME_FIELD_NUMBER: _ClassVar[int]
    LABEL_INDEXES_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    channels: int
    timestamps: _containers.RepeatedScalarFieldContainer[int]
    local_time: bool
    label_indexes: _containers.RepeatedScalarFieldContainer[int]
    labels: _containers.RepeatedCompositeFieldContainer[Label]
    def __init__(self, values: _Optional[_Iterable[float]] = ..., channels: _Optional[int] = ..., timestamps: _Optional[_Iterable[int]] = ..., local_time: _Optional[bool] = ..., label_indexes: _Optional[_Iterable[int]] = ..., labels: _Optional[_Iterable[_Union[Label, _Mapping]]] = ...) -> None: ...

class Observations(_message.Message):
    __slots__ = ("phase", "confidence", "surprise", "forecast", "position", "change", "skipped", "label_indexes", "labels", "channels", "dimensions")
    PHASE_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    SURPRISE_FIELD_NUMBER: _ClassVar[int]
    FORECAST_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    LABEL_INDEXES_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    DIMENSIONS_FIELD_NUMBER: _ClassVar[int]
    phase: _containers.RepeatedScalarFieldContainer[int]
    confidence: _containers.RepeatedScalarFieldContainer[float]
    surprise: _containers.RepeatedScalarFieldContainer[float]
    forecast: _containers.RepeatedScalarFieldContainer[float]
    position: _containers.RepeatedScalarFieldContainer[float]
    change: _containers.RepeatedScalarFieldContainer[bool]
    skipped: _containers.RepeatedScalarFieldContainer[bool]
    label_indexes: _containers.RepeatedScalarFieldContainer[int]
    labels: _containers.RepeatedCompositeFieldContainer[Label]
    channels: int
    dimensions: int
    def __init__(self, phase: _Optional[_Iterable[int]] = ..., confidence: _Optional[_Iterable[float]] = ..., surprise: _Optional[_Iterable[float]] = ..., forecast: _Optional[_Iterable[float]] = ..., position: _Optional[_Iterable[float]] = ..., change: _Optional[_Iterable[bool]] = ..., skipped: _Optional[_Iterable[bool]] = ..., label_indexes: _Optional[_Iterable[int]] = ..., labels: _Optional[_Iterable[_Union[Label, _Mapping]]] = ..., channels: _Optional[int] = ..., dimensions: _Optional[int] = ...) -> None: ...

class Writer(_message.Message):
    __slots__ = ("id", "sequence")
    ID_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    id: str
    sequence: int
    def __init__(self, id: _Optional[str] = ..., sequence: _Optional[int] = ...) -> None: ...

class Array(_message.Message):
    __slots__ = ("name", "shape", "values")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    name: str
    shape: _containers.RepeatedScalarFieldContainer[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, name: _Optional[str] = ..., shape: _Optional[_Iterable[int]] = ..., values: _Optional[_Iterable[float]] = ...) -> None: ...

class Matrices(_message.Message):
    __slots__ = ("transitions", "means", "deviations", "start", "emissions")
    TRANSITIONS_FIELD_NUMBER: _ClassVar[int]
    MEANS_FIELD_NUMBER: _ClassVar[int]
    DEVIATIONS_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    EMISSIONS_FIELD_NUMBER: _ClassVar[int]
    transitions: _containers.RepeatedScalarFieldContainer[float]
    means: _containers.RepeatedScalarFieldContainer[float]
    deviations: _containers.RepeatedScalarFieldContainer[float]
    start: _containers.RepeatedScalarFieldContainer[float]
    emissions: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, transitions: _Optional[_Iterable[float]] = ..., means: _Optional[_Iterable[float]] = ..., deviations: _Optional[_Iterable[float]] = ..., start: _Optional[_Iterable[float]] = ..., emissions: _Optional[_Iterable[float]] = ...) -> None: ...
