"""`maskgate demo`: the real service and gateway, on sample data and a scripted provider."""

import json
import os
import secrets
import shlex
import signal
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta

import click
import urllib3

from accounts.handover import IssuedKey
from accounts.keys import KeySpec, create_key
from accounts.users import add_user
from cli.demo import sample_policy, sample_traffic
from cli.serve_process import listen, run_workers
from cli.serve_worker import service_worker
from cli.service import service_context
from core.database import write_transaction
from core.permissions import Role
from core.settings import load_settings
from gateway.scripted_provider import ScriptedProvider
from maskgate.clock import utc_now

# These change how the demo looks or detects, and cannot lead it to a real install's data.
_SETTINGS_KEPT = ("MASKGATE_PROFILE", "MASKGATE_HTMX_URL")


@dataclass(frozen=True)
class _Credentials:
    passwords: dict[str, str] = field(repr=False)
    tenant_key: str = field(repr=False)
    gateway_key: str = field(repr=False)


@click.command(context_settings={"show_default": True})
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 picks a free port.")
def demo(port: int) -> None:
    """Run everything on sample data, with no provider key. The data is deleted when the demo ends."""
    listener = listen("127.0.0.1", port)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    click.echo("Starting the demo and sending sample traffic through it…")
    with (
        tempfile.TemporaryDirectory(prefix="maskgate-demo-") as folder,
        ScriptedProvider(responder=sample_traffic.respond) as provider,
    ):
        _isolate(folder, provider)
        credentials = _install_samples()
        threading.Thread(target=_fill_and_announce, args=[url, credentials], daemon=True).start()
        run_workers(load_settings(), service_worker, listener, 1)


def _isolate(folder: str, provider: ScriptedProvider) -> None:
    for name in list(os.environ):
        if name.upper().startswith(("MASKGATE_", "PII_MAP_")) and name not in _SETTINGS_KEPT:
            del os.environ[name]
    os.environ.update(
        MASKGATE_DATA_DIR=folder,
        MASKGATE_OPENAI_BASE_URL=provider.openai_url,
        MASKGATE_OPENAI_API_KEY="scripted",
        MASKGATE_ANTHROPIC_BASE_URL=provider.url,
        MASKGATE_ANTHROPIC_API_KEY="scripted",
        MASKGATE_LOG_LEVEL="warning",
    )


def _install_samples() -> _Credentials:
    passwords = {name: secrets.token_hex(10) for name in ("admin", "auditor")}
    # The policy is older than the sample traffic, so that reports and past moments agree with it.
    age = timedelta(days=sample_traffic.PAST_DAYS + 1)
    with service_context(clock=lambda: utc_now() - age) as actor:
        sample_policy.install(actor)
    with service_context() as actor:
        with write_transaction():
            add_user(actor, "admin", Role.ADMIN, password=passwords["admin"])
            add_user(actor, "auditor", Role.AUDITOR, password=passwords["auditor"])
        tenant = create_key(actor, KeySpec(role=Role.TENANT, name="Try it", tenant=sample_policy.OWN_TENANT))
        gateway = create_key(actor, KeySpec(role=Role.GATEWAY, name="Sample traffic"))
    assert isinstance(tenant, IssuedKey) and isinstance(gateway, IssuedKey)  # a new install asks no approval
    return _Credentials(passwords, tenant.secret, gateway.secret)


def _fill_and_announce(url: str, credentials: _Credentials) -> None:
    try:
        _wait_until_ready(url)
        settings = load_settings()
        sample_traffic.send_past_month(
            url, credentials.gateway_key, settings.profile, settings.data_dir / "agent"
        )
        sample_traffic.send(url, credentials.gateway_key)
    except BaseException:
        signal.raise_signal(signal.SIGTERM)
        raise
    message = {"role": "user", "content": "Mail ines@example.org"}
    body = shlex.quote(json.dumps({"model": "demo", "messages": [message]}))
    click.echo(f"""
Maskgate is running at {url}

  Admin:       admin    password {credentials.passwords["admin"]}
  Auditor:     auditor  password {credentials.passwords["auditor"]}
  Tenant key:  {credentials.tenant_key}  (tenant {sample_policy.OWN_TENANT})

The scripted provider answers with what it was sent. Try:

  curl {url}/v1/chat/completions -H 'Authorization: Bearer {credentials.tenant_key}' \
-H 'Content-Type: application/json' -d {body}

Then turn unmasking on for {sample_policy.OWN_TENANT} at {url}/tenants and send it again.
Ctrl+C ends the demo and deletes its data.""")


def _wait_until_ready(url: str) -> None:
    while True:
        with suppress(urllib3.exceptions.HTTPError):
            if urllib3.request("GET", f"{url}/readyz", retries=False, timeout=30).status == 200:
                return
        time.sleep(0.1)
