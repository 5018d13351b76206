"""Reads cells of text as ids, numbers, truths and tags. What cannot be read becomes null."""

from collections.abc import Callable, Iterator

import polars as pl

from byway.core.records.fields import TAG_SEPARATOR
from byway.core.records.validation import MAX_TAG_CHARS, anywhere

# What R, pandas, SQL and spreadsheets write for nothing.
_NOTHING = ["", "NA", "NaN", "nan", "NULL", "null", "None", "\\N", "#N/A", "N/A", "n/a", "<NA>"]
_TRUTHS = dict.fromkeys(["1", "true", "t", "yes", "y", "local", "familiar", "resident"], True) | (
    dict.fromkeys(["0", "false", "f", "no", "n", "visitor", "unfamiliar", "tourist"], False)
)
_DEGREES = (
    r"(?i)^(?<before>[NSEW])?\s*(?<minus>-)?(?<degrees>[0-9]+(?:\.[0-9]+)?)\s*(?:(?:°|º|deg)\s*"
    r"(?:(?<minutes>[0-5]?[0-9](?:\.[0-9]+)?)\s*['′’]\s*)?"
    r"(?:(?<seconds>[0-5]?[0-9](?:\.[0-9]+)?)\s*(?:\"|′′|''|”)\s*)?)?(?<after>[NSEW])?$"
)
_COMBINING = r"[\u0300-\u036f\u1160-\u11ff\u3099\u309a]"
_UNUSUAL_IN_ID = "[^0-9A-Za-z@_-]"
_ROUNDED_ID = r"^[0-9]([.,][0-9]+)?[Ee]\+[0-9]{2}$"
_LIST_OF_IDS = rf"^\[.*\]$|{TAG_SEPARATOR}$|^[0-9][0-9@N]*([,;| ]+[0-9][0-9@N]*)+$"
# These may join a photo's tags, or be part of one.
_JOINERS = "_+/#"
_CELL = pl.col("cell")


def present(cells: pl.Series) -> pl.Series:
    """Stripped text, or null where the cell says nothing."""
    return _without_nothing(cells.str.strip_chars())


def is_filled(cells: pl.Series) -> bool:
    """False for a column in which no cell says anything."""
    return any(present(part).count() for part in (cells.head(100), cells.filter(cells != "")))


def text(cells: pl.Series) -> pl.Series:
    """Present text with its accents composed, since macOS writes them as separate characters."""
    texts = present(cells)
    return texts.str.normalize("NFC") if anywhere(texts, _COMBINING) else texts


def ids(cells: pl.Series) -> pl.Series:
    """Ids stay text, without what a number format adds: 12.0 and ="12" are 12, and 1,234 is 1234."""
    if not anywhere(cells, _UNUSUAL_IN_ID):
        return _without_nothing(cells)
    texts = text(cells).str.replace(r'^([0-9]+)\.0$|^="(.+)"$', "$1$2")
    grouped = texts.str.contains(r"^[1-9][0-9]{0,2}([, \xa0\u202f][0-9]{3})+$").fill_null(False)
    return texts.str.replace_all("[^0-9]", "").zip_with(grouped, texts) if grouped.any() else texts


def id_faults(texts: pl.Series) -> Iterator[tuple[pl.Series, str]]:
    """The rows whose id would merge different people or photos, or names none, with the reason."""
    if anywhere(texts, r"[+\[,;| ]"):
        yield texts.str.contains(_ROUNDED_ID), f"{texts.name} rounded by a spreadsheet"
        yield texts.str.contains(_LIST_OF_IDS), f"a list in place of one {texts.name}"


def booleans(cells: pl.Series) -> pl.Series:
    words = cells.str.strip_chars().str.to_lowercase()
    truths = words.replace_strict(_TRUTHS, default=None, return_dtype=pl.Boolean)
    if truths.null_count() == cells.null_count():
        return truths
    return truths.fill_null(decimals(cells).replace_strict({0: False, 1: True}, default=None))


def decimals(cells: pl.Series) -> pl.Series:
    """Numbers with a decimal point or comma."""
    return _numbers(cells, lambda cell: cell.str.replace(",", ".").cast(pl.Float64, strict=False))


