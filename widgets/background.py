"""Work that runs beside the kernel, where only the newest request counts."""

import threading
from collections.abc import Callable

from crowdplug.errors import CrowdplugError

Check = Callable[[], None]
"""Raises `Stale` once a newer job has been asked for."""
Job = Callable[[Check], None]


class Stale(Exception):
    """Ends a job that a newer one has replaced."""


class Runner:
    """Runs one job at a time on a thread that lives only while there is work."""

    def __init__(self, on_error: Callable[[str], None], on_idle: Callable[[], None] = lambda: None) -> None:
        self._on_error, self._on_idle = on_error, on_idle
        self._changed = threading.Condition()
        self._next: tuple[Job, float] | None = None
        self._ticket = 0
        self._working = False
        self.busy = False

    def submit(self, job: Job, delay: float = 0) -> None:
        """Run this job once `delay` seconds pass without a newer one. Earlier jobs become stale."""
        with self._changed:
            self._ticket += 1
            self._next, self.busy = (job, delay), True
            self._changed.notify_all()
            if not self._working:
                self._working = True
                threading.Thread(target=self._work, name="crowdplug", daemon=True).start()

    def cancel(self) -> None:
        if self.busy:
            self.submit(lambda check: None)

    def wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._working)

    def _work(self) -> None:
        while self._take_turn():
            pass

    def _take_turn(self) -> bool:
        with self._changed:
            if self._next is None:
                self._working = False
                self._changed.notify_all()
                return False
            (job, delay), ticket, self._next = self._next, self._ticket, None
            if self._changed.wait_for(lambda: self._ticket != ticket, delay):
                return True

        def check() -> None:
            if self._ticket != ticket:
                raise Stale

        try:
            job(check)
        except Exception as error:  # a thread's traceback would show nowhere in a notebook
            if self._ticket == ticket:
                self._on_error(explain(error))
        with self._changed:
            self.busy = self._next is not None
        self._on_idle()
        return True


def explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error) if isinstance(error, CrowdplugError) else f"{type(error).__name__}: {error}"
