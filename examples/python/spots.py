"""Sends a few invented photos and reads the spots. BYWAY_SERVER, BYWAY_TOKEN and BYWAY_TLS_CA say where."""

import json
from pathlib import Path

from byway import Client

batch = json.loads((Path(__file__).parents[1] / "photos.json").read_bytes())

with Client() as client:
    client.add_city("Dresden")
    sent = client.send("photos", batch["photos"], source=batch["source"])
    print(f"accepted {sent.accepted}")
    # By default a read waits until the writes that came before it have settled.
    for spot in client.spots("Dresden", sort="obscurity").iter_rows(named=True):
        print(f"{spot['name']}: obscurity {spot['obscurity']:.2f}, {spot['people']} people")
