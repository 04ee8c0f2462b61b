"""The list of models, which holds no user text. Both providers use these paths, each with its own shape."""

import asyncio
import re
from urllib.parse import quote

from gateway.bodies import encode, parse_reply
from gateway.call import Call
from gateway.errors import GatewayError
from gateway.proxy import relay_error
from gateway.runtime import Runtime
from gateway.schema import Json, objects
from gateway.transport import UpstreamRequest, forwarded_headers, forwarded_query
from gateway.upstreams import Upstream

_MODEL_NAME = re.compile(r"[\w.:/-]{1,200}", re.ASCII)
_LISTING_SECONDS = 10


async def list_models(runtime: Runtime, call: Call) -> None:
    """With several providers, the models of each that requests would really be sent to."""
    runtime.authenticate(call)
    upstreams = runtime.upstreams.speaking(call.dialect)
    if len(upstreams) < 2:
        upstream = upstreams[0] if upstreams else runtime.upstreams.serving(call.dialect, None)
        return await _relay(runtime, call, upstream, f"/models{forwarded_query(call.query)}")
    listings = await asyncio.gather(*(_models_of(runtime, call, upstream) for upstream in upstreams))
    if all(listing is None for listing in listings):
        raise GatewayError(502, "upstream_unreachable", "No provider listed its models.")
    models = [model for listing in listings for model in listing or ()]
    return await call.respond(encode({"object": "list", "data": models, "has_more": False}))


async def show_model(runtime: Runtime, call: Call) -> None:
    runtime.authenticate(call)
    model = call.path_params["model"]
    if not _MODEL_NAME.fullmatch(model):
        raise GatewayError(404, "model_not_found", "That is not the name of a model.")
    await _relay(
        runtime, call, runtime.upstreams.serving(call.dialect, model), f"/models/{quote(model, ':')}"
    )


def _request(call: Call, upstream: Upstream, path: str) -> UpstreamRequest:
    return UpstreamRequest(upstream, "GET", path, forwarded_headers(call.headers, call.dialect))


async def _relay(runtime: Runtime, call: Call, upstream: Upstream, path: str) -> None:
    with await runtime.transport.send(_request(call, upstream, path)) as reply:
        call.reply_headers |= reply.headers
        if reply.status >= 400:
            return await relay_error(call, reply)
        return await call.respond(encode(parse_reply(await reply.read())))


async def _models_of(runtime: Runtime, call: Call, upstream: Upstream) -> list[Json] | None:
    """None if the provider is down, which must not hide the others."""
    path = "/models?limit=1000" if call.dialect == "anthropic" else "/models"
    try:
        async with asyncio.timeout(_LISTING_SECONDS):
            with await runtime.transport.send(_request(call, upstream, path)) as reply:
                if reply.status >= 400:
                    return None
                listed = objects(parse_reply(await reply.read()).get("data"))
    except (GatewayError, TimeoutError):
        return None
    return [model for model in listed if runtime.upstreams.find(call.dialect, model.get("id")) is upstream]
