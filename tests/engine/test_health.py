"""gRPC's own services: health and reflection."""

from types import SimpleNamespace

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest, ServerReflectionResponse

from byway.rpc.health import Health
from byway.rpc.server import Server
from byway.settings import Settings
from deploy.local.tools import run, tool

SERVING, NOT_SERVING = HealthCheckResponse.SERVING, HealthCheckResponse.NOT_SERVING
SPOT = "byway.v1.SpotService"


@pytest.fixture
def served():
    state = SimpleNamespace(ready=True, lively=True)
    health = Health(lambda: state.ready, lambda: state.lively)
    server = Server(Settings(), 0, {"spot": lambda method: None}, health)
    server.start()
    state.address = f"127.0.0.1:{server.port}"
    with grpc.insecure_channel(state.address, [("grpc.enable_http_proxy", 0)]) as state.channel:
        yield state
    server.stop(0)


def check(served, service):
    return HealthStub(served.channel).Check(HealthCheckRequest(service=service), timeout=10).status


def test_readiness_holds_for_each_served_service_and_liveness_apart(served):
    served.ready = False
    assert [check(served, name) for name in ("", SPOT, "liveness")] == [NOT_SERVING, NOT_SERVING, SERVING]
    served.ready, served.lively = True, False
    assert [check(served, name) for name in ("", SPOT, "liveness")] == [SERVING, SERVING, NOT_SERVING]


@pytest.mark.parametrize("service", ["livenes", "byway.v1.IngestService"])
def test_a_service_that_is_not_served_is_not_found(served, service):
    with pytest.raises(grpc.RpcError) as refusal:
        check(served, service)
    assert refusal.value.code() == grpc.StatusCode.NOT_FOUND


def test_a_watcher_hears_of_a_stuck_loop_though_nobody_checks(served):
    changes = HealthStub(served.channel).Watch(HealthCheckRequest(service="liveness"), timeout=10)
    assert next(changes).status == SERVING
    served.lively = False
    assert next(changes).status == NOT_SERVING
    changes.cancel()


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_reflection_answers_under_both_names(served, version):
    info = served.channel.stream_stream(
        f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo",
        ServerReflectionRequest.SerializeToString,
        ServerReflectionResponse.FromString,
    )
    [answer] = info(iter([ServerReflectionRequest(list_services="")]), timeout=10)
    assert SPOT in [each.name for each in answer.list_services_response.service]


def test_grpcurl_describes_every_service_and_calls_reflection_v1(served):
    grpcurl = (tool("grpcurl"), "-plaintext")
    described = run(*grpcurl, served.address, "describe")
    for name in (SPOT, "grpc.health.v1.Health", "grpc.reflection.v1.ServerReflection"):
        assert f"{name} is a service" in described
    method = "grpc.reflection.v1.ServerReflection/ServerReflectionInfo"
    assert SPOT in run(*grpcurl, "-d", '{"list_services": ""}', served.address, method)
