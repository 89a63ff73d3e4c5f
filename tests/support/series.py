"""Changes a DICOM series as scanners, archives and anonymisers do, and analyses it."""

import copy
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pydicom
from pydicom.uid import EnhancedCTImageStorage, generate_uid


def read_series(scan):
    return [pydicom.dcmread(path) for path in scan.files]


def write_series(images, folder):
    """Under names that say nothing of the order."""
    folder.mkdir(parents=True, exist_ok=True)
    for image in images:
        image.save_as(folder / generate_uid()[-12:], enforce_file_format=True)
    return folder


def tag(images, **values):
    """Sets attributes in every image; None removes one."""
    for image in images:
        for keyword, value in values.items():
            if value is None:
                image.pop(keyword, None)
            else:
                setattr(image, keyword, value)
    return images


def clone(images, **values):
    """New instances with the same content."""
    copies = tag(copy.deepcopy(images), **values)
    for image in copies:
        image.SOPInstanceUID = generate_uid()
    return copies


def as_multi_frame(images, sop_class=EnhancedCTImageStorage):
    """One instance, with its frames from the head to the feet."""

    def groups(image, **sequences):
        item = pydicom.Dataset()
        for sequence, keywords in sequences.items():
            group = pydicom.Dataset()
            for keyword in keywords.split():
                group.add(image[keyword])
            setattr(item, sequence, [group])
        return item

    frames = images[::-1]
    shared = groups(
        images[0],
        PlaneOrientationSequence="ImageOrientationPatient",
        PixelMeasuresSequence="PixelSpacing SliceThickness",
        PixelValueTransformationSequence="RescaleSlope RescaleIntercept RescaleType",
    )
    moved = "ImagePositionPatient ImageOrientationPatient PixelSpacing SliceThickness RescaleSlope RescaleIntercept"
    return clone(
        images[:1],
        SOPClassUID=sop_class,
        NumberOfFrames=len(frames),
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=[groups(one, PlanePositionSequence="ImagePositionPatient") for one in frames],
        PixelData=b"".join(frame.PixelData for frame in frames),
        **dict.fromkeys(moved.split()),
    )


def stored(image):
    kind = "<i2" if image.PixelRepresentation else "<u2"
    return np.frombuffer(image.PixelData, kind).reshape(-1, image.Columns).astype(np.int32)


def store(image, values):
    image.Rows, image.Columns = values.shape
    image.PixelData = values.astype("<i2" if image.PixelRepresentation else "<u2").tobytes()


def decimals(values):
    return [f"{value:.6f}" for value in values]


@dataclass(frozen=True)
class Analysis:
    """One run of `cadnode analyse`."""

    out: Path
    stdout: str
    stderr: str

    @property
    def results(self):
        return json.loads((self.out / "findings.json").read_text())["results"]

    @property
    def result(self):
        (only,) = self.results
        return only

    @property
    def objects(self):
        return [pydicom.dcmread(path) for path in sorted(self.out.rglob("*.dcm"))]


def analyse(cadnode, out, *arguments, status=0):
    done = cadnode("analyse", *arguments, "--out", out, status=status)
    return Analysis(out, done.stdout, done.stderr)
