import asyncio
from types import SimpleNamespace

from phasetrack_service.access import Access
from phasetrack_service.server.gate import Gate

CONTEXT = SimpleNamespace(peer=lambda: "client")


async def cancel_a_call(started):
    """Return what it got done, once the gate has drained."""
    gate, done, go = Gate(Access(), None, 1 << 20, 2), [], asyncio.Event()

    async def work():
        await go.wait()
        done.append("work")

    if started:
        gate.start()
    call = asyncio.create_task(gate.run(CONTEXT, 1, work))
    await asyncio.sleep(0)
    call.cancel()
    asyncio.get_running_loop().call_later(0.01, go.set)
    await gate.drain()
    assert call.cancelled()
    return done


def test_work_that_has_begun_runs_to_its_end_when_its_call_is_cancelled():
    assert asyncio.run(cancel_a_call(started=True)) == ["work"]


def test_a_call_that_waits_for_the_maps_to_load_can_be_cancelled():
    assert asyncio.run(cancel_a_call(started=False)) == []
