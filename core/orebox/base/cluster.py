"""A Dask cluster, behind the same seam as the threads."""

import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.registry import PLUGIN_MODULE_PREFIX
from orebox.base.workers import Submit, Threads, Work

try:
    import cloudpickle
    from distributed import Client, WorkerPlugin, get_worker
except ImportError as error:
    raise InputError('A cluster needs Dask. Install Orebox with its "cluster" extra.') from error

CONNECT_SECONDS = 3


class Cluster:
    """Use as `with Cluster(address) as cluster`, and give it as `Feedback(cluster=cluster)`."""

    def __init__(self, address: str) -> None:
        self.address = address

    def __enter__(self) -> Self:
        try:
            self._client = Client(self.address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {self.address}. Start one, correct the address, "
                "or give none to work on this computer."
            ) from error
        if not self.count:
            self._client.close()
            raise InputError(f"The scheduler at {self.address} has no workers. Start some.")
        return self

    def __exit__(self, *error: object) -> None:
        self._client.close()

    @property
    def count(self) -> int:
        return sum(self._client.nthreads().values())

    @contextmanager
    def serving(self, work: Work, feedback: Feedback) -> Iterator[Submit]:
        job = _Job(work)
        self._client.register_plugin(job)
        pool = self._client.get_executor(pure=False)
        try:
            yield lambda item: pool.submit(_do, job.name, item)
        finally:
            pool.shutdown(wait=False)
            self._client.unregister_worker_plugin(job.name)


class _Job(WorkerPlugin):
    """The scheduler gives a plugin to each worker once, even to one that joins or restarts."""

    def __init__(self, work: Work) -> None:
        self.name = f"orebox-{uuid.uuid4().hex}"
        for name, module in list(sys.modules.items()):
            if name.startswith(PLUGIN_MODULE_PREFIX):
                cloudpickle.register_pickle_by_value(module)
        self.packed = cloudpickle.dumps(work)

    def setup(self, worker: Any) -> None:
        self.work = cloudpickle.loads(self.packed)
        self.feedback = Feedback(threads=Threads(1))

    def teardown(self, worker: Any) -> None:
        self.feedback.cancel()


def _do(name: str, item: Any) -> Any:
    job: Any = get_worker().plugins[name]
    return job.work(item, job.feedback)
