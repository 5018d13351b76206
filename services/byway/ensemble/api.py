"""`EnsembleService`: each person's authority, and the reasons."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from byway.core.authority.methods import SLOW_METHODS, read_method
from byway.core.authority.people import people_table, published_fit, ranked_people
from byway.engine.reading.interface import CityView, Reading
from byway.ensemble.answers import describe_user, user_score
from byway.errors import OverLimit
from byway.rpc.call import Call
from byway.rpc.columns import to_columns
from byway.v1 import ensemble_pb2 as pb

_DEFAULT_PAGE, _MAX_PAGE = 50, 1_000
_EXPORT_ROWS = 5_000


class Api:
    def __init__(self, reader: Reading) -> None:
        self._reader = reader

    def list_users(self, request: pb.ListUsersRequest, call: Call) -> pb.ListUsersResponse:
        if request.page_size > _MAX_PAGE:
            raise OverLimit(f"A page holds at most {_MAX_PAGE:,} people. Use ExportUsers for more.")
        view, method = self._view(request, call)
        ranked = ranked_people(view, method)
        page = ranked.slice(request.offset, request.page_size or _DEFAULT_PAGE)
        return pb.ListUsersResponse(
            users=[user_score(row, method) for row in page.iter_rows(named=True)],
            total=ranked.height,
            familiar_group=published_fit(view).get("familiar_group"),
            freshness=view.freshness,
        )

    def get_user(self, request: pb.GetUserRequest, call: Call) -> pb.GetUserResponse:
        view, method = self._view(request, call)
        response = describe_user(view, request.user_id, request.source, method)
        response.freshness.CopyFrom(view.freshness)
        return response

    def export_users(self, request: pb.ExportUsersRequest, call: Call) -> Iterator[pb.ExportUsersResponse]:
        view, method = self._view(request, call)
        rows = people_table(view, method, request.limit).with_columns(
            pl.col("person").reinterpret(signed=True)
        )
        for piece in rows.iter_slices(_EXPORT_ROWS):
            yield pb.ExportUsersResponse(columns=to_columns(piece), freshness=view.freshness)

    def _view(self, request: Any, call: Call) -> tuple[CityView, str]:
        method = read_method(request.method)
        wanted = SLOW_METHODS if request.all_methods else [method, *map(read_method, request.also_methods)]
        return self._reader.city(call, request.city, request.wait, wanted), method
