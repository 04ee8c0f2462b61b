"""Maps that live and die with the process."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from maskgate.clock import Clock, utc_now
from maskgate.pii_map import Addition, PiiMap
from maskgate.stores.base import COUNTERS_KEPT, DEFAULT_IDLE, Doomed, MapName, Memo, finished

_MOST_MEMOS = 100_000


@dataclass(slots=True)
class _Slot:
    tenant: str
    map: PiiMap
    used_at: datetime

    def keep_only(self, contents: Addition) -> None:
        remaining = PiiMap(self.map.address, self.map.counters)
        remaining.apply([contents], self.map.version + 1)
        self.map = remaining


class MemoryStore:
    def __init__(self, *, idle: timedelta = DEFAULT_IDLE, clock: Clock = utc_now) -> None:
        self.idle = idle
        self._clock = clock
        self._lock = threading.Lock()
        self._slots: dict[bytes, _Slot] = {}  # an alias shares the slot of its map
        self._memos: OrderedDict[tuple[bytes, bytes], tuple[Memo, datetime]] = OrderedDict()
        self._erased: set[str] = set()

    def read(self, name: MapName) -> PiiMap:
        address, now = _address(name), self._clock()
        with self._lock:
            slot = self._slots.get(address)
            if slot is None:
                return PiiMap(address)
            if now - slot.used_at >= self.idle:
                slot.keep_only(Addition())
            slot.used_at = now
            return slot.map

    def append(self, tenant: str, pii_map: PiiMap, version: int, addition: Addition) -> bool:
        with self._lock:
            slot = self._slots.setdefault(pii_map.address, _Slot(tenant, pii_map, self._clock()))
            if slot.map is not pii_map or pii_map.version != version:
                return False
            pii_map.apply([addition], version + 1)
            return True

    def alias(self, names: Sequence[MapName], pii_map: PiiMap) -> None:
        with self._lock:
            for name in names:
                self._slots.setdefault(_address(name), self._slots[pii_map.address])

    def clear(self, name: MapName) -> None:
        with self._lock:
            slot = self._slots.get(_address(name))
            scope = _address(name) if slot is None else slot.map.address
            if slot is not None:
                slot.keep_only(Addition())
            for key in [key for key in self._memos if key[0] == scope]:
                del self._memos[key]

    def erase(self, order: str, doomed: Doomed) -> None:
        with self._lock:
            if order in self._erased:
                return
            self._erased.add(order)
            for slot in self._slots.values():
                remaining = slot.map.contents(without=partial(doomed, slot.tenant))
                if len(remaining.entries) < len(slot.map):
                    slot.keep_only(remaining)

    def purge(self) -> None:
        now = self._clock()
        with self._lock:
            for address, slot in list(self._slots.items()):
                if now - slot.used_at >= max(COUNTERS_KEPT, self.idle):
                    del self._slots[address]
                elif now - slot.used_at >= self.idle and len(slot.map):
                    slot.keep_only(Addition())
            while self._memos and now - next(iter(self._memos.values()))[1] >= self.idle:
                self._memos.popitem(last=False)

    def recall(self, scope: bytes, keys: Sequence[bytes], fingerprint: bytes) -> Mapping[bytes, Memo]:
        oldest = self._clock() - self.idle
        with self._lock:
            kept = {key: self._memos.get((scope, key)) for key in keys}
        memos = {key: found[0] for key, found in kept.items() if found and found[1] > oldest}
        self.remember(scope, memos)
        return memos

    def remember(self, scope: bytes, memos: Mapping[bytes, Memo], *, urgent: bool = True) -> Future[None]:
        now = self._clock()
        with self._lock:
            for key, memo in memos.items():
                self._memos[scope, key] = memo, now
                self._memos.move_to_end((scope, key))
            while len(self._memos) > _MOST_MEMOS:
                self._memos.popitem(last=False)
        return finished()

    def __repr__(self) -> str:
        return f"<MemoryStore of {len(self._slots)} maps>"


def _address(name: MapName) -> bytes:
    return hashlib.sha256(ascii(tuple(name)).encode()).digest()
