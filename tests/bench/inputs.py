"""Synthetic inputs of several sizes for the commands. Each function fills a new folder, and returns the arguments."""

import io
import subprocess
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy
import pydicom
from PIL import Image
from pydicom.encaps import encapsulate
from pydicom.uid import JPEG2000Lossless

from support.ellipsoids import Scanner
from support.program import PROGRAM_PATH, Program
from support.reconstructing import write_pictures
from support.ultrasound import instance, save, screen

Arguments = list[str | Path]
CHEST_MM = 288  # The phantom's length.
cadnode = Program(PROGRAM_PATH)


def with_dcmtk(encoder: str, path: Path) -> None:
    subprocess.run([encoder, path, path], check=True)


def to_jpeg_2000(path: Path) -> None:
    image, stream = pydicom.dcmread(path), io.BytesIO()
    Image.fromarray((image.pixel_array + 2000).astype(numpy.uint16)).save(stream, "JPEG2000", no_jp2=True)
    image.PixelRepresentation, image.RescaleIntercept = 0, -2000
    image.PixelData = encapsulate([stream.getvalue()])
    image["PixelData"].VR = "OB"
    image.file_meta.TransferSyntaxUID = JPEG2000Lossless
    image.save_as(path)


def chest(slices: int, folder: Path, matrix: int = 512, compress: Callable[[Path], None] | None = None) -> Arguments:
    cadnode("phantom", "--slice-mm", CHEST_MM / slices, "--matrix", matrix, "--out", folder)
    if compress:
        with ProcessPoolExecutor() as pool:
            list(pool.map(compress, folder.iterdir()))
    return ["analyse", folder]


def chest_with_prior(slices: int, folder: Path) -> Arguments:
    for year in ("2020", "2021"):
        chest(slices, folder / year)
        for path in (folder / year).iterdir():
            image = pydicom.dcmread(path)
            image.PatientID, image.StudyDate = "FOLLOWED", f"{year}0101"
            image.save_as(path)
    return ["analyse", folder]


def annotated_chests(command: str, count: int, folder: Path) -> Arguments:
    (folder / "scans").mkdir(parents=True)
    tables = [
        cadnode("phantom", "--seed", seed, "--noise-hu", 60, "--out", folder / "scans" / f"{seed}.mha").stdout
        for seed in range(count)
    ]
    rows = [row for table in tables for row in table.splitlines()[1:]]
    (folder / "nodules.csv").write_text("\n".join([tables[0].splitlines()[0], *rows]))
    return [*command.split(), folder / "scans", "--nodules", folder / "nodules.csv"]


def cine(frames: int, folder: Path) -> Arguments:
    folder.mkdir()
    loop = screen(min(frames, 10), 640, 480).frames
    save(instance(numpy.resize(loop, (frames, *loop.shape[1:]))), folder / "cine.dcm")
    return ["analyse", folder]


def projections(finer: int, folder: Path) -> Arguments:
    """360 views of 96 x 80 pixels into 80 x 80 x 64 voxels, both `finer` times as many each way."""
    folder.mkdir()
    scanner = Scanner(angles_deg=numpy.arange(360.0))
    write_pictures(folder / "views", (view.repeat(finer, 0).repeat(finer, 1) for view in scanner.project()))
    fine = Scanner(pixel_mm=(scanner.pixel_mm[0] / finer, scanner.pixel_mm[1] / finer), angles_deg=scanner.angles_deg)
    (folder / "geometry").write_text(fine.geometry((80 * finer, 80 * finer, 64 * finer), (1.2 / finer,) * 3))
    return ["reconstruct", folder / "views", "--geometry", folder / "geometry"]


def real_scan(scan: Path, analysis: str, _folder: Path) -> Arguments:
    return ["analyse", scan, "--only", analysis]


SYNTHETIC: dict[str, Callable[[Path], Arguments]] = {
    "chest, 72 slices": partial(chest, 72),
    "chest, 300 slices": partial(chest, 300),
    "chest, 700 slices": partial(chest, 700),
    "chest, 2,880 slices": partial(chest, 2880),
    "chest, 300 slices of 1024 x 1024": partial(chest, 300, matrix=1024),
    "chest, 300 slices in JPEG lossless": partial(chest, 300, compress=partial(with_dcmtk, "dcmcjpeg")),
    "chest, 300 slices in JPEG-LS": partial(chest, 300, compress=partial(with_dcmtk, "dcmcjpls")),
    "chest, 300 slices in JPEG 2000": partial(chest, 300, compress=to_jpeg_2000),
    "chest, 300 slices, and its prior": partial(chest_with_prior, 300),
    "cine, 1 frame": partial(cine, 1),
    "cine, 100 frames": partial(cine, 100),
    "cine, 1,000 frames": partial(cine, 1000),
    "reconstruct 80 x 80 x 64": partial(projections, 1),
    "reconstruct 320 x 320 x 256": partial(projections, 4),
    "reconstruct 720 x 720 x 576": partial(projections, 9),
    "evaluate 4 chests": partial(annotated_chests, "evaluate", 4),
    "evaluate 40 chests": partial(annotated_chests, "evaluate", 40),
    "train on 4 chests": partial(annotated_chests, "train lung-nodules", 4),
    "train on 40 chests": partial(annotated_chests, "train lung-nodules", 40),
}
