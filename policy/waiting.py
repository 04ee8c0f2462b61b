"""`Prefer: wait` for the feed, held on the event loop so that a waiting gateway occupies no thread."""

import asyncio
import logging
import random
import re
import time
from contextlib import suppress

from flask import Flask
from sqlalchemy.exc import SQLAlchemyError
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from core.database import db
from policy import store

FEED_PATH = "/api/v1/policy"
STATUS_HEADER = "X-Maskgate-Gateway"
ROLE_HEADER = "X-Maskgate-Key-Role"
LONGEST_WAIT_SECONDS = 60
_SURE_WAIT_SECONDS = 20
_WATCH_SECONDS = 0.2
_WAIT = re.compile(r'(?:^|[,;])\s*wait\s*=\s*"?([0-9]{1,9})', re.IGNORECASE)
_SAME_ANSWER_HEADERS = ("authorization", "if-none-match", "accept-encoding", "host")

log = logging.getLogger(__name__)
Reply = list[Message]


class WaitForChange:
    """Asks the feed, and while it says 304, asks again after each new revision.

    Every answer comes from the Flask view, so a key that was revoked meanwhile gets no policy.
    """

    def __init__(self, app: ASGIApp, flask_app: Flask) -> None:
        self._app = app
        self._flask_app = flask_app
        # However many wait, the feed takes three of Flask's threads, and the dashboard keeps the rest.
        # Gateways have their own queue, so that a crowd of agents with a key each never delays them.
        self._polling = asyncio.Lock()
        self._delivering = {"tenant": asyncio.Lock(), "gateway": asyncio.Lock()}
        self._changed = asyncio.Event()
        self._released = False
        self._waiters = 0
        self._watcher: asyncio.Task[None] | None = None
        self._seen: store.Head | None = None
        self._deliveries: dict[tuple[str | None, ...], asyncio.Task[Reply]] = {}

    def release(self) -> None:
        """Answer everyone now, because the server is stopping."""
        self._released = True
        self._announce()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_feed = scope["type"] == "http" and scope["method"] == "GET" and scope["path"] == FEED_PATH
        wish = _WAIT.search(",".join(Headers(scope=scope).getlist("prefer"))) if is_feed else None
        if wish is None:
            await self._app(scope, receive, send)
            return
        seconds = min(int(wish[1]), LONGEST_WAIT_SECONDS)
        answering = asyncio.create_task(self._answer(scope, seconds))
        leaving = asyncio.create_task(_until_disconnected(receive))
        self._waiters += 1
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch())
        try:
            await asyncio.wait((answering, leaving), return_when=asyncio.FIRST_COMPLETED)
            if answering.done():
                start, *body = answering.result()
                applied = (b"preference-applied", f"wait={seconds}".encode())
                for message in ({**start, "headers": [*start["headers"], applied]}, *body):
                    await send(message)
        finally:
            self._waiters -= 1
            answering.cancel()
            leaving.cancel()

    async def _answer(self, scope: Scope, seconds: int) -> Reply:
        # Long waits end at random times, or all who got the last revision would come back together.
        deadline = asyncio.get_running_loop().time() + random.uniform(
            min(seconds, _SURE_WAIT_SECONDS), seconds
        )
        changed = self._changed  # taken before asking, so that no revision can slip in between
        reply = await asyncio.shield(self._poll(scope))
        with suppress(TimeoutError):
            while reply[0]["status"] == 304 and not self._released:
                async with asyncio.timeout_at(deadline):
                    await changed.wait()
                if not self._released:
                    changed = self._changed
                    reply = await asyncio.shield(self._delivery(scope, reply))
        return reply

    async def _poll(self, scope: Scope) -> Reply:
        async with self._polling:
            if self._deliveries:  # a new revision goes out before routine polls are answered
                await asyncio.wait(self._deliveries.values())
            return await self._ask(scope)

    def _delivery(self, scope: Scope, last_reply: Reply) -> asyncio.Task[Reply]:
        """Workers that share a key and were woken together get one answer between them."""
        question = tuple(map(Headers(scope=scope).get, _SAME_ANSWER_HEADERS))
        deliveries = self._deliveries
        # The status was noted when the wait began. Noting it again could bring back a worker that has left.
        headers = [pair for pair in scope["headers"] if pair[0] != STATUS_HEADER.lower().encode()]

        async def deliver() -> Reply:
            async with self._delivering[Headers(raw=last_reply[0]["headers"])[ROLE_HEADER]]:
                return await self._ask({**scope, "headers": headers})

        if question not in deliveries:
            deliveries[question] = asyncio.create_task(deliver())
            deliveries[question].add_done_callback(lambda _: deliveries.pop(question))
        return deliveries[question]

    async def _ask(self, scope: Scope) -> Reply:
        reply: Reply = []

        async def no_body() -> Message:
            return {"type": "http.request"}

        async def keep(message: Message) -> None:
            reply.append(message)

        await self._app(scope, no_body, keep)
        return reply

    async def _watch(self) -> None:
        # The database is the one place that sees the changes of every process and host.
        while self._is_needed():
            try:
                head = await asyncio.to_thread(self._next_head)
            except SQLAlchemyError:
                # Waking the waiters gets them the error. A 304 would vouch for an unchecked policy.
                log.warning("The feed cannot read the newest revision.")
                head = None
            if head is None or head != self._seen:
                self._seen = head
                self._announce()
                await asyncio.sleep(_WATCH_SECONDS)

    def _next_head(self) -> store.Head | None:
        """Blocking, until the head moves or nobody waits. Every worker does this all day, so it is lean."""
        with self._flask_app.app_context():
            engine = db.engine
        with engine.connect() as connection:
            while self._is_needed():
                if (head := store.head(connection)) != self._seen:
                    return head
                connection.rollback()
                time.sleep(_WATCH_SECONDS)
        return self._seen

    def _is_needed(self) -> bool:
        return self._waiters > 0 and not self._released

    def _announce(self) -> None:
        self._deliveries = {}  # an answer that is under way may predate this revision
        self._changed.set()
        self._changed = asyncio.Event()


async def _until_disconnected(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
