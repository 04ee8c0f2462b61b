"""Real providers are reached over TLS, and from a bank through a proxy."""

import asyncio
import json
import ssl
import threading
from contextlib import closing, suppress
from urllib.parse import urlsplit

import openai
import pytest

from gateway.scripted_provider import Reply
from tests.support.certificates import write_certificate

ASK = [{"role": "user", "content": "Write to ines@example.org"}]
HOST_BEHIND_THE_PROXY = "provider.test"  # only the proxy is told this name, and it never looks it up


class Relays:
    """Loopback ports that pass bytes on to another, from a thread."""

    def __init__(self):
        self.tunnels = []
        self._loop = asyncio.new_event_loop()
        self._servers = []
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def with_tls(self, port, certificate):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*certificate)
        return self._listen(lambda reader, writer: self._relay(port, reader, writer), ssl=context)

    def as_proxy(self, port):
        async def tunnel(reader, writer):
            self.tunnels.append((await reader.readuntil(b"\r\n\r\n")).decode())
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            await self._relay(port, reader, writer)

        return self._listen(tunnel)

    def close(self):
        self._run(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _listen(self, handler, **options):
        self._servers.append(self._run(asyncio.start_server(handler, "127.0.0.1", **options)))
        return self._servers[-1].sockets[0].getsockname()[1]

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _relay(self, port, reader, writer):
        async def copy(source, sink):
            with closing(sink), suppress(OSError):
                while data := await source.read(65536):
                    sink.write(data)

        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))

    async def _stop(self):
        for server in self._servers:
            server.close()
        relaying = asyncio.all_tasks() - {asyncio.current_task()}
        for task in relaying:
            task.cancel()
        await asyncio.gather(*relaying, return_exceptions=True)


@pytest.fixture(scope="module")
def relays():
    with closing(Relays()) as relays:
        yield relays


@pytest.fixture(scope="module")
def gateway(stack, start_gateway, relays, tmp_path_factory):
    port = urlsplit(stack.provider.url).port
    certificate = write_certificate(tmp_path_factory.mktemp("trusted"), HOST_BEHIND_THE_PROXY)
    secure = relays.with_tls(port, certificate)
    impostor = relays.with_tls(port, write_certificate(tmp_path_factory.mktemp("impostor")))
    hosts = {
        "direct": f"127.0.0.1:{secure}",
        "impostor": f"127.0.0.1:{impostor}",
        "proxied": HOST_BEHIND_THE_PROXY,
    }
    upstreams = {
        name: {"kind": "openai", "base_url": f"https://{host}/v1", "api_key": "sk-own", "models": [name]}
        for name, host in hosts.items()
    }
    proxy = f"http://127.0.0.1:{relays.as_proxy(secure)}"
    env = {"SSL_CERT_FILE": str(certificate[0]), "https_proxy": proxy, "no_proxy": ""}
    return start_gateway(upstreams=json.dumps(upstreams), env=env)


@pytest.mark.parametrize("model", ["direct", "proxied"])
def test_whole_and_streamed_replies_come_back_restored(gateway, trusted, provider, model):
    completions = trusted.openai(gateway.url).chat.completions
    provider.script(*[Reply("Wrote to [EMAIL_1]", chunk_size=3)] * 2)

    whole = completions.create(model=model, messages=ASK).choices[0].message.content
    pieces = [
        part.choices[0].delta.content for part in completions.create(model=model, messages=ASK, stream=True)
    ]

    assert whole == "".join(filter(None, pieces)) == "Wrote to ines@example.org"
    assert provider.last.prompt == "Write to [EMAIL_1]"


def test_the_proxy_learns_the_host_and_nothing_else(gateway, masked, provider, relays):
    masked.openai(gateway.url).chat.completions.create(model="proxied", messages=ASK)

    assert {tunnel.splitlines()[0] for tunnel in relays.tunnels} == {"CONNECT provider.test:443 HTTP/1.1"}
    assert "sk-own" not in "".join(relays.tunnels)


def test_a_provider_with_an_unknown_certificate_gets_nothing(gateway, masked, provider):
    with pytest.raises(openai.InternalServerError, match="Certificate"):
        masked.openai(gateway.url).chat.completions.create(model="impostor", messages=ASK)
    assert not provider.requests
