"""Running workers under uvicorn, for `maskgate serve` and `maskgate gateway` alike."""

import asyncio
import logging
import os
import signal
import socket
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import click
import uvicorn
from prometheus_client.registry import Collector
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from core.metrics import SHARED_FOLDER_VARIABLE, metrics_page
from core.settings import Settings

logger = logging.getLogger(__name__)

# In each round of its loop, uvloop takes one connection from each listening socket. Under load rounds
# are long, and with one socket new callers would wait for seconds.
_LISTENER_COPIES = 16
_PHASES = {"lifespan.startup.failed": "start", "lifespan.shutdown.failed": "stop"}
SERVER_OPTIONS: dict[str, Any] = {
    "interface": "asgi3",  # our routers hand back the endpoint's coroutine, and uvicorn would guess wrong
    "loop": "uvloop",
    "http": "httptools",
    "ws": "none",
    "access_log": False,  # a path or a query may hold a value
    "log_config": None,
    "server_header": False,
    "backlog": 4096,
    "timeout_keep_alive": 75,  # longer than a proxy's, so that we never close what it is about to reuse
}


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise click.ClickException(
            f"Cannot listen on {host}:{port}: {cause}. See --host and --port."
        ) from None
    listener.setsockopt(
        socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
    )  # asyncio skips sockets that it did not make
    return listener


def run_workers(
    settings: Settings, worker: Callable[[], ASGIApp], listener: socket.socket, count: int
) -> None:
    config = uvicorn.Config(
        worker,
        factory=True,
        workers=count,
        lifespan="on",
        proxy_headers=bool(settings.trusted_proxies),
        forwarded_allow_ips=list(settings.trusted_proxies),
        timeout_graceful_shutdown=settings.gateway_shutdown_seconds,
        timeout_worker_healthcheck=60,
        **SERVER_OPTIONS,
    )
    listeners = [listener, *(listener.dup() for _ in range(1, _LISTENER_COPIES))]
    if count == 1:
        # uvicorn raises the signal again after a clean stop, which would make the exit status a failure.
        signal.signal(signal.SIGTERM, lambda *_: None)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run(listeners)
        return
    with tempfile.TemporaryDirectory(prefix="maskgate-metrics-") as folder:
        os.environ[SHARED_FOLDER_VARIABLE] = folder
        supervisor = Multiprocess(config, listeners)
        supervisor.run()
    if any(process.exitcode == STARTUP_FAILURE for process in supervisor.processes):
        raise click.ClickException("A worker could not start. The log above says why.")


def finish_worker(settings: Settings, app: ASGIApp, *collectors: Collector) -> ASGIApp:
    """Add `/metrics`, and have a failed start explained in the log."""

    async def show_metrics(scope: Scope, receive: Receive, send: Send) -> None:
        authorization = Headers(scope=scope).get("authorization", "")
        page = await asyncio.to_thread(metrics_page, settings, authorization, collectors)
        await page(scope, receive, send)

    def route(scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        if scope["type"] == "lifespan":
            return _live(app, scope, receive, send)
        return (show_metrics if scope["path"] == "/metrics" else app)(scope, receive, send)

    return route


async def _live(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    async def send_without_traceback(message: Message) -> None:
        if message["type"].endswith(".failed"):  # Starlette sends this while it handles the error
            logger.error("The gateway failed to %s", _PHASES[message["type"]], exc_info=True)
        elif message["type"] == "lifespan.startup.complete":
            logger.info("The worker is ready")
        await send({"type": message["type"]})

    await app(scope, receive, send_without_traceback)
