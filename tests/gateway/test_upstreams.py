"""Which provider gets a request, and with what."""

import asyncio
import json
from contextlib import ExitStack, aclosing

import pytest

from core.settings import Settings
from gateway.errors import GatewayError
from gateway.reachability import check_upstreams
from gateway.scripted_provider import Reply, ScriptedProvider
from gateway.transport import Transport, UpstreamRequest
from gateway.upstreams import Upstreams
from tests.support.databases import free_port
from tests.support.stack import PROVIDER_KEY

HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture(scope="module")
def others():
    with ExitStack() as stack:
        yield {name: stack.enter_context(ScriptedProvider()) for name in ("azure", "local")}


@pytest.fixture(scope="module")
def router(start_gateway, others):
    upstreams = {
        "azure": {
            "kind": "azure",
            "base_url": others["azure"].openai_url,
            "api_key": "az",
            "models": ["gpt-eu-*"],
        },
        "local": {"kind": "ollama", "base_url": others["local"].openai_url, "models": ["llama*", "scripted"]},
        "down": {"kind": "vllm", "base_url": f"http://127.0.0.1:{free_port()}/v1", "models": ["down"]},
    }
    return start_gateway(upstreams=json.dumps(upstreams))


def test_the_model_chooses_the_provider_and_each_gets_only_its_own_key(router, others, masked, provider):
    for model in ("gpt-eu-1", "llama3:8b", "anything"):
        masked.openai(router.url).chat.completions.create(model=model, messages=HELLO)

    keys = [
        (
            server.last.body["model"],
            server.last.headers.get("api-key"),
            server.last.headers.get("authorization"),
        )
        for server in (others["azure"], others["local"], provider)
    ]
    assert keys == [
        ("gpt-eu-1", "az", None),
        ("llama3:8b", None, None),
        ("anything", None, f"Bearer {PROVIDER_KEY}"),
    ]


def test_a_local_server_also_gets_anthropic_requests(router, others, masked, provider):
    for model in ("llama3", "claude"):
        masked.anthropic(router.url).messages.create(model=model, max_tokens=1, messages=HELLO)

    assert others["local"].last.path == provider.last.path == "/v1/messages"
    assert (provider.last.body["model"], provider.last.headers["x-api-key"]) == ("claude", PROVIDER_KEY)


def test_a_stored_response_is_fetched_from_the_provider_that_made_it(router, others, masked):
    responses = masked.openai(router.url).responses
    made = responses.create(model="llama3", input="Hello")

    assert responses.retrieve(made.id).output_text == "Hello"


def test_a_provider_that_is_down_is_named(router, masked):
    reply = router.request(
        "POST", "/v1/chat/completions", masked.key, json={"model": "down", "messages": HELLO}
    )

    assert reply.status == 502 and "`down`" in reply.json()["error"]["message"]


def test_models_are_listed_once_each_from_the_provider_that_would_serve_them(router, masked):
    assert [model.id for model in masked.openai(router.url).models.list()] == ["scripted"]


def test_each_sdk_gets_models_in_its_own_shape(masked, provider):
    assert [model.owned_by for model in masked.openai().models.list()] == ["maskgate"]
    assert [model.display_name for model in masked.anthropic().models.list()] == ["Scripted"]
    assert masked.openai().models.retrieve("org/model:8b").id == "org/model:8b"


def test_only_allowed_headers_and_parameters_go_upstream(masked, provider):
    provider.script(Reply("Hi", headers={"set-cookie": "session=1"}))
    allowed = {"anthropic-version": "2031-01-01", "anthropic-novel": "yes"}
    private = {
        "cookie": "a=b",
        "x-user-email": "ines@example.org",
        "x-forwarded-for": "192.0.2.7",
        "openai-beta": "x",
    }

    for _ in range(2):
        masked.post("/v1/messages?beta=true&who=ines@example.org", {"messages": HELLO}, allowed | private)

    ours = {"host", "accept", "accept-encoding", "content-length", "content-type", "user-agent", "x-api-key"}
    assert {name: value for name, value in provider.last.headers.items() if name not in ours} == allowed
    assert provider.last.query == {"beta": "true"}
    assert masked.key not in str(provider.last.headers)


@pytest.mark.parametrize(
    ("method", "path"), [("GET", "/files"), ("DELETE", "/models/m"), ("GET", "/models/%2e%2e")]
)
def test_the_transport_sends_the_key_only_to_known_routes(provider, method, path):
    settings = Settings(openai_base_url=provider.openai_url, openai_api_key="secret")

    async def send():
        request = UpstreamRequest(Upstreams(settings).serving("openai", "m"), method, path, {})
        async with aclosing(Transport(settings)) as transport:
            await transport.send(request)

    with pytest.raises(GatewayError, match="known routes"):
        asyncio.run(send())
    assert not provider.requests


def test_a_provider_that_nobody_set_up_is_never_chosen():
    upstreams = Upstreams(Settings())

    assert upstreams.all == []
    with pytest.raises(GatewayError, match="MASKGATE_ANTHROPIC_API_KEY"):
        upstreams.serving("anthropic", "claude")


def test_reachability_says_what_is_wrong_with_each_provider(provider):
    wrong_path = {"kind": "vllm", "base_url": provider.url, "models": ["x"]}
    settings = Settings(
        openai_base_url=provider.openai_url,
        anthropic_base_url=f"http://127.0.0.1:{free_port()}",
        upstreams={"local": wrong_path},
    )

    found = {name: (ok, sentence) for name, ok, sentence in check_upstreams(settings)}

    assert [ok for ok, _ in found.values()] == [False, True, False]
    assert "base URL" in found["local"][1] and "gave no reply" in found["default anthropic"][1]
