"""Follows the policy feed, and keeps the last good policy on disk."""

import json
import logging
import os
import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import msgspec

from maskgate.client.service import Service
from maskgate.clock import Clock
from maskgate.errors import MaskgateError, ServiceUnreachable, WrongKey
from maskgate.events import GatewayStatus
from maskgate.policy.document import Policy
from maskgate.private_files import replace_private
from maskgate.sealing import Keyring

POLL_SECONDS = 30
# An old "yes" to unmasking is a disclosure; old filters are better than none.
RESTORES_FOR = timedelta(minutes=5)
_LONGEST_BACKOFF = 2.0

_decode = msgspec.json.Decoder(Policy).decode
log = logging.getLogger(__name__)


class _Snapshot(NamedTuple):
    policy: Policy
    etag: str


class Feed:
    def __init__(
        self,
        service: Service,
        file: Path,
        keyring: Keyring,
        clock: Clock,
        status: Callable[[], GatewayStatus],
        prepare_for: Callable[[Policy], None],
    ) -> None:
        self.problem: str | None = "The service has not answered yet."
        self.tried = threading.Event()
        self._service, self._file, self._keyring, self._clock = service, file, keyring, clock
        self._status, self._prepare_for = status, prepare_for
        self._snapshot: _Snapshot | None = None
        self._heard_at = datetime.fromtimestamp(0, UTC)
        self._lock = threading.Lock()
        self._due = threading.Event()
        self._stopped = threading.Event()
        self._boot()

    @property
    def policy(self) -> Policy | None:
        return None if self._snapshot is None else self._snapshot.policy

    @property
    def stale(self) -> bool:
        return self._clock() - self._heard_at >= RESTORES_FOR

    def start(self, *, wait: bool) -> None:
        threading.Thread(target=self._follow, args=[wait], name="maskgate-feed", daemon=True).start()

    def tick(self) -> None:
        """It is time to poll, unless the service is holding a request of ours anyway."""
        self._due.set()

    def stop(self) -> None:
        self._stopped.set()
        self._due.set()

    def leave(self) -> None:
        """Leave the service's roster, unless events remain: an admin should see those."""
        status = self._status()
        if self.problem is None and not status.outbox_depth:
            with suppress(ServiceUnreachable):
                self._service.call("DELETE", "/api/v1/gateways/self", headers=_header(status), seconds=2)

    def poll(self, *, wait: bool = False) -> bool:
        """Ask once. True if the service holds such requests until the policy changes."""
        before = self._snapshot
        headers = _header(self._status())
        if before is not None and before.etag:
            headers["If-None-Match"] = before.etag
        if wait:
            headers["Prefer"] = f"wait={POLL_SECONDS}"
        reply = self._service.call("GET", "/api/v1/policy", headers=headers, seconds=POLL_SECONDS + 15)
        if reply.status in (401, 403):
            self._heard(datetime.fromtimestamp(0, UTC))  # a revoked key restores nothing from now on
            raise ServiceUnreachable("The Maskgate service refuses this key.")
        if reply.status not in (200, 304):
            raise ServiceUnreachable(f"The policy feed answered with status {reply.status}.")
        if reply.status == 200 and not self._stopped.is_set():
            self._activate(reply.data, reply.headers.get("ETag", ""), before)
        self._heard(self._clock())
        self.problem = None
        return "wait" in reply.headers.get("Preference-Applied", "")

    def _follow(self, wait: bool) -> None:
        backoff = 0.1
        while not self._stopped.is_set():
            before, in_touch, began = self._snapshot, self.problem is None, time.monotonic()
            self._due.clear()
            try:
                # After a gap, ask without waiting: only an answer lets restoring resume.
                held = self.poll(wait=wait and in_touch)
            except Exception as error:
                problem = str(error) if isinstance(error, MaskgateError) else type(error).__name__
                if self.tried.is_set() and problem != self.problem:
                    log.warning("The policy cannot be refreshed. %s", problem)
                self.problem = problem
                self.tried.set()
                self._stopped.wait(backoff * random.uniform(0.5, 1))
                backoff = min(backoff * 2, _LONGEST_BACKOFF)
                continue
            self.tried.set()
            backoff = 0.1
            if not wait or (in_touch and not held and self._snapshot is before):
                self._due.wait()
            elif in_touch and self._snapshot is before and time.monotonic() - began < 1:
                self._stopped.wait(0.2)  # a service that is shutting down answers at once

    def _activate(self, body: bytes, etag: str, before: _Snapshot | None) -> None:
        try:
            snapshot = _Snapshot(_decode(body), etag)
        except msgspec.DecodeError:
            raise ServiceUnreachable("The policy feed sent something that is not a policy.") from None
        with self._lock:
            current = self._snapshot
            # Two polls may overlap. Otherwise a lower revision is a service restored from a backup.
            if current is not None and current is not before and current[0].revision > snapshot[0].revision:
                return
            self._prepare_for(snapshot.policy)  # before any request can act on it
            self._snapshot, self._heard_at = snapshot, self._clock()
            try:
                replace_private(self._file, self._keyring.seal(f"{etag}\n".encode() + body, "policy"))
            except OSError as error:
                log.warning("The policy cannot be kept on disk: %s", error.strerror)
                with suppress(OSError):
                    self._file.unlink()  # or a restart would trust the older one

    def _heard(self, when: datetime) -> None:
        self._heard_at = when
        with suppress(OSError):
            os.utime(self._file, (when.timestamp(), when.timestamp()))

    def _boot(self) -> None:
        with suppress(OSError, WrongKey, msgspec.DecodeError):
            etag, _, body = self._keyring.open(self._file.read_bytes(), "policy").partition(b"\n")
            self._snapshot = _Snapshot(_decode(body), etag.decode())
            self._prepare_for(self._snapshot.policy)
            self._heard_at = datetime.fromtimestamp(self._file.stat().st_mtime, UTC)


def _header(status: GatewayStatus) -> dict[str, str]:
    return {"X-Maskgate-Gateway": json.dumps(msgspec.to_builtins(status))}  # in ASCII, as headers are
