"""A registry in this process, on a real store. Reopening without a snapshot stands for a crash."""

import asyncio
from contextlib import asynccontextmanager, closing
from functools import wraps

import numpy as np
import pytest

from phasetrack import NotFoundError, SequenceError
from phasetrack.batch import Batch
from phasetrack.errors import StoreFullError
from phasetrack.writers import Token
from phasetrack_service import Tracker
from phasetrack_service.registry import journal, keeper
from phasetrack_service.registry.registry import Registry
from phasetrack_service.store.sqlite import SqliteStore
from tests.streams import cycle


def in_a_loop(test):
    return wraps(test)(lambda **fixtures: asyncio.run(test(**fixtures)))


class Disk(SqliteStore):
    full = False

    def append(self, records):
        self.check_room()
        super().append(records)

    def commit(self, changes):
        self.check_room()
        super().commit(changes)

    def check_room(self):
        if self.full:
            raise StoreFullError("the disk is full")


@asynccontextmanager
async def until_a_crash(folder, memory=1 << 30):
    disk = Disk(folder / "maps.db")
    registry = Registry(disk, memory, 1000)
    try:
        await registry.open()
        yield registry, disk
    finally:
        disk.full = True  # so that closing saves nothing
        await registry.close()


def twin_of(*columns):
    twin = Tracker()
    twin.observe(*columns)
    return twin.export()


@in_a_loop
async def test_a_retry_gets_its_answer_after_a_crash_and_after_a_delete(tmp_path):
    call = ["a", "b"], Batch.of([1, 2]), Token("writer", 2)
    async with until_a_crash(tmp_path) as (registry, _):
        await registry.create(["a", "b"], {})
        first, again = await asyncio.gather(registry.observe(*call), registry.observe(*call))
        assert first == again
    async with until_a_crash(tmp_path) as (registry, _):
        assert await registry.observe(*call) == first
        for sequence in (1, 2):
            with pytest.raises(SequenceError):
                await registry.observe(["a"], Batch.of([3]), Token("writer", sequence))
        await registry.delete("b", None)
        assert await registry.observe(*call) == first
        with pytest.raises(NotFoundError):
            await registry.observe(*call[:2], Token("writer", 3))
        assert await registry.export("a") == twin_of([1])


@in_a_loop
async def test_what_is_answered_at_once_is_stored_and_keeps_its_turn(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "_QUICK", np.inf)
    async with until_a_crash(tmp_path) as (registry, disk):

        def at_once(value, sequence, expected=None):
            return registry.observe_now("a", Batch.of([value]), Token("writer", sequence), expected)

        await registry.create(["a"], {})
        assert at_once(1, 1) is None  # the map is not in memory
        await registry.observe(["a"], Batch.of([1]), Token("writer", 1))
        answer = at_once(2, 2)
        assert answer.steps == 2
        assert at_once(2, 2) is at_once(3, 3, expected=1) is None

        disk.full = True
        with pytest.raises(StoreFullError):
            at_once(9, 3)
        disk.full = False

        reading = asyncio.create_task(registry.export("a"))
        await asyncio.sleep(0)
        assert at_once(3, 3) is None
        assert await reading == twin_of([1, 2])
    async with until_a_crash(tmp_path) as (registry, _):
        assert await registry.observe(["a"], Batch.of([2]), Token("writer", 2)) == answer
        assert await registry.export("a") == twin_of([1, 2])


@in_a_loop
async def test_a_long_gap_or_a_new_label_is_not_answered_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "_QUICK", np.inf)
    twin = Tracker()
    async with until_a_crash(tmp_path) as (registry, _):
        await registry.create(["a"], {})
        await registry.observe(["a"], Batch.of([1, 2], [0, 60], ["low", "high"]), None)
        twin.observe([1, 2], [0, 60], ["low", "high"])
        for refused in (([1], [600_000], ["low"]), ([1], [120], ["new"]), ([[1, 2]],), ([],)):
            assert registry.observe_now("a", Batch.of(*refused), None, None) is None
        for taken in (([1], [120], ["low"]), ([2, 1], [300, 360], ["high", None]), ([5], [0])):
            answer = registry.observe_now("a", Batch.of(*taken), None, None)
            assert (answer.observations, answer.steps) == (twin.observe(*taken), twin.status().steps)
    async with until_a_crash(tmp_path) as (registry, _):
        assert await registry.export("a") == twin.export()


