"""The read-only JSON API, and lists of spots as files."""

from collections.abc import Callable

import polars as pl
from google.protobuf.message import Message
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from byway.core.spots.queries.query import PAGE_ROWS
from byway.errors import BywayError, NotFound, OverLimit
from byway.formats.features import to_geojson
from byway.formats.frames import frame_of
from byway.formats.spots import to_gpx
from byway.formats.tables import to_csv
from byway.gateway.kept import KeptAnswers, Reply
from byway.gateway.questions import Fields, Questions
from byway.v1.spot_pb2 import Spot

COMPRESSED = [Middleware(GZipMiddleware, compresslevel=3)]
_FILES: dict[str, tuple[Callable[[pl.DataFrame], str], str]] = {
    "geojson": (to_geojson, "application/geo+json"),
    "csv": (to_csv, "text/csv"),
    "gpx": (to_gpx, "application/gpx+xml"),
}
_HTTP_STATUS = {
    "INVALID_ARGUMENT": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "FAILED_PRECONDITION": 409,
    "RESOURCE_EXHAUSTED": 429,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}


def json_routes(questions: Questions, kept: KeptAnswers) -> list[Route]:
    def route(path: str, question: Callable[[Fields], Message]) -> Route:
        async def answer(request: Request) -> Response:
            return _response(await kept.answer(question, fields_of(request)), request.headers)

        return Route(f"/api/cities/{{city}}/{path}", answer)

    async def cities(request: Request) -> Response:
        return _response(await kept.cities(), request.headers)

    def download(request: Request) -> Response:
        fields = fields_of(request)
        form = fields.pop("form")
        if form not in _FILES:
            raise NotFound(f"There is no format {form[:20]!r}. Use {', '.join(_FILES)}.")
        answer = questions.list_spots({"limit": PAGE_ROWS} | fields)
        if "limit" not in fields and answer.total > PAGE_ROWS:
            raise OverLimit(
                f"A file holds {PAGE_ROWS:,} spots, and this list has {answer.total:,}. "
                "Narrow it, or take it in parts with limit and offset."
            )
        write, media_type = _FILES[form]
        headers = {"Content-Disposition": f'attachment; filename="spots.{form}"'}
        return Response(write(frame_of(Spot, answer.spots)), headers=headers, media_type=media_type)

    return [
        Route("/api/cities", cities),
        Route("/api/cities/{city}/spots.{form}", download, middleware=COMPRESSED),
        route("spots", questions.list_spots),
        route("spots/{spot}", questions.get_spot),
        route("spots/{spot}/alternatives", questions.list_alternatives),
        route("cells", questions.list_cells),
        route("ground", questions.list_ground),
        route("topics", questions.list_topics),
        route("districts", questions.list_districts),
        route("compare", questions.compare_periods),
        route("flows", questions.list_flows),
        route("crowding", questions.get_crowding),
    ]


def _response(reply: Reply, asked: Headers) -> Response:
    # A browser may keep it, but must ask before each use. A shared cache may not keep it.
    headers = {"ETag": reply.etag, "Cache-Control": "private, no-cache", "Vary": "Accept-Encoding"}
    if reply.etag.removeprefix("W/") in asked.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    if "gzip" in asked.get("accept-encoding", ""):
        return Response(reply.compressed, 200, headers | {"Content-Encoding": "gzip"}, "application/json")
    return Response(reply.body, 200, headers, "application/json")


def fields_of(request: Request) -> dict[str, str]:
    """The query's parameters that have a value, and those of the path."""
    return {name: value for name, value in request.query_params.items() if value} | request.path_params


def error_json(error: BywayError) -> dict[str, str]:
    return {"error": str(error), "status": error.status}


def error_response(error: BywayError, code: int | None = None) -> Response:
    code = code or _HTTP_STATUS.get(error.status, 500)
    return JSONResponse(error_json(error), code, {"WWW-Authenticate": "Bearer"} if code == 401 else None)
