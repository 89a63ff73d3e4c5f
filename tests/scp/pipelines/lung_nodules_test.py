"""What the lung analysis says about lungs that it could not search whole, and about masses."""

import json

import numpy as np
import pytest

from support.phantoms import SMALL, write_phantom
from support.series import read_series, write_series

pytestmark = pytest.mark.slow

SIDE = 128


def analysed(cadnode, path, out):
    cadnode("analyse", path, "--out", out)
    (result,) = json.loads((out / "findings.json").read_text())["results"]
    return result


@pytest.mark.parametrize(("airless_share", "limit"), [(1, "Only one lung"), (0.6, "The left lung holds only")])
def test_an_airless_lung_is_never_reported_as_clear(cadnode, tmp_path, airless_share, limit):
    path = write_phantom(cadnode, tmp_path / "chest.mha", *SMALL, "--no-nodules").path
    header, mark, data = path.read_bytes().partition(b"ElementDataFile = LOCAL\n")
    voxels = np.frombuffer(data, "<i2").reshape(-1, SIDE, SIDE).copy()
    y, x = (np.indices((SIDE, SIDE)) - SIDE / 2) * 1.5
    voxels[: int(airless_share * len(voxels)), (x > 0) & (np.hypot(x / 75, y / 55) < 1)] = 30
    path.write_bytes(header + mark + voxels.tobytes())
    assert any(limit in sentence for sentence in analysed(cadnode, path, tmp_path)["limits"])


def test_a_negative_result_says_what_was_searched(cadnode, clear_phantom, tmp_path):
    assert analysed(cadnode, clear_phantom.path, tmp_path)["scope"].startswith("Only aerated lung is searched.")
    (report,) = tmp_path.rglob("report-*.dcm")
    assert b"no nodules found in aerated lung" in report.read_bytes()
    assert b"Only aerated lung is searched." in report.read_bytes()


def test_a_mass_is_reported_once(cadnode, tmp_path):
    scan = write_phantom(cadnode, tmp_path / "chest.mha", "--pixel-mm", 1.5, "--nodule=-80,10,10,70")
    result = analysed(cadnode, scan.path, tmp_path)
    (found,) = result["nodules"] + result["opacities"]
    assert scan.nodules[0].is_hit_by(found["centre_mm"])
    assert found.get("diameter_mm", 70) == pytest.approx(70, rel=0.1)


@pytest.mark.parametrize(("age", "warned"), [("017Y", True), ("018Y", False)])
def test_the_result_of_a_child_says_that_the_model_knows_only_adults(cadnode, clear_phantom, tmp_path, age, warned):
    images = read_series(clear_phantom)
    for image in images:
        image.PatientAge = age
    result = analysed(cadnode, write_series(images, tmp_path / "scan"), tmp_path / "out")
    assert any("under 18" in sentence for sentence in result["limits"]) == warned
