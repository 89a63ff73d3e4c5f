"""A file past a limit is refused by that limit, within a cap on memory and time."""

import os
import resource
import struct
import zlib

import pytest
from pydicom import uid

UNDEFINED = 0xFFFFFFFF
MEBIBYTE = 1 << 20


def element(tag, vr, value=b"", length=None):
    start = struct.pack("<HH2s", tag >> 16, tag & 0xFFFF, vr.encode())
    length = len(value) if length is None else length
    return start + struct.pack("<xxI" if vr in ("SQ", "OB", "UN") else "<H", length) + value


def item(length=UNDEFINED, tag=0xE000):
    return struct.pack("<HHI", 0xFFFE, tag, length)


END_OF_ITEM, END_OF_SEQUENCE = item(0, 0xE00D), item(0, 0xE0DD)
SEQUENCE = element(0x0040A730, "SQ", length=UNDEFINED)


def text(tag, value, vr="UI"):
    return element(tag, vr, value.encode() + b"\0" * (len(value) % 2))


def dicom(body, syntax=uid.ExplicitVRLittleEndian, meta=b""):
    meta = text(0x00020010, syntax) + meta
    uids = text(0x00080016, uid.EnhancedCTImageStorage) + b"".join(
        text(tag, "1.2") for tag in (0x00080018, 0x0020000D, 0x0020000E)
    )
    body = uids + body
    if syntax == uid.DeflatedExplicitVRLittleEndian:
        body = zlib.compress(body, 1, wbits=-15)
    return bytes(128) + b"DICM" + element(0x00020000, "UL", struct.pack("<I", len(meta))) + meta + body


def deflated(body):
    return dicom(body, uid.DeflatedExplicitVRLittleEndian)


def nested(depth):
    return (SEQUENCE + item()) * depth + (END_OF_ITEM + END_OF_SEQUENCE) * depth


def nested_in_an_unknown_attribute(depth):
    inner = struct.pack("<HHI", 0x0040, 0xA730, UNDEFINED) + item()
    return element(0x00411001, "UN", length=UNDEFINED) + item() + inner * depth


def side_by_side(numbers):
    return b"".join(element(0x00411000 + (number >> 12 << 17) + number % 4096, "LO") for number in numbers)


PAST_A_LIMIT = {
    "nesting": (lambda: dicom(nested(65)), "nested deeper than the limit of 64"),
    "endless nesting": (lambda: dicom(nested(200_000)), "nested deeper"),
    "deflated nesting": (lambda: deflated(nested(200_000)), "nested deeper"),
    "nesting in UN": (lambda: dicom(nested_in_an_unknown_attribute(200_000)), "nested deeper"),
    "nesting in the meta header": (lambda: dicom(b"", meta=nested(200_000)), "nested deeper"),
    "inflated size": (
        lambda: deflated(element(0x7FE00010, "OB", bytes(MEBIBYTE), length=1025 * MEBIBYTE)),
        "inflates to more than the limit of 1024 MiB",
    ),
    "width": (lambda: dicom(side_by_side(range(5_000))), "5004 attributes side by side"),
    "frames": (lambda: dicom(text(0x00280008, "20001 ", "IS")), "20001 frames"),
    "items": (lambda: deflated(SEQUENCE + item(0) * 2_100_000), "more attributes than the limit"),
    "disorder": (lambda: dicom(side_by_side(range(200_000, 0, -1))), "out of order"),
}


@pytest.fixture
def complaint(cadnode, tmp_path):
    """A function from a file's content, padded to `size`, to what `cadnode analyse` says about it."""
    sanitized = b"__asan_init" in cadnode.path.read_bytes()

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
        if not sanitized:  # AddressSanitizer reserves terabytes.
            resource.setrlimit(resource.RLIMIT_DATA, (1200 * MEBIBYTE,) * 2)

    def run(content, size=0):
        path = tmp_path / "file.dcm"
        path.write_bytes(content)
        os.truncate(path, size or len(content))
        environment = {**os.environ, "OMP_NUM_THREADS": "2"}
        return cadnode("analyse", path, "--out", tmp_path / "out", status=1, preexec_fn=cap, env=environment).stderr

    return run


@pytest.mark.parametrize(
    "case", [pytest.param(case, marks=[pytest.mark.slow] * (case in ("items", "disorder"))) for case in PAST_A_LIMIT]
)
def test_a_file_past_a_limit_is_refused(complaint, case):
    make, cause = PAST_A_LIMIT[case]
    assert cause in complaint(make())


def test_a_file_that_is_too_large_is_not_read(complaint):
    assert "larger than the limit of 4 GiB" in complaint(dicom(b""), size=4097 * MEBIBYTE)


def test_a_file_at_the_limits_is_read(complaint):
    content = dicom(text(0x00280008, "20000 ", "IS") + nested(64) + side_by_side(range(4_994)))
    assert "its images lack a valid position" in complaint(content)
