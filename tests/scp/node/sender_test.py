"""Results reach each destination, whatever it does."""

import socket

import pytest
from pydicom import uid

from support.node import HANG_UP, Pacs
from support.ports import LOOPBACK


@pytest.fixture
def second_pacs():
    """Not started."""
    pacs = Pacs("BACKUP")
    yield pacs
    pacs.stop()


def test_a_destination_that_is_down_delays_no_other_and_gets_the_same_objects(node, pacs, second_pacs, scout):
    node.settings["destinations"].insert(0, second_pacs.entry())
    node.start().send(scout)
    node.wait_for(lambda: [(d["state"], d["tries"] > 0) for d in node.deliveries()][1:] == [("delivered", True)])
    assert f"BACKUP at 127.0.0.1:{second_pacs.port}" in node.wait_for(lambda: node.deliveries()[0]["error"])
    second_pacs.start()
    node.settle()
    assert second_pacs.stored == pacs.stored


def test_each_destination_gets_the_kinds_that_it_wants(node, pacs, second_pacs, scout):
    node.settings["destinations"] = [pacs.entry(results=["report"]), second_pacs.start().entry(results=["pictures"])]
    node.start().send(scout)
    node.settle()
    assert [result.SOPClassUID for result in pacs.stored] == [uid.ComprehensiveSRStorage]
    assert [result.SOPClassUID for result in second_pacs.stored] == [uid.SecondaryCaptureImageStorage]


@pytest.mark.parametrize("answer", [0xA700, 0xA900, 0xC000, HANG_UP])
def test_a_failure_is_not_a_delivery(node, pacs, scout, answer):
    pacs.answer = answer
    node.start().send(scout)
    (delivery,) = node.wait_for(lambda: [each for each in node.deliveries() if each["tries"] >= 2])
    assert delivery["state"] == "pending"
    assert ("hung up" if answer == HANG_UP else f"status {answer:04X}") in delivery["error"]
    pacs.answer = 0
    node.settle()
    assert sorted(pacs.uids) == sorted({dataset.SOPInstanceUID for dataset in pacs.offered})


def test_a_silent_destination_runs_into_the_deadline_and_does_not_hold_up_a_stop(node, pacs, scout):
    pacs.stop()
    with socket.create_server((LOOPBACK, pacs.port)):
        node.start(idle_seconds=1).send(scout)
        node.wait_for(lambda: "silent for too long" in node.log)
        node.stop()
        node.start(idle_seconds=60).process.terminate()
        assert node.process.wait(5) == 0


def test_a_rejected_association_is_explained(node, pacs, scout):
    node.settings["destinations"] = [pacs.entry(ae_title="MISTYPED")]
    node.start().send(scout)
    node.wait_for(lambda: "Called AE Title Not Recognized" in node.log)
    assert [delivery["state"] for delivery in node.deliveries()] == ["pending"]


def test_a_warning_is_a_delivery(node, pacs, scout):
    pacs.answer = 0xB000
    node.start().send(scout)
    node.settle()
    assert [(delivery["state"], delivery["tries"]) for delivery in node.deliveries()] == [("delivered", 1)]


def test_a_pacs_that_takes_only_implicit_vr_gets_everything(node, pacs, scout):
    pacs.stop()
    pacs.start(syntax=uid.ImplicitVRLittleEndian)
    node.start().send(scout)
    node.settle()
    assert [result.file_meta.TransferSyntaxUID for result in pacs.stored] == [uid.ImplicitVRLittleEndian] * 2
    assert {result.PatientID for result in pacs.stored} == {scout[0].PatientID}


def test_what_a_pacs_declines_is_shown_and_can_be_sent_later(node, pacs, scout):
    pacs.stop()
    pacs.start(classes=[uid.SecondaryCaptureImageStorage])
    node.start().send(scout)
    node.settle()
    assert [(delivery["state"], delivery["declined"]) for delivery in node.deliveries()] == [("declined", ["report"])]
    assert 'declined ComprehensiveSRStorage; remove "report"' in node.run("status").stdout
    assert (len(pacs.stored), pacs.reports) == (1, [])
    pacs.stop()
    pacs.start()
    node.run("retry")
    node.settle()
    assert (len(pacs.stored), len(pacs.reports)) == (2, 1)


def test_retry_sends_without_waiting_for_the_back_off(node, pacs, scout):
    pacs.stop()
    node.start(retry_seconds=3600).send(scout)
    node.wait_for(lambda: [delivery["tries"] for delivery in node.deliveries()] == [1])
    pacs.start()
    assert "Deliveries to send: 1" in node.run("retry").stdout
    node.settle()
    assert len(pacs.reports) == 1


def test_retry_resends_the_same_objects_of_a_named_study(node, pacs, scout):
    scout[0].AccessionNumber = "A17"
    node.start().send(scout)
    node.settle()
    sent = pacs.uids
    assert "Deliveries to send: 0" in node.run("retry").stdout
    assert '"A18"' in node.run("retry", "--resend", "A18", status=1).stderr
    node.run("retry", "--resend", status=2)
    node.run("retry", "--resend", "A17")
    node.settle()
    assert pacs.uids == sent * 2


def test_retry_turns_a_removed_destinations_queue_to_the_new_one(node, pacs, second_pacs, scout):
    node.settings["destinations"] = [second_pacs.entry()]
    node.start().send(scout)
    node.settle(sending_too=False)
    node.stop()
    node.settings["destinations"] = [pacs.entry()]
    assert "no longer configured" in node.start().run("status").stdout
    node.run("retry")
    node.settle()
    assert len(pacs.reports) == 1
