"""Series as they come from the field: each test is the phantom, a change, and the outcome."""

import math
import random

import numpy as np
import pytest
from pydicom.uid import SecondaryCaptureImageStorage

from support.regrid import regrid, turned
from support.series import clone, decimals, store, stored, tag


def wrong_numbers_and_locations(images):
    for image, number in zip(images, random.Random(1).sample(range(1, 200), len(images)), strict=True):
        tag([image], InstanceNumber=number, SliceLocation=number, XRayTubeCurrent=number, AcquisitionNumber=number % 7)
    return images


def position_twice_at_a_seam(images):
    tag(images[44:], AcquisitionNumber=2)
    return images + emptied(clone(images[43:44], AcquisitionNumber=2))


def localizer_and_dose_page(images):
    scout = clone(images[:1], ImageType=r"ORIGINAL\PRIMARY\LOCALIZER", ImageOrientationPatient=[1, 0, 0, 0, 0, -1])
    screen = clone(images[30:31], ImageType=r"DERIVED\SECONDARY\SCREEN SAVE", InstanceNumber=0)
    return images + scout + emptied(screen) + clone(images[:1], SOPClassUID=SecondaryCaptureImageStorage)


def derived_secondary(images):
    return tag(images, ImageType=r"DERIVED\SECONDARY\AXIAL")


def units_unspecified(images):
    return tag(images, RescaleType="US")


def anonymised(images):
    for image in images:
        image.ImagePositionPatient = [f"{value:.20f}" for value in image.ImagePositionPatient]
    gone = "FrameOfReferenceUID PatientID BodyPartExamined SeriesDescription InstanceNumber SliceThickness RescaleType"
    return tag(images, **dict.fromkeys(gone.split()))


def unsigned_with_an_intercept_per_slice(images):
    for k, image in enumerate(images):
        hu = stored(image)
        tag([image], PixelRepresentation=0, RescaleSlope=1 / (1 + k % 2), RescaleIntercept=-2000 - k)
        store(image, (hu + 2000 + k) * (1 + k % 2))
    return images


def twelve_bits_under_an_overlay(images):
    for image in tag(images, BitsStored=12, HighBit=11):
        store(image, stored(image) & 0x0FFF | 0x5000)
    return images


def gap_below_the_lungs(images):
    below = clone(images[:2])
    for image in below:
        image.ImagePositionPatient[2] -= 12
    return below + images


def emptied(images):
    for image in images:
        store(image, np.full_like(stored(image), -1000))
    return images


@pytest.mark.filterwarnings("ignore:The value length")
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(wrong_numbers_and_locations, marks=pytest.mark.slow),
        pytest.param(position_twice_at_a_seam, marks=pytest.mark.slow),
        localizer_and_dose_page,
        pytest.param(derived_secondary, marks=pytest.mark.slow),
        pytest.param(units_unspecified, marks=pytest.mark.slow),
        anonymised,
        pytest.param(unsigned_with_an_intercept_per_slice, marks=pytest.mark.slow),
        pytest.param(twelve_bits_under_an_overlay, marks=pytest.mark.slow),
    ],
)
def test_the_findings_are_the_same_to_the_digit(images, outcome, baseline, change):
    result = outcome(change(images))
    assert (result["nodules"], result["limits"]) == (baseline, [])


def prone(images):
    return regrid(images, 128, 128, turned(about_z=180))


def feet_first(images):
    return regrid(images, 128, 128, turned(about_y=180))


def on_the_side(images):
    return regrid(images, 128, 128, turned(about_z=90))


def tilted_gantry_with_a_wrong_tag(images):
    return tag(regrid(images, 160, 160, turned(about_x=18), sheared=True), GantryDetectorTilt=0)


def oblique_without_shear(images):
    return regrid(images, 160, 160, turned(12, -15, 25))


def oblong_pixels_in_an_odd_matrix(images):
    return regrid(images, 255, 141, turned())


def finer_matrix(images):
    return regrid(images, 384, 384, turned())


def spacing_doubles_at_the_top(images):
    return images[:56] + images[57::2]


