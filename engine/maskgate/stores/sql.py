"""Encrypted maps in SQLite or PostgreSQL, shared by workers and hosts."""

import json
import secrets
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from datetime import timedelta
from functools import lru_cache, partial
from typing import NamedTuple

import msgspec
from sqlalchemy import bindparam, delete, exists, func, select, update

from maskgate.clock import Clock, utc_now
from maskgate.errors import WrongKey
from maskgate.pii_map import Addition, Entry, PiiMap
from maskgate.sealing import Keyring, keyed_hash
from maskgate.stores.base import COUNTERS_KEPT, DEFAULT_IDLE, Doomed, MapName, Memo
from maskgate.stores.database import Database
from maskgate.stores.direct import Row
from maskgate.stores.recent import Recent
from maskgate.stores.resealing import NAMING_KEY, reseal
from maskgate.stores.sql_memos import USE_PRECISION, SqlMemos
from maskgate.stores.tables import map_parts, maps

_CACHED_BYTES = 256 << 20
_keyring_of = lru_cache(maxsize=8)(Keyring)
_named = maps.alias()
_ALIAS_OF = select(_named.c.alias_of).where(_named.c.address == bindparam("address")).scalar_subquery()
_HEAD = select(maps).where(maps.c.address == func.coalesce(_ALIAS_OF, bindparam("address")))
_PARTS = (
    select(map_parts.c.sealed)
    .where(map_parts.c.address == bindparam("address"))
    .where(map_parts.c.version.between(bindparam("first"), bindparam("last")))
    .order_by(map_parts.c.version)
)
_ADVANCE = update(maps).where(maps.c.address == bindparam("map"), maps.c.version == bindparam("expected"))
_ADD_PART = map_parts.insert()
_HOLDS_VALUES = exists().where(map_parts.c.address == maps.c.address)


class _Head(NamedTuple):
    """A row of `maps`."""

    address: bytes
    alias_of: bytes | None
    tenant: str
    version: int
    rewritten_at_version: int
    counters: str
    used_at: float


