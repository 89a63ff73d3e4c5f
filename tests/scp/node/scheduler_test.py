"""When a study is analysed, which series is, and how often."""

import copy
import os
import signal
import time

import pytest
from pydicom import uid

from support.node import as_new_series, changed, read_series


def states(status):
    return [series["state"] for series in status]


def predecessor(report):
    (study,) = report.PredecessorDocumentsSequence
    return study.ReferencedSeriesSequence[0].ReferencedSOPSequence[0].ReferencedSOPInstanceUID


def assert_one_replacement(pacs):
    first, second = pacs.reports
    assert "PredecessorDocumentsSequence" not in first
    assert predecessor(second) == first.SOPInstanceUID


@pytest.fixture
def thick(tiny_phantom):
    """Thicker slices of the same study as `chest`."""
    return as_new_series(read_series(tiny_phantom)[::2], SliceThickness=4, SeriesNumber=7)


@pytest.mark.slow
def test_a_chest_ct_gives_results_in_its_study_and_a_log_without_the_patient(node, pacs, chest):
    node.start().send(chest)
    (series,) = node.settle()
    (job,) = series["jobs"]
    assert (series["state"], series["instances"], job["backend"]) == ("analysed", len(chest), "cpu")
    assert [delivery["state"] for delivery in job["deliveries"]] == ["delivered"]
    assert {result.StudyInstanceUID for result in pacs.stored} == {chest[0].StudyInstanceUID}
    assert len(pacs.stored) > len(pacs.reports) == 1
    assert "took the cpu back end" in node.log
    assert chest[0].PatientID not in node.log
    assert str(chest[0].PatientName) not in node.log
    text = node.run("status").stdout
    assert job["headline"] in text
    assert "to PACS: delivered" in text


@pytest.mark.slow
def test_shuffled_associations_with_pauses_give_one_job(node, pacs, chest):
    node.start(quiet_seconds=3)
    for part in (chest[2::3], chest[::3][::-1], chest[1::3]):
        node.send(part)
        time.sleep(1.2)
    assert [len(series["jobs"]) for series in node.settle()] == [1]
    assert len(pacs.reports) == 1


def test_an_open_association_holds_its_study_until_it_moves_on(node, chest):
    association = node.start().connect_for(chest)
    association.send_c_store(chest[0])
    time.sleep(0.5)
    assert states(node.status()) == ["receiving"]
    association.send_c_store(as_new_series(chest[1:2], StudyInstanceUID="2.25.1")[0])
    node.wait_for(lambda: states(node.status()) == ["skipped", "receiving"])


@pytest.mark.slow
def test_the_same_series_and_our_own_results_coming_back_change_nothing(node, pacs, chest):
    node.start().send(chest)
    (before,) = node.settle()
    sent = pacs.uids
    node.send(chest + pacs.stored)
    after, *results = node.settle()
    assert after["jobs"] == before["jobs"]
    assert [(series["state"], bool(series["reason"])) for series in results] == [("skipped", True)] * 2
    assert len(node.files("images")) == len(chest) + len(sent)
    assert pacs.uids == sent


def test_another_transfer_syntax_and_private_tags_are_the_same_input(node, pacs, chest):
    node.start().send(chest)
    (before,) = node.settle()
    for dataset in chest:
        dataset.private_block(0x0009, "ARCHIVE", create=True).add_new(1, "LO", "shelf 4")
        dataset.compress(uid.RLELossless, generate_instance_uid=False)
    node.send(chest)
    (after,) = node.settle()
    assert (after["jobs"], after["instances"]) == (before["jobs"], len(chest))
    assert len(pacs.reports) == 1


def test_late_slices_give_one_result_that_replaces_the_failure(node, pacs, chest):
    node.start().send(chest[:30] + chest[36:])
    (series,) = node.settle()
    assert series["state"] == "failed"
    assert "missing" in series["reason"]
    node.send(chest[30:36])
    assert states(node.settle()) == ["analysed"]
    assert_one_replacement(pacs)


