"""The blocking client: the asyncio client's methods, over a transport that never suspends."""

from collections.abc import AsyncGenerator, Callable, Coroutine, Iterator
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from .addresses import DEFAULT_ADDRESS
from .aio import AsyncClient, AsyncMap
from .connection import ConnectionOptions
from .producer import Producer, ProducerOptions
from .streams import AsyncWatch, Update
from .transport import Blocking, finish

P = ParamSpec("P")
T = TypeVar("T")
U = TypeVar("U")


def _blocking(
    method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]], wrap: Callable[[T], U]
) -> Callable[Concatenate[Any, P], U]:
    @wraps(method)
    def call(self: Any, /, *arguments: P.args, **keywords: P.kwargs) -> U:
        return wrap(finish(method(self._inner, *arguments, **keywords)))

    return call


def _plain(method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]) -> Callable[Concatenate[Any, P], T]:
    return _blocking(method, lambda result: result)


def _iterating(
    method: Callable[Concatenate[Any, P], AsyncGenerator[T]],
) -> Callable[Concatenate[Any, P], Iterator[T]]:
    @wraps(method)
    def call(self: Any, /, *arguments: P.args, **keywords: P.kwargs) -> Iterator[T]:
        items = method(self._inner, *arguments, **keywords)
        try:
            while True:
                yield finish(items.__anext__())
        except StopAsyncIteration:
            return
        finally:
            finish(items.aclose())

    return call


class _Closing:
    _inner: Any

    def close(self) -> None:
        finish(self._inner.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Watch(_Closing):
    """An endless iterator of updates, which resumes by itself after a break. Any thread may close it."""

    def __init__(self, inner: AsyncWatch) -> None:
        self._inner = inner

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Update:
        try:
            update: Update = finish(self._inner.__anext__())
        except StopAsyncIteration:
            raise StopIteration from None
        return update


class Map(_Closing):
    """One served map. It has the methods of the embedded `Tracker`, and gives the same answers."""

    def __init__(self, inner: AsyncMap) -> None:
        self._inner, self.name = inner, inner.name

    def stream(self) -> "Map":
        """This map, observed over one long-lived stream. Use it as a context manager."""
        return Map(self._inner.stream())

    def clone(self, new_name: str) -> "Map":
        return Map(finish(self._inner.clone(new_name)))

    observe = _plain(AsyncMap.observe)
    classify = _plain(AsyncMap.classify)
    forecast = _plain(AsyncMap.forecast)
    status = _plain(AsyncMap.status)
    describe = _plain(AsyncMap.describe)
    phases = _plain(AsyncMap.phases)
    changes = _plain(AsyncMap.changes)
    history = _plain(AsyncMap.history)
    weights = _plain(AsyncMap.weights)
    update = _plain(AsyncMap.update)
    freeze = _plain(AsyncMap.freeze)
    resume = _plain(AsyncMap.resume)
    export = _plain(AsyncMap.export)
    save = _plain(AsyncMap.save)
    watch = _blocking(AsyncMap.watch, Watch)
    generate = _iterating(AsyncMap.generate)


class _Inner(AsyncClient):
    _connect = staticmethod(Blocking)


class Client(_Closing):
    """A connection to a server, with the methods of `AsyncClient`. Threads may share it."""

    def __init__(self, address: str = DEFAULT_ADDRESS, **options: Unpack[ConnectionOptions]) -> None:
        self._inner = _Inner(address, **options)

    map = _blocking(AsyncClient.map, Map)
    get_map = _blocking(AsyncClient.get_map, Map)
    import_map = _blocking(AsyncClient.import_map, Map)
    create_maps = _plain(AsyncClient.create_maps)
    list_maps = _iterating(AsyncClient.list_maps)
    delete_map = _plain(AsyncClient.delete_map)
    observe_many = _plain(AsyncClient.observe_many)

    def producer(self, **options: Unpack[ProducerOptions]) -> Producer:
        """Takes readings one at a time, and sends them in batches."""
        return Producer(self._inner.observe_many, **options)
