"""Scans with known nodules."""

import csv
import math
from dataclasses import dataclass
from pathlib import Path

# Half the size of an adult: 128 x 128 x 72 voxels.
SMALL = ("--scale", 0.5, "--pixel-mm", 1.5)


@dataclass(frozen=True)
class Nodule:
    centre_mm: tuple[float, float, float]
    diameter_mm: float

    @classmethod
    def from_row(cls, row):
        """From a row of a LUNA16 table of annotations."""
        return cls(tuple(float(row["coord" + axis]) for axis in "XYZ"), float(row["diameter_mm"]))

    def is_hit_by(self, position_mm):
        return math.dist(self.centre_mm, position_mm) <= self.diameter_mm / 2


@dataclass(frozen=True)
class Scan:
    path: Path  # A folder of DICOM files, or a MetaImage file.
    nodules: list[Nodule]
    table: str  # The nodules as a LUNA16 table.

    @classmethod
    def from_table(cls, path, table):
        return cls(path, [Nodule.from_row(row) for row in csv.DictReader(table.splitlines())], table)

    @property
    def files(self):
        """A phantom's go from the feet to the head."""
        return sorted(self.path.iterdir())


def write_phantom(cadnode, path, *options):
    return Scan.from_table(path, cadnode("phantom", "--out", path, *options).stdout)