def test_lungs_that_an_abort_cut_off_are_not_reported_as_clear(node, clear_phantom):
    half = read_series(clear_phantom)[:45]
    association = node.start().connect_for(half)
    assert {association.send_c_store(dataset).Status for dataset in half} == {0}
    association.abort()
    ((job,),) = [series["jobs"] for series in node.settle()]
    assert "cut off" in job["headline"]


@pytest.mark.slow
def test_a_thin_series_that_comes_later_replaces_the_thick_ones_result(node, pacs, chest, thick):
    node.start().send(thick)
    node.settle()
    node.send(chest)
    assert states(node.settle()) == ["replaced", "analysed"]
    assert_one_replacement(pacs)


@pytest.mark.slow
def test_a_thick_series_that_comes_later_gets_a_reason(node, pacs, chest, thick):
    node.start().send(chest)
    node.settle()
    node.send(thick)
    status = node.settle()
    assert states(status) == ["analysed", "skipped"]
    assert "thinner" in status[1]["reason"]
    assert len(pacs.reports) == 1


@pytest.mark.slow
def test_corrected_patient_data_gives_a_replacing_result(node, pacs, chest):
    node.start().send(chest)
    node.settle()
    node.send(changed(chest, PatientName="Right^Name"))
    node.settle()
    assert_one_replacement(pacs)
    assert pacs.reports[1].PatientName == "Right^Name"


@pytest.mark.parametrize("series_uid", ["2.25.1", "2.25.2"], ids=["same series", "new series"])
@pytest.mark.slow
def test_a_correction_under_new_uids_gives_a_replacing_result(node, pacs, least_phantom, series_uid):
    node.start()
    for version, (patient, series) in enumerate([("WRONG", "2.25.1"), ("RIGHT", series_uid)], 1):
        datasets = read_series(least_phantom, PatientID=patient, SeriesInstanceUID=series)
        for number, dataset in enumerate(datasets):
            dataset.SOPInstanceUID = f"2.25.{version}{number:03}"
        node.send(datasets)
        node.settle()
    assert [report.PatientID for report in pacs.reports] == ["WRONG", "RIGHT"]
    assert_one_replacement(pacs)


@pytest.mark.slow
def test_a_late_copy_of_the_wrong_series_undoes_no_correction(node, pacs, least_phantom):
    wrong = read_series(least_phantom, PatientID="WRONG")
    node.start(quiet_seconds=3600).send(wrong + as_new_series(read_series(least_phantom), PatientID="RIGHT"))
    node.send(changed(wrong, ImageComments="from the archive"))
    node.reload(quiet_seconds=0)
    node.settle()
    assert [report.PatientID for report in pacs.reports] == ["RIGHT"]


def test_a_job_that_has_not_begun_waits_for_the_rest_of_its_study(node, pacs, chest):
    (worker,) = node.start().workers()
    os.kill(worker, signal.SIGSTOP)
    node.send(as_new_series(chest[2:3], StudyInstanceUID="2.25.1"))
    node.send(chest[:1])
    node.wait_for(lambda: states(node.status()) == ["analysing", "queued"])
    association = node.connect_for(chest)
    association.send_c_store(chest[1])
    os.kill(worker, signal.SIGCONT)
    node.wait_for(lambda: pacs.reports)
    association.release()
    assert [len(series["jobs"]) for series in node.settle()] == [1, 1]


@pytest.mark.slow
def test_one_corrected_pixel_gives_a_replacing_result_and_leaves_the_old_file(node, pacs, chest):
    node.start().send(chest)
    node.settle()
    before = {path: path.read_bytes() for path in node.files("images")}
    pixels = chest[30].pixel_array.copy()
    pixels[64, 64] += 1
    node.send(changed(chest[30:31], PixelData=pixels.tobytes()))
    node.settle()
    assert_one_replacement(pacs)
    assert {path: path.read_bytes() for path in before} == before


def without_lungs(datasets):
    for dataset in datasets:
        pixels = dataset.pixel_array.copy()
        pixels[8:-8, 8:-8] = (40 - dataset.RescaleIntercept) / dataset.RescaleSlope
        dataset.PixelData = pixels.tobytes()
    return datasets


