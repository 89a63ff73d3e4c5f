"""A geometry that the projections contradict is refused with its cause, and one that they may is put in doubt."""

import re
from dataclasses import replace

import numpy
import pydicom
import pytest

from support import ellipsoids
from support.ellipsoids import Scanner

SCANS = {
    "full": Scanner(),
    "short": Scanner(angles_deg=numpy.arange(300, 495, 1.5)),
    "half fan": Scanner(columns=61, offset_mm=(40, 0)),
}


def noisy(views, noise=0.02):
    """With noise, and with a pattern of the detector's own."""
    random = numpy.random.default_rng(7)
    return (views + random.normal(0, noise, views.shape) + random.normal(0, 0.02, views.shape[1:])).astype("f4")


@pytest.fixture(scope="module", params=SCANS)
def scan(request):
    scanner = SCANS[request.param]
    return scanner, noisy(scanner.project())


@pytest.mark.parametrize("scan", ["full", "short"], indirect=True)
def test_a_forgotten_horizontal_axis_is_refused(reconstruct, scan):
    scanner, views = scan
    assert 'detector.axis = "horizontal"' in reconstruct.refusal(numpy.rot90(views, axes=(1, 2)), scanner.geometry())


@pytest.mark.parametrize("scan", ["half fan"], indirect=True)
def test_a_half_fan_is_only_put_in_doubt(reconstruct, scan):
    scanner, views = scan
    reconstruct(numpy.rot90(views, axes=(1, 2)), scanner.geometry())
    assert "The geometry is in doubt: the projections fit an axis" in reconstruct.said


@pytest.mark.parametrize("scan", ["full", "short"], indirect=True)
def test_the_wrong_direction_is_refused(reconstruct, scan):
    scanner, views = scan
    assert "turn the other way" in reconstruct.refusal(views[::-1], scanner.geometry())


def test_a_round_object_shows_a_horizontal_axis_too(reconstruct):
    across, along = numpy.linspace(-1.3, 1.3, 80)[:, None], numpy.linspace(0, 1, 96)[None, :]
    radius = 0.4 + 0.6 * along**2 + 0.2 * (along > 0.3)
    lying = numpy.sqrt(numpy.maximum(radius**2 - across**2, 0))
    views = noisy(numpy.repeat(lying[None], 120, 0))
    reconstruct(views, Scanner().geometry())
    assert 'detector.axis = "horizontal"' in reconstruct.said
    reconstruct(views, Scanner().geometry(detector='axis = "horizontal";'))
    assert "in doubt" not in reconstruct.said


def test_a_wrong_step_is_refused(reconstruct):
    views = noisy(Scanner(angles_deg=numpy.arange(120) * 3.3).project())
    assert "the step between its angles is wrong" in reconstruct.refusal(views, Scanner().geometry())


def test_a_wrong_offset_is_refused_with_the_right_one(reconstruct, views):
    refusal = reconstruct.refusal(noisy(views), replace(Scanner(), offset_mm=(5, 0)).geometry())
    assert float(re.search(r"offset_mm = \[(\S+),", refusal)[1]) == pytest.approx(0, abs=0.3)


def test_an_object_that_slipped_a_little_is_reconstructed(reconstruct, views):
    slipped = numpy.concatenate([views[:70], numpy.roll(views[70:], 1, axis=2)])
    assert abs(reconstruct(noisy(slipped), Scanner().geometry()).errors_hu().mean()) < 5


def test_a_short_scan_of_an_object_that_shifted_is_reconstructed_and_says_so(reconstruct, tmp_path):
    """Its two ends disagree just as they would about a wrong axis."""
    scanner = SCANS["short"]
    views = scanner.project()
    views[70:] = replace(scanner, offset_mm=(10, 0), angles_deg=scanner.angles_deg[70:]).project()
    series = reconstruct.run(views, scanner.geometry(), out=tmp_path / "series")
    image = pydicom.dcmread(min(series.iterdir()))
    assert image.SeriesDescription == "Cone-beam CT, geometry in doubt"
    assert "unless the object moved, state detector.offset_mm" in image.DerivationDescription


def test_a_stack_of_discs_is_reconstructed(reconstruct, monkeypatch):
    """It is as symmetric about a lying axis as about the true one."""
    monkeypatch.setattr(ellipsoids, "ELLIPSOIDS", [((0, 0, z), (35, 35, 3), 1000) for z in range(-30, 31, 12)])
    views = noisy(Scanner().project(), 0.2)
    assert reconstruct(views, Scanner().geometry()).hu[28, 20:32, 20:36].mean() > -300


def test_the_blades_of_a_collimator_do_not_pass_for_the_object(reconstruct):
    scanner = Scanner(offset_mm=(5, 0))
    views = scanner.project()
    views[:, :, :5] = views[:, :, -5:] = 3
    assert reconstruct(noisy(views, 0.2), scanner.geometry()).hu.shape == (48, 52, 56)


def test_a_trusted_geometry_is_not_checked(reconstruct, views):
    assert reconstruct(views[::-1], Scanner().geometry(trust_geometry="true")).hu.shape == (48, 52, 56)
