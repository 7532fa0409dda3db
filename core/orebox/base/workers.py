"""The seam between work and whatever runs it. Threads are the default."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from typing import Any, Protocol

from threadpoolctl import ThreadpoolController

Work = Callable[[Any, Any], Any]
Submit = Callable[[Any], Future[Any]]


class Workers(Protocol):
    @property
    def count(self) -> int: ...

    def serving(self, work: Work, feedback: Any) -> AbstractContextManager[Submit]:
        """Take items for `work`. Leaving the context drops those that have not started."""


def started_ahead(submit: Submit, items: Iterable[Any], workers: Workers) -> Iterator[Future[Any]]:
    """Each item's future in turn, with enough later ones started to keep the workers busy."""
    started = map(submit, items)
    running = deque(islice(started, 2 * workers.count - 1))
    while running:
        running.extend(islice(started, 1))
        yield running.popleft()


_thread = threading.local()


def on_a_worker() -> bool:
    return hasattr(_thread, "is_worker")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Threads:
    count: int = field(default_factory=_cores)

    @contextmanager
    def serving(self, work: Work, feedback: Any) -> Iterator[Submit]:
        pool = ThreadPoolExecutor(
            self.count, "orebox", partial(setattr, _thread, "is_worker", True)
        )
        try:
            with SERIAL_BLAS:
                yield lambda item: pool.submit(work, item, feedback)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be found)

    return ThreadpoolController()


class _SerialBlas:
    """Holds BLAS to one thread while anyone is inside it. The limit is process-wide."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


SERIAL_BLAS = _SerialBlas()
