"""Two patient IDs under one study UID: a correction, or two patients."""

import os
import signal

import pytest
from pydicom import uid

from scp.node.scheduler_test import assert_one_replacement, predecessor, states
from support.archive import Viewer
from support.node import as_new_series, changed, read_series


@pytest.fixture
def scan(least_phantom):
    """A function that gives a body's scan under a patient ID. All have the same UIDs, positions and times."""

    def scan(patient, body=0, **changes):
        datasets = read_series(least_phantom, PatientID=patient, AccessionNumber=f"A-{patient}", **changes)
        for dataset in datasets:
            dataset.PixelData = (dataset.pixel_array + body).tobytes()
        return datasets

    return scan


def analyse(node, *scans):
    for datasets in scans:
        node.send(datasets)
        status = node.settle()
    return status


def patients(pacs):
    """The patient ID of each report, and that of the report which it replaces."""
    ids = {report.SOPInstanceUID: report.PatientID for report in pacs.reports}
    return [
        (report.PatientID, ids[predecessor(report)] if "PredecessorDocumentsSequence" in report else None)
        for report in pacs.reports
    ]


def test_two_patients_with_all_uids_in_common_each_get_their_own_result(node, pacs, scan):
    node.start(quiet_seconds=3600).send(scan("ANN")[:9] + scan("BOB", body=1) + scan("ANN")[9:])
    node.reload(quiet_seconds=0)
    status = node.settle()
    assert sorted(patients(pacs)) == [("ANN", None), ("BOB", None)]
    assert [(each["patient_id"], each["accession_number"], each["state"], each["instances"]) for each in status] == [
        (patient, f"A-{patient}", "analysed", 18) for patient in ("ANN", "BOB")
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("body", "replaced"), [(0, "ANN"), (1, None)], ids=["correction", "another patient"])
def test_the_pixels_tell_even_after_the_first_images_were_deleted(node, pacs, scan, body, replaced):
    analyse(node.start(keep_days=0), scan("ANN"))
    node.wait_for(lambda: not node.files("images"))
    analyse(node, as_new_series(scan("BOB", body)))
    assert patients(pacs) == [("ANN", None), ("BOB", replaced)]


@pytest.mark.slow
def test_a_series_that_is_moved_to_its_patient_leaves_the_other_one_their_own(node, pacs, scan):
    viewer = Viewer(node)
    node.settings["viewers"] = [viewer.entry()]
    own = as_new_series(scan("ANN", ConvolutionKernel="BONE"))
    analyse(node.start(), own + scan("ANN", body=1))
    status = analyse(node, as_new_series(scan("BOB", body=1)))
    assert states(status) == ["analysed", "replaced", "analysed"]
    assert "came again with other patient data" in status[1]["reason"]
    assert sorted(patient for patient, _ in patients(pacs)[1:]) == ["ANN", "BOB"]
    assert [replaced for _, replaced in patients(pacs)].count("ANN") == 1
    assert viewer.find("SERIES", "SeriesInstanceUID", PatientID="ANN", Modality="CT") == [own[0].SeriesInstanceUID]


@pytest.mark.slow
def test_a_correction_in_another_encoding_is_one_and_can_be_taken_back(node, pacs, scan):
    compressed = scan("BOB")
    for dataset in compressed:
        dataset.compress(uid.RLELossless, generate_instance_uid=False)
    status = analyse(node.start(), scan("ANN"), compressed, scan("ANN"))
    assert patients(pacs) == [("ANN", None), ("BOB", "ANN"), ("ANN", "BOB")]
    assert states(status) == ["analysed", "replaced"]


@pytest.mark.slow
def test_a_correction_that_overtakes_the_analysis_leaves_the_wrong_patient_no_result(node, pacs, scan):
    (worker,) = node.start().workers()
    os.kill(worker, signal.SIGSTOP)
    node.send(scan("ANN"))
    node.wait_for(lambda: states(node.status()) == ["analysing"])
    node.send(scan("BOB"))
    node.wait_for(lambda: states(node.status()) == ["replaced", "queued"])
    os.kill(worker, signal.SIGCONT)
    node.settle()
    assert patients(pacs) == [("BOB", None)]


@pytest.mark.slow
def test_a_wrong_result_is_taken_back_even_if_the_right_patient_has_a_better_series(node, pacs, scan):
    sharp = {"ConvolutionKernel": "BONE"}
    analyse(node.start(), scan("ANN", **sharp), as_new_series(scan("BOB", body=1)), scan("BOB", **sharp))
    *earlier, last = pacs.reports
    cited = [each.value for each in last.iterall() if each.keyword == "ReferencedSOPInstanceUID"]
    assert [(report.PatientID, report.SOPInstanceUID in cited) for report in earlier] == [("ANN", True), ("BOB", True)]


@pytest.mark.slow
def test_a_name_that_is_corrected_under_new_uids_gives_a_replacing_result(node, pacs, scan):
    again = changed(as_new_series(scan("ANN", PatientName="Right^Name")), SeriesInstanceUID="2.25.2")
    analyse(node.start(), scan("ANN", SeriesInstanceUID="2.25.1"), again)
    assert_one_replacement(pacs)
    assert pacs.reports[1].PatientName == "Right^Name"


@pytest.mark.slow
def test_a_correction_that_is_corrected_at_once_still_takes_back_the_first_result(node, pacs, scan):
    analyse(node.start(), scan("ANN"))
    node.reload(quiet_seconds=3600)
    node.send(scan("BOB") + scan("CAT"))
    node.reload(quiet_seconds=0)
    node.settle()
    assert patients(pacs) == [("ANN", None), ("CAT", "ANN")]


def test_a_retrieval_must_say_which_of_two_patients_it_means(node, scan):
    viewer = Viewer(node)
    node.settings["viewers"] = [viewer.entry()]
    images = scan("ANN")[:1] + scan("BOB", body=1)[:1]
    node.start(quiet_seconds=3600).send(images)
    study = {"StudyInstanceUID": images[0].StudyInstanceUID}
    status, _ = viewer.get("STUDY", **study)
    assert (status.Status, "PatientID" in status.ErrorComment) == (0xA900, True)
    viewer.get("STUDY", PatientID="BOB", **study)
    assert viewer.stored == images[1:]
