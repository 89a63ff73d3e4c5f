import numpy as np
import pydicom
import pytest

from support.phantoms import SMALL, write_phantom
from support.validators import entity_errors, object_errors


def read(scan):
    return [pydicom.dcmread(path) for path in scan.files]


def hu_at(images, position_mm):
    image = min(images, key=lambda image: abs(image.ImagePositionPatient[2] - position_mm[2]))
    column, row = np.round((np.array(position_mm) - image.ImagePositionPatient)[:2] / image.PixelSpacing).astype(int)
    return image.pixel_array[row, column] * image.RescaleSlope + image.RescaleIntercept


def test_the_table_says_where_the_images_have_nodules(small_phantom, clear_phantom):
    images, clear = read(small_phantom), read(clear_phantom)
    assert [nodule.diameter_mm for nodule in small_phantom.nodules] == [14, 8, 11]
    assert small_phantom.table.count(images[0].SeriesInstanceUID + ",") == 3
    assert clear_phantom.nodules == []
    for nodule in small_phantom.nodules:
        assert hu_at(images, nodule.centre_mm) > -100
        assert hu_at(clear, nodule.centre_mm) < -500


def test_a_nodule_lies_where_it_was_asked_for(make_phantom):
    scan = make_phantom("--nodule=-40,5,10,12,-500")
    assert [nodule.centre_mm for nodule in scan.nodules] == [(-40, 5, 10)]
    assert hu_at(read(scan), (-40, 5, 10)) == pytest.approx(-500, abs=60)


def test_another_run_is_a_new_study_with_the_same_pixels(small_phantom, make_phantom):
    first, second = read(small_phantom), read(make_phantom())
    assert [image.PixelData for image in first] == [image.PixelData for image in second]
    assert first[0].StudyInstanceUID != second[0].StudyInstanceUID
    assert len({image.SOPInstanceUID for image in first + second}) == 2 * len(first)


def test_metaimage_has_the_voxels_of_the_dicom_series(cadnode, small_phantom, tmp_path):
    scan = write_phantom(cadnode, tmp_path / "chest.mha", *SMALL)
    assert scan.path.read_bytes().endswith(b"".join(image.PixelData for image in read(small_phantom)))
    assert scan.table.splitlines()[1].startswith("chest,")


def test_the_pixel_size_follows_the_matrix(cadnode, tmp_path):
    images = read(write_phantom(cadnode, tmp_path, "--matrix", 96, "--slice-mm", 12))
    assert (images[0].Rows, images[0].PixelSpacing, images[0].SliceThickness, len(images)) == (96, [4, 4], 12, 24)


def test_a_folder_in_use_is_left_alone(cadnode, tmp_path):
    (tmp_path / "CT0001.dcm").write_text("precious")
    assert "is not empty" in cadnode("phantom", "--out", tmp_path, *SMALL, status=2).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--scale=9", "scale is 9"),
        ("--slice-mm=0", "slice spacing"),
        ("--matrix=100000", "matrix is 100000"),
        ("--nodule=1,2,3", "is not X,Y,Z,DIAMETER"),
        ("--nodule=1,2,3,big", "is not X,Y,Z,DIAMETER"),
        ("--nodule=1,2,3,-4", "nodule diameter"),
    ],
)
def test_a_wrong_option_is_named_and_nothing_is_written(cadnode, tmp_path, option, cause):
    assert cause in cadnode("phantom", "--out", tmp_path / "ct", *SMALL, option, status=2).stderr
    assert not (tmp_path / "ct").exists()


def test_the_series_is_valid(small_phantom):
    assert object_errors(small_phantom.files[0], small_phantom.files[-1]) == []
    assert entity_errors(*small_phantom.files) == []
