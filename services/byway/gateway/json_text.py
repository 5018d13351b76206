"""Answers as JSON text, with their freshness apart, since that changes more often than they do."""

import json
from dataclasses import dataclass
from typing import Any, Self

from byway.formats.messages import as_json
from byway.v1.common_pb2 import Freshness

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


def json_text(data: object) -> bytes:
    return _encode(data).encode()


@dataclass(frozen=True)
class FreshnessText:
    version: str
    text: bytes

    @classmethod
    def of(cls, freshness: Freshness) -> Self:
        return cls(freshness.version, json_text(as_json(freshness)))


@dataclass(frozen=True)
class AnswerText:
    fields: bytes  # the object, open where the freshness goes
    freshness: FreshnessText  # as it came

    @classmethod
    def of(cls, answer: Any) -> Self:
        data = as_json(answer)
        data.pop("freshness", None)
        fields = json_text(data | {"freshness": None}).removesuffix(b"null}")
        return cls(fields, FreshnessText.of(answer.freshness))

    def whole(self, freshness: FreshnessText | None = None) -> bytes:
        return self.fields + (freshness or self.freshness).text + b"}"