@in_a_loop
async def test_a_map_that_replays_alone_takes_no_other_maps_label(tmp_path):
    async with until_a_crash(tmp_path) as (registry, _):
        await registry.create(["saved", "plain"], {})
        await registry.create(["hourly"], {"label_hours": True})
        for step, (name, label) in enumerate((("plain", "mine"), ("hourly", None))):
            await registry.observe(["saved", name], Batch.of([1, 2], [step, step], ["theirs", label]), None)
        await registry.update("saved", True, None)
        before = [await registry.export(name) for name in ("saved", "plain", "hourly")]
    async with until_a_crash(tmp_path) as (registry, _):
        assert [await registry.export(name) for name in ("saved", "plain", "hourly")] == before


@in_a_loop
async def test_a_map_made_anew_replays_none_of_the_old_ones_readings(tmp_path):
    async with until_a_crash(tmp_path) as (registry, _):
        await registry.create(["a"], {})
        await registry.observe(["a"], Batch.of([1, 2]), None)
        await registry.delete("a", None)
        await registry.create(["a"], {})
        await registry.observe(["a"], Batch.of([3]), None)
    async with until_a_crash(tmp_path) as (registry, _):
        assert await registry.export("a") == twin_of([3])


@in_a_loop
async def test_a_replayed_log_counts_towards_the_next_trim(tmp_path, monkeypatch):
    async with until_a_crash(tmp_path) as (registry, _):
        await registry.create(["a"], {})
        await registry.observe(["a"], Batch.of([1]), None)
    monkeypatch.setattr(keeper, "_REPLAY_SECONDS", 1e-6)
    async with until_a_crash(tmp_path) as (registry, _), asyncio.timeout(20):
        while sum((await registry.census(0, "*")).activity.snapshot_seconds.counts) < 2:  # a save, a trim
            await asyncio.sleep(0.01)
    with closing(SqliteStore(tmp_path / "maps.db")) as store:
        assert not store.log(0, 1)


@in_a_loop
async def test_overlapping_calls_keep_their_order_through_evictions_and_trims(tmp_path, monkeypatch):
    monkeypatch.setattr(keeper, "_REPLAY_SECONDS", 0.002)
    names, rng = [f"map-{k}" for k in range(12)], np.random.default_rng(0)
    sent = {name: [] for name in names}
    async with until_a_crash(tmp_path, memory=5 * len(twin_of([]))) as (registry, _):
        await registry.create(names, {})
        for _ in range(40):
            calls = []
            for chosen, values in zip(rng.choice(names, (3, 3)).tolist(), rng.random((3, 3)), strict=True):
                calls.append(registry.observe(chosen, Batch.of(values), None))
                for name, value in zip(chosen, values, strict=True):
                    sent[name].append(value)
            await asyncio.gather(*calls)
        assert (await registry.census(0, "*")).activity.evictions > 20
    async with until_a_crash(tmp_path) as (registry, _):
        assert [await registry.export(name) for name in names] == [twin_of(sent[name]) for name in names]


@in_a_loop
async def test_maps_with_many_channels_keep_to_the_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(keeper, "_SLACK", 1 << 20)
    names, memory = [f"map-{k}" for k in range(40)], 4 << 20
    async with until_a_crash(tmp_path, memory) as (registry, _):
        await registry.create(names, {})
        for _ in range(2):
            await registry.observe(names, Batch.of(np.ones((40, 8))), None)
            assert (await registry.census(0, "*")).resident_bytes < 0.75 * memory
        assert {await registry.export(name) for name in names} == {twin_of(np.ones((2, 8)))}


@in_a_loop
async def test_a_full_disk_with_full_memory_loses_nothing(tmp_path):
    values = Batch.of(cycle(50)[0])
    async with until_a_crash(tmp_path, memory=1) as (registry, disk):
        await registry.create(["a", "b"], {})
        await registry.observe(["a"], values, None)
        disk.full = True
        for name in "ab":
            with pytest.raises(StoreFullError):
                await registry.observe([name], values, Token("writer", 1))
        assert await registry.export("a") == twin_of(values.values)
        disk.full = False
        await registry.observe(["b"], values, Token("writer", 1))
        assert await registry.export("a") == await registry.export("b") == twin_of(values.values)


@in_a_loop
async def test_a_watch_resumes_with_what_came_while_it_was_away(tmp_path):
    async with until_a_crash(tmp_path) as (registry, _):
        await registry.create(["a", "b"], {})
        [opening] = await registry.poll("a", None)
        waiting = asyncio.create_task(registry.poll("a", opening.step))
        await asyncio.sleep(0)
        waiting.cancel()
        await registry.observe(["a", "b", "a"], Batch.of([1, 2, 3]), None)
        await registry.poll("a", None)
        [update] = await registry.poll("a", opening.step)
        assert (update.step, update.batch.values.tolist()) == (0, [[1], [3]])
