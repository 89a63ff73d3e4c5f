"""What is deleted, and what is remembered."""

import time

import pytest
from pydicom import uid

from support.node import as_new_series, changed, read_series

# With keep_days = 0, retention looks every second.
A_ROUND_SECONDS = 1.3


def wait_until_empty(node):
    node.settle()
    node.wait_for(lambda: not any((node.spool / "images").iterdir()) and not any((node.spool / "results").iterdir()))


def test_a_study_is_deleted_once_it_is_old_enough(node, scout):
    node.start().send(scout)
    node.settle()
    for days, kept in ((6.9, 1), (0.2, 0)):
        node.stop()
        with node.database() as database:
            database.execute("UPDATE studies SET received = received - ? * 86400", [days])
        node.start()
        time.sleep(0.3)
        node.wait_for(lambda kept=kept: len(node.files("images")) == kept)


def test_a_deleted_study_leaves_no_trace_of_its_patient_and_is_still_found(node, scout):
    names = {"PatientID": "ID-8675309", "AccessionNumber": "ACC-5550123", "PatientName": "Rumpelstiltskin"}
    node.start(keep_days=0).send(changed(scout, **names))
    wait_until_empty(node)
    node.stop()
    kept = b"".join(path.read_bytes() for path in node.files("."))
    assert [name for name in names.values() if name.encode() in kept] == []
    assert [line["study"] for line in node.audit("deleted")] == [scout[0].StudyInstanceUID]
    for name in ("ID-8675309", "ACC-5550123"):
        assert scout[0].SeriesInstanceUID in node.run("status", name).stdout


def test_a_short_disk_deletes_finished_studies_early(node, scout):
    node.start().send(scout)
    node.settle()
    node.stop()
    wait_until_empty(node.start(min_free_mb=10**9))


@pytest.mark.slow
def test_what_is_undelivered_is_never_deleted(node, pacs, scout):
    pacs.stop()
    node.start(keep_days=0).send(scout)
    node.settle(sending_too=False)
    time.sleep(A_ROUND_SECONDS)
    assert (len(node.files("images")), len(node.files("results"))) == (1, 2)
    pacs.start()
    wait_until_empty(node)
    assert len(pacs.stored) == 2


def test_declined_results_outlast_their_images(node, pacs, scout):
    pacs.stop()
    pacs.start(classes=[uid.SecondaryCaptureImageStorage])
    node.start(keep_days=0).send(scout)
    node.wait_for(lambda: not node.files("images"))
    pacs.stop()
    pacs.start()
    node.run("retry")
    wait_until_empty(node)
    assert len(pacs.reports) == 1


@pytest.mark.slow
def test_a_deleted_study_that_comes_again_in_whole_or_in_part_gets_no_second_result(node, pacs, chest, tiny_phantom):
    node.start(keep_days=0)
    for datasets in (chest, chest, chest[20:40], as_new_series(read_series(tiny_phantom)[::2]), chest[:1]):
        node.send(datasets)
        wait_until_empty(node)
        assert len(pacs.reports) == 1
    assert node.status()[0]["state"] == "analysed"
