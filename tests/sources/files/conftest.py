import json

import polars as pl
import pytest


@pytest.fixture
def write(tmp_path):
    """Saves text, bytes, a frame (as CSV) or anything else (as JSON), and gives the path."""

    def save(content, name="data.csv"):
        if isinstance(content, pl.DataFrame):
            content = content.write_csv()
        elif not isinstance(content, str | bytes):
            content = json.dumps(content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
