"""What can go wrong. Embedded trackers and clients raise the same errors."""

from typing import Any, ClassVar


class PhasetrackError(Exception):
    """The base of every error. Its message names the cause."""

    code: ClassVar[str] = "INTERNAL"
    """The gRPC status code."""
    reason: ClassVar[str] = "INTERNAL"
    """Sent in the trailing metadata `phasetrack-reason`, and counted in the metrics."""


class InvalidInputError(PhasetrackError, ValueError):
    code, reason = "INVALID_ARGUMENT", "INVALID_INPUT"


class LimitError(InvalidInputError):
    """A stated limit of size was passed. The same call will be refused again."""

    code, reason = "RESOURCE_EXHAUSTED", "LIMIT"


class FormatError(InvalidInputError):
    """A saved map or a store is not one, is damaged, or comes from a newer release."""

    reason = "FORMAT"


class NotFoundError(PhasetrackError, LookupError):
    code, reason = "NOT_FOUND", "MAP_NOT_FOUND"


class AlreadyExistsError(PhasetrackError):
    code, reason = "ALREADY_EXISTS", "MAP_EXISTS"


class SettingsMismatchError(AlreadyExistsError):
    reason = "SETTINGS_MISMATCH"


class SequenceError(PhasetrackError):
    """The map or the writer does not stand where the call expected. Nothing was applied."""

    code, reason = "ABORTED", "OUT_OF_SEQUENCE"


class DamagedMapError(PhasetrackError):
    code, reason = "DATA_LOSS", "MAP_DAMAGED"


class StoreError(PhasetrackError):
    """The store cannot be used at present."""

    code, reason = "UNAVAILABLE", "STORE_FAILED"


class StoreFullError(StoreError):
    code, reason = "RESOURCE_EXHAUSTED", "STORE_FULL"


class OverloadedError(PhasetrackError):
    """The server has too much queued work. Nothing was applied, and the call may be tried again."""

    code, reason = "RESOURCE_EXHAUSTED", "OVERLOADED"


class UnauthenticatedError(PhasetrackError):
    code, reason = "UNAUTHENTICATED", "UNAUTHENTICATED"


class PermissionDeniedError(PhasetrackError):
    code, reason = "PERMISSION_DENIED", "READ_ONLY"


class UnavailableError(PhasetrackError):
    """The server could not be reached before the deadline. A write may or may not have been applied."""

    code, reason = "UNAVAILABLE", "UNAVAILABLE"


class DeadlineError(UnavailableError):
    code, reason = "DEADLINE_EXCEEDED", "DEADLINE"


class ProducerError(PhasetrackError):
    """A producer's readings were not acknowledged. `__cause__` is the first reason."""

    reason = "NOT_DELIVERED"
    readings: list[tuple[str, Any, Any, Any]]
    """Each as (name, value, timestamp, label)."""


class PartlyAppliedError(PhasetrackError):
    """A call on more maps than the server holds at once was refused after its first readings were applied."""

    code, reason = "ABORTED", "PARTLY_APPLIED"
