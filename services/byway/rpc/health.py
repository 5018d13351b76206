"""gRPC health, by the library's servicer."""

import threading
from collections.abc import Callable, Iterable
from typing import Any

from grpc_health.v1 import health
from grpc_health.v1.health_pb2 import HealthCheckResponse

_LOOK_S = 0.5


class Health(health.HealthServicer):  # type: ignore[misc]
    """The service "liveness" is the workers' loops. The empty name, and each served service, is readiness."""

    def __init__(self, ready: Callable[[], bool], lively: Callable[[], bool]) -> None:
        super().__init__()
        self.ready, self.lively = ready, lively
        self._services = [health.OVERALL_HEALTH]
        self._told: dict[str, bool] = {}
        self._looking, self._stopped = threading.Lock(), threading.Event()

    def start(self, services: Iterable[str]) -> None:
        self._services += services
        self._look()
        # A stuck loop cannot say so itself, and a watcher asks only once.
        threading.Thread(target=self._keep_looking, name="health", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self.enter_graceful_shutdown()

    def Check(self, request: Any, context: Any) -> Any:
        self._look()
        return super().Check(request, context)

    def _keep_looking(self) -> None:
        while not self._stopped.wait(_LOOK_S):
            self._look()

    def _look(self) -> None:
        with self._looking:
            now = dict.fromkeys(self._services, self.ready()) | {"liveness": self.lively()}
            for name, well in now.items() - self._told.items():
                self.set(name, HealthCheckResponse.SERVING if well else HealthCheckResponse.NOT_SERVING)
            self._told = now
