"""Results file under the patient and the study of their source, however that was written."""

import pydicom
import pytest

from support import validators
from support.rendering import Ball, document, write_series

BALLS = [Ball((20, -12, 6), 8)]
NAMES = {
    "Latin-1": (b"ISO_IR 100", "Müller^Jürgen".encode("latin-1")),
    "UTF-8": (b"ISO_IR 192", "Иванов^Пётр".encode()),
    "ISO 2022": (b"\\ISO 2022 IR 87", "Yamada^Tarou=山田^太郎".encode("iso2022_jp")),
    "GB18030": (b"GB18030", "Wang^XiaoDong=王^小东".encode("gb18030")),
    "misspelt": (b"ISO IR-100", "Müller^Jürgen".encode("latin-1")),
    "undeclared": (None, "Müller^Jürgen".encode("latin-1")),
}
FILED_BY = ("SpecificCharacterSet", "PatientName", "PatientID", "IssuerOfPatientID", "AccessionNumber", "StudyDate")

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pydicom")


def element_bytes(path, keyword):
    """The attribute as it stands in the file, or None."""
    data, tag = path.read_bytes(), pydicom.tag.Tag(keyword)
    head = tag.group.to_bytes(2, "little") + tag.element.to_bytes(2, "little")
    start = data.find(head + pydicom.datadict.dictionary_VR(tag).encode(), 0, 2000)
    return data[start : start + 8 + int.from_bytes(data[start + 6 : start + 8], "little")] if start >= 0 else None


@pytest.mark.parametrize("script", NAMES)
def test_identity_is_copied_byte_for_byte(render, tmp_path, script):
    character_set, name = NAMES[script]
    sources = write_series(tmp_path / "ct", SpecificCharacterSet=character_set, PatientName=name)
    results = render(document(BALLS), sources)
    assert name in element_bytes(results[0], "PatientName")
    for result in results:
        for keyword in (*FILED_BY, "StudyInstanceUID"):
            assert element_bytes(result, keyword) == element_bytes(sources[0], keyword)
    if script not in ("misspelt", "undeclared"):
        assert validators.object_errors(*results) == []
    assert validators.entity_errors(*sources, *results) == []


def test_our_own_words_are_safe_in_every_character_set(render, tmp_path):
    findings = document(status="failed", reason="C:\\größe~1\x1b is 3 × 4", model="a\\b" + "é" * 80)
    results = render(findings, write_series(tmp_path / "ct", SpecificCharacterSet=b"ISO_IR 13"))
    assert b"Not analysed, because C:/grosse-1  is 3 x 4" in results[0].read_bytes()
    assert pydicom.dcmread(results[0]).SoftwareVersions.startswith("cadnode 9.8.7, model a/beee")
    assert validators.object_errors(*results) == []


def test_a_source_stripped_bare_gives_valid_results(render, tmp_path):
    absent = "FrameOfReferenceUID PatientID PatientName PatientSex PatientBirthDate StudyDate StudyTime StudyID"
    absent += " AccessionNumber ReferringPhysicianName SeriesNumber InstanceNumber"
    sources = write_series(tmp_path / "ct", **dict.fromkeys(absent.split()))
    results = render(document(BALLS), sources)
    assert validators.object_errors(*results) == []
    assert validators.entity_errors(*sources, *results) == []


def test_malformed_values_of_a_source_stay_out_of_its_results(render, tmp_path):
    sources = write_series(
        tmp_path / "ct",
        PatientBirthDate=b"ANON",
        PatientSex=b"Unknown",
        PatientAge=b"45",
        PatientWeight=b"70.00000000000000001",
        StudyTime=b"10:15:00",
        SliceThickness=b"3.00000000000000001",
        SeriesNumber=b"99999999999999",
        PatientIdentityRemoved=b"YES",
    )
    results = render(document(BALLS), sources)
    assert validators.object_errors(*results) == []
    assert validators.entity_errors(*sources, *results) == []


def test_times_are_given_in_the_zone_that_the_source_states(render, tmp_path):
    sources = write_series(tmp_path / "ct", TimezoneOffsetFromUTC=b"+0900")
    report = pydicom.dcmread(render(document(), sources, "report")[0])
    assert (report.ContentDate, report.ContentTime, report.TimezoneOffsetFromUTC) == ("20240103", "073000", "+0900")
