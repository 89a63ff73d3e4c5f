"""Every encoding of the same pixels gives the same findings."""

import io
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate

from support.series import analyse, as_multi_frame, store, stored, tag, write_series

DCMTK_ENCODERS = ["dcmconv +ti", "dcmconv +tb", "dcmconv +td", "dcmcrle", "dcmcjpeg +e1", "dcmcjpeg +el", "dcmcjpls"]


def unsigned(images):
    for image in images:
        hu = stored(image)
        store(tag([image], PixelRepresentation=0, RescaleIntercept=-2000)[0], hu + 2000)
    return images


def compress(images, syntax, encode, **options):
    for image in images:
        frames = stored(image).astype(np.uint16).reshape(-1, image.Rows, image.Columns)
        image.PixelData = encapsulate([encode(frame) for frame in frames], **options)
        image["PixelData"].VR = "OB"
        image.file_meta.TransferSyntaxUID = syntax
    return images


def jpeg2000(frame, **options):
    stream = io.BytesIO()
    Image.fromarray(frame).save(stream, "JPEG2000", **{"no_jp2": True, **options})
    return stream.getvalue()


@pytest.mark.parametrize(
    "encoder", [*(pytest.param(one, marks=pytest.mark.slow) for one in DCMTK_ENCODERS), "dcmcjpeg +fs 4 -ot"]
)
def test_enhanced_ct_in_each_syntax_of_dcmtk(cadnode, images, baseline, tmp_path, encoder):
    (plain,) = write_series(as_multi_frame(unsigned(images)), tmp_path / "plain").iterdir()
    subprocess.run([*encoder.split(), plain, tmp_path / "encoded"], check=True)
    result = analyse(cadnode, tmp_path / "out", tmp_path / "encoded").result
    assert (result["nodules"], result["limits"]) == (baseline, [])


def test_legacy_converted_ct_in_two_instances(images, outcome, baseline):
    halves = [as_multi_frame(half, uid.LegacyConvertedEnhancedCTImageStorage)[0] for half in (images[:30], images[30:])]
    assert outcome(halves)["nodules"] == baseline


def test_jpeg_2000_in_a_jp2_wrapper(images, outcome, baseline):
    compress(unsigned(images), uid.JPEG2000Lossless, lambda frame: jpeg2000(frame, no_jp2=False))
    assert outcome(images)["nodules"] == baseline


def test_jpeg_2000_frames_in_several_fragments(images, outcome, baseline):
    whole = as_multi_frame(unsigned(images))
    compress(whole, uid.JPEG2000Lossless, jpeg2000, fragments_per_frame=3, has_bot=False)
    assert outcome(whole)["nodules"] == baseline


@pytest.mark.skipif(not shutil.which("ojph_compress"), reason="no ojph_compress; install openjph-tools")
def test_high_throughput_jpeg_2000(images, outcome, baseline, tmp_path):
    def encode(frame):
        (tmp_path / "frame.pgm").write_bytes(b"P5\n128 128\n65535\n" + frame.astype(">u2").tobytes())
        command = ["ojph_compress", "-i", "frame.pgm", "-o", "frame.j2c", "-reversible", "true"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        return (tmp_path / "frame.j2c").read_bytes()

    assert outcome(compress(unsigned(images), uid.HTJ2KLossless, encode))["nodules"] == baseline


def test_lossy_pixels_are_analysed_and_called_less_reliable(images, outcome):
    result = outcome(compress(unsigned(images), uid.JPEG2000, lambda frame: jpeg2000(frame, irreversible=True)))
    assert result["nodules"]
    assert "compressed with loss" in result["limits"][0]


@pytest.mark.parametrize(
    ("encode", "cause"),
    [
        (lambda frame: jpeg2000(frame)[:3000], "damaged or cut short"),
        (lambda frame: jpeg2000(frame[:64]), "not the grey image of 128 x 128 pixels"),
    ],
)
def test_damaged_jpeg_2000_fails(images, outcome, encode, cause):
    compress(unsigned(images[40:41]), uid.JPEG2000Lossless, encode)
    assert cause in outcome(images, status=1)["reason"]
