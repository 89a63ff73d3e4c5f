"""Who may store, what is accepted, and what a success means."""

import re
import resource
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pydicom
import pynetdicom
import pytest
from pydicom import uid
from pynetdicom.sop_class import StudyRootQueryRetrieveInformationModelFind, Verification

from support.node import as_new_series, read_series
from support.ports import LOOPBACK
from support.servers import listening_addresses

HOUR = 3600
PERMANENT, TRANSIENT = 1, 2


def test_a_source_gets_an_echo_and_the_node_listens_nowhere_else(node):
    node.settings["sources"] = [{"ae_title": " CT1  ", "host": "localhost"}]
    assert node.start().connect([Verification]).send_c_echo().Status == 0
    assert listening_addresses(node.port) == {LOOPBACK}
    own = {link.readlink().name for link in Path(f"/proc/{node.process.pid}/fd").iterdir()}
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    assert len([row for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own]) == 1


def test_callers_are_checked_by_title_and_address(node):
    node.start()
    assert node.rejection(calling="CT2") == (PERMANENT, 3)
    assert node.rejection(address="127.0.0.2") == (PERMANENT, 3)
    assert node.rejection(called="PACS") == (PERMANENT, 7)
    node.wait_for(lambda: 'add { ae_title = "CT1"; host = "127.0.0.2"; } to sources' in node.log)
    node.wait_for(lambda: 'AE title to "CADNODE", or set node.ae_title = "PACS"' in node.log)


def test_without_sources_loopback_may_store(node):
    del node.settings["sources"]
    assert node.start().connect([Verification], calling="ANYONE").is_established


def test_only_what_can_be_decoded_is_accepted_and_lossless_is_preferred(node):
    association = node.start().connect(
        (uid.CTImageStorage, [uid.MPEG2MPML]),
        (uid.CTImageStorage, [uid.JPEGExtended12Bit, uid.JPEGLSLossless, uid.ExplicitVRLittleEndian]),
        (uid.EnhancedCTImageStorage, [uid.JPEG2000]),
        (uid.VideoEndoscopicImageStorage, [uid.MPEG2MPML]),
        ("2.25.1234", [uid.ImplicitVRLittleEndian]),
        (StudyRootQueryRetrieveInformationModelFind, [uid.ImplicitVRLittleEndian]),
    )
    accepted = [context.transfer_syntax[0] for context in association.accepted_contexts]
    assert accepted == [uid.JPEGLSLossless, uid.JPEG2000, uid.MPEG2MPML, uid.ImplicitVRLittleEndian]
    assert [context.result for context in association.rejected_contexts] == [4, 3]


