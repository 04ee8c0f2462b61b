"""The gateway as an ASGI application."""

import asyncio
import gc
import resource
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from starlette.routing import Route, Router
from starlette.types import ASGIApp, Lifespan, Receive, Scope, Send

from core.settings import Settings
from gateway import litellm_guardrail, models, text_api
from gateway.call import Call, Endpoint
from gateway.errors import GatewayError
from gateway.formats import FORMATS
from gateway.formats.format import Dialect
from gateway.proxy import Proxy
from gateway.rate_limit import RateLimits
from gateway.runtime import Runtime
from gateway.threads import Threads
from gateway.transport import Transport
from gateway.upstreams import Upstreams
from maskgate.client.client import Client
from maskgate.detection import detect

# The event loop gives up the interpreter lock at each read and write, and a scanning thread then keeps
# it for this long. At Python's 5 ms, one large prompt would stall every stream.
_SWITCH_INTERVAL_SECONDS = 0.0002
# Young objects are collected seldom, and the middle generation before it is large enough to stall streams.
_COLLECTOR_THRESHOLDS = 50_000, 1, 40
_OPEN_FILES = 24_000


class _Router(Router):
    """Without middleware, and out of the way of fixed paths: each chunk of a stream resumes every layer."""

    def __init__(self, lifespan: Lifespan[object]) -> None:
        super().__init__(redirect_slashes=False, lifespan=lifespan)
        self._fixed: dict[tuple[object, object], ASGIApp] = {}

    def serve(self, routes: list[Route]) -> None:
        self.routes = [*routes]
        fixed = (route for route in routes if not route.param_convertors)
        self._fixed = {(method, route.path): route.app for route in fixed for method in route.methods or ()}

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:  # type: ignore[override]
        app = self._fixed.get((scope.get("method"), scope.get("path"))) or super().__call__
        return app(scope, receive, send)


def create_gateway(settings: Settings, service_url: str, key: str, *, startup_wait: float = 0) -> Router:
    """It waits up to `startup_wait` seconds for the service, and is ready once it has a policy."""
    upstreams = Upstreams(settings)

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            # Load the detectors now, so that a missing model stops the start and not the first request.
            await asyncio.to_thread(detect, "Ines", profile=settings.profile)
            client = await asyncio.to_thread(_open_client, settings, service_url, key, startup_wait)
            stack.push_async_callback(asyncio.to_thread, client.close)
            rate_limits = RateLimits(settings.gateway_state_dir / "rate-limits.db")
            stack.callback(rate_limits.close)
            threads = Threads(remote_store=settings.store_file is None)
            transport = Transport(settings)
            stack.callback(threads.close)
            stack.push_async_callback(transport.aclose)
            router.serve(_routes(Runtime(settings, client, upstreams, transport, threads, rate_limits)))
            _tune_process()
            yield

    router = _Router(lifespan)
    return router


def _open_client(settings: Settings, service_url: str, key: str, startup_wait: float) -> Client:
    restoring = settings.map_key is not None
    return Client(
        service_url,
        key,
        profile=settings.profile,
        state_dir=settings.gateway_state_dir,
        store_url=settings.store_url,
        map_key=(lambda: settings.map_key or "") if restoring else None,  # read again after a rotation
        outbox_key=settings.outbox_key,
        restoring=restoring,
        startup_wait=startup_wait,
    )


def _tune_process() -> None:
    # A stream holds two sockets, and the usual soft limit is 1,024.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    gc.freeze()  # else each full collection walks every module and model, and streams stutter
    gc.set_threshold(*_COLLECTOR_THRESHOLDS)


def _routes(runtime: Runtime) -> list[Route]:
    def route(
        line: str, name: str, handler: Callable[[Call], Awaitable[None]], dialect: Dialect | None = None
    ) -> Route:
        method, _, path = line.partition(" ")
        endpoint = Endpoint(name, handler, runtime.settings, dialect)
        return Route(path, endpoint, methods=None if method == "*" else [method])

    provider_routes = [
        route(line.replace(" ", " /v1"), format.name, Proxy(runtime, format), format.dialect)
        for format in FORMATS
        for line in format.routes
    ]
    return [
        *provider_routes,
        route("POST /v1/mask", "mask", partial(text_api.mask, runtime)),
        route("POST /v1/restore", "restore", partial(text_api.restore, runtime)),
        route("GET /v1/models", "models", partial(models.list_models, runtime)),
        route("GET /v1/models/{model:path}", "models", partial(models.show_model, runtime)),
        route(
            "POST /beta/litellm_basic_guardrail_api", "litellm", partial(litellm_guardrail.guardrail, runtime)
        ),
        route("GET /healthz", "healthz", _live),
        route("GET /readyz", "readyz", partial(_ready, runtime)),
        route("* /{anything:path}", "unsupported", _unsupported),
    ]


async def _live(call: Call) -> None:
    await call.respond(b'{"status":"ok"}')


async def _ready(runtime: Runtime, call: Call) -> None:
    await call.respond(b'{"status":"ready","policy_revision":%d}' % runtime.client.policy.revision)


async def _unsupported(call: Call) -> None:
    message = (
        "Maskgate cannot inspect this route, so it does not forward it. It carries /v1/chat/completions, "
        "/v1/responses, /v1/conversations, /v1/embeddings, /v1/models and /v1/messages."
    )
    raise GatewayError(404, "unsupported_route", message)
