"""A label is a yes or a no."""

import numpy as np
import polars as pl
import pytest

from byway import analyze
from byway.errors import InvalidInput
from byway.v1.ingest_pb2 import SendColumnsRequest
from byway.v1.records_pb2 import Column
from tests.ensemble.kyoto import KYOTO, load

PEOPLE = KYOTO.truth["user_id"].head(5).to_list()
UNCLEAR = "familiar is neither true nor false"


def labels(familiar):
    return pl.DataFrame({"user_id": PEOPLE, "city": "Kyoto", "familiar": familiar})


@pytest.mark.parametrize(
    "familiar",
    [[0.03, 1.0, np.nan, 0.0, 0.97], [2, 1, -1, 0, None], ["0.03", "yes", "perhaps", "false", ""]],
    ids=["fractions", "integers", "words"],
)
def test_only_the_clear_labels_of_a_batch_are_taken(client, familiar):
    load(client)
    for given in (labels(familiar), labels(familiar).to_dicts()):
        assert client.send("labels", given).rejected == [(0, UNCLEAR), (2, UNCLEAR), (4, UNCLEAR)]
    taken = client.users("Kyoto").drop_nulls("label")
    assert dict(taken["user_id", "label"].rows()) == {PEOPLE[1]: 1, PEOPLE[3]: 0}


def test_analyze_takes_no_fraction_for_a_yes():
    people = analyze(KYOTO.photos, labels=labels([0.03, 1.0, 1.0, 0.0, 0.0])).users()
    assert PEOPLE[0] not in people.drop_nulls("label")["user_id"]
    assert people["label"].count() == 4


def test_a_fraction_deletes_nothing(client):
    load(client, labels=labels([True] * 5))
    sent = client.send("labels", labels([True] * 5).with_columns(deleted=0.5))
    assert {reason for _, reason in sent.rejected} == {"deleted is neither true nor false"}
    assert client.users("Kyoto")["label"].count() == 5


def test_a_packed_flag_is_0_or_1(client):
    columns = [Column(name="user_id", texts=["a"]), Column(name="city", texts=["Kyoto"])]
    request = SendColumnsRequest(kind="labels", columns=[*columns, Column(name="familiar", packed=b"\3")])
    with pytest.raises(InvalidInput, match="flag over 1"):
        client.call("IngestService/SendColumns", request)
