"""Results of multi-frame sources cite the frame, not only the instance."""

import highdicom
import pydicom
import pytest
from pydicom.uid import EnhancedCTImageStorage, LegacyConvertedEnhancedCTImageStorage

from support import series, validators
from support.rendering import Ball, document, write_series

BALLS = [Ball((20, -12, 9), 5), Ball((-20, 12, -12), 5)]


@pytest.mark.parametrize(
    ("sop_class", "parts"),
    [(EnhancedCTImageStorage, [slice(None)]), (LegacyConvertedEnhancedCTImageStorage, [slice(6), slice(6, None)])],
    ids=["enhanced", "legacy converted in two instances"],
)
def test_results_are_valid_and_cite_the_frames_of_the_nodules(render, tmp_path, sop_class, parts):
    images = series.tag([pydicom.dcmread(path) for path in write_series(tmp_path / "ct", BALLS)], RescaleType="HU")
    instances = [series.as_multi_frame(images[part], sop_class)[0] for part in parts]
    sources = sorted(series.write_series(instances, tmp_path / "frames").iterdir())
    results = render(document(BALLS), sources)
    assert validators.object_errors(*results) == []
    assert validators.entity_errors(*sources, *results) == []

    def height_mm(citation):
        (instance,) = (one for one in instances if one.SOPInstanceUID == citation.ReferencedSOPInstanceUID)
        assert citation.ReferencedSOPClassUID == sop_class
        frame = instance.PerFrameFunctionalGroupsSequence[citation.ReferencedFrameNumber - 1]
        return frame.PlanePositionSequence[0].ImagePositionPatient[2]

    report = highdicom.sr.srread(results[0])
    for ball, group, page in zip(BALLS, report.content.get_planar_roi_measurement_groups(), results[2:], strict=True):
        citations = [element.value[0] for element in group[0].iterall() if element.keyword == "ReferencedSOPSequence"]
        citations += pydicom.dcmread(page).SourceImageSequence
        assert [height_mm(citation) for citation in citations] == [ball.centre_mm[2]] * 4  # Outline, axes, page.
    (evidence,) = report.CurrentRequestedProcedureEvidenceSequence[0].ReferencedSeriesSequence
    assert len(evidence.ReferencedSOPSequence) == len(instances)
