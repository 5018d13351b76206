"""Every Prometheus metric. No label takes a value from users' data, so each has few values."""

from prometheus_client import Counter, Gauge, Histogram

from byway.topology import WORKERS

_SECONDS = (0.005, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120)

CALLS = Counter("byway_calls", "gRPC calls answered.", ["method", "code"])
CALL_SECONDS = Histogram("byway_call_seconds", "Time to answer a gRPC call.", ["method"], buckets=_SECONDS)
WATCHERS = Gauge("byway_watchers", "Open watch streams.")
RECORDS = Counter("byway_records", "Records acknowledged.", ["kind"])
REJECTED = Counter("byway_rejected_records", "Records that broke a rule.", ["kind"])
DEAD_LETTERS = Counter("byway_dead_letters", "Kafka messages set aside.")
LAG = Gauge("byway_lag_batches", "Acknowledged batches that the service has not applied.", ["service"])
STALENESS = Gauge("byway_staleness_seconds", "Age of the oldest write not applied yet.", ["service"])
UNSETTLED = Gauge("byway_unsettled_cities", "Cities whose main fits are due.", ["service"])
FAILED_CITIES = Gauge("byway_failed_cities", "Cities that cannot be scored or fitted.", ["service"])
READY = Gauge(
    "byway_ready", "1 while the service reaches its dependencies and has missed no event.", ["service"]
)
STEP_SECONDS = Histogram(
    "byway_step_seconds", "Time to score and commit a step.", ["worker"], buckets=_SECONDS
)
WORKER_FAILURES = Counter("byway_worker_failures", "Times that a worker had to restore a shard.", ["worker"])
REFIT_SECONDS = Histogram(
    "byway_refit_seconds", "Time to rerun a city's fits.", ["worker", "lane"], buckets=_SECONDS
)

# Prometheus misses the first increase of a counter that it has not seen at zero.
for _worker in WORKERS:
    WORKER_FAILURES.labels(_worker)
