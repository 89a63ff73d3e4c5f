"""Writes the first inputs of each harness into FOLDER/HARNESS. Usage: PYTHONPATH=tests python seeds.py FOLDER"""

import gzip
import io
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
from PIL import Image
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

from support.program import PROJECT
from support.series import as_multi_frame, store, stored, tag

ENCODERS = ["dcmconv +ti", "dcmconv +tb", "dcmconv +td", "dcmcrle", "dcmcjpeg +e1", "dcmcjpeg +ee", "dcmcjpeg +eb"]
ENCODERS += ["dcmcjpeg +ep", "dcmcjpls", "dcmcjpls +en"]


def slices(heights_mm, pixels=2, **values):
    images = [Dataset() for _ in heights_mm]
    for number, (image, height_mm) in enumerate(zip(images, heights_mm, strict=True)):
        image.file_meta = FileMetaDataset()
        image.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        tag([image], SOPInstanceUID=f"1.{number}", InstanceNumber=number, ImagePositionPatient=[0, 0, height_mm])
        tag([image], PixelRepresentation=0)
        store(image, np.random.default_rng(number).integers(900, 1100, (pixels, pixels)))
    tag(images, SOPClassUID=uid.CTImageStorage, SeriesInstanceUID="2", StudyInstanceUID="3", ImageType="ORIGINAL")
    tag(images, ImageOrientationPatient=[1, 0, 0, 0, 1, 0], PixelSpacing=["0.700", "0.700"], SliceThickness="2.00")
    tag(images, RescaleSlope="1.000", RescaleIntercept=-1024, RescaleType="HU", AcquisitionNumber=1)
    tag(images, SamplesPerPixel=1, PhotometricInterpretation="MONOCHROME2", BitsAllocated=16, BitsStored=12, HighBit=11)
    return tag(images, **values)


def encoded(image):
    stream = io.BytesIO()
    image.save_as(stream, enforce_file_format=True)
    return stream.getvalue()


def series_seeds(_folder):
    even = [2.0 * k for k in range(16)]
    for heights_mm in (even[:6], even[:6] + even[8:], even[:8] + even[8::2] + [99.0], even[:9] + even[:9]):
        images = slices(heights_mm, SpecificCharacterSet="ISO_IR 100", SeriesDescription="Tórax", ConvolutionKernel="B")
        yield b"<next file>".join(map(encoded, images))
        yield encoded(*as_multi_frame(images))


def jpeg2000(image, wrapped):
    streams = []
    for frame in stored(image).astype(np.uint16).reshape(-1, image.Rows, image.Columns):
        streams.append(io.BytesIO())
        Image.fromarray(frame).save(streams[-1], "JPEG2000", no_jp2=not wrapped)
    image.PixelData = encapsulate([stream.getvalue() for stream in streams], fragments_per_frame=2)
    image["PixelData"].VR = "OB"
    image.file_meta.TransferSyntaxUID = uid.JPEG2000Lossless
    return encoded(image)


def pixels_seeds(folder):
    (single,), (multiple,) = slices([0], 8), as_multi_frame(slices([0, 2, 4], 8))
    single.add_new("PixelPaddingValue", "US", 1000)
    for image in (single, multiple):
        for encoder in ENCODERS:
            path = folder / "0"
            path.write_bytes(encoded(image))
            subprocess.run([*encoder.split(), path, folder / "encoded"], check=True)
            yield (folder / "encoded").read_bytes()
        yield jpeg2000(image, wrapped=image is single)


def volume_seeds(_folder):
    for kind, name, code in (("<i2", "SHORT", 4), ("<f4", "FLOAT", 16), ("<u1", "UCHAR", 2)):
        voxels = np.arange(27).astype(kind).tobytes()
        for compressed in (False, True):
            header = (
                "NDims = 3\nDimSize = 3 3 3\nOffset = 1 2 3\nElementSpacing = 0.7 0.7 2\nHeaderSize = 0\n"
                f"TransformMatrix = 1 0 0 0 1 0 0 0 1\nCompressedData = {compressed}\nElementByteOrderMSB = False\n"
                f"ElementType = MET_{name}\nElementDataFile = LOCAL\n"
            )
            yield header.encode() + (zlib.compress(voxels) if compressed else voxels)
        nifti = bytearray(352)
        struct.pack_into("<i36x8h14x2h2x11f", nifti, 0, 348, 3, 3, 3, 3, 1, 1, 1, 1, code, 16, *[1] * 8, 352, 1, 0)
        struct.pack_into("<2h24x12f16x4s", nifti, 252, 1, code % 4, *np.eye(3, 4).flat, b"n+1")
        yield nifti + voxels
        yield gzip.compress(nifti + voxels)


def model_seeds(_folder):
    for path in sorted((PROJECT / "config" / "models").glob("*.safetensors")):
        content = path.read_bytes()
        yield content[8 : 8 + int.from_bytes(content[:8], "little")]
        yield content[:16384]


if __name__ == "__main__":
    for seeds in (series_seeds, pixels_seeds, volume_seeds, model_seeds):
        folder = Path(sys.argv[1], seeds.__name__.removesuffix("_seeds"))
        folder.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(list(seeds(folder))):
            (folder / str(number)).write_bytes(seed)
