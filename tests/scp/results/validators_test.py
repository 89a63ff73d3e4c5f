"""A validator rejects a broken file, so that its silence elsewhere means something. See also report_test.py."""

import pydicom
import pytest

from support import validators
from support.rendering import Ball, document, write_series


@pytest.fixture
def report(render, tmp_path):
    return pydicom.dcmread(render(document([Ball((0, 0, 0), 5)]), write_series(tmp_path / "ct"), "report")[0])


def test_dciodvfy_rejects_a_missing_attribute(report):
    del report.CompletionFlag
    report.save_as(report.filename)
    assert "CompletionFlag" in "".join(validators.object_errors(report.filename))


def test_dcentvfy_rejects_another_patient_in_the_study(report, tmp_path):
    report.PatientID = "P2"
    report.save_as(report.filename)
    assert "Patient" in "".join(validators.entity_errors(tmp_path / "ct" / "00.dcm", report.filename))
