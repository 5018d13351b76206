"""Small files that would expand hugely."""

import gzip
import io
import zipfile
import zlib
from compression import zstd

import polars as pl
import xlsxwriter

HEADER, ROW = b"user_id,taken_at,lat,lon\n", b"aki,2018-05-01,35.01,135.76\n"


def zipped(**members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def parquet(frame):
    frame.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def far_corner():
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "user_id")
        sheet.write(1_048_575, 16_383, "x")
    return buffer.getvalue()


def varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def pbf(*blocks):
    def framed(kind, block):
        blob = field(2, len(block)) + field(3, zlib.compress(block))
        header = field(1, kind) + field(3, len(blob))
        return len(header).to_bytes(4) + header + blob

    start = framed(b"OSMHeader", field(4, b"OsmSchema-V0.6") + field(4, b"DenseNodes"))
    return start + b"".join(framed(b"OSMData", block) for block in blocks)


def nodes(count, tags=b"", strings=()):
    dense = field(1, b"\2" * count) + field(8, bytes(count)) + field(9, bytes(count)) + field(10, tags)
    return field(1, b"".join(field(1, each) for each in (b"", *strings))) + field(2, field(2, dense))


BOMBS = {
    "rows.zip": lambda: zipped(**{"a.csv": HEADER + ROW * 1_500_000}),
    "zips.zip": lambda: zipped(
        **{f"{at}.zip": zipped(**{"a.csv": HEADER + ROW * 200_000}) for at in range(8)}
    ),
    "spaces.json.gz": lambda: gzip.compress(b"[" + b" " * 40_000_000, 6),
    "spaces.osm.zst": lambda: zstd.compress(b"<osm>" + b" " * 40_000_000),
    "corner.xlsx": far_corner,
    "sheet.xlsx": lambda: zipped(**{"xl/workbook.xml": b" " * 40_000_000}),
    "text.parquet": lambda: parquet(pl.select(title=pl.repeat("x" * 1000, 50_000))),
    "nodes.osm.pbf": lambda: pbf(*[nodes(4_000_000)] * 3),
    "names.osm.pbf": lambda: pbf(nodes(40_000, b"\1\2\0" * 40_000, [b"name", b"x" * 1000])),
}
