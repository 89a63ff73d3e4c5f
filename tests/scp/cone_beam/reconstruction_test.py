"""Ellipsoids come back where they are, with their own values, from every kind of scan and however the work is cut."""

import os
import pty
import subprocess

import numpy
import pydicom
import pytest

from support.ellipsoids import Scanner

UNEVEN_DEG = numpy.random.default_rng(1).permutation(
    numpy.arange(150) * 2.4 + 25 * numpy.sin(numpy.arange(150) / 23.87)
)

SCANS = {
    "full": (Scanner(), {}),
    "backwards from 40 degrees": (Scanner(angles_deg=numpy.arange(40, -320, -3.0)), {}),
    "with both ends": (Scanner(angles_deg=numpy.arange(0, 361, 3.0)), {}),
    "short": (Scanner(angles_deg=numpy.arange(300, 495, 1.5)), {}),
    "short and backwards": (Scanner(angles_deg=numpy.arange(100, -130, -1.5)), {}),
    "listed angles": (Scanner(angles_deg=UNEVEN_DEG), {"angles": f"{{ list_deg = {UNEVEN_DEG.tolist()}; }}"}),
    "offset and rolled": (Scanner(offset_mm=(-7.3, 5.1), roll_deg=2.5), {}),
    "half fan to the right": (Scanner(columns=61, offset_mm=(40, 0), angles_deg=numpy.arange(0, 360, 1.5)), {}),
    "half fan to the left": (Scanner(columns=61, offset_mm=(-40, 0), angles_deg=numpy.arange(0, 360, 1.5)), {}),
}


@pytest.mark.parametrize("name", SCANS)
def test_ellipsoids_come_back_in_place_with_their_values(on_each, name):
    scanner, changes = SCANS[name]
    volume = on_each(scanner.project(), scanner.geometry(**changes))
    assert volume.worst_region_hu() < 5
    # Where rays are measured once, FDK itself draws streaks from the top of an insert.
    assert volume.worst_spot_hu() < (20 if name.startswith(("short", "half")) else 15)
    assert volume.misplacement_mm() < 0.1
    assert ("short scan" in on_each.said) == name.startswith("short")
    assert "wider than the field" not in on_each.said


def test_each_window_keeps_the_values_and_takes_out_more_noise(reconstruct, views):
    noisy = views + numpy.random.default_rng(2).normal(0, 0.02, views.shape).astype("f4")
    windows = ("ram-lak", "shepp-logan", "hann")
    errors = [reconstruct(noisy, Scanner().geometry(window=f'"{name}"')).errors_hu() for name in windows]
    assert all(abs(error.mean()) < 3 for error in errors)
    assert errors[0].std() > 1.1 * errors[1].std() > 1.5 * errors[2].std()


def test_what_some_view_does_not_see_is_air(on_each, views):
    volume = on_each(views + 0.1, Scanner().geometry(size=(40, 40, 40), voxel_mm=(4, 4, 4)))
    x, y, z = volume.positions()
    unseen = (numpy.hypot(x, y) > 52.1) | (abs(z) > 39.5)
    assert (volume.hu[unseen] == -1000).all()
    assert "field is 103.9 mm wide" in on_each.said


def test_an_object_wider_than_the_detector_gets_no_bright_rim(reconstruct):
    scanner = Scanner(columns=56)
    volume = reconstruct(scanner.project(), scanner.geometry())
    x, y, _ = volume.positions()
    rim = (abs(numpy.hypot(x, y) - 29) < 1)[0] & (x[0] > 15) & (y[0] < 0)
    assert abs(volume.hu[24][rim]).max() < 250


def test_an_object_wider_than_the_detector_is_not_called_calibrated(reconstruct, tmp_path):
    scanner = Scanner(columns=56)
    series = reconstruct.run(scanner.project(), scanner.geometry(), out=tmp_path / "series")
    image = pydicom.dcmread(min(series.iterdir()))
    assert "not calibrated" in image.SeriesDescription
    assert "wider than the field" in image.DerivationDescription


