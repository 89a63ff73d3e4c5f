"""What viewers get, with pynetdicom, DCMTK's tools and Orthanc as the viewer."""

import subprocess

import pydicom
import pytest
from pydicom import uid

from support.archive import GET, identifier
from support.node import read_series
from support.orthanc import running_orthanc
from support.ports import LOOPBACK
from support.servers import confine_to_loopback


@pytest.fixture
def images(least_phantom):
    return read_series(least_phantom)[:3]


@pytest.fixture
def study(node, viewer, images):
    """The key of a study that the node has, with its results."""
    node.start().send(images)
    node.settle()
    return {"StudyInstanceUID": images[0].StudyInstanceUID}


def test_get_and_move_give_the_sources_and_the_very_results_of_the_pacs(node, pacs, viewer, images, study):
    for retrieve in (lambda: viewer.get("STUDY", **study), lambda: viewer.move("WS1", "STUDY", **study)):
        viewer.stored.clear()
        status, _ = retrieve()
        assert (status.Status, status.NumberOfCompletedSuboperations) == (0, 5)
        assert {each.SOPInstanceUID: each for each in viewer.stored} == {
            each.SOPInstanceUID: each for each in images + pacs.stored
        }
    assert [line.get("to") for line in node.audit("retrieved")] == [None] * 3 + ["WS1"] * 3
    assert [(line["service"], line["sent"]) for line in node.audit("queried")] == [("get", 5), ("move", 5)]

    viewer.stored.clear()
    wanted = [images[0].SOPInstanceUID, images[2].SOPInstanceUID]
    viewer.get("IMAGE", **study, SeriesInstanceUID=images[0].SeriesInstanceUID, SOPInstanceUID=wanted)
    assert sorted(viewer.uids) == sorted(wanted)


@pytest.mark.filterwarnings("ignore:Invalid value")
def test_what_cannot_be_retrieved_is_said(pacs, viewer, images, study):
    assert viewer.move("STRANGER", "STUDY", **study)[0].Status == 0xA801
    assert viewer.get("STUDY", StudyInstanceUID="")[0].Status == 0xA900
    assert viewer.get("STUDY", StudyInstanceUID="*")[0].NumberOfCompletedSuboperations == 0
    assert viewer.stored == []

    status, failures = viewer.get("STUDY", association=viewer.connect(classes=[uid.CTImageStorage]), **study)
    assert (status.Status, status.NumberOfCompletedSuboperations) == (0xB000, 3)
    assert sorted(failures.FailedSOPInstanceUIDList) == sorted(pacs.uids)
    viewer.stop()
    status, _ = viewer.move("WS1", "STUDY", **study)
    assert (status.Status, status.NumberOfFailedSuboperations) == (0xA702, 5)


def test_a_cancel_ends_a_retrieval(viewer, study):
    def cancel(event):
        event.assoc.send_c_cancel(1, query_model=GET)
        return 0

    viewer.on_store = cancel
    status, _ = list(viewer.connect().send_c_get(identifier("STUDY", **study), GET, msg_id=1))[-1]
    assert (status.Status, status.NumberOfRemainingSuboperations) == (0xFE00, 4)


def test_compressed_images_go_as_they_are_or_else_decompressed(node, viewer, images):
    pixels = images[0].pixel_array.copy()
    images[0].compress(uid.RLELossless, generate_instance_uid=False)
    node.start(quiet_seconds=3600).send(images[:1])
    study = {"StudyInstanceUID": images[0].StudyInstanceUID}
    syntaxes = [uid.RLELossless, uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian]
    for syntax in syntaxes[:2]:
        viewer.get("STUDY", association=viewer.connect(syntax), **study)
    viewer.move("WS1", "STUDY", **study)
    assert [each.file_meta.TransferSyntaxUID for each in viewer.stored] == syntaxes
    assert all((each.pixel_array == pixels).all() for each in viewer.stored)
    assert node.files("incoming") == []


def test_the_tools_of_dcmtk_find_move_and_get(node, pacs, viewer, images, study, tmp_path):
    viewer.stop()
    listening = [*confine_to_loopback(tmp_path), "movescu", "-S", "-aem", "WS1", "--port", viewer.port]
    keys = ["-k", "QueryRetrieveLevel=STUDY", "-k", f"StudyInstanceUID={study['StudyInstanceUID']}"]
    patient = ["-k", "QueryRetrieveLevel=PATIENT", "-k", f"PatientID={images[0].PatientID}"]
    everything = sorted([each.SOPInstanceUID for each in images] + pacs.uids)
    for name, command, keyword, expected in (
        ("found", ["findscu", "-S", "-X", *keys, "-k", "PatientID"], "PatientID", [images[0].PatientID]),
        ("moved", [*listening, *keys], "SOPInstanceUID", everything),
        ("got", ["getscu", "-P", *patient], "SOPInstanceUID", everything),
    ):
        (tmp_path / name).mkdir()
        words = [*command, "-od", name, "-aet", "WS1", "-aec", "CADNODE", LOOPBACK, node.port]
        subprocess.run(list(map(str, words)), cwd=tmp_path, check=True, timeout=60)
        assert sorted(pydicom.pydicom.dcmread(path).get(keyword) for path in (tmp_path / name).iterdir()) == expected


@pytest.mark.slow
def test_orthanc_finds_and_moves(node, pacs, images, tmp_path):
    with running_orthanc(tmp_path, ["CADNODE"], node.port) as orthanc:
        node.settings["viewers"] = [{"ae_title": orthanc.ae_title, "host": LOOPBACK, "port": orthanc.port}]
        node.start().send(images)
        node.settle()
        query = orthanc.post(
            "/modalities/CADNODE/query", {"Level": "Study", "Query": {"PatientID": images[0].PatientID}}
        )
        answer = orthanc.get(f"{query['Path']}/answers/0/content?simplify")
        assert answer["StudyInstanceUID"] == images[0].StudyInstanceUID
        orthanc.post(f"{query['Path']}/retrieve", {"TargetAet": orthanc.ae_title})
        assert len(orthanc.get("/instances")) == len(images) + len(pacs.stored)


@pytest.mark.slow
def test_a_file_that_is_damaged_or_gone_costs_no_other_its_retrieval(node, viewer, chest):
    images = chest[:40]
    pixels = {image.SOPInstanceUID: image.PixelData for image in images}
    for image in images[1:]:
        image.compress(uid.RLELossless, generate_instance_uid=False)
    node.start(quiet_seconds=3600).send(images)
    gone, damaged, *_ = node.files("images")
    gone.unlink()
    damaged.write_text("damaged")
    assert len(viewer.find("IMAGE", "InstanceNumber")) == len(images)
    status, failures = viewer.get("STUDY", StudyInstanceUID=images[0].StudyInstanceUID)
    assert status.Status == 0xB000
    assert sorted(failures.FailedSOPInstanceUIDList) == sorted(image.SOPInstanceUID for image in images[:2])
    assert [each.PixelData == pixels[each.SOPInstanceUID] for each in viewer.stored] == [True] * 38
    assert node.files("incoming") == []
