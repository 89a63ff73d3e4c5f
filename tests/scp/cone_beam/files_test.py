"""What is read, what is refused, and what is written."""

import resource
import shutil
import struct

import numpy
import pydicom
import pytest
from PIL import Image, PngImagePlugin

from support.ellipsoids import Scanner
from support.reconstructing import counts, write_pictures
from support.validators import entity_errors, object_errors

GEOMETRY = Scanner().geometry()
RAW_GEOMETRY = Scanner().geometry(values='"intensities"', air_level="50000")
GAMMA = PngImagePlugin.PngInfo()
GAMMA.add(b"gAMA", struct.pack(">I", 45455))


@pytest.mark.parametrize(
    ("name", "kind", "options"),
    [
        ("p_{:04}.TIFF", ">u2", {}),
        ("scan 7 ({}).tif", "u2", {"compression": "tiff_lzw", "strip_size": 1400}),
        ("{}", "i4", {"format": "tiff"}),
        ("Projection{}.png", "u2", {"pnginfo": GAMMA}),
    ],
)
def test_pictures_are_read_in_the_order_of_their_numbers(reconstruct, views, plain, tmp_path, name, kind, options):
    folder = write_pictures(tmp_path / "scan", counts(views).astype(kind), name, **options)
    (folder / "notes.txt").write_text("80 kV")
    (folder / "._view0.tif").write_text("what macOS leaves")
    assert abs(reconstruct(folder, RAW_GEOMETRY).hu - plain.hu).max() <= 1


def test_a_tiff_may_hold_all_projections(reconstruct, views, plain, tmp_path):
    first, *rest = map(Image.fromarray, views)
    first.save(tmp_path / "stack.tif", save_all=True, append_images=rest)
    assert (reconstruct(tmp_path / "stack.tif", GEOMETRY).hu == plain.hu).all()


def test_files_that_a_shell_lists_are_put_in_order(reconstruct, views_folder, plain):
    assert (reconstruct(sorted(views_folder.iterdir()), GEOMETRY).hu == plain.hu).all()


def save(path, pixels):
    Image.fromarray(pixels).save(path)


def with_pixel(value):
    pixels = numpy.zeros((80, 96), "f4")
    pixels[3, 5] = value
    return lambda folder: save(folder / "view17.tif", pixels)


DAMAGE = {
    "view18.tif does not follow": lambda folder: (folder / "view17.tif").unlink(),
    "view0.tif does not follow": lambda folder: shutil.copy(folder / "view0.tif", folder / "flat.tif"),
    "view17.tif has 96 x 81": lambda folder: save(folder / "view17.tif", numpy.zeros((81, 96), "f4")),
    "view17.tif: the pixel in column 5, row 3 is NaN": with_pixel(numpy.nan),
    "view17.tif: the pixel in column 5, row 3 is infinite": with_pixel(-numpy.inf),
    'set values = "intensities"': with_pixel(50000),
    "view17.tif: it is a colour picture": lambda folder: save(folder / "view17.tif", numpy.zeros((80, 96, 3), "u1")),
    "view17.tif: it is not a TIFF file": lambda folder: (folder / "view17.tif").write_bytes(b""),
    "view17.tif: its pixels are damaged": lambda folder: (folder / "view17.tif").write_bytes(
        (folder / "view17.tif").read_bytes()[:-100]
    ),
    "mixed kinds": lambda folder: save(folder / "view120.png", numpy.zeros((80, 96), "u2")),
    "50 projections cover 147.0 degrees": lambda folder: [(folder / f"view{i}.tif").unlink() for i in range(50, 120)],
}


@pytest.mark.parametrize("message", DAMAGE)
def test_bad_projections_are_named(reconstruct, views_folder, tmp_path, message):
    folder = shutil.copytree(views_folder, tmp_path / "scan")
    DAMAGE[message](folder)
    assert message in reconstruct.refusal(folder, GEOMETRY)


def test_a_png_that_is_cut_short_is_named(reconstruct, views, tmp_path):
    folder = write_pictures(tmp_path / "scan", counts(views), "{}.png")
    (folder / "9.png").write_bytes((folder / "9.png").read_bytes()[:-200])
    assert "9.png: it is not a PNG file, or is damaged or cut short" in reconstruct.refusal(folder, RAW_GEOMETRY)


HOLED_DEG = [float(angle) for angle in [*range(60), *range(100, 280, 3)]]


