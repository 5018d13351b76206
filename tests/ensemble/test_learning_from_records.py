import polars as pl
import pytest

from byway.errors import NotReady
from byway.v1.ingest_pb2 import SendLabelsRequest
from byway.v1.records_pb2 import Label
from tests.deploy.waiting import eventually
from tests.ensemble.kyoto import KYOTO, LABELS, auc, brier, judged, load
from tests.system.deployments import served

ENSEMBLES = ("svm", "dwe")


def send_labels(client, labels):
    request = SendLabelsRequest(labels=[Label(**row) for row in labels.to_dicts()])
    assert client.call("IngestService/SendLabels", request).receipt.accepted == len(labels)


def assert_both_have_learnt(client):
    assert auc(client, "svm") > 0.6
    # Eq. 9 gives up to half its weight to `location`, which says little about so few people.
    assert auc(client, "dwe") > max(auc(client, "location"), 0.5)


def withdrawn(records):
    return records.with_columns(deleted=True)


def test_labels_over_grpc_retrain_every_ensemble_and_can_be_changed_and_withdrawn(client):
    load(client)
    unlabelled, area = judged(client)["authority"], auc(client, "fused")

    send_labels(client, LABELS)
    assert_both_have_learnt(client)
    assert auc(client, "fused") > area + 0.01
    taught = judged(client, "svm")["authority"]

    send_labels(client, LABELS.with_columns(~pl.col("familiar")))
    assert judged(client, "svm")["authority"].to_numpy() == pytest.approx(1 - taught.to_numpy(), abs=0.05)

    send_labels(client, withdrawn(LABELS))
    assert judged(client)["authority"].to_numpy() == pytest.approx(unlabelled.to_numpy(), abs=1e-6)
    with pytest.raises(NotReady, match="--labels"):
        client.users("Kyoto", "svm")


def test_a_running_service_retrains_without_being_asked(tmp_path):
    with served(tmp_path, settle_quiet_s=0.2) as client:
        load(client)
        assert client.users("Kyoto", all_methods=True)["svm"].is_null().all()
        send_labels(client, LABELS)
        eventually(lambda: client.users("Kyoto", wait="none")["svm"].is_not_null().all())


def test_a_file_of_labels_trains_the_ensembles_that_asked_for_it(byway, tmp_path):
    KYOTO.write(tmp_path)
    LABELS.write_csv(tmp_path / "labels.csv")
    assert byway("import", tmp_path / "photos.csv").code == 0
    for method in ENSEMBLES:
        refused = byway("users", "Kyoto", "--method", method)
        assert refused.code == 1 and not refused.out
        assert "--labels FILE" in refused.err and "--users FILE" in refused.err

    assert byway("import", "--labels", tmp_path / "labels.csv").code == 0
    for method in ENSEMBLES:
        ranked = byway("users", "Kyoto", "--method", method, "--format", "csv").out
        best = pl.read_csv(ranked.encode()).join(KYOTO.truth, on="user_id")
        assert best["familiar"].mean() > 2 * KYOTO.truth["familiar"].mean()


def test_without_labels_the_ensembles_learn_from_stated_homes(client):
    load(client, users=KYOTO.users, friendships=KYOTO.friendships)
    assert_both_have_learnt(client)

    client.send("users", withdrawn(KYOTO.users))
    for method in ("social", *ENSEMBLES):
        with pytest.raises(NotReady, match="--users FILE"):
            client.users("Kyoto", method)


def test_a_handful_of_labels_or_labels_of_one_class_do_fused_no_harm(client):
    load(client)
    area, error = auc(client, "fused"), brier(client)
    for labels in (LABELS.head(8), LABELS.filter(familiar=True), LABELS.filter(familiar=False)):
        client.send("labels", labels)
        assert client.users("Kyoto")["label"].count() == len(labels)
        assert auc(client, "fused") > area - 0.005
        assert brier(client) < error + 0.002
        client.send("labels", withdrawn(labels))