def test_instances_are_kept_as_sent_and_for_the_owner_alone(node, chest):
    node.start(quiet_seconds=HOUR).send(chest[:3])
    assert [pydicom.dcmread(path) for path in node.files("images")] == chest[:3]
    for path in [node.spool, *node.spool.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_a_file_and_its_name_are_synced_before_the_answer_and_nothing_else_is(node, chest, tmp_path):
    trace = tmp_path / "trace"
    calls = "trace=fsync,fdatasync,rename,renameat,renameat2,sendto"
    node.start(quiet_seconds=HOUR, prefix=["strace", "-D", "-f", "-y", "-o", trace, "-e", calls])
    node.send(chest[:3])
    node.kill()
    steps = {r"rename": "R", r"sync\(.*\.dcm>": "F", r"sync\(.*/images/[^/]*>": "D", r"sync\(": "s", r"sendto\(": "A"}
    steps["sync resumed"] = "e"  # The end of a call that another has overlapped.
    lines = trace.read_text().splitlines()
    order = "".join(next((step for call, step in steps.items() if re.search(call, line)), "") for line in lines)
    kept = "R(Fe?D|De?F)e*"
    assert re.search(f"{kept}sA+({kept}A+){{2}}s?$", order), f"{order}: only the first has a line in the audit log"


def test_scanners_send_at_the_same_time(node, tiny_phantom):
    node.start(quiet_seconds=HOUR)
    series = [as_new_series(read_series(tiny_phantom)[:5], StudyInstanceUID=f"2.25.{i % 4 + 1}") for i in range(8)]
    with ThreadPoolExecutor(len(series)) as scanners:
        list(scanners.map(node.send, series))
    assert [series["instances"] for series in node.status()] == [5] * 8


def test_silent_connections_lose_their_slots_and_meanwhile_callers_are_told_to_come_back(node):
    node.start(max_associations=2, idle_seconds=2)
    idle = node.connect([Verification])
    with socket.create_connection((LOOPBACK, node.port), timeout=30) as silent:
        assert node.rejection() == (TRANSIENT, 2)
        assert silent.recv(1) == b""
    node.wait_for(lambda: idle.is_aborted)
    node.wait_for(lambda: node.connect([Verification]).is_established)


@pytest.mark.parametrize("sent", [b"", b"GET / HTTP/1.0\r\n\r\n"], ids=["port check", "web browser"])
def test_a_connection_that_is_not_dicom_does_no_harm(node, sent):
    node.start()
    with socket.create_connection((LOOPBACK, node.port)) as connection:
        connection.sendall(sent)
    node.wait_for(lambda: "connection from 127.0.0.1" in node.log)
    assert node.connect([Verification]).send_c_echo().Status == 0


def test_a_malformed_object_is_refused_and_the_rest_is_unharmed(node, chest, tmp_path, monkeypatch):
    monkeypatch.setattr(pynetdicom._config, "STORE_SEND_CHUNKED_DATASET", True)  # Files go as they are.
    cut, nameless = tmp_path / "cut.dcm", chest[2]
    cut.write_bytes(Path(chest[1].filename).read_bytes()[:-1000])
    del nameless.SeriesInstanceUID
    association = node.start(quiet_seconds=HOUR).connect_for(chest)
    statuses = [association.send_c_store(each).Status for each in (chest[0], cut, nameless, chest[3])]
    assert statuses == [0, 0xC000, 0xC000, 0]
    assert "cut short" in node.log
    assert "has no Series Instance UID" in node.log
    assert (len(node.files("images")), node.files("incoming")) == (2, [])


def test_a_uid_never_becomes_a_path_nor_a_description_a_terminal_command(node, scout, monkeypatch):
    monkeypatch.setattr(pydicom.config.settings, "reading_validation_mode", pydicom.config.IGNORE)
    scout[0].add(pydicom.DataElement("StudyInstanceUID", "UI", "../../up", validation_mode=pydicom.config.IGNORE))
    scout[0].update({"SpecificCharacterSet": "ISO_IR 192", "SeriesDescription": "one\x1b[2J\x9b2J"})
    node.start(quiet_seconds=HOUR).send(scout)
    assert len(node.files("images")) == 1
    assert re.search(r"one \[2J +2J", node.run("status").stdout)


def test_an_abort_inside_a_slice_keeps_what_was_acknowledged(node, chest):
    association = node.start(quiet_seconds=HOUR).connect_for(chest)
    assert association.send_c_store(chest[0]).Status == 0
    send_pdu = association.dul.send_pdu

    def hold_back_the_end(primitive):
        context, fragment = primitive.presentation_data_value_list[0]
        if fragment[0] & 1:  # The command.
            return send_pdu(primitive)
        primitive.presentation_data_value_list[0] = (context, b"\0" + fragment[1:1001])
        send_pdu(primitive)
        node.wait_for(lambda: node.files("incoming"))
        raise InterruptedError

    association.dul.send_pdu = hold_back_the_end
    with pytest.raises(InterruptedError):
        association.send_c_store(chest[1])
    association.dul.send_pdu = send_pdu
    association.abort()
    node.wait_for(lambda: not node.files("incoming"))
    assert [series["instances"] for series in node.status()] == [1]


@pytest.mark.slow
def test_an_instance_that_cannot_be_written_is_refused_and_a_resend_works(node, pacs, chest):
    association = node.start().connect_for(chest)
    limits = resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE, (10_000, limits[1]))
    assert association.send_c_store(chest[0]).Status == 0xA700
    assert node.files("incoming") == []
    resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE, limits)
    assert {association.send_c_store(dataset).Status for dataset in chest} == {0}
    association.release()
    assert [series["state"] for series in node.settle()] == ["analysed"]
    assert len(pacs.reports) == 1


def test_a_disk_that_is_nearly_full_gives_a700(node, scout):
    assert node.start(min_free_mb=10**9).offer(scout) == [0xA700]
    assert "MB free" in node.log
    assert node.status() == []
