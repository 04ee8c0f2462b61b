"""deploy/nginx.conf as shipped, with only its ports and paths changed, in front of a real server."""

import re
import shutil
import socket
import ssl
import subprocess
from types import SimpleNamespace

import pytest
import requests

from gateway.scripted_provider import ScriptedProvider
from tests.support.accounts import PASSWORD
from tests.support.certificates import write_certificate
from tests.support.databases import free_port
from tests.support.held_stream import HeldStream, open_stream
from tests.support.servers import ROOT, wait_until
from tests.support.stack import Stack, provider_settings

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
PROXY_ADDRESS = "127.0.0.2"  # so that a request straight to the server is not from a trusted proxy

pytestmark = pytest.mark.skipif(NGINX is None, reason="nginx is not installed.")


def write_configuration(folder, port, upstream_port):
    sample = (ROOT / "deploy/nginx.conf").read_text()
    sample = sample.replace("127.0.0.1:8000", f"127.0.0.1:{upstream_port}")
    sample = sample.replace("listen 443", f"listen 127.0.0.1:{port}")
    sample = re.sub(r"/etc/ssl(/private)?|/var/log/nginx", str(folder), sample)
    scratch = (
        f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    http = f"proxy_bind {PROXY_ADDRESS}; {' '.join(scratch)} access_log off;\n{sample}"
    main = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
    (folder / "nginx.conf").write_text(f"{main} http {{ {http} }}")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def site(start_module_server, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    with ScriptedProvider() as provider:
        server = start_module_server(trusted_proxies=PROXY_ADDRESS, **provider_settings(provider))
        write_certificate(folder)
        write_configuration(folder, port, server.port)
        with subprocess.Popen([NGINX, "-e", "stderr", "-c", folder / "nginx.conf"]) as nginx:
            try:
                wait_until(lambda: nginx.poll() is None and is_listening(port), "nginx", seconds=30)
                yield SimpleNamespace(
                    url=f"https://127.0.0.1:{port}", folder=folder, stack=Stack(server, provider)
                )
            finally:
                nginx.terminate()


@pytest.fixture
def browser(site):
    with requests.Session() as session:
        session.trust_env, session.verify = False, str(site.folder / "maskgate.crt")
        yield session


def test_the_first_admin_signs_up_over_https_with_a_secure_cookie_and_their_real_address(site, browser):
    form = browser.get(f"{site.url}/setup")
    fields = {
        "csrf_token": re.search(r'name="csrf_token" value="(.*?)"', form.text)[1],
        "code": re.search(r"/setup#(\w+)", site.stack.server.log)[1],
        "name": "admin",
        "password": PASSWORD,
        "password_again": PASSWORD,
    }
    headers = {"Referer": form.url, "X-Forwarded-For": "203.0.113.9"}
    assert browser.post(form.url, fields, headers=headers, allow_redirects=False).status_code in (302, 303)

    assert form.headers["Strict-Transport-Security"] == "max-age=31536000"
    assert {cookie.secure for cookie in browser.cookies} == {True}
    sign_ins = str(site.stack.api("GET", "/users/admin/sign-ins"))
    assert "127.0.0.1" in sign_ins and PROXY_ADDRESS not in sign_ins and "203.0.113.9" not in sign_ins


def test_forwarding_headers_from_anyone_else_are_ignored(site):
    reply = site.stack.server.request("GET", "/sign-in", headers={"X-Forwarded-Proto": "https"})
    assert "Strict-Transport-Security" not in reply.headers


def test_an_unlisted_host_name_is_refused(site):
    tls = ssl.create_default_context(cafile=site.folder / "maskgate.crt")
    plain = socket.create_connection(("127.0.0.1", int(site.url.rpartition(":")[2])))
    with tls.wrap_socket(plain, server_hostname="127.0.0.1") as connection:
        connection.sendall(b"GET /sign-in HTTP/1.0\r\nHost: other.example.org\r\n\r\n")
        assert b"Unknown host" in connection.makefile("rb").read()


def test_a_stream_arrives_piece_by_piece(site):
    held = HeldStream(site.stack.provider, "Hello ", "[EMAIL_1]")
    tls = ssl.create_default_context(cafile=site.folder / "maskgate.crt")
    with open_stream(site.url, site.stack.tenant(unmask=True).key, "To ines@example.org", tls) as stream:
        assert b"Hello" in stream.readline()
        held.release()
        assert b"ines@example.org" in stream.read()


def test_a_large_body_passes_and_nginx_writes_no_value_down(site, browser):
    (site.folder / "client_body").rmdir()  # spilling to a file would now fail the request
    body = {"text": "To canary@example.org. " + "Nothing else here. " * 100_000}
    headers = {"Authorization": f"Bearer {site.stack.tenant().key}"}
    assert browser.post(f"{site.url}/v1/mask?canary", json=body, headers=headers).status_code == 200
    assert "canary" not in "".join(path.read_text() for path in site.folder.glob("*.log"))


def test_a_gateway_on_another_host_follows_the_feed_over_tls(site, start_server):
    trust = {"SSL_CERT_FILE": str(site.folder / "maskgate.crt")}
    gateway = start_server("gateway", url=site.url, key=site.stack.gateway_key, env=trust)
    site.stack.gateways.append(gateway)
    tenant = site.stack.tenant()
    site.stack.gateways.remove(gateway)
    assert gateway.request("POST", "/v1/mask", tenant.key, json={"text": "ines@example.org"}).status == 200
    assert tenant.detections(at_least=1)[0]["display_token"] == "<EMAIL_0>"
    assert "accepts the key" in gateway.cli("doctor", check=False).stdout