@pytest.mark.parametrize(
    ("geometry", "status", "message"),
    [
        (Scanner().geometry(angles="{ step_deg = 3; count = 121; }"), 1, "120 projections, and the geometry has 121"),
        (Scanner().geometry(angles="{ list_deg = [0, 90, 180]; }"), 1, "120 projections, and the geometry has 3"),
        (Scanner().geometry(angles=f"{{ list_deg = {HOLED_DEG}; }}"), 1, "no projection in the 41.0 degrees after 59"),
        (Scanner().geometry(angles="{ step_deg = 4; }"), 1, "120 projections, 4 degrees apart, make more than a turn"),
        (Scanner().geometry(angles="{ step_deg = 0; }"), 2, "angles.step_deg"),
        (Scanner().geometry(beds_mm="[0, 1, 2, 3, 4, 5, 6]"), 1, "7 beds cannot share"),
        (Scanner().geometry(angles="{ step_deg = 6; }", beds_mm="[-45, 45]"), 2, "do not overlap"),
        (Scanner().geometry(source_to_detector_mm="400"), 2, "between the source and the axis"),
        (Scanner().geometry(source_to_axis_mm="-500"), 2, "source_to_axis_mm: must be from"),
        (Scanner().geometry(source_to_axis_mm=None), 2, "must state source_to_axis_mm"),
        (Scanner().geometry(voxel_mm=(20, 20, 20)), 2, "past the source"),
        (Scanner().geometry(size=(64, 64)), 2, "volume.size: must be 3 numbers"),
        (Scanner().geometry(volume="{ voxel_mm = 0.001; }"), 2, "may have 16384 each way"),
        (Scanner().geometry(window='"ramp"'), 2, '"ram-lak", "shepp-logan" or "hann"'),
        (Scanner().geometry(air_level="100"), 2, 'are for values = "intensities"'),
        (Scanner().geometry(values=None, flat='"none.tif"'), 1, "none.tif: No such file"),
        (Scanner(offset_mm=(120, 0)).geometry(), 2, "axis falls outside the detector"),
        (Scanner(offset_mm=(0, 400)).geometry(), 2, "sees no slice"),
        (Scanner(pixel_mm=(200, 200)).geometry(), 2, "both in millimetres"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_an_impossible_geometry_is_named(reconstruct, views_folder, geometry, status, message):
    assert message in reconstruct.refusal(views_folder, geometry, status=status)


def test_the_series_is_valid_and_holds_the_volume_in_place(reconstruct, views_folder, plain, tmp_path):
    paths = sorted(reconstruct.run(views_folder, GEOMETRY, out=tmp_path / "series").iterdir())
    images = [pydicom.dcmread(path) for path in paths]
    x, y, z = plain.axes_mm
    assert (numpy.stack([image.pixel_array for image in images]) == plain.hu).all()
    assert numpy.allclose([image.ImagePositionPatient for image in images], [(x[0], y[0], at) for at in z], atol=1e-4)
    assert (images[0].ImageOrientationPatient, images[0].PixelSpacing) == ([1, 0, 0, 0, 1, 0], [1.7, 1.6])
    assert len({(image.StudyInstanceUID, image.SeriesInstanceUID, image.FrameOfReferenceUID) for image in images}) == 1
    assert len({image.SOPInstanceUID for image in images}) == len(images)
    assert object_errors(paths[0]) + entity_errors(*paths) == []
    assert images[0].SeriesDescription == "Cone-beam CT"


def test_without_the_attenuation_of_water_the_series_says_that_it_is_not_calibrated(reconstruct, views_folder):
    geometry = "\n".join(line for line in GEOMETRY.splitlines() if "water_per_mm" not in line)
    folder = reconstruct.run(views_folder, geometry, out=reconstruct.folder / "series")
    assert pydicom.dcmread(min(folder.iterdir())).SeriesDescription == "Cone-beam CT, HU not calibrated"


@pytest.mark.parametrize("name", ["series", "volume.nii"])
def test_only_its_owner_can_read_a_result(reconstruct, views_folder, name):
    assert reconstruct.run(views_folder, GEOMETRY, out=reconstruct.folder / name).stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("name", "message"), [("old.nii", "exists"), ("", "not empty"), ("new.nii.gz", "ending in .nii")]
)
def test_nothing_is_overwritten(reconstruct, views_folder, tmp_path, name, message):
    (tmp_path / "old.nii").write_text("precious")
    reconstruct.run(views_folder, GEOMETRY, out=tmp_path / name, status=2)
    assert message in reconstruct.said
    assert (tmp_path / "old.nii").read_text() == "precious"


@pytest.mark.parametrize("name", ["series", "volume.nii"])
def test_a_result_that_cannot_be_written_whole_leaves_nothing(cadnode, views_folder, tmp_path, name):
    (tmp_path / "geometry").write_text(GEOMETRY)
    (out := tmp_path / "out").mkdir()
    done = cadnode(
        *("reconstruct", views_folder, "--geometry", tmp_path / "geometry", "--out", out / name),
        status=1,
        restore_signals=False,  # Python ignores SIGXFSZ, so writing fails as it does on a full disk.
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
    )
    assert "cannot write" in done.stderr
    assert not [path for path in out.rglob("*") if path.is_file()]


def test_a_pair_may_mix_whole_numbers_and_fractions(reconstruct, views_folder, plain):
    geometry = Scanner().geometry().replace("offset_mm = [0.0, 0.0]", "offset_mm = [0.0, # [across]\n 0,]")
    assert "across" in geometry
    assert (reconstruct(views_folder, geometry).hu == plain.hu).all()
