"""Whether each provider answers and accepts its key. It lists models, which costs nothing."""

import asyncio
from contextlib import aclosing
from typing import NamedTuple

from core.settings import Settings
from gateway.errors import GatewayError
from gateway.transport import Transport, UpstreamRequest
from gateway.upstreams import Upstream, Upstreams

_SECONDS = 10
_OLDEST_ANTHROPIC_VERSION = "2023-06-01"


class Reachability(NamedTuple):
    name: str
    ok: bool
    sentence: str


def check_upstreams(settings: Settings) -> list[Reachability]:
    """Blocking. The list is empty when no provider is set up."""

    async def check_all() -> list[Reachability]:
        async with aclosing(Transport(settings)) as transport:
            return await asyncio.gather(
                *(_check(transport, upstream) for upstream in Upstreams(settings).all)
            )

    return asyncio.run(check_all())


async def _check(transport: Transport, upstream: Upstream) -> Reachability:
    headers = {} if "openai" in upstream.dialects else {"anthropic-version": _OLDEST_ANTHROPIC_VERSION}
    try:
        async with asyncio.timeout(_SECONDS):
            with await transport.send(UpstreamRequest(upstream, "GET", "/models", headers)) as reply:
                status = reply.status
    except GatewayError as error:
        return Reachability(upstream.name, False, error.message)
    except TimeoutError:
        return Reachability(upstream.name, False, f"The provider did not answer within {_SECONDS} seconds.")
    if status == 200:
        return Reachability(upstream.name, True, "The provider answers and accepts the key.")
    cause = "refuses the key" if status in (401, 403) else "did not list its models. Check its base URL"
    return Reachability(upstream.name, False, f"The provider {cause} (status {status}).")
