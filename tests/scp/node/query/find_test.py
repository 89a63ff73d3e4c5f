"""What viewers find, and who may."""

import copy

import pytest
from pydicom.uid import generate_uid

from support.archive import FIND, PATIENT_FIND, PATIENT_GET, STORAGE, Viewer, identifier
from support.node import Node, as_new_series, changed, read_series

pytestmark = pytest.mark.filterwarnings("ignore:Invalid value", "ignore:The value length")

COLUMNS = ("AccessionNumber", "PatientID", "PatientName", "StudyDate", "StudyTime", "SpecificCharacterSet")
STUDIES = [
    ("A1", "P1", "Doe^John^^", "20200131", "0830", "ISO_IR 100"),
    ("A2", "P1", "Doe^John", "20210615", "120000.5", "ISO_IR 100"),
    ("A3", "P10", "Müller^Jörg", "20220101", "235959", "ISO_IR 100"),
    ("A%", "P_", "O'Neil^[a]", "", "", "ISO_IR 192"),
    ("A[1]", "P*", "Wang^XiaoDong=王^小东", "20230505", "1000", "GB18030"),
    ("A6", "P6", "Yamada^Tarou=山田^太郎", "20240229", "1000", ["", "ISO 2022 IR 87"]),
]
ALL = [study[0] for study in STUDIES]


@pytest.fixture(scope="module")
def stocked(cadnode, tmp_path_factory, least_phantom):
    """The viewer of a node that is still receiving STUDIES, of one image each. Study N has the UID 1.2.N."""
    node = Node(cadnode, tmp_path_factory.mktemp("node"), [])
    viewer = Viewer(node)
    node.settings["viewers"] = [viewer.entry()]
    image = read_series(least_phantom)[0]
    node.start(quiet_seconds=3600).send(
        [
            as_new_series([copy.deepcopy(image)], StudyInstanceUID=f"1.2.{n}", **dict(zip(COLUMNS, row, strict=True)))[
                0
            ]
            for n, row in enumerate(STUDIES, 1)
        ]
    )
    yield viewer
    node.stop()


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, ALL),
        ({"PatientID": "*", "StudyDate": "*"}, ALL),
        ({"PatientID": "P1"}, ["A1", "A2"]),
        ({"PatientID": "p1"}, []),
        ({"PatientID": "P1?"}, ["A3"]),
        ({"PatientID": "*1*", "StudyDate": "20210101-"}, ["A2", "A3"]),
        ({"PatientID": "P_"}, ["A%"]),
        ({"PatientID": "' OR 1 --"}, []),
        ({"AccessionNumber": "A%"}, ["A%"]),
        ({"AccessionNumber": "A[1]"}, ["A[1]"]),
        ({"AccessionNumber": "A[*"}, ["A[1]"]),
        ({"PatientName": "DOE^JOHN"}, ["A1", "A2"]),
        ({"PatientName": "Doe"}, []),
        ({"PatientName": "o'neil^[a]"}, ["A%"]),
        ({"PatientName": "M?ller*"}, ["A3"]),
        ({"PatientName": "MÜLLER^*", "SpecificCharacterSet": "ISO_IR 192"}, ["A3"]),
        ({"PatientName": "müller^jörg", "SpecificCharacterSet": "ISO_IR 100"}, ["A3"]),
        ({"PatientName": "王*", "SpecificCharacterSet": "ISO_IR 192"}, ["A[1]"]),
        ({"PatientName": "Yamada^Tarou"}, ["A6"]),
        ({"StudyDate": "20210615"}, ["A2"]),
        ({"StudyDate": "20200131-20220101"}, ["A1", "A2", "A3"]),
        ({"StudyDate": "-20210614"}, ["A1"]),
        ({"StudyTime": "0830-1200"}, ["A1", "A2", "A[1]", "A6"]),
        ({"StudyTime": "120001-"}, ["A3"]),
        ({"StudyInstanceUID": ["1.2.1", "1.2.3", "1.2.99"]}, ["A1", "A3"]),
        ({"StudyInstanceUID": ["1.2.2", *(generate_uid() for _ in range(200))]}, ["A2"]),
        ({"StudyInstanceUID": "1.2.*"}, []),
        ({"ModalitiesInStudy": ["MR", "CT"], "PatientID": "P6"}, ["A6"]),
        ({"ModalitiesInStudy": "MR"}, []),
        ({"ModalitiesInStudy": "C?", "StudyTime": "120001-"}, ["A3"]),
    ],
)
def test_keys_match_as_the_standard_says(stocked, keys, expected):
    assert stocked.find("STUDY", "AccessionNumber", **keys) == sorted(expected)


def test_names_come_back_in_the_character_set_of_their_study(stocked):
    assert stocked.find("STUDY", "PatientName") == sorted(study[2] for study in STUDIES)


