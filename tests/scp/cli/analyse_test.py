import contextlib
import csv
import os
import pty
import shutil
import subprocess

import numpy as np
import pytest
from pydicom.uid import generate_uid

from support.phantoms import SMALL, write_phantom
from support.series import analyse, clone, read_series, store, stored, tag, write_series


@pytest.fixture
def run(cadnode, tmp_path):
    return lambda *arguments, **options: analyse(cadnode, tmp_path / "out", *arguments, **options)


def finds_all(result, scan):
    return all(any(truth.is_hit_by(found["centre_mm"]) for found in result["nodules"]) for truth in scan.nodules)


def without_lungs(images):
    for image in images:
        values = stored(image)
        values[10:-10, 10:-10] = 30
        store(image, values)
    return images


def test_a_series_gives_findings_candidates_and_dicom_results(run, small_phantom):
    done = run(small_phantom.path, "--backend", "cpu", "--only", "lung-nodules")
    result, source = done.result, read_series(small_phantom)[0]
    assert (result["analysis"], result["backend"], result["status"]) == ("lung-nodules", "cpu", "analysed")
    assert result["series_instance_uid"] == source.SeriesInstanceUID
    assert finds_all(result, small_phantom)
    assert result["seconds"]["total"] > result["seconds"]["read"] + result["seconds"]["write"] > 0
    marks = list(csv.DictReader((done.out / "candidates.csv").read_text().splitlines()))
    assert len(marks) >= len(result["nodules"])
    assert {mark["seriesuid"] for mark in marks} == {source.SeriesInstanceUID}
    assert {(one.Modality == "SR", one.StudyInstanceUID) for one in done.objects} == {
        (is_report, source.StudyInstanceUID) for is_report in (True, False)
    }
    assert done.stdout.startswith("Back end: cpu")
    assert done.out.stat().st_mode & 0o077 == 0
    assert done.stderr == ""


def test_a_folder_as_people_have_it(run, small_phantom, clear_phantom, tmp_path):
    disc = tmp_path / "Röntgen 肺"
    shutil.copytree(small_phantom.path, disc / "a" / "b")
    shutil.copytree(small_phantom.path, disc / "copy of b")
    write_series(tag(read_series(clear_phantom), PatientID="OTHER"), disc / os.fsdecode(b"caf\xe9"))
    (disc / "DICOMDIR").write_bytes(bytes(128) + b"DICM")
    (disc / "README.txt").write_text("Insert the disc.")
    (disc / "._scan.nii").write_bytes(bytes(200))
    (disc / "loop").symlink_to(disc)
    os.mkfifo(disc / "pipe")
    done = run(disc, disc / "a")
    assert [(result["status"], result["limits"]) for result in done.results] == [("analysed", [])] * 2
    assert finds_all(done.results[0], small_phantom)
    assert "README.txt is not a DICOM" in done.stderr
    assert "DICOMDIR" not in done.stderr


def test_volume_files_go_by_their_names_and_give_no_dicom(cadnode, run, tmp_path):
    (tmp_path / "in").mkdir()
    scan = write_phantom(cadnode, tmp_path / "in" / "case 1.mha", *SMALL)
    done = run(scan.path)
    assert done.result["series_instance_uid"] == "case 1"
    assert finds_all(done.result, scan)
    assert done.objects == []


def write_cube(path, hu):
    header = "NDims = 3\nDimSize = 40 40 40\nElementSpacing = 1 1 1\nElementType = MET_SHORT\nElementDataFile = LOCAL\n"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(header.encode() + hu.astype("<i2").tobytes())
    return path


def test_crops_are_searched_whole_and_their_masks_skipped(run, tmp_path):
    ball = np.linalg.norm(np.indices((40, 40, 40)) - 20, axis=0) < 5
    cubes = [write_cube(tmp_path / folder / "cube.mha", np.where(ball, 20, -850)) for folder in "ab"]
    done = run(*cubes, write_cube(tmp_path / "a" / "mask.mha", ball), "--crops")
    assert [result["series_instance_uid"] for result in done.results] == [*map(str, cubes), "mask"]
    assert [result["status"] for result in done.results] == ["analysed", "analysed", "skipped"]
    best = next(csv.DictReader((done.out / "candidates.csv").read_text().splitlines()))
    assert [float(best["coord" + axis]) for axis in "XYZ"] == pytest.approx([20] * 3, abs=2)


