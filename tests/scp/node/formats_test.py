"""Spools as released versions left them. A folder here never changes; a new format gets a new one."""

import shutil
from pathlib import Path

import pydicom
import pytest

from scp.node.derivations_test import CLASSES
from support.archive import Viewer
from support.node import as_new_series, changed, read_series


def restore(node, folder):
    stored = Path(__file__).parent / folder
    shutil.unpack_archive(stored / "files.tar.xz", node.spool)
    with node.database() as database:
        database.executescript((stored / "cadnode.sql").read_text())


def stored_images(node, accession_number):
    images = (pydicom.dcmread(path) for path in node.files("images"))
    return [image for image in images if image.AccessionNumber == accession_number]


def items(report, value_type, meaning):
    sequences = (element.value for element in report.iterall() if element.keyword == "ContentSequence")
    return [
        item
        for sequence in sequences
        for item in sequence
        if item.ValueType == value_type and item.ConceptNameCodeSequence[0].CodeMeaning.lower() == meaning
    ]


def numbers(report, meaning):
    return [float(item.MeasuredValueSequence[0].NumericValue) for item in items(report, "NUM", meaning)]


def tracking_uids(report):
    return {item.UID for item in items(report, "UIDREF", "tracking unique identifier")}


def test_the_work_in_a_spool_and_a_findings_document_of_format_1_is_carried_on(node, pacs):
    """Study A1 is deleted, A2 is undelivered, A3 has findings and no results yet, and A4 is being received."""
    restore(node, "format-1")
    status = node.start(keep_days=36500).settle()
    assert [series["instances"] > 0 for series in status] == [False, True, True, True]
    assert [delivery["state"] for delivery in node.deliveries()] == ["delivered"] * 4
    assert "2.25.1\n" in node.run("status", "A1").stdout

    reports = {report.AccessionNumber: report for report in pacs.reports}
    assert (len(pacs.reports), sorted(reports)) == (3, ["A2", "A3", "A4"])
    assert reports["A2"].SOPInstanceUID == "2.25.57209830269707410720807009471886546944"
    (job,) = status[2]["jobs"]
    assert job["findings_uid"] == "2.25.166337772644680858810387310390081463474", "it is not analysed again"
    assert sorted(numbers(reports["A3"], "volume")) == pytest.approx([285, 586, 1449], abs=1)


def test_the_studies_and_results_of_format_1_can_be_found_and_retrieved(node):
    restore(node, "format-1")
    viewer = Viewer(node)
    node.settings["viewers"] = [viewer.entry()]
    node.start(keep_days=36500, quiet_seconds=3600)
    assert viewer.find("STUDY", "AccessionNumber", PatientID="CADNODE-PHANTOM") == ["A2", "A3", "A4"]
    viewer.get("STUDY", StudyInstanceUID="2.25.2")
    assert [each.Modality for each in viewer.stored] == ["CT", "SR"]


@pytest.mark.slow
def test_the_work_in_a_spool_and_the_findings_documents_of_format_2_are_carried_on(node, pacs):
    """B1 is delivered, its follow-up B2 and the ultrasound B3 are not, and the liver B4 has findings and no results."""
    restore(node, "format-2")
    pacs.stop()
    pacs.start(CLASSES)
    later = as_new_series(
        stored_images(node, "B2"),
        StudyInstanceUID="2.25.15",
        StudyDate="20230301",
        AccessionNumber="B5",
    )
    node.start(keep_days=36500).send(later)
    status = node.settle()

    reports = {report.AccessionNumber: report for report in pacs.reports}
    assert (len(pacs.reports), sorted(reports)) == (3, ["B2", "B4", "B5"])
    assert reports["B2"].SOPInstanceUID == "2.25.273957686384100299961240323084759842744"
    assert [each.AccessionNumber for each in pacs.stored if each.Modality == "US"] == ["B3"]
    assert status[3]["jobs"][0]["findings_uid"] == "2.25.328894960616520533138857327153890747720"
    assert numbers(reports["B4"], "volume") == pytest.approx([1481], abs=1)
    assert tracking_uids(reports["B5"]) == tracking_uids(reports["B2"]) != set()


@pytest.mark.slow
def test_the_pixels_of_a_series_from_format_2_tell_another_patient_from_a_correction(node):
    restore(node, "format-2")
    other, corrected = (stored_images(node, "B1") for _ in range(2))
    for image in other:
        image.PixelData = (image.pixel_array + 1).tobytes()
    states = []
    for images in (changed(other, PatientID="OTHER"), as_new_series(corrected, PatientID="RIGHT")):
        node.start(keep_days=36500).send(images)
        states.append(node.settle(sending_too=False)[0]["state"])
        node.stop()
    assert states == ["analysed", "replaced"]


@pytest.mark.slow
def test_a_series_of_format_2_keeps_its_study_when_another_has_brought_a_second_patient_id(node):
    restore(node, "format-2")
    with node.database() as database:
        database.execute("UPDATE studies SET patient_id = 'LAST' WHERE accession_number = 'B1'")
    node.start(keep_days=36500).send(stored_images(node, "B1"))
    (series,) = (each for each in node.settle(sending_too=False) if each["accession_number"] == "B1")
    assert (series["patient_id"], len(series["jobs"])) == ("LAST", 1)


@pytest.mark.slow
def test_a_series_that_was_deleted_under_format_1_is_known_by_its_uid(node, least_phantom):
    restore(node, "format-1")
    deleted = node.start(keep_days=36500).status()[0]
    uids = {"StudyInstanceUID": deleted["study_instance_uid"], "SeriesInstanceUID": deleted["series_instance_uid"]}
    node.send(read_series(least_phantom, PatientID="RIGHT", **uids))
    assert node.settle()[0]["state"] == "replaced"


@pytest.mark.slow
def test_a_spool_of_format_3_still_knows_the_pixels_of_a_deleted_series(node, pacs):
    """C1 and C2 share all UIDs. C1 is deleted. C2, whose stored values are higher by one, is undelivered."""
    restore(node, "format-3")
    images = [pydicom.dcmread(path) for path in node.files("images")]
    for image in images:
        image.PixelData = (image.pixel_array - 1).tobytes()
    node.start(keep_days=36500).send(changed(images, PatientID="C3"))
    assert [series["state"] for series in node.settle()] == ["replaced", "analysed", "analysed"]
    replacing = {report.PatientID: "PredecessorDocumentsSequence" in report for report in pacs.reports}
    assert replacing == {"C2": False, "C3": True}
