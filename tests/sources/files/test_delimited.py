import csv
import io
import random

import polars as pl
import pytest

from byway.sources.files.formats import delimited
from byway.sources.files.table import MAX_ROW_CHARS
from tests.sources.files.reading import CLEAN_TEXT, EXPECTED, EXPECTED_TAGS, read, refusal, table

HEADER, *LINES = CLEAN_TEXT.splitlines(keepends=True)
BODY = "".join(LINES)
DECIMAL_COMMAS = table().with_columns(pl.col("lat", "lon").str.replace(".", ",", literal=True))

FORMS = {
    "Windows line ends": CLEAN_TEXT.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN_TEXT.replace("\n", "\r"),
    "no final line end": CLEAN_TEXT.rstrip(),
    "a title above the header": "Photos of Kyoto, 2018\n\nExported by,someone\n" + CLEAN_TEXT,
    "a title in brackets": "[Export] Kyoto\n" + CLEAN_TEXT,
    "a separator line": "sep=,\n" + CLEAN_TEXT,
    "a commented header": "# " + CLEAN_TEXT,
    "blank rows": HEADER + "\n  \n,,,,,\n".join(LINES) + "\n\n",
    "a trailing separator": CLEAN_TEXT.replace("\n", ",\n"),
    "spaces after separators": CLEAN_TEXT.replace(",", ", "),
    "everything quoted": table().write_csv(quote_style="always"),
    "bars": table().write_csv(separator="|"),
    "semicolons with decimal commas": DECIMAL_COMMAS.write_csv(separator=";"),
    "quoted decimal commas": DECIMAL_COMMAS.write_csv(),
    "names as words": "Photo ID,User ID,Date Taken,Latitude (°N),Longitude (°E),Tags\n" + BODY,
    "an index column": table().with_row_index("").write_csv(),
    "two files joined": HEADER + "".join(LINES[:40]) + HEADER + "".join(LINES[40:]),
    "two files with marks joined": f"\ufeff{HEADER}{LINES[0]}\ufeff{HEADER}" + "".join(LINES[1:]),
    "decomposed accents": CLEAN_TEXT.replace("é", "e\u0301"),
    "NUL padding": CLEAN_TEXT.replace("temple", "temple\0\0"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_as_people_save_it_reads_like_the_clean_one(write, form):
    result = read(write(FORMS[form]))
    assert (result.rows(), result.column("tags"), result.rejected) == (EXPECTED, EXPECTED_TAGS, {})


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "gb18030"])
def test_another_encoding_is_refused_until_it_is_named(write, encoding):
    path = write(CLEAN_TEXT.encode(encoding))
    assert "--encoding" in refusal(path)
    assert read(path, encoding=encoding).column("tags") == EXPECTED_TAGS


def test_a_table_without_a_header_is_read_by_column_number(write):
    path = write(BODY)
    assert "numbered 1 to 6" in refusal(path)
    assert read(path, columns=["photo_id=1", "user_id=2", "taken_at=3", "lat=4", "lon=5"]).rows() == EXPECTED


def test_joined_files_whose_columns_differ_are_refused(write):
    second = table().tail(8).select("user_id", "photo_id", "taken_at", "lat", "lon", "tags")
    assert "line 82 is a second header" in refusal(write(table().head(80).write_csv() + second.write_csv()))


def test_a_last_row_that_stops_within_its_longitude_is_set_aside(write):
    result = read(write(CLEAN_TEXT[: CLEAN_TEXT.rindex(",135") + 3]))
    assert (result.rows(), result.rejected) == (EXPECTED[:-1], {"last row cut short": [89]})


def test_a_row_with_surplus_cells_costs_only_itself(write):
    result = read(write(HEADER + "1,a,2018-01-01,35,01,135,76,x\n" + BODY))
    assert (result.rows(), result.rejected) == (EXPECTED, {"more cells than the header has": [2]})


@pytest.mark.parametrize(
    ("separator", "titles"),
    [
        (",", {3: '"Golden" pavilion', 9: 'a 12" print'}),
        (",", {3: '"never closed'}),
        ("\t", {3: '"opens here', 9: 'and closes here"'}),
    ],
)
def test_stray_quotes_swallow_no_rows(write, separator, titles):
    frame = table().insert_column(2, pl.Series("title", [titles.get(row, "x") for row in range(88)]))
    result = read(write(frame.write_csv(separator=separator, quote_style="never")))
    assert result.rows() == EXPECTED
    assert {row: result.column("title")[row] for row in titles} == titles


@pytest.mark.parametrize("seed", range(4))
def test_any_chunking_agrees_with_the_standard_library_on_cells_and_lines(write, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(delimited, "CHUNK_CHARS", rng.randrange(150, 600))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["title", "user_id", "taken_at", "lat", "lon"])
    titles, bad_lines = [], []
    for row in range(40):
        title = "".join(["<", *rng.choices('ab ,;"\n紅', k=rng.randrange(12)), ">"])
        bad = row % 9 == 8
        bad_lines += [text.getvalue().count("\n") + 1] * bad
        titles += [title] * (not bad)
        writer.writerow([title, "" if bad else f"u{row}", "2018-01-01", 35.0, 135.76])
    result = read(write(text.getvalue()))
    assert (result.column("title"), result.rejected) == (titles, {"no user": bad_lines})


def test_a_line_over_the_limit_is_refused(write):
    assert "line of over 1,000,000 characters" in refusal(write(HEADER + "x" * (MAX_ROW_CHARS + 5)))


@pytest.mark.parametrize("content", ["", "\n\n", HEADER])
def test_a_file_without_rows_is_refused(write, content):
    assert "has no rows" in refusal(write(content))
