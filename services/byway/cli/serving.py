"""`byway serve` and `byway health`."""

import os
from typing import Annotated, Literal

import typer

from byway.errors import InvalidInput, Unavailable
from byway.topology import Service

Name = Literal["all", "gateway", Service]


def serve(
    name: Annotated[
        Name, typer.Argument(metavar="[SERVICE]", help="One of the six, gateway, or all.")
    ] = "all",
) -> None:
    """Run a service on Kafka and MongoDB; with neither set, all of them on the data folder."""
    if name != "all":
        # A stream's batches are small, and handing them to a pool of threads doubles their cost.
        os.environ.setdefault("POLARS_MAX_THREADS", "1")
    from byway.assembly import serving
    from byway.settings import load_settings

    serving.serve(load_settings(), name)


def health(
    live: Annotated[bool, typer.Option("--live", help="Ask for liveness, not readiness.")] = False,
) -> None:
    """Probe the process on this machine's BYWAY_HEALTH_PORT. Exits with 1 unless it is well."""
    import grpc
    from grpc_health.v1 import health_pb2, health_pb2_grpc

    from byway.settings import load_settings

    if not (port := load_settings().health_port):
        raise InvalidInput("Set BYWAY_HEALTH_PORT to the port that the process was started with.")
    with grpc.insecure_channel(f"localhost:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
        try:
            request = health_pb2.HealthCheckRequest(service="liveness" if live else "")
            answer = health_pb2_grpc.HealthStub(channel).Check(request, timeout=3)
        except grpc.RpcError:
            raise Unavailable(
                f"Nothing answers on port {port}. Check that `byway serve` is running."
            ) from None
    if answer.status != health_pb2.HealthCheckResponse.SERVING:
        raise Unavailable(
            f"The process is not {'live' if live else 'ready'}. See its log, and `byway status`."
        )