@pytest.mark.parametrize(
    ("options", "thick_status"), [pytest.param((), "analysed", marks=pytest.mark.slow), (("--best",), "skipped")]
)
def test_every_series_of_a_study_is_analysed_or_has_a_reason(run, small_phantom, tmp_path, options, thick_status):
    images = tag(read_series(small_phantom), SeriesInstanceUID="1.1")
    thick = clone(images[::2], SeriesInstanceUID="1.2", SliceThickness=4)
    scout = clone(images[:1], SeriesInstanceUID="1.3", ImageType=r"ORIGINAL\PRIMARY\LOCALIZER")
    head = without_lungs(clone(images, SeriesInstanceUID="1.0"))
    done = run(write_series(images + thick + scout + head, tmp_path / "in"), *options)
    results = {result["series_instance_uid"]: result for result in done.results}
    assert [results[uid]["status"] for uid in sorted(results)] == ["skipped", "analysed", thick_status, "skipped"]
    assert "localizer" in results["1.3"]["reason"]
    assert "no lungs" in results["1.0"]["reason"]
    assert sum(one.Modality == "SR" for one in done.objects) == 1 + (thick_status == "analysed")


def test_a_head_is_skipped_and_sends_nothing(run, small_phantom, tmp_path):
    names = dict.fromkeys(["BodyPartExamined", "SeriesDescription", "StudyDescription"], "HEAD")
    done = run(write_series(without_lungs(tag(read_series(small_phantom), **names)), tmp_path / "in"), status=1)
    assert "no lungs were found" in done.stderr
    assert (done.result["status"], done.objects) == ("skipped", [])


@pytest.mark.parametrize(
    ("tags", "status"), [({"SliceThickness": 7}, "skipped"), ({"RescaleType": "Z_EFF"}, "failed")], ids=str
)
def test_a_chest_that_is_not_analysed_gets_a_result_that_says_so(run, small_phantom, tmp_path, tags, status):
    done = run(write_series(tag(read_series(small_phantom), **tags), tmp_path / "in"), status=1)
    assert done.result["status"] == status
    assert done.result["reason"] in done.stderr
    assert len(done.objects) == 2
    assert all("NOT ANALYSED" in one.SeriesDescription for one in done.objects)


@pytest.mark.slow
def test_a_second_run_leaves_no_page_of_the_first(run, small_phantom, tmp_path):
    run(small_phantom.path)
    done = run(write_series(tag(read_series(small_phantom), RescaleType="Z_EFF"), tmp_path / "in"), status=1)
    assert len(done.objects) == 2


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Invalid value for VR UI")
def test_a_uid_is_never_a_path(run, small_phantom, tmp_path):
    images = tag(read_series(small_phantom), SeriesInstanceUID="x/../../escaped")
    assert run(write_series(images, tmp_path / "in")).objects
    assert {path.name for path in tmp_path.iterdir()} == {"in", "out"}


@pytest.mark.slow
def test_patients_who_share_uids_stay_apart(run, small_phantom, tmp_path):
    images = tag(read_series(small_phantom), StudyInstanceUID=generate_uid())
    done = run(write_series(images + clone(images, PatientID="OTHER"), tmp_path / "in"))
    assert sorted(one.PatientID for one in done.objects if one.Modality == "SR") == [images[0].PatientID, "OTHER"]


@pytest.mark.slow
def test_a_file_that_is_cut_short_is_named(run, small_phantom, tmp_path):
    folder = shutil.copytree(small_phantom.path, tmp_path / "in")
    os.truncate(folder / "CT0001.dcm", 5000)
    assert "CT0001.dcm is damaged or cut short" in run(folder, status=1).stderr


def test_nothing_to_analyse_is_status_1(run, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "letter.dcm").write_text("Dear colleague, " * 20)
    assert "nothing to analyse" in run(tmp_path / "empty", status=1).stderr
    assert "letter.dcm is not a DICOM" in run(tmp_path / "letter.dcm", status=1).stderr
    assert "No such file" in run(tmp_path / "absent", status=1).stderr


@pytest.mark.parametrize("option", ["--only", "--backend", "--config", "--model", "--frobnicate"])
def test_wrong_usage_is_status_2(run, small_phantom, option):
    message = run(small_phantom.path, option, "nonsense", status=2).stderr
    assert "nonsense" in message or option in message


def test_a_terminal_gets_a_progress_bar(cadnode, small_phantom, tmp_path):
    ours, theirs = pty.openpty()
    command = [cadnode, "analyse", small_phantom.path, "--out", tmp_path]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, env=os.environ | {"TERM": "xterm"}, check=True)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while part := terminal.read(4096):
            shown += part
    assert b"0%  1 of 1  read" in shown
    assert shown.endswith(b"\r\x1b[K")
