"""Every encoding of the same pixels gives the same findings."""

import io
import shutil
import subprocess

import highdicom
import jpeg_ls
import numpy as np
import pytest
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate
from pydicom.pixels.encoders import RLELosslessEncoder

from support import validators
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


@pytest.mark.slow
def test_results_cite_the_frames_of_an_enhanced_ct(cadnode, images, tmp_path):
    (whole,) = as_multi_frame(images)
    (source,) = write_series([whole], tmp_path / "in").iterdir()
    analysis = analyse(cadnode, tmp_path / "out", source)
    paths = [one.filename for one in analysis.objects]
    assert validators.object_errors(*paths) + validators.entity_errors(source, *paths) == []
    (report,) = [one.filename for one in analysis.objects if one.Modality == "SR"]
    groups = highdicom.sr.srread(report).content.get_planar_roi_measurement_groups()
    assert groups
    for group, nodule in zip(groups, analysis.result["nodules"], strict=True):
        cited = group.roi.ContentSequence[0].ReferencedSOPSequence[0]
        assert (cited.ReferencedSOPClassUID, cited.ReferencedSOPInstanceUID) == (
            whole.SOPClassUID,
            whole.SOPInstanceUID,
        )
        frame = whole.PerFrameFunctionalGroupsSequence[cited.ReferencedFrameNumber - 1]
        height_mm = frame.PlanePositionSequence[0].ImagePositionPatient[2]
        assert height_mm == pytest.approx(nodule["centre_mm"][2], abs=nodule["diameter_mm"] / 3)


@pytest.mark.slow
def test_legacy_converted_ct_in_two_instances(images, outcome, baseline):
    halves = [as_multi_frame(half, uid.LegacyConvertedEnhancedCTImageStorage)[0] for half in (images[:30], images[30:])]
    assert outcome(halves)["nodules"] == baseline


@pytest.mark.slow
def test_jpeg_2000_in_a_jp2_wrapper(images, outcome, baseline):
    compress(unsigned(images), uid.JPEG2000Lossless, lambda frame: jpeg2000(frame, no_jp2=False))
    assert outcome(images)["nodules"] == baseline


def test_jpeg_2000_frames_in_several_fragments(images, outcome, baseline):
    whole = as_multi_frame(unsigned(images))
    compress(whole, uid.JPEG2000Lossless, jpeg2000, fragments_per_frame=3, has_bot=False)
    assert outcome(whole)["nodules"] == baseline


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ojph_compress"), reason="no ojph_compress; install openjph-tools")
def test_high_throughput_jpeg_2000(images, outcome, baseline, tmp_path):
    def encode(frame):
        (tmp_path / "frame.pgm").write_bytes(b"P5\n128 128\n65535\n" + frame.astype(">u2").tobytes())
        command = ["ojph_compress", "-i", "frame.pgm", "-o", "frame.j2c", "-reversible", "true"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        return (tmp_path / "frame.j2c").read_bytes()

    assert outcome(compress(unsigned(images), uid.HTJ2KLossless, encode))["nodules"] == baseline


def hits_all(result, scan):
    return all(any(truth.is_hit_by(found["centre_mm"]) for found in result["nodules"]) for truth in scan.nodules)


@pytest.mark.slow
def test_lossy_jpeg_2000_is_analysed_and_called_less_reliable(images, outcome, small_phantom):
    result = outcome(compress(unsigned(images), uid.JPEG2000, lambda frame: jpeg2000(frame, irreversible=True)))
    assert hits_all(result, small_phantom)
    assert "compressed with loss" in result["limits"][0]


@pytest.mark.slow
@pytest.mark.parametrize("encoder", ["dcmcjpeg +ee", "dcmcjpls +en +md 4"])
def test_lossy_jpeg_is_analysed_and_called_less_reliable(cadnode, images, small_phantom, tmp_path, encoder):
    folder = write_series(tag(unsigned(images), BitsStored=12, HighBit=11), tmp_path / "in")
    for path in list(folder.iterdir()):
        subprocess.run([*encoder.split(), path, path], check=True)
    result = analyse(cadnode, tmp_path / "out", folder).result
    assert hits_all(result, small_phantom)
    assert "compressed with loss" in result["limits"][0]


def jpegls(frame):
    return bytes(jpeg_ls.encode_array(frame))


@pytest.mark.parametrize("compressed", [pytest.param(False, marks=pytest.mark.slow), True])
def test_8_bit_pixels(images, outcome, small_phantom, compressed):
    for image in images:
        steps = np.clip(np.rint((stored(image) + 1024) / 8), 0, 255).astype(np.uint8)
        image.PixelData = encapsulate([jpegls(steps)]) if compressed else steps.tobytes()
        image["PixelData"].VR = "OB"
        image.file_meta.TransferSyntaxUID = uid.JPEGLSLossless if compressed else uid.ExplicitVRLittleEndian
    tag(images, BitsAllocated=8, BitsStored=8, HighBit=7, PixelRepresentation=0, RescaleSlope=8, RescaleIntercept=-1024)
    assert hits_all(outcome(images), small_phantom)


def rle(frame):
    layout = {"rows": 128, "columns": 128, "number_of_frames": 1, "samples_per_pixel": 1, "pixel_representation": 0}
    return RLELosslessEncoder.encode(
        frame, bits_allocated=16, bits_stored=16, photometric_interpretation="MONOCHROME2", **layout
    )


def jpeg(frame):
    stream = io.BytesIO()
    Image.fromarray(frame.astype(np.uint8)).save(stream, "JPEG")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("syntax", "encode", "cause"),
    [
        (uid.JPEG2000Lossless, lambda frame: jpeg2000(frame)[:3000], "damaged or cut short"),
        (uid.JPEG2000Lossless, lambda frame: jpeg2000(frame[:64]), "not the grey image of 128 x 128 pixels"),
        (uid.JPEGLSLossless, lambda frame: jpegls(frame)[:3000], "damaged or cut short"),
        (uid.JPEGLSLossless, lambda frame: jpegls(frame[:64]), "not the grey image of 128 x 128 pixels"),
        (uid.JPEGBaseline8Bit, lambda frame: jpeg(frame[:64]), "not the grey image of 128 x 128 pixels"),
        (uid.JPEGBaseline8Bit, lambda frame: jpeg(frame)[:1000], "damaged or cut short"),
        (uid.JPEGBaseline8Bit, lambda frame: jpeg(frame)[:1000] + b"\xff\xd9", "JPEG data is damaged or cut short"),
        (uid.RLELossless, lambda frame: rle(frame)[:100], "RLE data is damaged or cut short"),
        (uid.RLELossless, lambda frame: rle(frame)[:-100], "RLE data is damaged or cut short"),
        (uid.RLELossless, lambda frame: rle(frame)[:2], "RLE header is damaged or cut short"),
    ],
)
def test_damaged_compressed_pixels_fail(images, outcome, syntax, encode, cause):
    compress(unsigned(images[4:5]), syntax, encode)
    assert cause in outcome(images[:8], status=1)["reason"]