@pytest.mark.slow
def test_the_next_series_is_tried_when_the_best_shows_no_lungs(node, pacs, chest, thick):
    node.start().send(without_lungs(chest) + thick)
    status = node.settle()
    assert states(status) == ["skipped", "analysed"]
    assert "no lungs" in status[0]["reason"]
    assert len(pacs.reports) == 1


@pytest.mark.slow
def test_the_next_series_is_tried_when_the_best_fails(node, pacs, chest, thick):
    node.start().send(chest[:30] + chest[36:] + thick)
    status = node.settle()
    assert states(status)[1] == "analysed"
    assert states(status)[0] == "failed"
    assert_one_replacement(pacs)


def test_a_study_whose_series_all_fail_says_so_once(node, pacs, least_phantom):
    node.start().send(
        [each for _ in range(3) for each in as_new_series(read_series(least_phantom), RescaleType="Z_EFF")]
    )
    assert states(node.settle()) == ["failed"] * 3
    assert len(pacs.reports) == 1


@pytest.mark.slow
def test_a_failure_stands_beside_another_result_and_its_completion_replaces_both(node, pacs, chest, thick):
    node.start().send(thick)
    node.settle()
    node.send(chest[:30] + chest[36:])
    assert states(node.settle()) == ["analysed", "failed"]
    assert ["PredecessorDocumentsSequence" in report for report in pacs.reports] == [False, False]
    node.send(chest[30:36])
    node.settle()
    *earlier, last = pacs.reports
    cited = [each.value for each in last.iterall() if each.keyword == "ReferencedSOPInstanceUID"]
    assert len(earlier) == 2
    assert all(report.SOPInstanceUID in cited for report in earlier)


@pytest.mark.slow
@pytest.mark.parametrize("sequel", ["a better series", "the series, now worse"])
def test_a_failure_beside_another_result_is_taken_back_whichever_series_is_then_chosen(node, pacs, chest, sequel):
    sharp = as_new_series(copy.deepcopy(chest), ConvolutionKernel="BONE")
    failing = changed(chest, SeriesInstanceUID="2.25.2")
    for dataset in failing[30:36]:
        dataset.PixelData = dataset.PixelData[:1000]
    node.start().send(sharp)
    node.settle()
    node.send(failing)
    assert states(node.settle()) == ["analysed", "failed"]
    if sequel == "a better series":
        node.send(changed(as_new_series(sharp, ConvolutionKernel="SOFT"), SeriesInstanceUID="2.25.1"))
    else:
        node.send(changed(failing, SliceThickness=4))
    assert node.settle()[1]["jobs"][0]["replaced_by_uid"]
    *earlier, last = pacs.reports
    cited = [each.value for each in last.iterall() if each.keyword == "ReferencedSOPInstanceUID"]
    assert [report.SOPInstanceUID in cited for report in earlier] == [True, True]


@pytest.mark.slow
def test_a_chest_study_with_nothing_to_analyse_gets_one_answer_until_it_has(node, pacs, chest):
    scouts = [as_new_series(copy.deepcopy(chest[:1])) for _ in range(2)]
    node.start()
    for scout in scouts:
        node.send(scout)
        status = node.settle()
    assert status[0]["jobs"][0]["headline"].startswith("not analysed, because")
    assert len(pacs.reports) == 1
    node.send(chest)
    node.settle()
    assert_one_replacement(pacs)


@pytest.mark.parametrize(("part", "reports"), [("HEAD", 0), ("CHEST", 1)])
@pytest.mark.slow
def test_a_study_without_lungs_is_answered_only_if_it_is_called_a_chest(node, pacs, chest, part, reports):
    names = {"BodyPartExamined": part, "StudyDescription": part, "SeriesDescription": part}
    node.start().send(changed(without_lungs(chest), **names))
    assert states(node.settle()) == ["skipped"]
    assert len(pacs.reports) == reports


def test_a_chest_that_no_header_names_gets_no_job_for_the_liver(node, least_phantom):
    unnamed = dict.fromkeys(["SeriesDescription", "StudyDescription", "BodyPartExamined", "ProtocolName"], "")
    node.start().send(read_series(least_phantom, **unnamed))
    assert [job["analysis"] for job in node.settle()[0]["jobs"]] == ["lung-nodules"]
