"""`cadnode analyse` on several studies of one patient."""

import pytest
from pydicom.uid import generate_uid

from support.series import analyse, clone, read_series, store, stored, write_series

STAYING, GOING, COMING = "-39,-11,23", "48,19,-21", "-45,20,0"


def nodules(*texts):
    return [word for text in texts for word in ("--nodule", text)]


def study(images, date, **values):
    uids = {"StudyInstanceUID": generate_uid(), "SeriesInstanceUID": generate_uid()}
    return clone(images, **{"PatientID": "P1", "PatientBirthDate": "19600101", "StudyDate": date} | uids | values)


def analyse_studies(cadnode, folder, studies, *options):
    for images in studies:
        write_series(images, folder / "in")
    return analyse(cadnode, folder / "out", folder / "in", *options)


def configured(folder, programme):
    (folder / "cadnode.conf").write_text(f'analysis = {{ programme = "{programme}"; }};')
    return "--config", folder / "cadnode.conf"


@pytest.fixture(scope="module")
def first(make_phantom):
    return read_series(make_phantom(*nodules(f"{STAYING},9", f"{GOING},9")))


@pytest.fixture(scope="module")
def years(cadnode, make_phantom, first, tmp_path_factory):
    """One nodule doubles in the first year and then rests, one goes in the first year, and one comes in the second."""
    second = read_series(make_phantom("--seed", 2, *nodules(f"{STAYING},11.34")))
    third = read_series(make_phantom("--seed", 3, *nodules(f"{STAYING},11.34", f"{COMING},9")))
    studies = [
        study(first, "20250101", StudyInstanceUID="1.3"),
        study(second, "20260101", StudyInstanceUID="1.1", ConvolutionKernel="OTHER"),
        study(third, "20270101", StudyInstanceUID="1.2", ConvolutionKernel="OTHER"),
    ]
    folder = tmp_path_factory.mktemp("years")
    return analyse_studies(cadnode, folder, studies, *configured(folder, "screening"))


def staying(result):
    return max(result["nodules"], key=lambda nodule: nodule["centre_mm"][2])


def test_each_study_is_compared_with_the_one_before_it_by_date(years):
    baseline, second, third = (result["comparison"] for result in years.results)
    assert baseline == {"compared": False}
    assert (second["prior_study_uid"], second["prior_date"], second["days"]) == ("1.3", "20250101", 365)
    assert third["prior_series_uid"] == years.results[1]["series_instance_uid"]
    assert (second["kernel_changed"], third["kernel_changed"], third["thickness_changed"]) == (True, False, False)
    assert "Compared with the scan of 2026-01-01, 365 days earlier." in years.stdout


def test_a_nodule_keeps_its_number_and_tracking_uid_over_the_years(years):
    first, second, third = (staying(result) for result in years.results)
    assert len({(nodule["number"], nodule["tracking_uid"]) for nodule in (first, second, third)}) == 1
    assert (second["change"], third["change"]) == ("grown", "stable")
    assert second["doubling_days"] == pytest.approx(365, rel=0.1)
    assert "doubling_days" not in third
    assert [(seen["days_before"], seen["volume_mm3"]) for seen in third["history"]] == [
        (730, first["volume_mm3"]),
        (365, second["volume_mm3"]),
    ]


def test_the_number_of_a_gone_nodule_is_not_used_again(years):
    (gone,) = years.results[1]["comparison"]["absent"]
    (new,) = (nodule for nodule in years.results[2]["nodules"] if nodule["change"] == "new")
    assert gone["change"] == "gone"
    assert {gone["number"], staying(years.results[0])["number"]} == {1, 2}
    assert new["number"] == 3


def test_growth_raises_the_category(years):
    assert [result["guidance"]["category"] for result in years.results] == ["4A", "4B", "4B"]


def test_another_chest_under_the_same_id_is_passed_over_for_an_older_study(cadnode, first, tmp_path):
    stranger = study(first, "20260101")
    for image in stranger:
        store(image, stored(image)[:, ::-1])
    studies = [study(first, "20250101"), stranger, study(first, "20270101")]
    baseline, wrong, last = analyse_studies(cadnode, tmp_path, studies).results
    assert "the scan of 2025-01-01 could not be registered" in wrong["comparison"]["reason"]
    assert min(nodule["number"] for nodule in wrong["nodules"]) == 3
    assert last["comparison"]["prior_date"] == "20250101"
    assert staying(last)["tracking_uid"] == staying(baseline)["tracking_uid"]


@pytest.mark.slow
def test_half_a_chest_gives_way_to_the_whole_one_before_it(cadnode, first, tmp_path):
    studies = [study(first, "20250101"), study(first[len(first) // 2 :], "20260101"), study(first, "20270101")]
    results = analyse_studies(cadnode, tmp_path, studies, "--only", "lung-nodules").results
    assert [result["status"] for result in results] == ["analysed"] * 3
    assert [nodule["change"] for nodule in results[2]["nodules"]] == ["stable"] * 2
    assert results[2]["comparison"]["prior_date"] == "20250101"


@pytest.mark.slow
def test_a_number_from_a_scan_that_gives_way_is_not_given_again(cadnode, first, clear_phantom, tmp_path):
    clear = read_series(clear_phantom)
    studies = [study(clear, "20250101"), study(first[len(first) // 2 :], "20260101"), study(first, "20270101")]
    _, half, whole = analyse_studies(cadnode, tmp_path, studies, "--only", "lung-nodules").results
    assert whole["comparison"]["prior_date"] == "20250101"
    assert [nodule["number"] for nodule in half["nodules"] + whole["nodules"]] == [1, 2, 3]


def test_a_namesake_from_another_issuer_is_no_prior(cadnode, first, tmp_path):
    studies = [study(first, "20250101", IssuerOfPatientID="NORTH"), study(first, "20260101")]
    assert analyse_studies(cadnode, tmp_path, studies).results[1]["comparison"] == {"compared": False}


def test_a_study_without_a_date_is_not_compared(cadnode, first, tmp_path):
    done = analyse_studies(cadnode, tmp_path, [study(first, ""), study(first, "20260101")])
    assert "No prior was compared, because the other study has no date." in done.stdout


@pytest.mark.parametrize(("born", "age", "advised"), [("19910102", "035Y", False), ("", "035Y", True)])
def test_the_age_comes_from_the_birth_date_or_else_the_header(cadnode, first, tmp_path, born, age, advised):
    studies = [study(first, "20260101", PatientBirthDate=born, PatientAge=age)]
    guidance = analyse_studies(cadnode, tmp_path, studies, *configured(tmp_path, "incidental")).result["guidance"]
    assert bool(guidance["next_step"]) == advised
