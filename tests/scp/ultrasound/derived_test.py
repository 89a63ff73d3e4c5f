"""The object that goes to the PACS."""

import json
import resource
import signal
import subprocess

import numpy as np
import pydicom
import pytest
from pydicom import uid

from support import validators
from support.memory import peak_bytes
from support.program import PROGRAM_PATH
from support.ultrasound import despeckle, instance, region, save

CARRIED = {
    "SpecificCharacterSet": "ISO_IR 100",
    "PatientName": "Müller^Zoë",
    "SequenceOfUltrasoundRegions": [region(10, 0, 220, 170)],
    "PixelAspectRatio": [32, 31],
    "LossyImageCompression": "01",
    "LossyImageCompressionRatio": "12",
    "LossyImageCompressionMethod": "ISO_10918_1",
    "BurnedInAnnotation": "YES",
    "BodyPartExamined": "KIDNEY",
    "Laterality": "L",
    "WindowCenter": "127",
    "WindowWidth": "254",
    "InstanceNumber": 12,
}
TIMING = {"FrameIncrementPointer": 0x00181065, "FrameTimeVector": ["0", "31", "35"], "CineRate": 30}


@pytest.mark.parametrize("frames", [1, 3])
def test_the_result_is_valid_derived_and_keeps_calibration_and_timing(outcome, screen, frames):
    carried = CARRIED | (TIMING if frames > 1 else {})
    source = instance(screen.frames[:frames], SeriesDescription="Niere", **carried)
    source.pop("FrameTime", None)
    done = outcome(source)
    result = pydicom.dcmread(done["path"])
    assert validators.object_errors(done["path"]) + validators.entity_errors(done["source"], done["path"]) == []
    assert {keyword: result.get(keyword) for keyword in carried} == {
        keyword: source.get(keyword) for keyword in carried
    }
    assert (result.SOPClassUID, result.StudyInstanceUID) == (source.SOPClassUID, source.StudyInstanceUID)
    assert result.ImageType == ["DERIVED", "SECONDARY", "ABDOMINAL", "0001"]
    assert result.SourceImageSequence[0].ReferencedSOPInstanceUID == source.SOPInstanceUID
    assert (result.SeriesDescription, result.SOPInstanceUID) == ("Despeckled: Niere", done["uid"])
    assert "Not a certified medical device" in result.DerivationDescription
    assert result.file_meta.TransferSyntaxUID == uid.ExplicitVRLittleEndian


def test_an_overlay_plane_carries_over(outcome, screen):
    source = instance(screen.frames[:1])
    plane = np.packbits(screen.drawn, bitorder="little").tobytes()
    values = {0x10: 180, 0x11: 240, 0x40: "G", 0x50: [1, 1], 0x100: 1, 0x102: 0, 0x3000: plane}
    for (element, value), vr in zip(values.items(), ("US", "US", "CS", "SS", "US", "US", "OW"), strict=True):
        source.add_new((0x6002, element), vr, value)
    assert (pydicom.dcmread(outcome(source)["path"]).overlay_array(0x6002) == screen.drawn).all()


def test_the_same_job_gives_the_same_files_in_one_series_per_source_series(tmp_path, screen):
    series = ("2.25.2", "2.25.2", "2.25.3")
    sources = [save(instance(screen.frames[:1], SeriesInstanceUID=s), tmp_path / str(i)) for i, s in enumerate(series)]
    first, again = (despeckle(tmp_path / name, *sources) for name in ("first", "again"))
    other = despeckle(tmp_path / "other", *sources, job="2.25.10")
    assert [one["path"].read_bytes() for one in first] == [one["path"].read_bytes() for one in again]
    assert len({one["uid"] for one in first + other}) == 6
    a, b, c = (pydicom.dcmread(one["path"]).SeriesInstanceUID for one in first)
    assert a == b != c
    assert a not in series


def test_a_result_that_comes_back_is_not_taken(outcome, screen):
    result = pydicom.dcmread(outcome(instance(screen.frames[:1]))["path"])
    assert outcome(result)["skipped"] == "it is a result of cadnode"


@pytest.mark.parametrize(
    ("attributes", "reason"),
    [
        ({"SOPClassUID": uid.SecondaryCaptureImageStorage}, "not an ultrasound image"),
        ({"SOPClassUID": uid.EnhancedUSVolumeStorage}, "ultrasound volume"),
        ({"SequenceOfUltrasoundRegions": [region(0, 0, 200, 100, form=2)]}, "no 2-D region"),
    ],
)
def test_what_is_not_meant_is_skipped_with_its_reason(outcome, screen, attributes, reason):
    result = outcome(instance(screen.frames[:1], **attributes))
    assert reason in result["skipped"]
    assert not result["path"].exists()


def test_an_odd_number_of_pixels_is_padded(outcome, screen):
    frames = screen.frames[:, :-1, :-1]
    assert frames.size % 2 == 1
    result = pydicom.dcmread(outcome(instance(frames))["path"])
    assert (len(result.PixelData), result.pixel_array.shape) == (frames.size + 1, frames.shape)


@pytest.mark.parametrize("share", [0.5, 1])
def test_a_result_that_does_not_fit_the_disk_fails_and_is_deleted(tmp_path, screen, share):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(share * frames.nbytes),) * 2)

    frames = np.tile(screen.frames, (4, 1, 1))
    source = save(instance(frames), tmp_path / "source")
    command = [PROGRAM_PATH.with_name("despeckle_files"), "cpu", "1", "2.25.9", tmp_path, source]
    said = subprocess.run(command, capture_output=True, text=True, check=True, preexec_fn=limit_files).stdout
    assert "cannot write" in json.loads(said)["failed"]
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.slow
def test_memory_does_not_grow_with_a_cine(tmp_path, screen, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    cines = [np.tile(screen.frames, (times, 1, 1)) for times in (4, 100)]
    command = [PROGRAM_PATH.with_name("despeckle_files"), "cpu", "1", "2.25.9", tmp_path]
    short, long = (peak_bytes(*command, save(instance(cine), tmp_path / "source")) for cine in cines)
    assert long - short < 0.2 * cines[1].nbytes
