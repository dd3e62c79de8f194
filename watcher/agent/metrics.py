"""One registry for the whole agent. A flow whose metrics fail does not fail the scrape."""

import logging
from collections.abc import Iterator

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from watcher import __version__
from watcher.agent.worker import Worker

log = logging.getLogger(__name__)


class AgentCollector(Collector):
    def __init__(self, workers: list[Worker]) -> None:
        self._workers = workers

    def collect(self) -> Iterator[Metric]:
        build = GaugeMetricFamily("dsh_watcher_build_info", "The agent's version.", labels=["version"])
        build.add_metric([__version__], 1)
        up = GaugeMetricFamily("dsh_watcher_worker_up", "Whether a flow's last pass worked.", labels=["flow"])
        failures = CounterMetricFamily(
            "dsh_watcher_worker_failures", "Failed passes and deaths.", labels=["flow"]
        )
        polling = GaugeMetricFamily(
            "dsh_watcher_polling", "Whether a flow polls, for lack of file events.", labels=["flow"]
        )
        for worker in self._workers:
            name = [worker.flow.name]
            up.add_metric(name, worker.is_alive and not worker.error)
            failures.add_metric(name, worker.failures + worker.restarts)
            polling.add_metric(name, worker.is_polling)
            try:
                yield from list(worker.flow.collect())
            except Exception:
                log.exception("The %s flow's metrics are left out of this scrape", worker.flow.name)
        yield from (build, up, failures, polling)
