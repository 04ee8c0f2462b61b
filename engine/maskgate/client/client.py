"""Conversations that follow a Maskgate service's policy and report to its audit log."""

import atexit
import os
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Self

import msgspec
from apscheduler.schedulers.background import BackgroundScheduler

import maskgate
from maskgate.client import state
from maskgate.client.feed import POLL_SECONDS, Feed
from maskgate.client.forgetting import Forgetter
from maskgate.client.outbox import Outbox
from maskgate.client.service import Service
from maskgate.client.shipper import Shipper
from maskgate.clock import Clock, utc_now
from maskgate.conversation import Conversation
from maskgate.errors import NotReady, StoreFailed, UnknownTenant
from maskgate.events import Event, GatewayStatus
from maskgate.policy.document import Key, Policy
from maskgate.policy.precedence import Ladder
from maskgate.policy.rules import Rules
from maskgate.sealing import Keyring
from maskgate.stores.base import MapStore
from maskgate.stores.database import Database
from maskgate.stores.memory import MemoryStore
from maskgate.stores.sql import SqlStore

_PURGE_SECONDS = 600
_LAST_SHIPMENT_SECONDS = 5.0
_MOST_CACHED_RULES = 20_000


class Client:
    """Make one for each process, after any fork, with a tenant's key or a gateway key.

    `state_dir` holds the last policy and, unless `store_url` names another database, the outbox.
    Maps stay in memory unless there is a `map_key` to encrypt them with.
    """

    def __init__(
        self,
        url: str,
        key: str,
        *,
        profile: str = "balanced",
        state_dir: Path | str | None = None,
        store_url: str | None = None,
        map_key: str | Callable[[], str] | None = None,
        outbox_key: str | None = None,
        restoring: bool = True,
        instance: str | None = None,
        long_poll: bool = True,
        startup_wait: float = 10.0,
        clock: Clock = utc_now,
    ) -> None:
        self.profile, self.restoring, self.clock = profile, restoring, clock
        self.instance = instance or socket.gethostname()
        self._service, self._key = Service(url, key), key
        self._rules: tuple[Policy | None, dict[str, Rules]] = None, {}
        self._earlier_rules: dict[str, Rules] = {}  # keeps unchanged filters compiled across a change
        self._closed = threading.Event()

        folder = state.default_folder(url) if state_dir is None else Path(state_dir)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        keyring = Keyring(outbox_key or state.outbox_secret(folder))
        self._database = Database(store_url or f"sqlite:///{folder / 'gateway.db'}")
        self.store: MapStore = (
            SqlStore(self._database, map_key, clock=clock) if map_key else MemoryStore(clock=clock)
        )
        self._outbox = Outbox(self._database, keyring)
        self._outbox.take_over_refused()
        self._forgetter = Forgetter(self.store)
        policy_file = folder / f"policy-{state.short_digest(key)}"
        self._feed: Feed = Feed(
            self._service, policy_file, keyring, clock, self._status, self._forgetter.follow
        )
        self._shipper = Shipper(self._outbox, self._service)

        self._scheduler = BackgroundScheduler(timezone="UTC", job_defaults={"misfire_grace_time": None})
        self._scheduler.add_job(self._feed.tick, "interval", seconds=POLL_SECONDS - 3, jitter=3)
        self._scheduler.add_job(self._forgetter.purge, "interval", seconds=_PURGE_SECONDS, jitter=60)
        self._scheduler.start()
        self._forgetter.start()
        self._feed.start(wait=long_poll)
        atexit.register(self.close)
        self._feed.tried.wait(startup_wait)

    @property
    def ready(self) -> bool:
        return self._feed.policy is not None

    @property
    def stale(self) -> bool:
        """Whether the service has been silent for so long that nothing is restored."""
        return self._feed.stale

    @property
    def policy(self) -> Policy:
        policy = self._feed.policy
        if policy is None:
            raise NotReady(f"There is no policy yet. {self._feed.problem}")
        return policy

    def conversation(
        self, tenant: str | None = None, *, id: str | None = None, owner: str | None = None
    ) -> Conversation:
        """A tenant's key need not name its tenant. Without an `id`, the map lives in the returned object.

        A named conversation belongs to `owner`: by default, this client's key and its successors.
        """
        if tenant is None or owner is None:
            own = self._own_key()
            tenant = tenant or (own.tenant if own else None)
            owner = owner or (own.lineage if own else state.short_digest(self._key))
        if tenant is None:
            raise UnknownTenant("A gateway key must name the tenant that it acts for.")
        self.rules(tenant)
        conversation = Conversation.under(_ServiceAuthority(self, tenant), self.store, id, owner, self.clock)
        self._forgetter.watch(conversation.store)
        return conversation

    def rules(self, tenant: str) -> Rules:
        policy = self.policy
        made_for, known = self._rules
        if made_for is not policy or len(known) > _MOST_CACHED_RULES:
            self._earlier_rules = known
            _, known = self._rules = policy, {}
        if tenant not in known:
            known[tenant] = Rules(Ladder.of(policy, tenant), self.profile, policy.revision)
        return known[tenant]

    def refresh(self) -> None:
        """Fetch the policy now."""
        self._feed.poll()

    def enrol(self, tenant: str, key: str | None = None) -> None:
        """Have the service add a tenant to the group that this key, or the given one, enrols into."""
        body = msgspec.json.encode({"tenant": tenant})
        if self._service.call("POST", "/api/v1/enrolments", body=body, key=key, seconds=10).status >= 300:
            raise UnknownTenant("The service did not enrol this tenant.")
        self.refresh()

    def report(self, event: Event) -> Future[None]:
        """Done when the event is on disk. It reaches the audit log a moment later."""
        stored = self._outbox.put(msgspec.structs.replace(event, gateway=self.instance))
        self._shipper.nudge()
        return stored

    def flush(self) -> bool:
        """Send the waiting events now. False if they must keep waiting."""
        return self._shipper.drain()

    def outbox_depth(self) -> int:
        return self._outbox.depth()[0]

    def close(self) -> None:
        if self._closed.is_set():
            return
        self._closed.set()
        atexit.unregister(self.close)
        self._scheduler.shutdown(wait=False)
        self._feed.stop()
        self._forgetter.stop()
        self._database.writer.close()
        self._shipper.stop(_LAST_SHIPMENT_SECONDS)
        self._feed.leave()
        self._database.close()
        self._service.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Client {self.instance}>"

    def _own_key(self) -> Key | None:
        return self.policy.key_for(self._key, self.clock())

    def _status(self) -> GatewayStatus:
        waiting = set_aside = 0
        with suppress(StoreFailed):  # the policy matters more than the figure
            waiting, set_aside = self._outbox.depth()
        policy = self._feed.policy
        return GatewayStatus(
            instance=self.instance,
            worker=f"{os.getpid()}-{self._outbox.worker[:4]}",
            version=maskgate.__version__,
            revision=None if policy is None else policy.revision,
            outbox_depth=waiting,
            set_aside=set_aside,
            holds_map_key=self.restoring,
        )


class _ServiceAuthority(msgspec.Struct, frozen=True):
    client: Client
    tenant: str
    audited: bool = True

    @property
    def naming_key(self) -> bytes:
        return self.client.policy.naming_key.encode()

    def rules(self) -> Rules:
        return self.client.rules(self.tenant)

    def restoring_barred(self) -> str | None:
        if not self.client.restoring:
            return "no_map_key"
        if self.tenant not in self.client.policy.tenants:
            return "removed"
        return "stale" if self.client.stale else None

    def report(self, event: Event) -> Future[None]:
        return self.client.report(event)
