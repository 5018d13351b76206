"""A person's scores as the API's messages. It needs no server, so no answer has its `freshness` set."""

from typing import Any

from byway.core.authority.people import find_person
from byway.core.model import CityTables
from byway.v1 import ensemble_pb2 as pb
from byway.v1.temporal_pb2 import Year


def describe_user(tables: CityTables, user_id: str, source: str, method: str) -> pb.GetUserResponse:
    row, why, missing = find_person(tables, user_id, source, method)
    years = zip(row["years"], row["year_days"], row["year_days_anywhere"], strict=True)
    return pb.GetUserResponse(
        user=user_score(row, method),
        years=[Year(year=year, days=days, days_anywhere=anywhere) for year, days, anywhere in years],
        evidence={
            name.removeprefix("part_"): value for name, value in row.items() if name.startswith("part_")
        },
        reasons=why,
        missing=missing,
    )


def user_score(row: dict[str, Any], method: str) -> pb.UserScore:
    shown = ("user_id", "source", "social", "temporal", "location", "photos", "days", "verdict")
    return pb.UserScore(authority=row[method], **{name: row[name] for name in shown})
