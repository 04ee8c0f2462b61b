"""Blocking work, as the event loop hands it out."""

import asyncio
import threading
import weakref
from contextlib import closing

import pytest

from gateway.threads import LARGE_BYTES, Threads
from maskgate.errors import StoreFailed
from maskgate.stores.base import pending


def with_threads(scenario):
    async def run():
        with closing(Threads(remote_store=False)) as threads:
            async with asyncio.timeout(60):
                return await scenario(threads)

    return asyncio.run(run())


def test_each_of_many_callers_gets_its_own_result_or_error():
    async def scenario(threads):
        works = (threads.run(lambda number=number: 100 // number) for number in range(300))
        return await asyncio.gather(*works, return_exceptions=True)

    first, *rest = with_threads(scenario)
    assert isinstance(first, ZeroDivisionError)
    assert rest == [100 // number for number in range(1, 300)]


@pytest.mark.parametrize("size", [0, LARGE_BYTES + 1])
def test_work_that_is_stuck_does_not_hold_up_the_rest(size):
    released = threading.Event()

    async def scenario(threads):
        stuck = [asyncio.create_task(threads.run(lambda: released.wait(60), size)) for _ in range(3)]
        await asyncio.sleep(0)
        others = [await threads.run(lambda number=number: number) for number in range(5)]
        released.set()
        return others, await asyncio.gather(*stuck)

    assert with_threads(scenario) == ([0, 1, 2, 3, 4], [True] * 3)


def test_a_result_is_withheld_until_its_write_ends_and_for_good_if_that_fails():
    write = pending()

    async def scenario(threads):
        masking = asyncio.create_task(threads.run_and_record(lambda: ("masked", write)))
        await asyncio.sleep(0)
        await threads.run(lambda: None)
        assert not masking.done()
        write.set_exception(StoreFailed("The disk is full."))
        await masking

    with pytest.raises(StoreFailed):
        with_threads(scenario)


def test_nothing_of_a_request_is_kept_once_it_is_done():
    class Request:
        def handle(self):
            return self

    async def scenario(threads):
        handled = weakref.ref(await threads.run(Request().handle))
        return handled()

    assert with_threads(scenario) is None
