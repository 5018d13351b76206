"""A small simulated Kyoto for the tests that run the services."""

import polars as pl
from sklearn.metrics import roc_auc_score

from byway.sources.simulator import simulate

KYOTO = simulate(photos=9_000, people=600, friendships=3_000)
LABELS, TRUTH = KYOTO.truth.head(150), KYOTO.truth.slice(150)


def load(client, **records):
    """Sends the photos, and any other records by their kind."""
    client.add_city("Kyoto")
    for kind, rows in ({"photos": KYOTO.photos} | records).items():
        assert not client.send(kind, rows).rejected


def judged(client, method="fused"):
    """The people of `TRUTH`, who are never labelled, with their scores."""
    return TRUTH.join(client.users("Kyoto", method), on="user_id").sort("user_id")


def auc(client, method):
    people = judged(client, method)
    return roc_auc_score(people["familiar"], people["authority"])


def brier(client):
    return judged(client).select(((pl.col("authority") - pl.col("familiar")) ** 2).mean()).item()
