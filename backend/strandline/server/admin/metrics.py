"""Prometheus metrics. Those of the queue come from the database, so they cover every worker."""

from collections.abc import Iterator

from prometheus_client import REGISTRY, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from strandline.server.admin.status import disk_status, live_workers, run_counts
from strandline.server.database import now
from strandline.server.lab import Lab
from strandline.server.runs.models import Run

REQUEST_SECONDS = Histogram(
    "strandline_request_seconds",
    "Time until the response starts.",
    ["method", "route", "status"],
    buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 60),
)


class _LabCollector(Collector):
    def __init__(self, lab: Lab) -> None:
        self._lab = lab

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with self._lab.transaction() as db:
            counts, workers, disk = run_counts(db), live_workers(db), disk_status(self._lab, db)
            oldest = db.scalar(select(func.min(Run.created)).filter_by(state="queued"))
        able = [worker for worker in workers if not worker.obstacle]
        runs = GaugeMetricFamily("strandline_runs", "Runs in each state.", labels=["state"])
        for state, count in counts.items():
            runs.add_metric([state], count)
        yield runs
        for name, about, value in (
            ("queue_wait_seconds", "Age of the oldest queued run.", (now() - (oldest or now())).total_seconds()),
            ("workers", "Live workers.", len(workers)),
            ("worker_slots", "Runs that the live workers can do at a time.", sum(worker.slots for worker in able)),
            ("disk_free_bytes", "Free space for the data folder.", disk.free),
            ("file_bytes", "Size of all stored files.", disk.files),
            ("result_bytes", "Size of all results.", disk.results),
        ):
            yield GaugeMetricFamily(f"strandline_{name}", about, max(0, value))


def exposition(lab: Lab) -> bytes:
    return generate_latest(_LabCollector(lab)) + generate_latest(REGISTRY)
