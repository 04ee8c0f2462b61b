"""Memos in the database, behind a cache: an agent resends the same history every few seconds."""

import hashlib
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from functools import cache
from typing import Any

import msgspec
from sqlalchemy import Select, bindparam, delete, select, tuple_

from maskgate.sealing import Keyring
from maskgate.stores.base import Memo
from maskgate.stores.database import Database
from maskgate.stores.recent import Recent
from maskgate.stores.tables import memos

_CACHED_BYTES = 128 << 20
_KEYS_PER_QUERY = 256
_ROWS_PER_PURGE = 2_000
# A use is written down only when the last one written is this share of the idle time ago.
USE_PRECISION = 0.01

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Memo).decode


@cache
def _select(count: int) -> Select[bytes, bytes, float]:
    wanted = memos.c.digest.in_([bindparam(f"d{place}") for place in range(count)])
    return select(memos.c.digest, memos.c.sealed, memos.c.used_at).where(
        memos.c.scope == bindparam("scope"), wanted
    )


class SqlMemos:
    def __init__(self, database: Database, keyring: Callable[[], Keyring], naming_key: bytes) -> None:
        self._database, self._keyring, self._naming_key = database, keyring, naming_key
        self._lock = threading.Lock()
        self._cache = Recent(_CACHED_BYTES, _bytes_in_memory)
        insert = database.insert(memos)
        self._upsert = insert.on_conflict_do_update(
            index_elements=[memos.c.scope, memos.c.digest],
            set_={"sealed": insert.excluded.sealed, "used_at": insert.excluded.used_at},
        )

    def recall(
        self, scope: bytes, keys: Sequence[bytes], fingerprint: bytes, now: float, idle: float
    ) -> dict[bytes, Memo]:
        recent = now - idle * USE_PRECISION
        found, unsure = {}, {}
        with self._lock:
            self._cache.age(now)
            for key in keys:
                hit = self._cache.get(scope + key)
                if hit is not None and hit[1] >= recent and hit[0].fingerprint == fingerprint:
                    found[key] = hit[0]
                else:
                    unsure[key] = hit
        if unsure:
            loaded = {key: hit for key, hit in unsure.items() if hit} | self._load(scope, list(unsure))
            live = {key: hit for key, hit in loaded.items() if hit[1] > now - idle}
            self._keep(scope, live, now)
            if aging := {key: memo for key, (memo, used_at) in live.items() if used_at < recent}:
                self.remember(scope, aging, now, urgent=False)
            found |= {key: memo for key, (memo, _) in live.items()}
        return found

    def remember(self, scope: bytes, new: Mapping[bytes, Memo], now: float, *, urgent: bool) -> Future[None]:
        self._keep(scope, {key: (memo, now) for key, memo in new.items()}, now)
        seal = self._keyring().seal
        # In one order everywhere, so that two workers do not lock the same rows against each other.
        by_digest = sorted((self._digest(key), memo) for key, memo in new.items())
        rows = [
            {"scope": scope, "digest": digest, "sealed": seal(_encode(memo), scope + digest), "used_at": now}
            for digest, memo in by_digest
        ]
        return self._database.writer.submit(self._upsert, rows, urgent=urgent)

    def clear(self, scope: bytes) -> None:
        self._database.writer.submit(self._upsert, []).result()
        with self._database.transaction() as connection:
            connection.execute(delete(memos).filter_by(scope=scope))
        with self._lock:
            for key in self._cache.keys_from(scope):
                self._cache.drop(key)

    def purge(self, before: float) -> None:
        expired = select(memos.c.scope, memos.c.digest).where(memos.c.used_at < before).limit(_ROWS_PER_PURGE)
        deleted = _ROWS_PER_PURGE
        while deleted == _ROWS_PER_PURGE:
            with self._database.transaction() as connection:
                statement = delete(memos).where(tuple_(memos.c.scope, memos.c.digest).in_(expired))
                deleted = connection.execute(statement).rowcount

    def _load(self, scope: bytes, keys: list[bytes]) -> dict[bytes, tuple[Memo, float]]:
        by_digest = {self._digest(key): key for key in keys}
        digests, rows = list(by_digest), list[Sequence[Any]]()
        for first in range(0, len(digests), _KEYS_PER_QUERY):
            some = digests[first : first + _KEYS_PER_QUERY]
            count = 1 << (len(some) - 1).bit_length()  # so that a few statements serve all lengths
            wanted = {f"d{place}": some[place % len(some)] for place in range(count)}
            rows += self._database.direct.read(_select(count), wanted | {"scope": scope})
        if not rows:
            return {}
        keyring = self._keyring()
        return {
            by_digest[digest]: (_decode(keyring.open(sealed, scope + digest)), used_at)
            for digest, sealed, used_at in rows
        }

    def _keep(self, scope: bytes, hits: Mapping[bytes, tuple[Memo, float]], now: float) -> None:
        with self._lock:
            self._cache.age(now)
            for key, hit in hits.items():
                self._cache.put(scope + key, hit)

    def _digest(self, key: bytes) -> bytes:
        # Keyed, or the table would confirm guesses at short messages.
        return hashlib.blake2b(key, key=self._naming_key, digest_size=16).digest()


def _bytes_in_memory(hit: tuple[Memo, float]) -> int:
    return 500 + 400 * (len(hit[0].spans) + len(hit[0].shapes))
