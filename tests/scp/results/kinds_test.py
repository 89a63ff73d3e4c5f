"""What holds for every kind of result."""

import pydicom
import pytest
from pydicom.uid import SecondaryCaptureImageStorage

from support import validators
from support.follow_up_findings import follow_up
from support.rendering import Ball, document, write_series

KINDS = "seg,gsps,chestcad,report3d,pdf"
BALL = Ball((20, -12, 6), 8)
LIMIT = "The slices are 5 mm thick."
OUTCOMES = {
    "no nodules found in aerated lung": document(),
    "no nodules found, but the lungs are cut off": document(cuts=2),
    "1 large opacity": document(opacities=[(-20, 0, 0)]),
    "5 nodules, but the search was limited": follow_up(limits=[LIMIT]),
    "NOT ANALYSED": document(status="failed", reason="slices are missing"),
}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    return write_series(tmp_path_factory.mktemp("ct") / "series", [BALL])


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_every_outcome_is_valid_and_named_in_the_list_of_series(render, sources, outcome):
    results = render(OUTCOMES[outcome], sources, KINDS)
    assert validators.object_errors(*results) == []
    assert validators.entity_errors(*sources, *results) == []
    objects = [pydicom.dcmread(path) for path in results]
    assert [one.SeriesDescription for one in objects] == [f"CAD {kind}: {outcome}" for kind in KINDS.split(",")]
    assert [one.SeriesNumber for one in objects] == list(range(9004, 9009))
    for path in results[:-1]:  # The PDF's text is compressed.
        assert b"Not a certified medical device" in path.read_bytes()
        assert (LIMIT.encode() in path.read_bytes()) == ("limited" in outcome)


@pytest.mark.parametrize("kind", ["seg", "gsps"])
def test_an_overlay_of_a_series_that_was_not_analysed_is_the_page_that_says_so(render, sources, kind):
    summary, page = map(pydicom.dcmread, render(OUTCOMES["NOT ANALYSED"], sources, f"pictures,{kind}"))
    assert page.SOPClassUID == SecondaryCaptureImageStorage
    assert page.PixelData == summary.PixelData
    assert page.SOPInstanceUID != summary.SOPInstanceUID


def test_rendering_again_gives_the_same_bytes_whatever_else_is_rendered(render, sources):
    together = render(follow_up(), sources, KINDS)
    apart = [render(follow_up(), sources, kind)[0] for kind in KINDS.split(",")]
    assert [path.read_bytes() for path in apart] == [path.read_bytes() for path in together]


def test_a_source_without_a_frame_of_reference_or_a_patient_gives_valid_results(render, tmp_path):
    absent = ["FrameOfReferenceUID", "PatientID", "PatientName", "StudyDate", "SeriesNumber", "SliceThickness"]
    sources = write_series(tmp_path / "ct", **dict.fromkeys(absent))
    results = render(document([BALL]), sources, KINDS)
    assert validators.object_errors(*results) == []
    assert validators.entity_errors(*sources, *results) == []


def test_findings_of_format_1_keep_the_uids_that_their_release_gave_them(render, sources):
    results = render(document([BALL] * 15), sources)
    report, last = pydicom.dcmread(results[0]), pydicom.dcmread(results[-1])
    tracking_uids = [element.value for element in report.ContentSequence[-1].iterall() if element.keyword == "UID"]
    assert report.SOPInstanceUID == "2.25.122089527999316171358124121529108810449"
    assert tracking_uids[0] == "2.25.275273107783044446421459807003886448004"
    assert (last.ImageComments, last.SOPInstanceUID) == ("Nodule 15", "2.25.12561217397893595560370332559119294421")


def test_analyse_writes_what_any_destination_asks_for(cadnode, small_phantom, tmp_path):
    config = tmp_path / "cadnode.conf"
    config.write_text(
        'destinations = ({ ae_title = "A"; host = "127.0.0.1"; port = 104; results = ["seg", "pdf"]; },'
        '                { ae_title = "B"; host = "127.0.0.1"; port = 104; results = ["gsps", "pdf"]; });'
    )
    cadnode("analyse", small_phantom.path, "--out", tmp_path / "out", "--config", config)
    assert sorted(pydicom.dcmread(path).Modality for path in tmp_path.glob("out/*/*.dcm")) == ["DOC", "PR", "SEG"]
