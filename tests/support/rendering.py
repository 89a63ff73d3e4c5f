"""Small CT series and findings documents made to order, and the results that are rendered from them."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pydicom
from pydicom.dataelem import RawDataElement
from pydicom.tag import Tag
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, generate_uid

SUPINE = (1, 0, 0, 0, 1, 0)
ORIENTATIONS = {
    "supine": SUPINE,
    "mirrored": (-1, 0, 0, 0, 1, 0),
    "prone": (-1, 0, 0, 0, -1, 0),
    "on the side": (0, 1, 0, -1, 0, 0),
    "tilted": (1, 0, 0, 0, round(np.cos(0.2), 8), -round(np.sin(0.2), 8)),
}
MIDDLE_MM = np.array([300.0, -200.0, -900.0])
ROWS, COLUMNS, SLICES = 80, 96, 13
ROW_MM, COLUMN_MM, SLICE_MM = 1.5, 1.25, 3.0

HEADER = {
    "SOPClassUID": CTImageStorage,
    "Modality": "CT",
    "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
    "PatientName": "Phantom^Chest",
    "PatientID": "P1",
    "IssuerOfPatientID": "HOSPITAL",
    "PatientBirthDate": "19600229",
    "PatientSex": "O",
    "StudyDate": "20240102",
    "StudyTime": "101500",
    "StudyID": "7",
    "AccessionNumber": "A42",
    "ReferringPhysicianName": "",
    "SeriesNumber": 3,
    "SliceThickness": SLICE_MM,
    "PixelSpacing": [ROW_MM, COLUMN_MM],
    "RescaleIntercept": 0,
    "RescaleSlope": 1,
    "Rows": ROWS,
    "Columns": COLUMNS,
    "SamplesPerPixel": 1,
    "PhotometricInterpretation": "MONOCHROME2",
    "BitsAllocated": 16,
    "BitsStored": 16,
    "HighBit": 15,
    "PixelRepresentation": 1,
}


@dataclass(frozen=True)
class Ball:
    """A nodule, placed relative to the middle of the scan."""

    offset_mm: tuple
    radius_mm: float
    type: str = "solid"
    calcified: bool = False

    @property
    def centre_mm(self):
        return MIDDLE_MM + self.offset_mm


def positions_mm(image, columns, rows):
    """Where the pixels with these indices lie in the patient."""
    across, down = np.reshape(np.array(image.ImageOrientationPatient, float), (2, 3))
    origin = np.array(image.ImagePositionPatient, float)
    return origin + np.multiply.outer(columns, across * COLUMN_MM) + np.multiply.outer(rows, down * ROW_MM)


def write_series(folder, balls=(), orientation=SUPINE, **changes):
    """Lung with balls in it. A change is an attribute's bytes, written unchecked, or None to leave it out."""
    folder.mkdir(parents=True)
    uids = {name: generate_uid() for name in ("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID")}
    across, down = np.reshape(orientation, (2, 3))
    corner = MIDDLE_MM - across * COLUMN_MM * (COLUMNS - 1) / 2 - down * ROW_MM * (ROWS - 1) / 2
    for index in range(SLICES):
        image = pydicom.Dataset()
        image.update({**HEADER, **uids, "SOPInstanceUID": generate_uid(), "InstanceNumber": 101 + index})
        image.ImageOrientationPatient = list(orientation)
        image.ImagePositionPatient = [f"{mm:.4f}" for mm in corner + np.array([0, 0, index - SLICES // 2]) * SLICE_MM]
        places = positions_mm(image, *np.meshgrid(np.arange(COLUMNS), np.arange(ROWS)))
        pixels = np.full((ROWS, COLUMNS), -900, "<i2")
        for ball in balls:
            pixels[np.linalg.norm(places - ball.centre_mm, axis=-1) <= ball.radius_mm] = 100
        image.PixelData = pixels.tobytes()
        path = folder / f"{index:02}.dcm"
        image.file_meta = pydicom.FileMetaDataset()
        image.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        _save_with_raw_values(image, path, changes)
    return sorted(folder.iterdir())


def _save_with_raw_values(image, path, changes):
    """pydicom mends or refuses bad values, so they take the place of stand-ins in the saved file."""
    swaps = []
    for keyword, value in changes.items():
        image.pop(keyword, None)
        if value is not None:
            tag, padded = Tag(keyword), value + b" " * (len(value) % 2)
            vr = pydicom.datadict.dictionary_VR(tag)
            stand_in = b"ISO_IR 100" if keyword == "SpecificCharacterSet" else b""
            image[tag] = RawDataElement(tag, vr, len(stand_in), stand_in, 0, False, True)
            head = np.array([tag.group, tag.element], "<u2").tobytes() + vr.encode()
            swaps.append([head + len(data).to_bytes(2, "little") + data for data in (stand_in, padded)])
    image.save_as(path, enforce_file_format=True)
    data = path.read_bytes()
    for old, new in swaps:
        assert old in data
        data = data.replace(old, new, 1)
    path.write_bytes(data)


def _nodule(ball, orientation):
    across, down = np.reshape(orientation, (2, 3))
    steps = np.array([across / 2, down / 2, [0, 0, SLICE_MM]])
    reach = np.ceil(ball.radius_mm / np.linalg.norm(steps, axis=1)).astype(int) + 1
    indices = np.mgrid[tuple(slice(-r, r + 1) for r in reach)].T
    inside = (np.linalg.norm(indices @ steps, axis=-1) <= ball.radius_mm).ravel()
    edges = np.flatnonzero(np.diff(inside)) + 1
    centre, radius = ball.centre_mm, ball.radius_mm
    return {
        "centre_mm": centre.tolist(),
        "side": "left" if ball.offset_mm[0] > 0 else "right",
        "probability": 0.87,
        "diameter_mm": 2 * radius - 0.1,
        "long_axis_mm": 2 * radius,
        "short_axis_mm": 2 * radius - 0.2,
        "volume_mm3": 4 / 3 * np.pi * radius**3,
        "mean_hu": -35.2,
        "type": ball.type,
        "core_diameter_mm": {"solid": 2 * radius - 0.1, "part-solid": radius, "ground-glass": 0}[ball.type],
        "calcified": ball.calcified,
        "long_axis_ends_mm": [(centre + sign * radius * across).tolist() for sign in (-1, 1)],
        "short_axis_ends_mm": [(centre + sign * (radius - 0.1) * down).tolist() for sign in (-1, 1)],
        "mask": {
            "size": (2 * reach + 1).tolist(),
            "origin_mm": (centre - reach @ steps).tolist(),
            "step_mm": steps.tolist(),
            "runs": np.diff([0, *edges, inside.size]).tolist(),
        },
    }


def document(balls=(), orientation=SUPINE, opacities=(), cuts=0, **members):
    """A findings document of format version 1, which every release must read."""
    lung = {
        "lungs_found": True,
        "lungs_ml": 500.0,
        "lungs_low_mm": (MIDDLE_MM - [30, 30, 18]).tolist(),
        "lungs_high_mm": (MIDDLE_MM + np.array([30, 30, 18])).tolist(),
        "cuts": cuts,
        "threshold": 0.5,
        "marks": [],
        "nodules": [_nodule(ball, orientation) for ball in balls],
        "opacities": [{"centre_mm": (MIDDLE_MM + offset).tolist(), "side": "right"} for offset in opacities],
    }
    return {
        "format_version": 1,
        "uid": "2.25.1",
        "created": "2024-01-02T23:30:00+01:00",
        "series_instance_uid": "1.2.3",
        "analysis": "lung-nodules",
        "version": "9.8.7",
        "model": "test-model",
        "status": "analysed",
        "limits": [],
        "seconds": {},
        **({} if "reason" in members else {"lung": lung}),
        **members,
    }


@dataclass(frozen=True)
class Renderer:
    program: Path
    folder: Path

    def __call__(self, findings, sources, kinds="report,pictures"):
        """The paths of the results, in the order in which they are sent."""
        out = self.folder / f"out{len(list(self.folder.glob('out*')))}"
        out.mkdir()
        (out / "findings.json").write_text(json.dumps(findings))
        command = [self.program, out / "findings.json", out, kinds, *sources]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert (done.returncode, done.stderr) == (0, ""), done.stderr
        return [Path(line) for line in done.stdout.splitlines()]
