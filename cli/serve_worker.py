"""The ASGI app of a `maskgate serve` worker: the service and its built-in gateway on one port."""

import asyncio
import signal
import socket
import threading
from collections.abc import Awaitable, Callable
from types import FrameType
from typing import cast

import uvicorn
import uvloop
from a2wsgi import WSGIMiddleware
from flask import Flask
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from werkzeug.exceptions import ClientDisconnected, RequestTimeout

from accounts.keys.built_in import built_in_gateway_key
from app import create_app
from cli.serve_gauges import InstallGauges
from cli.serve_process import SERVER_OPTIONS, finish_worker, listen
from core.jobs import start_jobs
from core.logs import configure_logs
from core.settings import Settings, load_settings
from gateway.application import create_gateway
from policy.waiting import WaitForChange

_GATEWAY_PATHS = ("/v1/", "/beta/", "/healthz")
_SERVICE_THREADS = 24
_SILENT_CALLER_SECONDS = 30
_POLICY_WAIT_SECONDS = 30


def service_worker() -> ASGIApp:
    settings = load_settings()
    configure_logs(settings)
    flask = create_app(settings, run_jobs=False)
    return finish_worker(settings, _ServiceAndGateway(settings, flask), InstallGauges(flask))


class _ServiceAndGateway:
    def __init__(self, settings: Settings, flask: Flask) -> None:
        self._flask = flask
        self._service = self._new_service(_SERVICE_THREADS)
        self._side_door = _SideDoor(self._new_service(threads=4))
        with self._flask.app_context():
            key = built_in_gateway_key()
        # The worker takes no request until its gateway has the policy.
        self._gateway = create_gateway(settings, self._side_door.url, key, startup_wait=_POLICY_WAIT_SECONDS)

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        if scope["type"] == "lifespan":
            return self._live(scope, receive, send)
        if scope["path"].startswith(_GATEWAY_PATHS):
            return self._gateway(scope, receive, send)
        return (self._ready if scope["path"] == "/readyz" else self._service)(scope, receive, send)

    def _new_service(self, threads: int) -> WaitForChange:
        return WaitForChange(_as_asgi(self._flask, threads), self._flask)

    async def _ready(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The service's answer if it is not ready, else the gateway's."""
        answer: list[Message] = []

        async def keep(message: Message) -> None:
            answer.append(message)

        await self._service(scope, receive, keep)
        if answer[0]["status"] == 200:
            return await self._gateway(scope, receive, send)
        for message in answer:
            await send(message)
        return None

    async def _live(self, scope: Scope, receive: Receive, send: Send) -> None:
        _on_stop_signal(self._service.release)  # else each waiting poller would hold the stop up
        stop_jobs = start_jobs(self._flask)
        self._side_door.open()

        async def close_after_gateway(message: Message) -> None:
            if message["type"] != "lifespan.startup.complete":
                await asyncio.to_thread(self._side_door.close)
                await asyncio.to_thread(stop_jobs)
            await send(message)

        await self._gateway(scope, receive, close_after_gateway)


def _as_asgi(flask: Flask, threads: int) -> ASGIApp:
    wsgi = cast(ASGIApp, WSGIMiddleware(flask, workers=threads))  # type: ignore[arg-type]

    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        async def receive_body() -> Message:
            """Errors surface in the view. Else half a body would pass as whole, or hold a thread for ever."""
            try:
                message = await asyncio.wait_for(receive(), _SILENT_CALLER_SECONDS)
            except TimeoutError:
                raise RequestTimeout from None
            if message["type"] == "http.disconnect":
                raise ClientDisconnected
            return message

        await wsgi(scope, receive_body, send)

    return call


class _QuietServer(uvicorn.Server):
    """It sleeps until it is stopped. uvicorn's own wakes ten times a second to look."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.stopping = asyncio.Event()

    async def main_loop(self) -> None:
        await self.stopping.wait()


class _SideDoor:
    """The service on a loopback port of its own, for the built-in gateway alone.

    It outlives the public port, so streams that finish during a stop still follow the policy and get
    recorded. It also keeps that key off the network when the public port is not on loopback.
    """

    def __init__(self, service: WaitForChange) -> None:
        self._service = service
        self._listener: socket.socket = listen("127.0.0.1", 0)
        self._server = _QuietServer(
            uvicorn.Config(service, lifespan="off", proxy_headers=False, **SERVER_OPTIONS)
        )
        self._loop = uvloop.new_event_loop()
        self._thread = threading.Thread(target=self._run, name="side-door", daemon=True)
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"

    def open(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._service.release)
        self._loop.call_soon_threadsafe(self._server.stopping.set)
        self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._server.serve([self._listener]))


def _on_stop_signal(callback: Callable[[], None]) -> None:
    """ASGI tells an app of a stop only after its requests have ended, so listen ahead of uvicorn."""
    loop = asyncio.get_running_loop()
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def handle(number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(callback)
        if callable(uvicorns := handlers[signal.Signals(number)]):
            uvicorns(number, frame)

    for number in handlers:
        signal.signal(number, handle)