class SqlStore:
    """`key` is a secret, or several with commas between them, newest first; or a function that
    returns those in force, for keys that are rotated while the program runs."""

    def __init__(
        self,
        url: str | Database,
        key: str | Callable[[], str],
        *,
        idle: timedelta = DEFAULT_IDLE,
        clock: Clock = utc_now,
    ) -> None:
        self.idle = idle
        self._key = key
        self._database = Database(url) if isinstance(url, str) else url
        self._clock = clock
        self._lock = threading.Lock()
        self._cache = Recent(_CACHED_BYTES, _bytes_in_memory)
        self._naming_key = self._open_naming_key()
        self._memos = SqlMemos(self._database, self._keyring, self._naming_key)
        self._create = self._database.insert(maps).on_conflict_do_nothing()

    def read(self, name: MapName) -> PiiMap:
        address, now, idle = self._address(name), self._now(), self.idle.total_seconds()
        head = self._head(address)
        if head is None:
            return PiiMap(address)
        if now - head.used_at < idle * USE_PRECISION:
            return self._load(head)
        if now - head.used_at >= idle:
            self._rewrite(head, Addition())
        with self._database.transaction() as connection:
            connection.execute(
                update(maps).where(maps.c.address.in_({address, head.address})), {"used_at": now}
            )
        return self.read(name)

    def append(self, tenant: str, pii_map: PiiMap, version: int, addition: Addition) -> bool:
        address, counters = pii_map.address, dict(pii_map.counters)
        for entry in addition.entries:
            counters[entry.entity_type] = max(entry.number, counters.get(entry.entity_type, 0))
        head = {"version": version + 1, "counters": json.dumps(counters), "used_at": self._now()}
        claim: dict[object, list[Row]]
        if version == 0:
            first = {"address": address, "alias_of": None, "tenant": tenant, "rewritten_at_version": 0}
            claim = {self._create: [head | first]}
        else:
            claim = {_ADVANCE: [head | {"map": address, "expected": version}]}
        part = self._part(tenant, address, version + 1, addition)
        if not self._database.direct.write(claim | {_ADD_PART: [part]}, if_first_applies=True):
            return False
        self._catch_up(pii_map, version, [addition], version + 1)
        return True

    def alias(self, names: Sequence[MapName], pii_map: PiiMap) -> None:
        heads = (
            _Head(self._address(name), pii_map.address, name.tenant, 0, 0, "{}", self._now())
            for name in names
        )
        # Sorted, so that two workers do not lock the same rows against each other.
        self._database.direct.write({self._create: [head._asdict() for head in sorted(heads)]})

    def clear(self, name: MapName) -> None:
        address = self._address(name)
        self._memos.clear(self._drop(address, lambda tenant, entry: True, everything=True) or address)
        self._database.scrub()

    def erase(self, order: str, doomed: Doomed) -> None:
        if self._database.fact(f"erased {order}"):
            return
        with self._database.reading() as connection:
            addresses = connection.scalars(select(maps.c.address).where(_HOLDS_VALUES)).all()
        for address in addresses:
            self._drop(address, doomed, everything=False)
        self._database.fact(f"erased {order}", b"done")
        self._database.scrub()

    def purge(self) -> None:
        now, idle = self._now(), self.idle.total_seconds()
        with self._database.reading() as connection:
            expired = connection.execute(
                select(maps).where(maps.c.used_at <= now - idle, _HOLDS_VALUES)
            ).all()
        for head in expired:
            self._rewrite(_Head(*head), Addition())
        forgotten = maps.c.used_at < now - max(idle, COUNTERS_KEPT.total_seconds())
        with self._database.transaction() as connection:
            connection.execute(delete(maps).where(forgotten, ~_HOLDS_VALUES))
        self._memos.purge(now - idle)
        with self._lock:
            self._cache.age(now)  # another worker may have expired or erased what this one still holds

    def recall(self, scope: bytes, keys: Sequence[bytes], fingerprint: bytes) -> Mapping[bytes, Memo]:
        return self._memos.recall(scope, keys, fingerprint, self._now(), self.idle.total_seconds())

    def remember(self, scope: bytes, memos: Mapping[bytes, Memo], *, urgent: bool = True) -> Future[None]:
        return self._memos.remember(scope, memos, self._now(), urgent=urgent)

    def reseal(self) -> int:
        """Encrypt all that is stored under the newest key. Returns how many rows that changed."""
        return reseal(self._database, self._keyring())

    def close(self) -> None:
        self._database.close()

    def __repr__(self) -> str:
        return "<SqlStore>"

    def _keyring(self) -> Keyring:
        return _keyring_of(self._key if isinstance(self._key, str) else self._key())

    def _open_naming_key(self) -> bytes:
        # A key of the store's own, so that names still lead to their maps after a rotation.
        fresh = self._keyring().seal(secrets.token_bytes(32), NAMING_KEY)
        try:
            return self._keyring().open(self._database.fact(NAMING_KEY, fresh) or fresh, NAMING_KEY)
        except WrongKey:
            raise WrongKey(
                "The map store was encrypted under another key. Set that key again (it may follow a new "
                "one, after a comma), or use a new store. Nothing was changed."
            ) from None

    def _head(self, address: bytes) -> _Head | None:
        """Of the map that has this address, or that it is an alias of."""
        found = self._database.direct.read(_HEAD, {"address": address})
        return _Head(*found[0]) if found else None

    def _load(self, head: _Head) -> PiiMap:
        """The map at this head or a later one. Other workers write between any two of these reads."""
        while True:
            with self._lock:
                self._cache.age(self._now())
                pii_map = self._cache.get(head.address)
            if pii_map is not None and pii_map.version > head.version:
                head = self._head(head.address) or head
            if pii_map is None or not head.rewritten_at_version <= pii_map.version <= head.version:
                pii_map = PiiMap(head.address, json.loads(head.counters))
            if (known := pii_map.version) >= head.version:
                return pii_map
            wanted = {"address": head.address, "first": known + 1, "last": head.version}
            sealed = self._database.direct.read(_PARTS, wanted)
            latest = self._head(head.address) or head
            if latest.rewritten_at_version != head.rewritten_at_version:
                head = latest  # an erasure has replaced the parts, so some may be missing
                continue
            keyring, context = self._keyring(), head.address + head.tenant.encode()
            parts = [json.loads(keyring.open(part, context)) for [part] in sealed]
            if self._catch_up(pii_map, known, msgspec.convert(parts, list[Addition]), head.version):
                return pii_map

    def _catch_up(self, pii_map: PiiMap, known: int, additions: list[Addition], version: int) -> bool:
        with self._lock:
            if pii_map.version != known:
                return False
            pii_map.apply(additions, version)
            self._cache.age(self._now())
            self._cache.put(pii_map.address, pii_map)
            return True

    def _drop(self, address: bytes, doomed: Doomed, *, everything: bool) -> bytes | None:
        """Rewrite a map without these values. Returns the map's own address, if there is a map."""
        while True:
            head = self._head(address)
            if head is None:
                return None
            pii_map = self._load(head)
            without: Callable[[Entry], bool] = partial(doomed, head.tenant)
            remaining = Addition() if everything else pii_map.contents(without)
            if (not everything and len(remaining.entries) == len(pii_map)) or self._rewrite(head, remaining):
                return pii_map.address

    def _rewrite(self, head: _Head, contents: Addition) -> bool:
        version = head.version + 1
        change = {"map": head.address, "expected": head.version}
        with self._database.transaction() as connection:
            moved = {"version": version, "rewritten_at_version": version}
            if connection.execute(_ADVANCE, change | moved).rowcount != 1:
                return False
            connection.execute(delete(map_parts).filter_by(address=head.address))
            if contents:
                connection.execute(_ADD_PART, self._part(head.tenant, head.address, version, contents))
        with self._lock:
            self._cache.drop(head.address)
        return True

    def _part(self, tenant: str, address: bytes, version: int, addition: Addition) -> dict[str, object]:
        # The standard encoder, because it can write any Python string, lone surrogates included.
        plaintext = json.dumps(msgspec.to_builtins(addition)).encode()
        sealed = self._keyring().seal(plaintext, address + tenant.encode())
        return {"address": address, "version": version, "sealed": sealed}

    def _address(self, name: MapName) -> bytes:
        return keyed_hash(self._naming_key, *name)

    def _now(self) -> float:
        return self._clock().timestamp()


def _bytes_in_memory(pii_map: PiiMap) -> int:
    return 3_000 + 400 * pii_map.size + 2 * pii_map.characters
