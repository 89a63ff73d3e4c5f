"""Derived series in the node: made once, sent, and known when they come back."""

import copy
import os
import signal

import pytest
from pydicom import Dataset, uid

from support.archive import Viewer
from support.node import as_new_series, changed
from support.rotations import STATIC, UNSTATED, c_arm_profile, c_arm_views, read_volume, rotational_xa
from support.ultrasound import cut_short, instance, screen

CLASSES = (
    uid.UltrasoundImageStorage,
    uid.UltrasoundMultiFrameImageStorage,
    uid.CTImageStorage,
    uid.SecondaryCaptureImageStorage,
    uid.ComprehensiveSRStorage,
)


@pytest.fixture
def pacs(pacs):
    pacs.stop()
    return pacs.start(CLASSES)


@pytest.fixture
def viewer(node):
    viewer = Viewer(node).start(CLASSES)
    node.settings["viewers"] = [viewer.entry()]
    yield viewer
    viewer.stop()


def pictures(*frames):
    """A series with so many frames in each image."""
    return [instance(screen(count).frames) for count in frames]


def sources_of(pacs):
    return sorted(each.SourceImageSequence[0].ReferencedSOPInstanceUID for each in pacs.stored if each.Modality == "US")


def uids_of(datasets):
    return sorted(each.SOPInstanceUID for each in datasets)


def series_of(pacs):
    return {each.SeriesInstanceUID for each in pacs.stored}


def send(node, datasets):
    """Returns the state of each series."""
    node.send(datasets)
    return [series["state"] for series in node.settle()]


def test_each_image_is_despeckled_once_into_one_series_whenever_and_however_often_it_comes(node, pacs, viewer):
    node.settings["destinations"] = [pacs.entry(results=["report"])]
    images = pictures(1, 3, 1)
    assert send(node.start(), images[:2]) == ["analysed"]
    images[0].compress(uid.RLELossless, generate_instance_uid=False)
    assert send(node, images) == ["analysed"]
    assert send(node, pacs.stored) == ["analysed", "skipped"]
    assert sources_of(pacs) == uids_of(images)
    assert len(series_of(pacs)) == 1
    assert "3 images despeckled (1 new)" in node.run("status").stdout

    assert viewer.find("SERIES", "NumberOfSeriesRelatedInstances", StudyInstanceUID="2.25.1") == ["3", "3"]
    viewer.move("WS1", "SERIES", StudyInstanceUID="2.25.1", SeriesInstanceUID=pacs.stored[0].SeriesInstanceUID)
    assert viewer.stored == pacs.stored


def test_a_damaged_image_is_said_once_and_despeckled_when_it_comes_whole(node, pacs):
    images = pictures(1, 2, 1)
    assert send(node.start(), [images[0], cut_short(copy.deepcopy(images[1]))]) == ["failed"]
    node.run("retry")
    assert send(node, images[2:]) == ["failed"]
    assert [each.Modality for each in pacs.stored] == ["US", "OT", "US"]
    assert send(node, images[1:2]) == ["analysed"]
    assert sources_of(pacs) == uids_of(images)


@pytest.mark.slow
def test_a_corrected_patient_gets_a_new_series_also_when_the_correction_is_taken_back(node, pacs):
    images = pictures(1, 1)
    send(node.start(), images)
    send(node, changed(copy.deepcopy(images), PatientID="US2"))
    assert send(node, images) == ["analysed", "replaced"]
    assert [each.PatientID for each in pacs.stored] == ["US1", "US1", "US2", "US2", "US1", "US1"]
    assert len(series_of(pacs)) == 3


@pytest.mark.slow
@pytest.mark.parametrize("syntax", [None, uid.RLELossless], ids=["plain", "compressed"])
def test_an_image_whose_pixels_were_corrected_is_despeckled_again(node, pacs, syntax):
    images = pictures(1, 2)
    (redacted,) = changed(copy.deepcopy(images[1:]), PixelData=images[1].PixelData[:-5000] + b"\xff" * 5000)
    for image in (*images, redacted) if syntax else ():
        image.compress(syntax, generate_instance_uid=False)
    send(node.start(), images)
    send(node, [redacted])
    assert sources_of(pacs) == uids_of([*images, redacted])
    assert (len(series_of(pacs)), len(set(uids_of(pacs.stored)))) == (1, 3)
    assert (pacs.stored[2].pixel_array.ravel()[-5000:] == 255).all()


def test_a_corrected_calibration_is_despeckled_again_and_an_archives_copy_is_not(node, pacs):
    (cine,) = pictures(2)
    region = Dataset()
    region.update({"PhysicalDeltaX": 0.02, "ReferencePixelX0": -3})
    cine.update({"SequenceOfUltrasoundRegions": [region], "SpecificCharacterSet": "ISO_IR 100", "ViewName": "Längs"})
    send(node.start(), [cine])

    cine.update({"SpecificCharacterSet": "ISO_IR 192", "FrameTime": "33.300", "HeartRate": None, "StudyID": "7"})
    region.private_block(0x0019, "ARCHIVE", create=True).add_new(1, "LO", "shelf 4")
    cine.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    send(node, [cine])
    assert len(pacs.stored) == 1

    region.PhysicalDeltaX = 0.03
    send(node, [cine])
    assert [each.SequenceOfUltrasoundRegions[0].PhysicalDeltaX for each in pacs.stored] == [0.02, 0.03]
    assert (len(series_of(pacs)), len(set(pacs.uids))) == (1, 2)


