"""The worklist, a study, its images and the destinations, through the API."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pydicom.uid import ComprehensiveSRStorage, RLELossless, SecondaryCaptureImageStorage, generate_uid
from pynetdicom.sop_class import Verification

from scp.node.formats_test import restore
from support.node import as_new_series, changed, read_series
from support.series import as_multi_frame, stored


def as_study(datasets, accession, **attributes):
    return as_new_series(datasets, StudyInstanceUID=generate_uid(), AccessionNumber=accession, **attributes)


def accessions(console, **query):
    return [study["accession_number"] for study in console.studies(**query)]


def test_the_worklist_is_ordered_by_suspicion_and_searched(node, console, chest, least_phantom, clear_phantom):
    node.start()
    node.send(as_study(read_series(least_phantom)[:1], "SCOUT", PatientName="O'Neil^100%", PatientID="p*1"))
    node.send(as_study(chest, "NODULES", SpecificCharacterSet="ISO_IR 100", PatientName="Müller^Jörg", PatientID="p21"))
    node.send(as_study(read_series(clear_phantom), "CLEAR", PatientName="Miller^Jo", PatientID="p31"))
    node.send(as_study(read_series(least_phantom)[:1], "MR", Modality="MR", SOPClassUID="1.2.840.10008.5.1.4.1.1.4"))
    node.settle()
    studies = console.log_in().studies()
    assert [(each["accession_number"], [result["outcome"] for result in each["results"]]) for each in studies] == [
        ("NODULES", ["findings"]),
        ("SCOUT", ["not-analysed"]),
        ("CLEAR", ["none"]),
        ("MR", []),
    ]
    assert (studies[0]["patient_name"], studies[0]["state"]) == ("Müller^Jörg", "delivered")
    assert accessions(console, order="newest", limit=2, offset=1) == ["CLEAR", "NODULES"]
    assert accessions(console, show="not-analysed") == ["SCOUT", "MR"]
    for search in ("MÜLLER", "muller, jorg", " Jörg Müller ", "P21", "odul", chest[0].StudyInstanceUID):
        assert accessions(console, search=search) == ["NODULES"], search
    for search in ("p*1", "o'neil", "%"):
        assert accessions(console, search=search) == ["SCOUT"], search
    assert accessions(console, search="p?1") == accessions(console, search="[m]") == []


def test_a_study_tells_its_story_and_outlines_lie_on_the_nodules(node, console, chest, tiny_phantom, least_phantom):
    scout = changed(read_series(least_phantom)[:1], StudyInstanceUID=chest[0].StudyInstanceUID)
    node.start().send(scout + chest)
    node.settle()
    study = console.log_in().study()
    assert [(each["state"], bool(each["reason"])) for each in study["series"]] == [("skipped", 1), ("analysed", 0)]
    assert (study["events"][0]["kind"], study["events"][-1]["kind"]) == ("receiving", "delivered")
    (result,) = study["results"]
    listing = f"studies/{study['id']}/series/{result['series_instance_uid']}/slices"
    stack = console.get(listing, job=result["job"])
    assert [each["number"] for each in stack["slices"]] == [image.InstanceNumber for image in reversed(chest)]
    marks = [mark for each in stack["slices"] for mark in each["marks"]]
    for nodule in tiny_phantom.nodules:
        (key,) = [finding["key"] for finding in result["findings"] if nodule.is_hit_by(finding["centre_mm"])]
        points = [point for mark in marks if mark["key"] == key for loop in mark["loops"] for point in loop]
        assert np.ptp(points, axis=0) == pytest.approx([nodule.diameter_mm] * 3, abs=3.5)
        assert nodule.is_hit_by(np.mean(points, axis=0))
    bare = console.get(listing, job=result["job"], outlines="none")["slices"]
    assert sorted(mark["key"] for each in bare for mark in each["marks"] if "loops" not in mark) == ["1", "2", "3"]
    for whole, each in zip(stack["slices"], bare, strict=True):
        path = f"instances/{each['instance']}/outlines"
        later = console.get(path, job=result["job"])["marks"] if "untraced" in each else []
        assert later == whole["marks"]
    console.get(path, 404, job=result["job"] + 1)
    assert [(line["user"], line["study"]) for line in node.audit("viewed")] == [("kim", chest[0].StudyInstanceUID)]


def top_slice(console):
    study = console.study()
    return console.get(f"studies/{study['id']}/series/{study['series'][0]['series_instance_uid']}/slices")["slices"][0]


def fetch_pixels(console, image, status=200):
    return console.request("GET", f"/api/instances/{image['instance']}/pixels?frame={image['frame']}", status=status)


@pytest.mark.parametrize("form", ["compressed", "multi-frame"])
def test_pixels_come_from_a_worker_whose_death_costs_nothing(node, console, least_phantom, form):
    images = read_series(least_phantom)[7:9]
    expected = np.maximum(stored(images[1]) + int(images[1].RescaleIntercept), -1024)
    if form == "compressed":
        images[1].compress(RLELossless)
    else:
        images = as_multi_frame(images)
    node.start(quiet_seconds=600).send(images)
    analysing = set(node.workers())
    image = top_slice(console.log_in())
    for _ in range(2):
        assert np.array_equal(np.frombuffer(fetch_pixels(console, image).body, "<i2"), expected.ravel())
        (decoding,) = set(node.workers()) - analysing
        os.kill(decoding, signal.SIGKILL)
        node.wait_for(lambda: set(node.workers()) == analysing)
    assert "no such slice" in fetch_pixels(console, image | {"frame": 9}, 422).json["error"]


def test_a_stuck_decoder_holds_up_neither_scanners_nor_the_worklist(node, console, least_phantom):
    first, second = read_series(least_phantom)[:2]
    node.start(quiet_seconds=600).send([first])
    analysing = set(node.workers())
    image = top_slice(console.log_in())
    fetch_pixels(console, image)
    (decoding,) = set(node.workers()) - analysing
    os.kill(decoding, signal.SIGSTOP)
    with ThreadPoolExecutor() as threads:
        stuck = threads.submit(fetch_pixels, console, image, 422)
        node.send([second])
        assert console.study()["series"][0]["instances"] == 2
        assert not stuck.done()
        node.stop()


def test_a_deleted_study_is_found_by_its_whole_accession_number_alone(node, console, scout):
    node.start(keep_days=0).send(changed(scout, AccessionNumber="ACC-1", PatientName="Gone"))
    node.settle()
    node.wait_for(lambda: not node.files("images"))
    assert console.log_in().studies() == console.studies(search="gone") == []
    study = console.study(search="ACC-1")
    assert (study["kept"], study["patient_name"], study["results"][0]["outcome"]) == (False, None, "not-analysed")


def test_a_destination_shows_its_queue_and_error_and_is_echoed_and_resent_to(node, console, pacs, scout):
    pacs.stop()
    node.start(retry_seconds=600).send(changed(scout, AccessionNumber="A1"))
    console.log_in()
    node.wait_for(lambda: console.get("destinations")["destinations"][0]["last_error"])
    (destination,) = console.get("destinations")["destinations"]
    assert [(entry["accession_number"], entry["state"]) for entry in destination["queue"]] == [("A1", "pending")]
    assert console.study()["state"] == "undelivered"
    assert f"PACS at 127.0.0.1:{pacs.port}" in console.post("destinations/echo", 502, destination="PACS")["error"]
    console.post("destinations/echo", 404, destination="127.0.0.1")

    pacs.start((ComprehensiveSRStorage, SecondaryCaptureImageStorage, Verification))
    assert console.post("destinations/echo", destination="PACS")["seconds"] > 0
    assert console.post("destinations/resend", destination="PACS") == {"deliveries": 1}
    node.settle()
    first = pacs.uids
    console.post(f"jobs/{console.result()['job']}/resend", destination="PACS")
    node.settle()
    assert pacs.uids == first * 2
    assert [line["user"] for line in node.audit("resent")] == ["kim"] * 2


def test_the_studies_of_a_spool_of_format_1_are_ranked_and_found(node, console):
    restore(node, "format-1")
    node.start(keep_days=36500).settle()
    result = console.log_in().result(search="a3")
    assert result["suspicion"] == pytest.approx(max(finding["diameter_mm"] for finding in result["findings"]))
    assert accessions(console)[0] == "A3"
