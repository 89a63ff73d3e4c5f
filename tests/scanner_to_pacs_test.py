"""The whole job, judged from outside: storescu sends a scan to the node, and Orthanc ends with its nodules marked."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import highdicom
import numpy as np
import pydicom
import pytest
from pydicom.sr.codedict import codes

from support.node import Node
from support.orthanc import running_orthanc
from support.phantoms import Scan
from support.ports import LOOPBACK
from support.validators import entity_errors, object_errors, report_errors


@dataclass(frozen=True)
class Archived:
    scan: Scan
    studies: list[dict]
    files: dict[str, list[Path]]  # Fetched from Orthanc, by modality.

    def marks(self):
        """Each measurement group of the report, with its outline in patient coordinates."""
        images = [pydicom.dcmread(path, stop_before_pixels=True) for path in self.files["CT"]]
        by_uid = {image.SOPInstanceUID: image for image in images}
        (report,) = self.files["SR"]
        for group in highdicom.sr.srread(report).content.get_planar_roi_measurement_groups():
            image = by_uid[group.roi.ContentSequence[0].referenced_sop_instance_uid]
            yield group, highdicom.spatial.ImageToReferenceTransformer.for_image(image)(group.roi.value)

    def mark_of(self, nodule):
        groups = [group for group, outline_mm in self.marks() if nodule.is_hit_by(outline_mm.mean(axis=0))]
        assert len(groups) == 1, f"{nodule} is marked {len(groups)} times"
        return groups[0]


def storescu(folder, called, port):
    command = ["storescu", "-xt", "-aet", "CT1", "-aec", called, "+sd", LOOPBACK, str(port), folder]
    subprocess.run(command, check=True, timeout=300, env={**os.environ, "TCP_NODELAY": "1"})


@pytest.fixture(scope="module", params=["phantom", "real_scan"])
def archived(request, cadnode, tmp_path_factory):
    scan = request.getfixturevalue(request.param)
    folder = tmp_path_factory.mktemp("pacs")
    with running_orthanc(folder, senders=["CT1", "CADNODE"]) as orthanc:
        storescu(scan.path, orthanc.ae_title, orthanc.port)
        node = Node(cadnode, folder, [{"ae_title": orthanc.ae_title, "host": LOOPBACK, "port": orthanc.port}])
        try:
            node.start(quiet_seconds=0.5)
            storescu(scan.path, "CADNODE", node.port)
            node.settle()
        finally:
            node.stop()
        series = orthanc.get("/series?expand")
        files = {one["MainDicomTags"]["Modality"]: orthanc.download(one, folder) for one in series}
        assert len(files) == len(series)
        return Archived(scan, orthanc.get("/studies?expand"), files)


def test_a_report_and_pictures_join_the_study_of_the_scan(archived):
    assert len(archived.studies) == 1
    assert archived.files.keys() == {"CT", "SR", "OT"}
    assert len(archived.files["SR"]) == 1


def test_each_nodule_is_outlined_on_its_side_and_measured(archived):
    assert len(archived.scan.nodules) == 3
    for nodule in archived.scan.nodules:
        group = archived.mark_of(nodule)
        (diameter,) = group.get_measurements(name=codes.SCT.Diameter)
        (volume,) = group.get_measurements(name=codes.SCT.Volume)
        assert group.finding_sites[0].laterality == (codes.SCT.Left if nodule.centre_mm[0] > 0 else codes.SCT.Right)
        assert (diameter.unit.value, volume.unit.value) == ("mm", "mm3")
        # The table gives the diameter of a sphere of the same volume, which the axes of a real nodule exceed.
        assert diameter.value == pytest.approx(nodule.diameter_mm, rel=0.35)
        assert np.cbrt(6 / np.pi * volume.value) == pytest.approx(nodule.diameter_mm, rel=0.25)


@pytest.mark.parametrize("archived", ["phantom"], indirect=True)
def test_nothing_else_in_the_phantom_is_marked(archived):
    assert len(list(archived.marks())) == len(archived.scan.nodules)


def test_a_summary_page_is_followed_by_a_page_with_a_yellow_mark_for_each_finding(archived):
    _, *pages = sorted(map(pydicom.dcmread, archived.files["OT"]), key=lambda page: page.InstanceNumber)
    assert len(pages) == len(list(archived.marks())) >= len(archived.scan.nodules)
    for page in pages:
        red, green, blue = np.moveaxis(page.pixel_array, -1, 0)
        assert np.count_nonzero((red > 200) & (green > 150) & (blue < 100)) > 100


@pytest.mark.slow
def test_the_validators_find_no_error(archived):
    results = archived.files["SR"] + archived.files["OT"]
    assert object_errors(*results) == []
    assert entity_errors(*results, archived.files["CT"][0]) == []
    assert report_errors(archived.files["SR"][0]) == []
