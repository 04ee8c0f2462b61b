"""A gateway that follows a copy of a policy, reports to nobody and leaves nothing behind."""

import asyncio
import secrets
import socket
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp
import msgspec
import uvicorn
from aiohttp import web
from pydantic import SecretStr

from core.settings import Settings
from gateway.application import create_gateway
from gateway.loopback import HOST, LoopbackServer
from gateway.scripted_provider import ScriptedProvider
from maskgate.errors import NotReady
from maskgate.policy.document import Key, Policy, key_digest
from maskgate.sealing import generate_secret

_START_SECONDS = 60


@asynccontextmanager
async def throwaway_gateway(
    settings: Settings, policy: Policy, provider: ScriptedProvider
) -> AsyncIterator[aiohttp.ClientSession]:
    """A session whose key may act for every tenant. No real provider or store is touched."""
    secret = secrets.token_urlsafe()
    keys = {key_digest(secret): Key(id="check", lineage="check", role="gateway")}
    copy = msgspec.structs.replace(policy, keys=keys, erasures=(), naming_key=generate_secret())
    with (
        tempfile.TemporaryDirectory(prefix="maskgate-check-") as folder,
        LoopbackServer(_service(copy)) as service,
        socket.create_server((HOST, 0)) as listener,
    ):
        own: dict[str, object] = {
            "data_dir": Path(folder),
            "gateway_store_url": None,
            "pii_map_encryption_key": SecretStr(generate_secret()),
            "upstreams": {},
            "openai_base_url": provider.openai_url,
            "openai_api_key": None,
            "anthropic_base_url": provider.url,
            "anthropic_api_key": None,
        }
        app = create_gateway(settings.model_copy(update=own), service.url, secret)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # The lifespan is entered here, so that a failure to start reaches the user as itself.
        server = uvicorn.Server(
            uvicorn.Config(
                app, interface="asgi3", lifespan="off", ws="none", log_config=None, access_log=False
            )
        )
        url, headers = f"http://{HOST}:{listener.getsockname()[1]}", {"authorization": f"Bearer {secret}"}
        async with app.lifespan_context(app), aiohttp.ClientSession(url, headers=headers) as session:
            serving = asyncio.create_task(server.serve([listener]))
            try:
                await _until_ready(session)
                yield session
            finally:
                server.should_exit = True
                await serving


def _service(policy: Policy) -> web.Application:
    """Serves the policy and drops the detections: canaries do not belong in the audit log."""

    async def feed(request: web.Request) -> web.Response:
        return web.json_response(body=msgspec.json.encode(policy))

    async def ingest(request: web.Request) -> web.Response:
        return web.json_response({"accepted": 0, "duplicates": 0})

    app = web.Application()
    app.add_routes([web.get("/api/v1/policy", feed), web.post("/api/v1/detections", ingest)])
    return app


async def _until_ready(session: aiohttp.ClientSession) -> None:
    for _ in range(_START_SECONDS * 20):
        async with session.get("/readyz") as reply:
            if reply.ok:
                return
        await asyncio.sleep(0.05)
    raise NotReady("The throwaway gateway did not start.")
