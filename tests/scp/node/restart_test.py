"""The spool across kills, power cuts and versions."""

import shutil
import time

import pydicom
import pytest


@pytest.mark.slow
def test_a_restart_keeps_what_was_acknowledged_and_begins_the_quiet_time_anew(node, pacs, chest):
    node.start(quiet_seconds=3600).send(chest)
    node.kill()
    time.sleep(2)
    node.start(quiet_seconds=2)
    time.sleep(0.3)
    assert not node.is_idle(sending_too=False)
    assert "queued" not in node.log
    assert [(series["state"], series["instances"]) for series in node.settle()] == [("analysed", len(chest))]
    assert len(pacs.reports) == 1


def test_after_a_power_cut_whole_files_get_their_rows_back_and_torn_ones_go(node, chest):
    node.start(quiet_seconds=3600).send(chest[:5])
    node.kill()
    with node.database() as database:
        database.execute("DELETE FROM instances WHERE id > 1")
    torn = node.files("images")[-1]
    torn.write_bytes(torn.read_bytes()[:-4096] + bytes(4096))
    (node.spool / "incoming" / "left.part").write_bytes(b"half")
    assert [series["instances"] for series in node.start().status()] == [4]
    assert [pydicom.dcmread(path) for path in node.files("images")] == chest[:4]
    assert node.files("incoming") == []


def test_findings_that_were_recorded_are_rendered_after_a_restart_and_not_made_again(node, pacs, chest):
    node.start(retry_seconds=3600)
    shutil.rmtree(node.spool / "results")
    (node.spool / "results").touch()
    node.send(chest)
    (before,) = node.wait_for(lambda: [job for series in node.status() for job in series["jobs"] if job["error"]])
    node.kill()
    (node.spool / "results").unlink()
    (after,) = node.start().settle()[0]["jobs"]
    assert (after["status"], after["findings_uid"]) == ("analysed", before["findings_uid"])
    assert len(pacs.reports) == 1


def test_the_outbox_survives_a_kill_with_the_same_uids(node, pacs, scout):
    pacs.answer = 0xA700
    node.start(retry_seconds=3600).send(scout)
    node.wait_for(lambda: [delivery["tries"] for delivery in node.deliveries()] == [1])
    node.kill()
    refused = [dataset.SOPInstanceUID for dataset in pacs.offered]
    pacs.answer = 0
    node.start().settle()
    assert pacs.uids == refused


def test_a_second_node_on_the_spool_is_refused(node, free_port):
    node.start().configure(port=free_port())
    assert "another node is running" in node.run("serve", status=2, timeout=30).stderr
    assert "is running" in node.run("status").stdout


def test_a_port_that_is_taken_is_named(node, pacs):
    node.configure(port=pacs.port)
    assert f"port {pacs.port}" in node.run("serve", status=2, timeout=30).stderr


def test_a_spool_from_a_later_version_is_refused(node):
    node.start().stop()
    with node.database() as database:
        database.execute("PRAGMA user_version = 99")
    for command in ("serve", "status", "retry"):
        assert "format 99" in node.run(command, status=2, timeout=30).stderr


def test_status_before_the_first_start_creates_nothing(node):
    assert "not running" in node.run("status").stdout
    assert not node.spool.exists()
