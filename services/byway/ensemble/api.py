"""`EnsembleService`: each person's authority, and the reasons."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from byway.core.authority.methods import SLOW_METHODS, read_method
from byway.core.authority.people import find_person, people_table, published_fit, ranked_people
from byway.engine.reading.interface import CityView, Reading
from byway.errors import OverLimit
from byway.rpc.call import Call
from byway.rpc.columns import to_columns
from byway.v1 import ensemble_pb2 as pb
from byway.v1.temporal_pb2 import Year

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
            users=[_user_score(row, method) for row in page.iter_rows(named=True)],
            total=ranked.height,
            familiar_group=published_fit(view).get("familiar_group"),
            freshness=view.freshness,
        )

    def get_user(self, request: pb.GetUserRequest, call: Call) -> pb.GetUserResponse:
        view, method = self._view(request, call)
        row, why, missing = find_person(view, request.user_id, request.source, method)
        years = zip(row["years"], row["year_days"], row["year_days_anywhere"], strict=True)
        return pb.GetUserResponse(
            user=_user_score(row, method),
            years=[Year(year=year, days=days, days_anywhere=anywhere) for year, days, anywhere in years],
            evidence={
                name.removeprefix("part_"): value for name, value in row.items() if name.startswith("part_")
            },
            reasons=why,
            missing=missing,
            freshness=view.freshness,
        )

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


def _user_score(row: dict[str, Any], method: str) -> pb.UserScore:
    shown = ("user_id", "source", "social", "temporal", "location", "photos", "days")
    return pb.UserScore(authority=row[method], **{name: row[name] for name in shown})
