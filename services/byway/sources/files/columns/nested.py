"""Objects that a script printed into single cells, as pandas does with an API's replies."""

import ast
import json
import warnings
from collections.abc import Callable, Iterator

import polars as pl

from byway.sources.files.formats.json_stream import DECODER
from byway.sources.files.formats.objects import Row, flatten, text_column
from byway.sources.files.table import FAULT, POSITION

OBJECT = r"""^\s*(\[\s*)?\{\s*u?("[^"]*"|'[^']*')\s*:"""
# A column's kind is judged by this many of its cells, and what it holds by this many of its objects.
_JUDGED_CELLS, _JUDGED_OBJECTS = 1000, 20


def opened(batch: pl.DataFrame, is_wanted: Callable[[str], bool]) -> pl.DataFrame:
    """Gives such cells the columns that they would have in JSON, if any of those is wanted."""
    judged = pl.exclude(POSITION, FAULT).drop_nulls().head(_JUDGED_CELLS)
    found = (each.name for each in batch.select(judged.str.contains(OBJECT).any()) if each.item())
    added = [column for name in found for column in _columns(batch[name], is_wanted)]
    return batch.with_columns({each.name: each for each in added}.values()) if added else batch


def _columns(cells: pl.Series, is_wanted: Callable[[str], bool]) -> Iterator[pl.Series]:
    texts = cells.filter(cells.str.contains(OBJECT)).unique(maintain_order=True)
    if not any(is_wanted(key) for text in texts.head(_JUDGED_OBJECTS) for key in _row(cells.name, text)):
        return
    rows = [_row(cells.name, text) for text in texts]
    for key in filter(is_wanted, dict.fromkeys([cells.name, *(key for row in rows for key in row)])):
        inner = text_column(key, [row.get(key) for row in rows])
        yield cells.replace_strict(texts, inner, default=cells if key == cells.name else None).alias(key)


def _row(name: str, text: str) -> Row:
    """The cell as it is, if it is neither JSON nor Python."""
    try:
        try:
            value = DECODER.decode(text.strip())
        except ValueError:
            with warnings.catch_warnings(action="ignore"):
                literal = ast.literal_eval(text.strip())
            value = DECODER.decode(json.dumps(literal, default=str, skipkeys=True))
    except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
        return {name: text}
    row = flatten({name: value})
    return {name: text} if FAULT in row else row
