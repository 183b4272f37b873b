"""Finds a store's shards in Ray, starts those that are missing, and calls them."""

import asyncio
import logging
import pickle
from typing import Any

import ray
import structlog

from phasetrack import __version__
from phasetrack.addresses import split_address
from phasetrack.errors import InvalidInputError, PhasetrackError, UnavailableError

from ..store.tables import settle
from .node import SLOT, keep_quiet
from .shard import Shard, Terms, pack

DEFAULT_SHARDS = 8
_PATIENCE = 10.0
"""Seconds between log lines about a shard that has not started."""

_log = structlog.get_logger()


class RemoteShard:
    def __init__(self, number: int, actor: Any, terms: Terms) -> None:
        self._number, self._actor, self._terms = number, actor, terms

    async def call(self, method: str, *arguments: Any) -> Any:
        return await self.send(method, pack(arguments))

    async def send(self, method: str, arguments: bytes) -> Any:
        """A method of the shard's registry. Ray does not repeat it: only the client knows if that is safe."""
        try:
            reply = await self._actor.call.remote(method, arguments)
        except ray.exceptions.RayTaskError:
            raise
        except ray.exceptions.RayError:
            raise UnavailableError(f"shard {self._number} is restarting") from None
        result = pickle.loads(reply)
        if isinstance(result, PhasetrackError):
            raise result
        return result

    async def open(self) -> None:
        while True:
            try:
                terms = await asyncio.wait_for(self.call("terms"), _PATIENCE)
                break
            except (TimeoutError, UnavailableError) as error:
                cause = str(error) or "it is loading, or no node has a free slot"
                _log.warning("waiting for a shard", shard=self._number, cause=cause)
                await asyncio.sleep(1)
        if terms != self._terms:
            raise InvalidInputError(
                f"the shards run release {terms.release} with --memory {terms.memory / 1e6:g}MB; "
                "match that, or restart Ray's head to change it"
            )


def find_shards(head: str, url: str, shards: int | None, memory: int) -> list[RemoteShard]:
    """Shards are named and detached, so that every gateway finds the same ones and they outlive it."""
    split_address(head)  # Ray has words, such as "local", that would start a cluster of this gateway's own
    plan = settle(url, shards, DEFAULT_SHARDS)
    keep_quiet()
    try:
        ray.init(head, namespace=f"phasetrack-{plan.id}", log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise UnavailableError(
            f"cannot join Ray at {head}, which needs a node on this machine: {error}"
        ) from None
    cluster = ray.get_runtime_context().get_session_name()
    kind = ray.remote(
        num_cpus=0,
        resources={SLOT: 1},
        scheduling_strategy="SPREAD",
        max_restarts=-1,
        max_concurrency=100_000,  # gateways bound the calls, and every watch is one
        enable_task_events=False,
    )(Shard)

    def find(number: int) -> RemoteShard:
        named = kind.options(name=f"shard-{number}", lifetime="detached", get_if_exists=True)
        return RemoteShard(number, named.remote(url, number, cluster, memory), Terms(__version__, memory))

    return list(map(find, range(plan.shards)))