def test_a_patient_is_found_once(stocked):
    assert stocked.find("PATIENT", "PatientID", PATIENT_FIND, PatientName="Doe*") == ["P1"]


@pytest.mark.parametrize(
    ("level", "keys", "comment"),
    [
        ("PATIENT", {}, "QueryRetrieveLevel must be STUDY"),
        ("STUDY", {"StudyDate": "2020-01-31"}, "StudyDate is not a date"),
        ("STUDY", {"PatientID": "P" * 5000}, "PatientID is longer"),
    ],
)
def test_a_bad_query_is_refused_with_its_cause(stocked, level, keys, comment):
    status, matches = stocked.ask(level, **keys)
    assert (status.Status, matches) == (0xA900, [])
    assert comment in status.ErrorComment


def test_an_unknown_key_is_left_out_with_a_warning(stocked):
    (status, match), _ = stocked.connect().send_c_find(identifier("STUDY", PatientID="P6", PatientWeight=""), FIND)
    assert (status.Status, "PatientWeight" in match, match.RetrieveAETitle) == (0xFF01, False, "CADNODE")


def test_a_wildcard_retrieves_only_the_patient_who_has_it_as_an_id(stocked):
    stocked.get("PATIENT", PATIENT_GET, PatientID="P*")
    assert [each.AccessionNumber for each in stocked.stored] == ["A[1]"]


def test_a_query_is_audited_without_its_values(stocked):
    stocked.find("STUDY", "AccessionNumber", PatientID="P10", PatientName="M*")
    line = stocked.node.audit("queried")[-1]
    assert (line["ae_title"], line["keys"], line["studies"]) == ("WS1", ["PatientID", "PatientName"], ["1.2.3"])
    assert "P10" not in str(line)


def test_only_viewers_may_ask_and_they_may_not_store(stocked):
    node = stocked.node
    assert node.rejection(calling="WS2") == node.rejection(calling="WS1", address="127.0.0.2") == (1, 3)
    assert not node.connect([FIND], calling="CT1").accepted_contexts
    assert not node.connect([STORAGE[0]], calling="WS1").accepted_contexts


def test_results_are_offered_beside_their_source_until_they_are_replaced(node, pacs, viewer, scout):
    study = {"StudyInstanceUID": scout[0].StudyInstanceUID}
    node.start().send(scout)
    node.settle()
    first = list(pacs.stored)
    assert viewer.find("IMAGE", "SOPInstanceUID", **study) == sorted([scout[0].SOPInstanceUID, *pacs.uids])
    _, (match,) = viewer.ask("STUDY", ModalitiesInStudy="", NumberOfStudyRelatedInstances="")
    assert (match.ModalitiesInStudy, match.NumberOfStudyRelatedInstances) == (["CT", "OT", "SR"], 3)

    node.send(first)  # The PACS forwards them.
    node.send(changed(scout, PatientID="CORRECTED"))
    node.settle()
    standing = {each.SeriesInstanceUID for each in scout + pacs.stored[len(first) :]}
    assert viewer.find("SERIES", "SeriesInstanceUID", **study) == sorted(standing)
    assert viewer.find("STUDY", "PatientID", PatientID=first[0].PatientID) == []


def test_results_that_are_held_for_review_are_not_offered(node, viewer, scout):
    node.start().send(scout)
    node.settle()
    with node.database() as database:
        database.execute("UPDATE deliveries SET state = 'held'")
    assert viewer.find("SERIES", "Modality") == ["CT"]
    assert viewer.get("STUDY", StudyInstanceUID=scout[0].StudyInstanceUID)[0].NumberOfCompletedSuboperations == 1


def test_a_deleted_study_is_not_found(node, viewer, scout):
    node.start().send(scout)
    node.settle()
    assert len(viewer.find("STUDY", "PatientID")) == 1
    node.reload(keep_days=0)
    node.wait_for(lambda: not node.files("results"))
    assert viewer.find("STUDY", "PatientID") == []


def test_a_cancel_ends_a_query_and_a_late_one_is_ignored(node, viewer, scout):
    node.start(quiet_seconds=3600).send(scout)
    viewer.find("STUDY", "PatientID")
    with node.database() as database:
        database.execute(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 20000) INSERT INTO catalogue"
            " (study, instances, returned, patient_id, patient_name, accession_number, study_date,"
            " series_uid, texts, bytes) SELECT 1, 1, 0, '', '', '', '', i, '{}', '{}' FROM n"
        )
    association = viewer.connect()
    responses = association.send_c_find(identifier("SERIES", Modality=""), FIND, msg_id=7)
    next(responses)
    association.send_c_cancel(7, query_model=FIND)
    assert list(responses)[-1][0].Status == 0xFE00
    association.send_c_cancel(7, query_model=FIND)
    assert [status.Status for status, _ in association.send_c_find(identifier("STUDY", PatientID="none"), FIND)] == [0]
