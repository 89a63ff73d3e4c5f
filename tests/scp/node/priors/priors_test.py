"""Which earlier study a result is compared with, and what it says when there is none."""

import fcntl
import json
import os
import signal
import time

import pytest
from pydicom.uid import KeyObjectSelectionDocumentStorage, generate_uid

from support.archive import FIND, GET, MOVE, Archive
from support.node import as_new_series, read_series
from support.orthanc import running_orthanc
from support.phantoms import write_phantom
from support.ports import LOOPBACK

NONE_FOUND = "no earlier chest CT of the patient was found"


@pytest.fixture
def pacs():
    archive = Archive().start()
    yield archive
    archive.stop()


@pytest.fixture(scope="module")
def nodule_phantom(cadnode, tmp_path_factory):
    """About the least in which a nodule is found."""
    options = ("--scale", 0.35, "--matrix", 64, "--slice-mm", 5, "--nodule=-27,-8,16,14")
    return write_phantom(cadnode, tmp_path_factory.mktemp("phantom"), *options)


@pytest.fixture
def scan(nodule_phantom):
    """A function that gives a new study of one patient, in a year."""
    patient = {"PatientID": "P-4711", "IssuerOfPatientID": "CLINIC", "PatientBirthDate": "19500101"}
    return lambda year, phantom=nodule_phantom, **changes: as_new_series(
        read_series(phantom),
        **patient | {"StudyInstanceUID": generate_uid(), "StudyDate": f"{year}0301"} | changes,
    )


def comparison(node, study):
    with node.database() as database:
        (document,) = database.execute(
            "SELECT document FROM findings JOIN standing_jobs j ON j.id = job JOIN studies s ON s.id = j.study"
            " WHERE uid = ?",
            [study[0].StudyInstanceUID],
        ).fetchone()
    return json.loads(document)["comparison"]


def outcome(node, study):
    """The UID of the prior, or the reason for none."""
    found = comparison(node, study)
    return found["prior_study_uid"] if found["compared"] else found["reason"]


def texts(report):
    return " ".join(element.value for element in report.iterall() if element.keyword == "TextValue")


def tracking_uids(pacs, study):
    (report,) = (each for each in pacs.reports if each.StudyInstanceUID == study[0].StudyInstanceUID)
    items = (item for element in report.iterall() if element.keyword == "ContentSequence" for item in element.value)
    uids = {
        item.UID
        for item in items
        if item.ValueType == "UIDREF" and item.ConceptNameCodeSequence[0].CodeValue == "112040"
    }
    assert uids
    return uids


def analyse(node, *studies):
    for study in studies:
        node.send(study)
    return node.settle()


@pytest.mark.parametrize(("service", "is_source"), [(GET, False), (MOVE, False), (MOVE, True)])
def test_the_last_chest_ct_is_fetched_and_causes_no_results(node, pacs, scan, service, is_source):
    pacs.stop()
    pacs.start([FIND, service]).node_port = node.port
    if is_source:
        node.settings["sources"].append({"ae_title": "PACS", "host": LOOPBACK})
    prior, current = scan(2024), scan(2026)
    pacs.held = scan(2023) + prior + scan(2025, StudyDescription="CT head") + scan(2026) + current + scan(2027)
    status = analyse(node.start(), current)
    assert outcome(node, current) == prior[0].StudyInstanceUID
    assert pacs.retrievals == [prior[0].SeriesInstanceUID]
    assert {each.StudyInstanceUID for each in pacs.stored} == {current[0].StudyInstanceUID}
    assert [series["state"] for series in status] == ["analysed", "prior"]
    assert [line["study"] for line in node.audit("fetched")] == [prior[0].StudyInstanceUID]
    if not is_source:
        assert node.rejection(calling="PACS") == (1, 3), "it may store only while a prior is wanted"


def test_a_fetched_prior_that_is_then_sent_gets_its_results_with_the_same_tracking(node, pacs, scan):
    pacs.held, current = scan(2025), scan(2026)
    analyse(node.start(), current)
    note = {"Modality": "KO", "SOPClassUID": KeyObjectSelectionDocumentStorage}
    analyse(node, scan(2025, StudyInstanceUID=pacs.held[0].StudyInstanceUID, **note)[:1])
    assert len(pacs.reports) == 1, "a note on the prior is not the prior"
    analyse(node, pacs.held)
    assert tracking_uids(pacs, pacs.held) == tracking_uids(pacs, current)


@pytest.mark.slow
def test_another_patient_is_never_fetched_or_compared(node, pacs, scan):
    others = [{"PatientID": "P-47110"}, {"IssuerOfPatientID": "THERE"}, {"PatientBirthDate": "19500102"}]
    pacs.held = [image for changes in others for image in scan(2025, **changes)]
    current = scan(2026)
    analyse(node.start(), scan(2024, IssuerOfPatientID="THERE"))
    pacs.retrievals.clear()
    analyse(node, current)
    assert (outcome(node, current), pacs.retrievals) == (NONE_FOUND, [])


