"""A thread that repeats one step. All its state is in SQLite, so it can be killed anywhere."""

import logging
import threading
import time
from collections.abc import Callable, Collection

from storage.database import StorageError

log = logging.getLogger(__name__)

_IDLE_SECONDS = 0.25
_LINGER_SECONDS = 0.01
_PAUSE_AFTER_FAILURE = 2


class Worker:
    def __init__(
        self,
        name: str,
        step: Callable[[], bool],
        city: str | None = None,
        patience: float = 120,
        lingers: bool = False,
        finish: Callable[[float], object] = lambda seconds: None,
        follows: Collection[str] = (),
    ) -> None:
        """`step` says whether it found work. One that outlasts `patience` seconds is stuck.

        `finish` waits, up to so many seconds, for work that a step has only begun. One that
        `lingers` lets a moment pass when it is woken, so that a new card is posted first. It is
        woken by a change to a table that it `follows`; idle, it also looks by itself.
        """
        self.name, self.step, self.patience, self.finish = name, step, patience, finish
        self._linger_seconds = _LINGER_SECONDS if lingers else 0
        self.follows = follows
        self.city, self.label = city, f"{city} {name}" if city else name
        self._wake, self._stopping = threading.Event(), threading.Event()
        self._last_success = time.monotonic()
        self._thread = threading.Thread(target=self._run, name=self.label, daemon=True)

    def start(self) -> None:
        self._last_success = time.monotonic()
        self._thread.start()

    def wake(self) -> None:
        self._wake.set()

    def stuck(self) -> bool:
        return time.monotonic() - self._last_success > self.patience

    def drain(self, deadline: float) -> None:
        """Finish the work that is due, or give up at the deadline: it will keep."""
        self._stopping.set()
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join(max(0, deadline - time.monotonic()))
        self.finish(max(0, deadline - time.monotonic()))

    def _run(self) -> None:
        while True:
            self._wake.clear()
            last_round = self._stopping.is_set()
            try:
                busy = self.step()
            except Exception as error:
                trace = None if isinstance(error, StorageError) else error
                log.error("The %s worker failed. %s", self.label, error, exc_info=trace)
                if self._stopping.wait(_PAUSE_AFTER_FAILURE):
                    return
                continue
            self._last_success = time.monotonic()
            if not busy:
                if last_round:
                    return
                self._wake.wait(_IDLE_SECONDS)
                if self._linger_seconds:
                    time.sleep(self._linger_seconds)
