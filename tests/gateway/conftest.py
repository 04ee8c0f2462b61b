"""One real `maskgate serve` in front of the scripted provider. Each test makes the tenants that it needs."""

import base64
import secrets

import pytest

from gateway.scripted_provider import ScriptedProvider
from tests.support.servers import Server
from tests.support.stack import Stack, provider_settings
from tests.support.talks import TALKS


@pytest.fixture(scope="package")
def stack(tmp_path_factory, new_database_url):
    with ScriptedProvider() as provider:
        server = Server(
            tmp_path_factory.mktemp("serve"),
            database_url=new_database_url(),
            gateway_store_url=new_database_url(),
            log_level="debug",
            metrics_token="metrics-token-of-the-tests",
            **provider_settings(provider),
        )
        try:
            yield Stack(server.start(), provider)
        finally:
            server.kill()


@pytest.fixture
def provider(stack):
    stack.provider.reset()
    return stack.provider


@pytest.fixture(scope="package")
def masked(stack):
    """A tenant with the default policy."""
    return stack.tenant()


@pytest.fixture(scope="package")
def trusted(stack):
    """A tenant whose replies are restored, and whose `crm_lookup` tool may receive anything."""
    return stack.tenant(unmask=True, tools={"crm_lookup": ["*"]})


@pytest.fixture(params=TALKS)
def talk(request, provider):
    """Starts a conversation for a tenant, in every format, whole and streamed."""
    kind, stream = TALKS[request.param]
    return lambda tenant, **options: kind(tenant, stream, **options)


@pytest.fixture
def named():
    return {"X-Maskgate-Conversation": secrets.token_hex(8)}


@pytest.fixture(scope="module")
def start_gateway(stack, start_module_server):
    """Starts `maskgate gateway`, following the stack's service."""
    map_key = base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()

    def start(map_key=map_key, env=None, **settings):
        settings = {
            "url": stack.url,
            "key": stack.gateway_key,
            **provider_settings(stack.provider),
            **settings,
        }
        env = {"PII_MAP_ENCRYPTION_KEY": map_key, **(env or {})}
        gateway = start_module_server("gateway", env=env, **settings)
        stack.gateways.append(gateway)
        return gateway

    yield start
    del stack.gateways[1:]