def test_images_of_another_patient_than_was_listed_are_refused(node, pacs, scan):
    pacs.held, current = scan(2025), scan(2026)
    pacs.held[5].PatientID = "SOMEBODY-ELSE"
    analyse(node.start(), current)
    assert outcome(node, current) == "the archive sent images of another patient"
    assert not any(b"SOMEBODY-ELSE" in path.read_bytes() for path in node.files("."))


@pytest.mark.parametrize(("patient", "reason"), [("", "no patient ID"), ("P-47*", "wildcard")])
def test_an_id_that_would_match_others_is_not_asked_for(node, pacs, scan, patient, reason):
    pacs.held, current = scan(2025, PatientID=patient), scan(2026, PatientID=patient)
    analyse(node.start(), current)
    assert reason in outcome(node, current)
    assert pacs.queries == []


@pytest.mark.slow
def test_studies_that_come_together_are_compared_in_date_order_without_an_archive(node, pacs, scan):
    pacs.stop()
    pacs.start(services=())
    studies = [scan(2024), scan(2025), scan(2026)]
    node.start(quiet_seconds=3600).send(studies[2] + studies[0] + studies[1])
    node.reload(quiet_seconds=0, keep_days=0)
    node.settle()
    assert "no archive takes its queries" in outcome(node, studies[0])
    assert [outcome(node, each) for each in studies[1:]] == [each[0].StudyInstanceUID for each in studies[:2]]
    assert tracking_uids(pacs, studies[0]) == tracking_uids(pacs, studies[2])


@pytest.mark.parametrize(("stalled", "reason"), [("answering", "could not be asked"), ("sending", "did not")])
def test_a_slow_archive_delays_the_result_by_a_bounded_time_and_the_report_says_so(node, pacs, scan, stalled, reason):
    node.settings["priors"] = {"answer_seconds": 0.3} if stalled == "answering" else {"wait_seconds": 1}
    pacs.held, current = scan(2025), scan(2026)
    getattr(pacs, stalled).clear()
    node.start().send(current)
    began = time.monotonic()
    node.settle()
    assert time.monotonic() - began < 30
    assert reason in outcome(node, current)
    (report,) = pacs.reports
    assert outcome(node, current) in texts(report)


@pytest.mark.parametrize("stalled", ["answering", "sending"])
def test_a_kill_during_the_search_loses_nothing(node, pacs, scan, stalled):
    pacs.held, current = scan(2025), scan(2026)
    getattr(pacs, stalled).clear()
    node.start().send(current)
    node.wait_for(
        lambda: pacs.queries if stalled == "answering" else len(node.files("images")) >= len(current) * 7 // 4
    )
    assert node.status()[0]["state"] == "waiting"
    node.kill()
    pacs.resume()
    status = node.start().settle()
    assert outcome(node, current) == pacs.held[0].StudyInstanceUID
    assert (status[1]["instances"], len(status[1]["jobs"]), len(pacs.reports)) == (len(current), 1, 1)


