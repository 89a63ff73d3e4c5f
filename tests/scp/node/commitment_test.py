"""Nothing is deleted before a destination that is asked for storage commitment has given it."""

import threading
import time

import pytest
from pydicom import Dataset, uid
from pynetdicom import build_role, evt
from pynetdicom.sop_class import StorageCommitmentPushModel as Commitment
from pynetdicom.sop_class import StorageCommitmentPushModelInstance as CommitmentInstance

from support.node import Pacs, as_new_series, quieten
from support.orthanc import running_orthanc
from support.ports import LOOPBACK

CLASSES = (uid.ComprehensiveSRStorage, uid.SecondaryCaptureImageStorage, Commitment)


def report(association, request, failed=0):
    """Commits what was asked for, but for the first `failed` objects. Returns the status."""
    information = Dataset()
    information.TransactionUID = request.TransactionUID
    information.ReferencedSOPSequence = request.ReferencedSOPSequence[failed:]
    if failed:
        information.FailedSOPSequence = request.ReferencedSOPSequence[:failed]
        for item in information.FailedSOPSequence:
            item.FailureReason = 0x0112
    return association.send_n_event_report(information, 2 if failed else 1, Commitment, CommitmentInstance)[0].Status


class Archive(Pacs):
    """Notes each request with its association, and leaves the report to the test."""

    def __init__(self, title="PACS"):
        super().__init__(title)
        self.requests, self.answered = [], threading.Event()

    def handlers(self):
        return [*super().handlers(), (evt.EVT_N_ACTION, self.on_request), (evt.EVT_DIMSE_SENT, self.on_sent)]

    def on_request(self, event):
        self.requests.append((event.assoc, event.action_information))
        return 0, None

    def on_sent(self, _):
        if self.requests:
            self.answered.set()


@pytest.fixture
def pacs():
    pacs = Archive().start(CLASSES)
    yield pacs
    pacs.stop()


@pytest.fixture
def node(node, pacs):
    node.settings["destinations"] = [pacs.entry(commitment=True)]
    node.configure(keep_days=0)
    return node


def call_back(node, title="PACS"):
    return node.connect([Commitment], calling=title, ext_neg=[build_role(Commitment, scp_role=True)])


def request_number(node, pacs, number):
    return node.wait_for(lambda: pacs.requests[number - 1 :])[0][1]


def test_a_report_on_the_same_association_releases_the_study(node, pacs, scout):
    node.start().send(scout)
    assert pacs.answered.wait(60)
    ((association, request),) = pacs.requests
    assert [item.ReferencedSOPInstanceUID for item in request.ReferencedSOPSequence] == pacs.uids
    time.sleep(0.1)
    assert report(quieten(association), request) == 0
    node.wait_for(lambda: not node.files("images") and not node.files("results"))
    assert [(line["committed"], line["failed"]) for line in node.audit("committed")] == [(2, 0)]


def test_the_study_stays_until_a_report_comes_even_after_a_kill(node, pacs, scout):
    node.start().send(scout)
    request = request_number(node, pacs, 1)
    node.kill()
    node.start()
    assert request_number(node, pacs, 2).TransactionUID != request.TransactionUID
    assert [delivery["state"] for delivery in node.deliveries()] == ["committing"]
    assert (len(node.files("images")), len(pacs.stored)) == (1, 2)
    assert report(call_back(node), request) == 0
    node.wait_for(lambda: not node.files("images"))


@pytest.mark.slow
def test_a_report_that_is_awaited_does_not_hold_up_the_next_results(node, pacs, chest):
    node.start(idle_seconds=3600).send(chest[:1])
    request_number(node, pacs, 1)
    node.send(as_new_series(chest[1:2], StudyInstanceUID="2.25.2"))
    node.wait_for(lambda: len(pacs.reports) == 2)


def test_what_is_not_committed_is_sent_again(node, pacs, scout):
    node.start().send(scout)
    assert report(call_back(node), request_number(node, pacs, 1), failed=1) == 0
    again = request_number(node, pacs, 2)
    assert pacs.uids[2:] == pacs.uids[:1] == [item.ReferencedSOPInstanceUID for item in again.ReferencedSOPSequence]
    assert node.files("images")
    assert report(call_back(node), again) == 0
    node.wait_for(lambda: not node.files("images"))


def test_only_the_destination_that_was_asked_may_report_and_it_may_not_store(node, pacs, scout, free_port):
    node.settings["destinations"].append(pacs.entry(ae_title="OTHER", port=free_port(), commitment=True))
    node.start().send(scout)
    request = request_number(node, pacs, 1)
    assert call_back(node, "CT1").accepted_contexts == []
    assert report(call_back(node, "OTHER"), request) == 0x0110
    assert node.deliveries()[0]["state"] == "committing"
    assert node.connect([uid.CTImageStorage], calling="PACS").accepted_contexts == []


def test_a_destination_without_the_service_is_explained_and_a_reload_releases_the_study(node, pacs, scout):
    pacs.stop()
    pacs.start()
    node.start().send(scout)
    node.wait_for(lambda: "set commitment = false" in node.log)
    assert node.files("images")
    node.settings["destinations"] = [pacs.entry()]
    node.reload()
    node.wait_for(lambda: not node.files("images"))
    assert len(pacs.stored) == 2


@pytest.mark.slow
def test_orthanc_commits(node, scout, tmp_path):
    with running_orthanc(tmp_path, ["CADNODE"], sender_port=node.port) as orthanc:
        node.settings["destinations"] = [
            {"ae_title": "PACS", "host": LOOPBACK, "port": orthanc.port, "commitment": True}
        ]
        node.start().send(scout)
        node.wait_for(lambda: "PACS committed 2 results" in node.log)
        node.wait_for(lambda: not node.files("images"))
