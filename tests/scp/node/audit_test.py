"""Who stored, and who received, what."""

import json
import re

import pytest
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


@pytest.mark.slow
def test_a_line_is_on_the_disk_before_the_answer_and_survives_a_torn_one(node, scout):
    node.start().stop()
    (file,) = node.files("audit")
    file.write_text(file.read_text()[:-10])
    trace = node.folder / "trace"
    calls = "trace=write,fdatasync,sendto"
    node.start(quiet_seconds=3600, prefix=["strace", "-D", "-f", "-y", "-s", "99", "-o", trace, "-e", calls])
    node.send(scout)
    node.kill()
    after = trace.read_text().split("stored", 1)[1]
    assert re.search(r"fdatasync\(.*jsonl|sendto", after)[0].startswith("fdatasync")
    assert json.loads(file.read_text().splitlines()[2])["event"] == "started"
