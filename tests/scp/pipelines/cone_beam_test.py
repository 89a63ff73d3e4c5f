"""The cone-beam analysis through `cadnode analyse`."""

import shutil

import numpy
import pytest
from pydicom.uid import XRayRadiofluoroscopicImageStorage

from support.node import to_libconfig
from support.reconstructing import write_pictures
from support.rotations import C_ARM, STATIC, UNSTATED, c_arm_profile, c_arm_views, read_volume, rotational_xa
from support.series import analyse, write_series


@pytest.fixture
def run(cadnode, tmp_path):
    def run(*objects, status=0, **settings):
        config = tmp_path / "node.conf"
        config.write_text("".join(f"{key} = {to_libconfig(value)};\n" for key, value in settings.items()))
        return analyse(
            cadnode, tmp_path / "out", write_series(objects, tmp_path / "in"), "--config", config, status=status
        )

    return run


def test_a_rotation_becomes_ct_in_its_study_and_an_ordinary_run_beside_it_is_passed_over(run):
    xa = rotational_xa()
    analysis = run(
        xa, rotational_xa(StudyInstanceUID=xa.StudyInstanceUID, SeriesInstanceUID=xa.SeriesInstanceUID, **STATIC)
    )
    result, slices = analysis.result, analysis.objects
    assert (result["analysis"], result["derived_instances"]) == ("cone-beam", len(slices))
    assert {(one.StudyInstanceUID, one.SeriesInstanceUID) for one in slices} == {
        (xa.StudyInstanceUID, result["derived_series_instance_uid"])
    }
    assert read_volume(slices).misplacement_mm() < 0.3
    assert read_volume(slices).worst_region_hu() < 15


ORDINARY = {
    "static": STATIC,
    "a swing of 40 degrees": {"PositionerPrimaryAngleIncrement": 0.25},
    "fluoroscopy": {"SOPClassUID": XRayRadiofluoroscopicImageStorage, "Modality": "RF", **UNSTATED},
}


@pytest.mark.parametrize("form", ORDINARY)
def test_an_ordinary_run_is_left_alone(run, form):
    analysis = run(rotational_xa(**ORDINARY[form]), status=1)
    assert (analysis.result["status"], analysis.objects) == ("skipped", [])
    assert "no rotational scan" in analysis.result["reason"]


UNUSABLE = {
    "source_to_axis_mm": {"DistanceSourceToPatient": None},
    "Secondary Angle is 20": {"PositionerSecondaryAngle": 20},
    "neither one value nor": {"PositionerPrimaryAngleIncrement": [f"{i * 1.25:.30f}"[:16] for i in range(300)]},
    "its file": {"PixelData": bytes(1000)},
}


@pytest.mark.parametrize("cause", UNUSABLE)
def test_a_rotation_that_cannot_be_used_fails_with_a_page_that_says_so(run, cause):
    analysis = run(rotational_xa(**UNUSABLE[cause]), status=1)
    assert analysis.result["status"] == "failed"
    assert cause in analysis.result["reason"]
    assert [one.SeriesDescription for one in analysis.objects] == ["CAD cone-beam: NOT ANALYSED"]


def test_a_rule_names_the_profile_with_its_flat_field_and_feeds_the_other_analyses(run, tmp_path):
    gain = numpy.linspace(0.6, 1, C_ARM.columns)[None, None, :].repeat(C_ARM.rows, 1)
    write_pictures(tmp_path / "flat", numpy.round(50000 * gain).astype("u2"))
    xa = rotational_xa((c_arm_views() - numpy.log(gain))[:, :, ::-1], **UNSTATED)
    rule = {"when": {"modality": "XA"}, "profile": "bench", "feed": True}
    analysis = run(xa, scanners=[c_arm_profile("bench", flat="flat")], rules=[rule])
    made, searched = analysis.results
    assert read_volume(analysis.objects).hu.shape == (48, 52, 56)
    assert read_volume(analysis.objects).worst_region_hu() < 15
    assert (searched["analysis"], searched["series_instance_uid"]) == (
        "lung-nodules",
        made["derived_series_instance_uid"],
    )
    assert "no lungs were found" in searched["reason"]


def test_a_rotation_that_contradicts_its_angles_fails_unless_its_profile_is_trusted(run, tmp_path):
    backwards = rotational_xa(c_arm_views()[::-1])
    assert "turn the other way" in run(backwards, status=1).result["reason"]
    for folder in ("in", "out"):
        shutil.rmtree(tmp_path / folder)
    rule = {"when": {"modality": "XA"}, "profile": "arm"}
    trusted = run(backwards, scanners=[{"name": "arm", "trust_geometry": True}], rules=[rule])
    assert trusted.result["status"] == "analysed"
