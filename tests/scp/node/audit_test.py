"""Who stored, and who received, what."""

from pynetdicom.sop_class import Verification

from support.ports import LOOPBACK


def test_the_audit_log_names_devices_and_objects_and_no_patient(node, pacs, scout):
    node.start().connect([Verification], calling='STRANGER"')
    node.send(scout)
    node.settle()
    node.stop()
    (stored,), (left,), (rejected,) = (node.audit(event) for event in ("stored", "left", "rejected"))
    assert (stored["ae_title"], stored["host"], stored["series"]) == ("CT1", LOOPBACK, scout[0].SeriesInstanceUID)
    assert (left["stored"], left["refused"]) == (1, 0)
    assert rejected["ae_title"] == 'STRANGER"'
    assert [(line["ae_title"], line["instance"]) for line in node.audit("sent")] == [("PACS", uid) for uid in pacs.uids]
    assert len(node.audit("started")) == len(node.audit("stopped")) == 1
    text = "".join(path.read_text() for path in node.files("audit"))
    assert scout[0].PatientID not in text
    assert str(scout[0].PatientName) not in text
