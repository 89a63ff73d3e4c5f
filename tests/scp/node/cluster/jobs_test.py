"""Jobs that go through NATS give what they give in the node, and leave nothing behind."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy
import pytest
from pydicom.uid import generate_uid

from scp.node.derivations_test import CLASSES, pictures, sources_of, uids_of
from support.abdomen import abdomen
from support.cluster import thorough
from support.node import Node, Pacs, as_new_series, changed, read_series
from support.reconstructing import write_pictures
from support.rotations import C_ARM, UNSTATED, c_arm_profile, c_arm_views, read_volume, rotational_xa


def outcomes(node):
    return sorted((job["analysis"], job["headline"], job["tries"]) for each in node.settle() for job in each["jobs"])


def test_results_come_from_a_worker_which_keeps_nothing(server, node, worker, pacs, chest):
    server.start()
    gpu = worker("gpu1").start()
    node.settings["analysis"]["backend"] = "cuda"
    node.start().send(chest)
    assert outcomes(node) == [("lung-nodules", "3 nodules", 0)]
    assert [each.Modality for each in pacs.stored] == ["SR", "OT", "OT", "OT", "OT"]
    assert node.workers() == node.files("incoming") == []
    gpu.wait_for(lambda: not gpu.files())
    assert server.is_empty()
    gpu.stop()
    assert list((gpu.folder / "scratch").iterdir()) == []


@pytest.mark.slow
@pytest.mark.parametrize("zone", ["Asia/Kolkata", "America/St_Johns"])
def test_results_bear_the_listeners_time_and_not_the_workers(server, node, worker, pacs, least, zone):
    pacs.stop()
    pacs.start(CLASSES)
    server.start()
    gpu = worker("gpu1")
    gpu.prefix = ["env", "TZ=UTC"]
    gpu.start()
    node.start(["env", f"TZ={zone}"]).send([*least, *pictures(1), rotational_xa()])
    node.settle()
    assert {each.Modality for each in pacs.stored} == {"SR", "OT", "US", "CT"}
    for each in pacs.stored:
        stated = datetime.strptime(each.SeriesDate + each.SeriesTime, "%Y%m%d%H%M%S").replace(tzinfo=ZoneInfo(zone))
        assert abs(datetime.now(ZoneInfo(zone)) - stated) < timedelta(minutes=20), each.Modality


@pytest.mark.slow
def test_a_corrected_series_replaces_its_result_and_one_that_is_sent_again_does_not(server, node, worker, pacs, least):
    server.start()
    gpu = worker("gpu1").start()
    node.start().send(least)
    node.settle()
    least[8].PixelData = least[9].PixelData
    node.send(least)
    node.settle()
    node.send(changed(least, StationName="ROUTER"))
    node.settle()
    assert ["PredecessorDocumentsSequence" in report for report in pacs.reports] == [False, True]
    assert gpu.log.count("did job") == 3
    assert node.workers() == node.files("incoming") == []


@thorough
def test_a_study_without_a_series_to_analyse_is_answered_by_the_listener(server, node, worker, pacs, scout):
    server.start()
    gpu = worker("gpu1").start()
    node.start().send(scout)
    assert [each["state"] for each in node.settle()] == ["skipped"]
    assert "NOT ANALYSED" in pacs.reports[0].SeriesDescription
    assert "took job" not in gpu.log


def test_the_other_analyses_get_their_inputs_and_bring_their_series_back(server, node, worker, pacs, tmp_path):
    pacs.stop()
    pacs.start(CLASSES)
    gain = numpy.linspace(0.6, 1, C_ARM.columns)[None, None, :].repeat(C_ARM.rows, 1)
    write_pictures(tmp_path / "flat", numpy.round(50000 * gain).astype("u2"))
    (tmp_path / "flat" / "notes.txt").write_text("no picture")
    node.settings["scanners"] = [c_arm_profile("bench", flat="flat")]
    node.settings["rules"] = [{"when": {"modality": "XA"}, "profile": "bench"}]
    images = pictures(1, 2)
    server.start()
    worker("gpu1").start()
    node.start().send([*images, rotational_xa((c_arm_views() - numpy.log(gain))[:, :, ::-1], **UNSTATED)])
    assert [each["state"] for each in node.settle()] == ["analysed", "analysed"]
    assert sources_of(pacs) == uids_of(images)
    assert read_volume(each for each in pacs.stored if each.Modality == "CT").worst_region_hu() < 15


@thorough
def test_a_missing_flat_field_fails_the_job_at_once(server, node, worker, tmp_path):
    write_pictures(tmp_path / "flat", numpy.ones((1, C_ARM.rows, C_ARM.columns), "u2"))
    node.settings |= {"scanners": [c_arm_profile("bench", flat="flat/view0.tif")], "rules": [{"profile": "bench"}]}
    server.start()
    worker("gpu1").start()
    node.start()
    (tmp_path / "flat" / "view0.tif").unlink()
    node.send([rotational_xa(**UNSTATED)])
    (series,) = node.settle()
    assert (series["state"], series["jobs"][0]["tries"]) == ("failed", 0)
    assert series["reason"] == "the flat field: No such file or directory"


@thorough
def test_a_worker_measures_the_liver_and_compares_with_a_prior(server, node, worker, tiny_phantom):
    node.settings["rules"] = [{"when": {"description": "Liver"}, "add": "liver", "remove": "lung-nodules"}]
    server.start()
    worker("gpu1").start()
    node.start().send(abdomen().images(SeriesDescription="Liver"))
    for year in (2020, 2021):
        study = {"PatientID": "P-1", "StudyInstanceUID": generate_uid(), "StudyDate": f"{year}0301"}
        node.send(as_new_series(read_series(tiny_phantom), **study))
        jobs = [job for each in node.settle() for job in each["jobs"]]
    assert [(job["analysis"], job["status"]) for job in jobs] == [("liver", "analysed")] + [
        ("lung-nodules", "analysed")
    ] * 2
    assert node.log.count("compared with study") == 1


@thorough
def test_two_listeners_keep_all_of_their_shared_workers_busy(cadnode, server, node, worker, pacs, study, tmp_path):
    (tmp_path / "south").mkdir()
    other_pacs = Pacs().start()
    other = Node(cadnode, tmp_path / "south", [other_pacs.entry()])
    other.settings |= {key: node.settings[key] for key in ("cluster", "priors")}
    node.running.callback(other_pacs.stop)
    node.running.callback(other.stop)
    server.start()
    workers = [worker(name).start().stall() for name in ("gpu1", "gpu2", "gpu3")]
    ours, theirs = [study(), study()], study()
    node.start().send(ours[0] + ours[1])
    other.start().send(theirs)
    node.wait_for(lambda: all(each.files() for each in workers))
    for each in workers:
        each.resume()
    node.settle()
    other.settle()
    assert sorted(each.StudyInstanceUID for each in pacs.reports) == sorted(each[0].StudyInstanceUID for each in ours)
    assert [each.StudyInstanceUID for each in other_pacs.reports] == [theirs[0].StudyInstanceUID]
