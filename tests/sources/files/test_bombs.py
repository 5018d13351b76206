import pytest

from byway.sources.files.formats import delimited
from tests.sources.files.bombs import BOMBS, HEADER, ROW
from tests.sources.files.reading import read, refusal


@pytest.mark.parametrize("name", BOMBS)
def test_a_file_that_expands_hugely_is_refused(write, name):
    message = refusal(write(BOMBS[name](), name), kind="places" if ".osm" in name else "photos")
    assert ("far more memory" if name == "corner.xlsx" else "times its size") in message


def test_short_lines_under_a_wide_header_come_in_small_batches(write, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_CELLS", 5000)
    sizes, tidy = [], delimited.without_blank_rows
    monkeypatch.setattr(
        delimited, "without_blank_rows", lambda batch: sizes.append(batch.height) or tidy(batch)
    )
    result = read(write(HEADER[:-1] + b"," * 46 + b"\n" * 2000 + ROW))
    assert (len(result.rows()), max(sizes) <= 200) == (1, True)
