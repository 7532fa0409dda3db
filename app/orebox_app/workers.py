"""The threads and the cluster that the preferences name."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from typing import Any

from orebox.base.feedback import Feedback
from orebox.base.record import shared_property
from orebox.base.workers import Submit, Threads, Work, Workers
from orebox_app.preferences import Preferences
lazy from orebox.base.cluster import Cluster


def with_preferred_workers(
    work: Callable[[Feedback], Any], *, remote: bool = True
) -> Callable[[Feedback], Any]:
    """The same work, on the threads and, if `remote`, the cluster that the preferences name."""
    preferences = Preferences.load()

    def equipped(feedback: Feedback) -> Any:
        threads = Threads(preferences.threads) if preferences.threads else feedback.threads
        address = preferences.scheduler.strip()
        with ExitStack() as connections:
            cluster = _ClusterOnDemand(address, connections) if address and remote else None
            return work(replace(feedback, threads=threads, cluster=cluster))

    return equipped


@dataclass(eq=False)
class _ClusterOnDemand:
    """Connects when first given work, so that an absent scheduler stops nothing else."""

    address: str
    connections: ExitStack

    @shared_property
    def _cluster(self) -> Workers:
        return self.connections.enter_context(Cluster(self.address))

    @property
    def count(self) -> int:
        return self._cluster.count

    def serving(self, work: Work, feedback: Any) -> AbstractContextManager[Submit]:
        return self._cluster.serving(work, feedback)