@pytest.mark.slow
def test_a_rotation_whose_pixels_were_corrected_is_reconstructed_again(node, pacs):
    xa = rotational_xa()
    send(node.start(), [xa])
    send(node, changed([xa], PixelData=(xa.pixel_array // 2).tobytes()))
    assert len(series_of(pacs)) == 2


@pytest.mark.slow
def test_a_resend_gives_the_same_objects_and_a_rerun_new_ones_only_at_another_strength(node, pacs):
    send(node.start(), pictures(1))
    for option in ("--resend", "--rerun"):
        node.run("retry", option, "US1")
        node.settle()
    first, again = pacs.stored
    assert first == again
    node.settings["analysis"]["strength"] = 2
    node.reload()
    node.run("retry", "--rerun", "US1")
    node.settle()
    assert "strength 2" in pacs.stored[2].DerivationDescription
    assert len(series_of(pacs)) == 2
    node.settings["analysis"]["strength"] = 5
    assert "strength" in node.reload()


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["node", "worker"])
def test_a_kill_in_the_middle_of_a_series_leaves_no_doubles(node, pacs, victim):
    images = pictures(*[20] * 12)
    node.start().send(images)
    node.wait_for(lambda: node.files("results"))
    if victim == "node":
        node.kill()
        node.start()
    else:
        os.kill(node.workers()[0], signal.SIGKILL)
    node.settle()
    assert sources_of(pacs) == uids_of(images)
    assert len(series_of(pacs)) == 1
    assert len(node.files("results")) == len(images)


@pytest.mark.slow
def test_a_series_that_was_made_is_sent_after_a_kill_and_not_made_again(node, pacs):
    pacs.answer = 0xA700
    node.start(retry_seconds=3600).send(pictures(1, 2))
    node.wait_for(lambda: len(pacs.offered) == 2)
    node.kill()
    pacs.answer = 0
    node.start().settle()
    assert pacs.stored == pacs.offered[:2]


@pytest.mark.slow
def test_sources_and_results_are_still_known_once_their_files_are_deleted(node, pacs):
    node.settings["rules"] = [{"feed": True}]
    sources = [*pictures(1), rotational_xa()]
    send(node.start(keep_days=0), sources)
    node.wait_for(lambda: not node.files("images") and not node.files("results"))
    made = list(pacs.stored)
    jobs = [series["jobs"] for series in node.status()]
    send(node, sources + made)
    assert pacs.stored == made
    assert [series["jobs"] for series in node.status() if series["jobs"]] == jobs


def test_a_rotation_is_reconstructed_once_and_an_ordinary_run_is_left_alone(node, pacs):
    xa = rotational_xa()
    ordinary = rotational_xa(StudyInstanceUID=xa.StudyInstanceUID, **STATIC)
    assert send(node.start(), [xa, ordinary]) == ["analysed", "skipped"]
    made = list(pacs.stored)
    assert {(each.Modality, each.StudyInstanceUID) for each in made} == {("CT", xa.StudyInstanceUID)}
    assert read_volume(made).worst_region_hu() < 15
    late = changed(as_new_series([ordinary]), SeriesInstanceUID=xa.SeriesInstanceUID)
    assert send(node, made + late) == ["analysed", "skipped", "skipped"]
    assert node.status()[2]["jobs"] == []
    assert pacs.stored == made


@pytest.mark.slow
def test_geometry_that_is_missing_fails_until_a_profile_gives_it(node, pacs):
    assert send(node.start(), [rotational_xa(DistanceSourceToPatient=None)]) == ["failed"]
    assert "source_to_axis_mm" in node.status()[0]["reason"]
    assert [each.SeriesDescription for each in pacs.stored] == ["CAD cone-beam: NOT ANALYSED"]
    node.settings |= {"scanners": [{"name": "arm", "source_to_axis_mm": 500}], "rules": [{"profile": "arm"}]}
    node.reload()
    node.run("retry")
    assert [series["state"] for series in node.settle()] == ["analysed"]
    assert read_volume(pacs.stored[1:]).worst_region_hu() < 15


def test_a_reconstruction_that_a_rule_feeds_is_analysed_once(node, pacs, viewer):
    node.settings |= {"scanners": [c_arm_profile("bench")], "rules": [{"profile": "bench", "feed": True}]}
    send(node.start(), [rotational_xa(c_arm_views()[:, :, ::-1], **UNSTATED)])
    assert read_volume(pacs.stored).worst_region_hu() < 15
    jobs = node.status()[1]["jobs"]
    assert [(job["analysis"], job["status"]) for job in jobs] == [("lung-nodules", "skipped"), ("liver", "skipped")]
    send(node, list(pacs.stored))
    assert node.status()[1]["jobs"] == jobs
    viewer.get("STUDY", StudyInstanceUID=pacs.stored[0].StudyInstanceUID)
    assert uids_of(viewer.stored) == uids_of(pacs.stored)
