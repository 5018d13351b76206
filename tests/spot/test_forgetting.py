"""What the spot service's store holds of a person after `forget`."""

from contextlib import closing

import polars as pl

from byway.engine.sqlite import Database, SqliteStore
from byway.engine.store.encoding import decode
from byway.geo.grid import cell_keys
from tests.spot.towns import CITY, LOCALS, shots, stock
from tests.system.deployments import served


def stored_values(folder):
    """Every value in every segment, replaced and removed rows included."""

    def flat(value):
        if isinstance(value, dict | list):
            return {
                leaf for each in (value.values() if isinstance(value, dict) else value) for leaf in flat(each)
            }
        return {value}

    with closing(Database(folder / "byway.sqlite")) as database:
        segments = (store := SqliteStore(database)).get("spot.segments", store.ids("spot.segments", "0"))
    return flat([decode(segment["data"]).to_dicts() for segment in segments])


def test_no_word_link_key_or_place_of_a_forgotten_person_stays(tmp_path):
    # Their photo is the mill's first, so its id comes from it. They alone complete a name, and a spot.
    own = {"url": "https://photos.example/ghost", "views": 123_456, "when": "2001-06-01T12:00"}
    own |= {"license": "CC BY 2.0", "author": "G. Host"}
    theirs = pl.concat(
        [
            shots(["ghost"], -20, title="Ghost's own view", tags="Hollow Oak", **own),
            shots(["ghost"], 500, 2030, title="Ghost's own pond", **own),
            shots(["ghost"], 0, 5000, title="Ghost's own porch", **own),
        ]
    )
    others = [shots(LOCALS[:2], 0, tags="Hollow Oak"), shots(LOCALS[2:12], 0), shots(LOCALS[:4], 500, 2000)]
    with served(tmp_path) as client:
        stock(client, *others).spots(CITY)
    of_others = stored_values(tmp_path)
    with served(tmp_path) as client:
        client.send("photos", theirs)
        oak = client.spot(CITY, "Hollow Oak")
        assert (own["url"], "G. Host") in [(link.url, link.author) for link in oak.photos]
    cells = cell_keys(theirs["lat"].to_numpy(), theirs["lon"].to_numpy(), 5).tolist()
    traces = {
        *theirs["title"],
        *theirs["lat"],
        *theirs["taken_at"],
        own["url"],
        own["author"],
        own["views"],
        *cells,
    }
    held = stored_values(tmp_path)
    # The keys of the person, and of their photos, cells and patches, are hashes or grid positions above 2⁵².
    keys = {value for value in held - of_others if isinstance(value, int) and value > 2**52}
    assert traces <= held
    assert len(keys) == 1 + 3 + 3 + 3

    with served(tmp_path) as client:
        client.forget("ghost")
        assert client.spots(CITY).height == 3
        assert client.spot(CITY, oak.spot.spot_id).spot.name != "Hollow Oak"
    assert not (traces | keys) & stored_values(tmp_path)
