"""A city's places from Overpass, checked as an imported file's are."""

import re
import tempfile
from functools import partial
from pathlib import Path

import polars as pl

from byway.core.arrays.keys import text_key
from byway.errors import InvalidInput, Unavailable
from byway.geo.cities import City
from byway.sources.files.formats.maps import overpass_table
from byway.sources.files.formats.opening import File
from byway.sources.files.staging import Staging
from byway.sources.files.table import Options
from byway.sources.osm import overpass
from byway.sources.osm.vicinity import Vicinity


def source_of(city: City) -> str:
    """The source that holds a city's fetched places, apart from every list and every other city's."""
    plain = re.fullmatch("[a-z0-9-]{1,50}", city.id)
    return f"overpass-{city.id if plain else f'{text_key(city.id):016x}'}"


def fetch_places(url: str, city: City) -> pl.DataFrame:
    """The places of a whole answer. Anything less raises."""
    query = overpass.query(city)
    with tempfile.TemporaryDirectory(prefix="byway-overpass-") as scratch:
        path = Path(scratch) / "answer.json"
        try:
            overpass.download(url, query, path)
            return _read(File("Overpass's answer", partial(path.open, "rb"), path=path), city)
        except (InvalidInput, Unavailable) as error:
            # A reader's message goes on to say how to mend a file, which is no help here.
            cause = re.sub(r"\. [^.]*\.$", ".", str(error)) if isinstance(error, InvalidInput) else error
            raise Unavailable(f"{cause} Nothing was stored. {overpass.NEXT_STEP}") from None


def _read(answer: File, city: City) -> pl.DataFrame:
    if not answer.head().lstrip().startswith(b"{"):
        raise Unavailable("Overpass answered with a web page or other text, not with data.")
    options = Options(vicinity=lambda: Vicinity.of_cities([city]))
    staging = Staging(None, options)
    staging.read_table("places", overpass_table(answer, options))
    return pl.concat(staging.batches("places"))