def padding_above_bone(images):
    outside = np.hypot(*(np.indices((128, 128)) - 63.5)) > 64
    for image in images:
        image.add_new("PixelPaddingValue", "SS", 30000)
        store(image, np.where(outside, 30000, stored(image)))
    return images


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(prone, marks=pytest.mark.slow),
        pytest.param(feet_first, marks=pytest.mark.slow),
        pytest.param(on_the_side, marks=pytest.mark.slow),
        pytest.param(oblique_without_shear, marks=pytest.mark.slow),
        pytest.param(oblong_pixels_in_an_odd_matrix, marks=pytest.mark.slow),
        pytest.param(finer_matrix, marks=pytest.mark.slow),
        tilted_gantry_with_a_wrong_tag,
        spacing_doubles_at_the_top,
        padding_above_bone,
        pytest.param(gap_below_the_lungs, marks=pytest.mark.slow),
    ],
)
def test_the_nodules_keep_their_place_side_and_size(images, outcome, baseline, change):
    found = outcome(change(images))["nodules"]
    assert len(found) == len(baseline)
    for expected in baseline:
        nodule = min(found, key=lambda nodule: math.dist(nodule["centre_mm"], expected["centre_mm"]))
        assert math.dist(nodule["centre_mm"], expected["centre_mm"]) < 2
        assert nodule["side"] == expected["side"]
        assert nodule["diameter_mm"] == pytest.approx(expected["diameter_mm"], rel=0.15)


@pytest.mark.slow
def test_an_origin_far_off_centre_moves_the_nodules_and_not_their_sides(images, outcome, baseline):
    shift_mm = np.array([700, -450, -1900])
    for image in images:
        image.ImagePositionPatient = decimals(image.ImagePositionPatient + shift_mm)
    for nodule, expected in zip(outcome(images)["nodules"], baseline, strict=True):
        assert nodule["centre_mm"] - shift_mm == pytest.approx(expected["centre_mm"], abs=0.5)
        assert nodule["side"] == expected["side"]


@pytest.mark.parametrize("acquisition", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_of_two_passes_one_is_analysed_and_named(images, outcome, baseline, acquisition):
    second = emptied(clone(images[10:50], AcquisitionNumber=acquisition))
    for image in second:
        image.ImagePositionPatient[2] += 0.7
        image.InstanceNumber += 100
    result = outcome(images + second)
    assert result["nodules"] == baseline
    assert "Acquisition 1, images 1 to 72, was analysed; 40 other" in result["limits"][0]


def test_a_gap_inside_the_lungs_fails_with_its_place_and_size(images, outcome):
    result = outcome(images[:35] + images[38:], status=1)
    assert result["status"] == "failed"
    assert "8.0 mm between images 35 and 39, from z = -3.0 to 5.0 mm" in result["reason"]
    assert "nodules" not in result


@pytest.mark.slow
def test_lungs_are_analysed_whatever_body_part_the_headers_name(images, outcome):
    slab = tag(images[26:46], BodyPartExamined="HEAD", SeriesDescription=None, StudyDescription=None, ProtocolName=None)
    assert outcome(slab)["status"] == "analysed"


@pytest.mark.slow
def test_lungs_that_are_cut_off_are_not_called_clear(images, outcome):
    assert "top of the lungs is cut off" in outcome(images[:42])["limits"][0]


@pytest.mark.parametrize("tags", [{"RescaleType": "MGML"}, {"RescaleSlope": 0}, {"RescaleIntercept": 2000}], ids=str)
def test_values_that_are_not_hounsfield_units_fail(images, outcome, tags):
    result = outcome(tag(images[:8], **tags), status=1)
    assert result["status"] == "failed"
    assert "not Hounsfield units" in result["reason"]


def test_padding_does_not_hide_a_lost_intercept(images, outcome):
    for image in tag(images[:8], RescaleType="US"):
        values = np.maximum(stored(image) + 1024, 0)
        values[:4, :4] = -2000
        store(image, values)
    assert "but for the padding" in outcome(images[:8], status=1)["reason"]


@pytest.mark.parametrize("spacing", ["1e-300", "1e308"])
def test_an_absurd_pixel_spacing_places_no_image(images, outcome, spacing):
    assert "lack a valid position" in outcome(tag(images[:8], PixelSpacing=[spacing] * 2), status=1)["reason"]


def test_slices_over_3_mm_are_less_reliable(images, outcome):
    assert "4 mm thick, so the result is less reliable" in outcome(tag(images[::2], SliceThickness=4))["limits"][0]


def test_a_slice_with_too_few_pixels_fails_by_its_number(images, outcome):
    images[20].PixelData = images[20].PixelData[:1000]
    assert "image 21 cannot be read" in outcome(images[16:24], status=1)["reason"]