@pytest.mark.slow
def test_a_job_whose_worker_dies_twice_over_its_prior_goes_without_it(node, pacs, scan):
    current = scan(2026)
    analyse(node.start(), scan(2025))
    with node.files("images")[len(current) // 2].open() as image:
        for deaths in (1, 2):
            # A lease holds up whoever opens the file, and tells of it by a signal: let that be a harmless one.
            fcntl.fcntl(image, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(image, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            if deaths == 1:
                node.send(current)
            node.wait_for(lambda: fcntl.fcntl(image, fcntl.F_GETLEASE) != fcntl.F_WRLCK)
            os.kill(*node.workers(), signal.SIGKILL)
            node.wait_for(lambda deaths=deaths: f"try {deaths} of" in node.log)
            fcntl.fcntl(image, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    assert {series["state"] for series in node.settle()} == {"analysed"}
    assert outcome(node, current) == "the analysis broke down with it"


@pytest.mark.slow
def test_a_scan_of_the_heart_does_not_hide_the_chest_ct_before_it(node, pacs, scan, cadnode, tmp_path):
    larger = write_phantom(cadnode, tmp_path / "phantom", "--scale", 0.6, "--matrix", 64, "--slice-mm", 5)
    chest, heart, current = (scan(year, larger) for year in (2024, 2025, 2026))
    pacs.held = chest + heart[len(heart) // 2 :]
    status = analyse(node.start(), current)
    assert [series["jobs"][0]["status"] for series in status] == ["analysed"] * 3
    assert outcome(node, current) == chest[0].StudyInstanceUID


@pytest.mark.slow
def test_the_numbers_of_a_scan_that_is_passed_over_are_not_given_again(node, scan, clear_phantom, small_phantom):
    chest, heart, current = scan(2024, clear_phantom), scan(2025, small_phantom), scan(2026, small_phantom)
    node.start()
    for study in (chest, heart[len(heart) // 2 :], current):
        analyse(node, study)
    assert outcome(node, current) == chest[0].StudyInstanceUID
    numbers = [track["number"] for study in (heart, current) for track in comparison(node, study)["tracks"]]
    assert numbers == [1, 2, 3, 4]


@pytest.mark.slow
@pytest.mark.parametrize("older", [True, False], ids=["an older one", "no other"])
def test_a_prior_that_cannot_be_compared_gives_way_to_the_one_before_it(node, pacs, scan, older):
    first, current = scan(2024), scan(2026)
    analyse(node.start(), scan(2025))
    for path in node.files("images"):
        path.write_bytes(path.read_bytes()[:-100])
    pacs.held = first if older else []
    analyse(node, current)
    assert (first[0].StudyInstanceUID if older else "could not be read") in outcome(node, current)
    assert len(pacs.reports) == 2


@pytest.mark.slow
@pytest.mark.parametrize("kept", [slice(1), slice(None, None, 2)], ids=["one image", "10 mm slices"])
def test_a_prior_that_cannot_be_analysed_is_not_said_to_be_missing(node, pacs, scan, kept):
    pacs.held, current = scan(2025)[kept], scan(2026)
    analyse(node.start(), current)
    assert outcome(node, current) == "the patient's earlier CT could not be analysed"


@pytest.mark.parametrize("listed", [False, True])
def test_with_one_archive_down_the_result_says_what_came_of_the_other(node, pacs, scan, listed):
    node.settings["destinations"].append(Archive().entry(ae_title="DOWN"))
    pacs.stop()
    pacs.start([FIND])
    pacs.held, current = scan(2025) if listed else [], scan(2026)
    node.start().send(current)
    node.settle(sending_too=False)
    assert ("did not send" if listed else "none was found, but not every archive") in outcome(node, current)


@pytest.mark.parametrize("named", [False, True])
def test_a_destination_that_the_rules_leave_out_is_asked_only_if_named_as_an_archive(node, pacs, scan, named):
    node.settings["rules"] = [{"name": "private", "destinations": []}]
    node.settings["priors"] = {"archives": [pacs.entry()] if named else []}
    current = scan(2026)
    analyse(node.start(), current)
    assert len(pacs.queries) == named
    assert outcome(node, current) == (NONE_FOUND if named else "the node holds none, and asks no archive")


def test_a_nodule_keeps_its_tracking_over_deletion_and_a_year_that_the_node_missed(node, pacs, scan):
    first, missed, last = scan(2024), scan(2025), scan(2026)
    node.start(keep_days=0)
    for study, held in ((first, []), (last, first + missed)):
        pacs.held = held
        analyse(node, study)
        node.wait_for(lambda: not node.files("images") and not node.files("results"))
    assert outcome(node, last) == missed[0].StudyInstanceUID
    assert tracking_uids(pacs, first) == tracking_uids(pacs, last)
    assert len(pacs.reports) == 2
    node.stop()
    kept = b"".join(path.read_bytes() for path in node.files("."))
    assert [text for text in (b"P-4711", b"CLINIC", b"19500101", b"prior_picture") if text in kept] == []


@pytest.mark.slow
def test_without_comparing_nothing_is_asked_and_no_findings_are_kept(node, pacs, scan):
    node.settings["priors"] = {"compare": False}
    analyse(node.start(keep_days=0), scan(2026))
    node.wait_for(lambda: not node.files("images"))
    with node.database() as database:
        assert (pacs.queries, database.execute("SELECT * FROM findings").fetchall()) == ([], [])


@pytest.mark.slow
@pytest.mark.parametrize("allowed", ["Get", "Move"])
def test_a_prior_is_fetched_from_orthanc(node, scan, tmp_path, allowed):
    prior, current = scan(2025), scan(2026)
    with running_orthanc(tmp_path, ["CADNODE"], node.port, allowed=["Find", allowed]) as orthanc:
        for image in prior:
            image.save_as(tmp_path / "image.dcm")
            orthanc.post("/instances", (tmp_path / "image.dcm").read_bytes())
        node.settings["priors"] = {"archives": [{"ae_title": orthanc.ae_title, "host": LOOPBACK, "port": orthanc.port}]}
        analyse(node.start(), current)
    assert outcome(node, current) == prior[0].StudyInstanceUID, node.log