BEDS_MM = [21.0, -20.0, 0.5]


def scan_beds():
    views = numpy.concatenate([Scanner(rows=32, bed_mm=bed).project() for bed in BEDS_MM])
    return views, Scanner(rows=32).geometry(beds_mm=str(BEDS_MM))


def test_beds_join_without_a_seam(on_each, plain):
    volume = on_each(*scan_beds())
    assert volume.worst_spot_hu() < 15
    assert volume.misplacement_mm() < 0.1
    through_water = volume.hu[8:42, 24:28, 27:31].mean(axis=(1, 2))
    assert abs(numpy.diff(through_water)).max() < 5
    assert abs(through_water - plain.hu[8:42, 24:28, 27:31].mean(axis=(1, 2))).max() < 5


# With a tenth of the attenuation of water, a unit is a tenth of a Hounsfield unit.
FINE = {"size": (120, 110, 100), "voxel_mm": (0.7, 0.8, 0.7), "water_per_mm": "0.002"}


def test_the_result_does_not_depend_on_memory_or_threads(reconstruct, monkeypatch):
    views, _ = scan_beds()
    geometry = Scanner(rows=32, roll_deg=1).geometry(beds_mm=str(BEDS_MM), reduce_rings="true", **FINE)
    whole = reconstruct(views, geometry)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert abs(reconstruct(views, geometry, "--memory-mb", 2).hu - whole.hu).max() <= 1


@pytest.mark.parametrize("voxel_mm", [0.7, 2.9, 5.8], ids=["narrow tile", "wide tile", "no window"])
def test_cuda_agrees_with_the_cpu(reconstruct, on_gpu, views_folder, voxel_mm):
    geometry = Scanner().geometry(**{**FINE, "voxel_mm": (voxel_mm,) * 3})
    assert abs(on_gpu(views_folder, geometry).hu - reconstruct(views_folder, geometry).hu).max() <= 1


@pytest.mark.parametrize(
    "options",
    [("--device-memory-mb", 2), ("--devices", "0,0"), ("--devices", "0,0", "--device-memory-mb", 8, "--memory-mb", 2)],
    ids=["little memory", "listed twice", "both"],
)
@pytest.mark.parametrize("volume", [FINE, {**FINE, "voxel_mm": (2.9, 2.9, 0.7)}], ids=["narrow tile", "wide tile"])
def test_the_result_does_not_depend_on_how_gpus_share_it(on_gpu, views_folder, options, volume):
    geometry = Scanner().geometry(**volume)
    assert abs(on_gpu(views_folder, geometry, *options).hu - on_gpu(views_folder, geometry).hu).max() <= 1


def test_too_little_memory_for_one_slice_is_refused_and_leaves_nothing(reconstruct, views_folder):
    geometry = Scanner().geometry(size=(600, 600, 4), voxel_mm=(0.1, 0.1, 0.1))
    assert "one slice" in reconstruct.refusal(views_folder, geometry, "--memory-mb", 1, status=2)


def test_without_a_volume_it_fills_the_field(reconstruct, views_folder):
    volume = reconstruct(views_folder, Scanner().geometry(volume=None))
    assert volume.hu.shape == (73, 96, 96)
    assert volume.misplacement_mm() < 0.1


def test_a_terminal_gets_a_progress_bar(cadnode, views_folder, tmp_path):
    (tmp_path / "geometry").write_text(Scanner().geometry())
    screen, terminal = pty.openpty()
    command = [cadnode, "reconstruct", views_folder, "--geometry", tmp_path / "geometry", "--out", tmp_path / "out"]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, env={**os.environ, "TERM": "xterm"}, check=True)
    shown = os.read(screen, 1 << 16).decode()
    os.close(screen)
    os.close(terminal)
    assert "read" in shown
    assert "100%" in shown
