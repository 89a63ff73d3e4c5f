"""Counts how often a part of a lung that was made airless gets a warning. docs/method.md has the figures.

build/venv/bin/pip install SimpleITK scipy
ninja -C build find_airless
PYTHONPATH=tests build/venv/bin/python -m bench.airless SCAN...

Each real scan is taken as it is, and if that gives no warning, with each lesion in turn. Lobes are cut off by planes,
and nothing around a lesion moves. The scans are first averaged to about 2 mm, and nodules are not searched for.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK
from numpy.typing import NDArray
from scipy import ndimage

from bench.pairs import Scan, read_scan
from support.program import PROGRAM_PATH, Program

Mask = NDArray[np.bool_]

VOXEL_MM = 2
TISSUE_HU, NOISE_HU = 30, 15


def coarsen(scan: Scan) -> Scan:
    image = SimpleITK.BinShrink(scan.image(), [max(1, int(VOXEL_MM / mm)) for mm in scan.spacing_mm])
    return replace(scan, hu=SimpleITK.GetArrayFromImage(image), spacing_mm=np.array(image.GetSpacing()))


def find_lungs(scan: Scan) -> Mask:
    """With their vessels and their blurred edge."""
    parts, _ = ndimage.label(ndimage.binary_erosion(scan.hu < -500, iterations=2))
    sizes = np.bincount(parts.ravel())
    sizes[[0, *np.unique(parts[:, [2, -3]]), *np.unique(parts[:, :, [2, -3]])]] = 0
    return np.asarray(ndimage.binary_dilation(sizes[parts] > 0.25 * sizes.max(), iterations=6) & (scan.hu < -150))


def lesions(scan: Scan) -> Iterator[tuple[str, Mask]]:
    lungs = find_lungs(scan)
    z, y, x = np.ix_(*(np.arange(count) * mm for count, mm in zip(lungs.shape, scan.spacing_mm[::-1], strict=True)))
    heights, depths, widths = (np.argwhere(lungs) * scan.spacing_mm[::-1]).T
    # From here on x, y and z count from the midline, the middle of the lungs' depth and the level of the hila.
    x = x - np.quantile(widths, [0.01, 0.99]).mean()
    y, z = y - depths.mean(), z - (heights.max() - 0.42 * np.ptp(heights))
    back = np.quantile(depths, 0.995) - depths.mean()
    right, left, lower = lungs & (x < 0), lungs & (x > 0), z < 1.2 * y - 25

    def ball(beside_mm: float, above_mm: float, diameter_mm: float) -> Mask:
        return np.asarray((x - beside_mm) ** 2 + y**2 + (z - above_mm) ** 2 < diameter_mm**2 / 4)

    yield "right lung", right
    yield "right upper lobe", right & ~lower & (z > 0)
    yield "middle lobe", right & ~lower & (z <= 0)
    yield "right lower lobe", right & lower
    yield "left upper lobe", left & ~lower
    yield "left lower lobe", left & lower
    yield "effusion of 20 mm, left", left & (y > back - 20)
    yield "effusion of 40 mm, right", right & (y > back - 40)
    yield "effusion of 40 mm, both", lungs & (y > back - 40)
    yield "wedge beside the spine, left", left & (z < 0) & (y > 15) & (x < 25 - 0.35 * z)
    yield "hilar mass of 30 mm, right", ball(-44, 0, 30)
    yield "hilar mass of 40 mm, left", ball(44, 0, 40)
    yield "hilar mass of 50 mm, right", ball(-44, 0, 50)
    yield "hilar mass of 60 mm, left", ball(44, 0, 60)
    yield "mass of 50 mm on the mediastinum, right", ball(-25, 55, 50)


def warnings_of(scan: Scan, lesion: Mask, path: Path) -> list[str]:
    filled = replace(scan, hu=scan.hu.copy())
    tissue = np.random.default_rng(1).normal(TISSUE_HU, NOISE_HU, lesion.sum())
    filled.hu[lesion] = np.where(scan.hu[lesion] > TISSUE_HU, scan.hu[lesion], tissue)
    SimpleITK.WriteImage(SimpleITK.Cast(filled.image(), SimpleITK.sitkInt16), path)
    return Program(PROGRAM_PATH.parent / "find_airless")(path).stdout.splitlines()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scans", type=Path, nargs="+", help="folders with one DICOM series each")
    folders = parser.parse_args().scans
    noticed: dict[str, list[bool]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as work:
        for folder in folders:
            scan, path = coarsen(read_scan(folder)[0]), Path(work) / "scan.mha"
            own = warnings_of(scan, np.zeros(scan.hu.shape, bool), path)
            print(f"{folder.name} as it is: {', '.join(own) or 'no warning'}", flush=True)
            for name, lesion in () if own else lesions(scan):
                noticed[name].append(bool(warnings_of(scan, lesion, path)))
    for name, warned in noticed.items():
        print(f"{name}: a warning in {sum(warned)} of {len(warned)}")


if __name__ == "__main__":
    main()
