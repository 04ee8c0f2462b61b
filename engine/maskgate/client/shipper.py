"""Sends the outbox to the service's ingest API."""

import logging
import threading
from collections.abc import Sequence

from maskgate.client.outbox import Outbox, Waiting
from maskgate.client.service import Service
from maskgate.errors import MaskgateError, ServiceUnreachable

_LINGER_SECONDS = 0.25  # ingest costs about the same for one event as for a hundred
_LONG_LINGER_SECONDS = 1.0  # under steady traffic, and after a problem
_BUSY_EVENTS = 20  # in one shipment
_IDLE_SECONDS = 2.0
_BACKLOG = 500
_REFUSALS = frozenset({400, 403, 404, 409, 413, 422})  # about the batch, so that a retry would not help
_PATIENCE_WITH_ERRORS = 3

log = logging.getLogger(__name__)


class Shipper:
    def __init__(self, outbox: Outbox, service: Service) -> None:
        self._outbox, self._service = outbox, service
        self._new = threading.Event()
        self._stopped = threading.Event()
        self._sending = threading.Lock()
        self._errors_in_a_row = 0
        self._is_busy = False
        self._problem: str | None = None
        self._thread = threading.Thread(target=self._run, name="maskgate-shipper", daemon=True)
        self._thread.start()

    def nudge(self) -> None:
        if not self._new.is_set():
            self._new.set()

    def drain(self, *, to_the_last: bool = True) -> bool:
        """Send what is due. False if the service or the store is out of reach."""
        try:
            with self._sending:
                while batch := self._outbox.next_batch():
                    self._is_busy = len(batch) >= _BUSY_EVENTS
                    self._send(batch)
                    if not to_the_last and len(batch) < _BACKLOG and self._new.is_set():
                        break  # more is arriving: let it gather
        except Exception as error:
            problem = str(error) if isinstance(error, MaskgateError) else type(error).__name__
            if problem != self._problem:
                log.warning("Detections are waiting in the outbox. %s", problem)
            self._problem = problem
            return False
        self._problem = None
        return True

    def stop(self, seconds: float) -> None:
        """Try once more for this long. What is left stays on disk for the next start."""
        self._stopped.set()
        self._new.set()
        self._thread.join(seconds)

    def _run(self) -> None:
        while not self._stopped.is_set():
            self._new.wait(_IDLE_SECONDS)
            self._stopped.wait(_LONG_LINGER_SECONDS if self._is_busy or self._problem else _LINGER_SECONDS)
            self._is_busy = False
            self._new.clear()
            self.drain(to_the_last=False)
        self.drain()

    def _send(self, batch: Sequence[Waiting]) -> None:
        events = [waiting.event for waiting in batch if waiting.event is not None]
        status = self._post(events) if len(events) == len(batch) else 400
        if 200 <= status < 300:
            self._errors_in_a_row = 0
            self._outbox.remove(batch)
            return
        self._errors_in_a_row += status == 500
        # An event that breaks the service must not hold up the ones behind it either.
        suspect = status == 500 and self._errors_in_a_row > _PATIENCE_WITH_ERRORS
        if status in _REFUSALS or suspect:
            if len(batch) > 1:
                self._send(batch[: len(batch) // 2])
                self._send(batch[len(batch) // 2 :])
                return
            self._outbox.set_aside(batch[0])
            log.warning("Ingest refused an event with status %d. It stays in the outbox.", status)
            if not suspect:
                return
        raise ServiceUnreachable(f"Ingest answered with status {status}.")

    def _post(self, events: Sequence[bytes]) -> int:
        body = b'{"events":[%b]}' % b",".join(events)
        reply = self._service.call("POST", "/api/v1/detections", body=body)
        # A proxy's sign-in or maintenance page has status 200 too, and must not cost the events.
        if reply.status < 300 and b'"accepted"' not in reply.data:
            raise ServiceUnreachable("Something other than Maskgate's ingest answered.")
        return reply.status