def degrees(cells: pl.Series, hemispheres: str) -> pl.Series:
    """Decimal degrees, or degrees, minutes and seconds. `hemispheres` is "NS" or "EW"."""

    def read(cell: pl.Expr) -> pl.Expr:
        cell = cell.str.replace_all(",", ".")
        part = cell.str.extract_groups(_DEGREES).struct.field
        fraction = (part("minutes").cast(float) / 60).fill_null(0) + (
            part("seconds").cast(float) / 3600
        ).fill_null(0)
        side = pl.coalesce(part("before"), part("after"), pl.lit(hemispheres[0])).str.to_uppercase()
        sign = pl.when((side == hemispheres[1]) | part("minus").is_not_null()).then(-1).otherwise(1)
        spelled = pl.when(side.is_in(list(hemispheres))).then(sign * (part("degrees").cast(float) + fraction))
        return pl.coalesce(cell.cast(pl.Float64, strict=False), spelled)

    return _numbers(cells, read)


def counts(cells: pl.Series) -> pl.Series:
    """Whole numbers. A count has no decimals, so 1,234 and 1.234 are both over a thousand."""

    def read(cell: pl.Expr) -> pl.Expr:
        grouped = cell.str.contains(r"^[1-9][0-9]{0,2}([,.' ][0-9]{3})+$")
        number = cell.str.replace(",", ".").cast(pl.Float64, strict=False)
        whole = pl.when(grouped).then(cell.str.replace_all("[^0-9]", ""))
        return pl.coalesce(
            whole.cast(pl.Int64, strict=False),
            cell.cast(pl.Int64, strict=False),
            pl.when(number == number.floor()).then(number).cast(pl.Int64, strict=False),
        )

    return _numbers(cells, read, pl.Int64)


def tag_separator(cells: pl.Series) -> str | None:
    """What splits the tags in this column, or None while no cell holds two."""
    shares = {mark: int(cells.str.contains(mark, literal=True).sum()) for mark in (";", ",", "|")}
    mark = max(shares, key=lambda mark: shares[mark])
    spaced = int(cells.str.contains(r"\S\s+\S").sum())
    for joiner in _JOINERS:
        if _joins_words(cells, joiner, rivals=max(shares[mark], spaced)):
            return joiner
    if shares[mark] and shares[mark] >= 0.1 * spaced:
        return mark
    return " " if spaced else None


def tags(cells: pl.Series, separator: str | None) -> pl.Series:
    """Tags joined by TAG_SEPARATOR, without the brackets, quotes and hashes that lists are printed with."""
    texts = text(cells)
    if anywhere(texts, r"\[u['\"]"):
        # As Python 2 printed a list.
        texts = texts.str.replace_all(r"""(^\[|, )u(['"])""", "$1$2")
    if separator == " ":
        texts = texts.str.replace_all(r"\s+", TAG_SEPARATOR)
    elif separator not in (None, TAG_SEPARATOR):
        texts = texts.str.replace_all(str(separator), TAG_SEPARATOR, literal=True)
    wrap = r"""[\s;'"#\[\]{}]"""
    if texts.str.contains(f"^{wrap}|{wrap}$|;{wrap}|{wrap};").any():
        texts = texts.str.replace_all(f"{wrap}*;{wrap}*", ";").str.replace_all(f"^{wrap}+|{wrap}+$", "")
    return texts


def _joins_words(cells: pl.Series, joiner: str, rivals: int) -> bool:
    """True if the cells are too many words to be one tag each. `rivals` of them have another separator."""
    if rivals > cells.count() / 2 or cells.str.contains(joiner, literal=True).sum() <= 5 * rivals:
        return False
    texts = present(cells).drop_nulls()
    joints = texts.str.count_matches(joiner, literal=True)
    return bool(
        joints.sum() >= 2 * len(texts) or ((joints > 2) & (texts.str.len_chars() > MAX_TAG_CHARS)).any()
    )


def _without_nothing(texts: pl.Series) -> pl.Series:
    nothing = texts.is_in(_NOTHING)
    return texts.set(nothing, None) if nothing.any() else texts


def _numbers(
    cells: pl.Series, read: Callable[[pl.Expr], pl.Expr], dtype: type[pl.DataType] = pl.Float64
) -> pl.Series:
    """Casts the plain cells, and spends `read` only on the others."""
    numbers = cells.cast(dtype, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers
    odd = (numbers.is_null() & cells.is_not_null()).arg_true()
    texts = cells.gather(odd).str.normalize("NFKC").str.strip_chars().str.replace("−", "-")
    return numbers.scatter(odd, texts.to_frame("cell").select(read(_CELL)).to_series())
