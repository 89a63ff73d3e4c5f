"""`cadnode evaluate` on scans and crops that it analyses itself."""

import json

import numpy as np
import pytest

SMALL = ["--scale", 0.45, "--pixel-mm", 1.2]


@pytest.fixture(scope="module")
def phantoms(cadnode, tmp_path_factory):
    """A folder with a DICOM and a MetaImage scan, and the lines of the table of their nodules."""
    folder = tmp_path_factory.mktemp("phantoms")
    dicom = cadnode("phantom", *SMALL, "--out", folder / "dicom").stdout.splitlines()
    volume = cadnode("phantom", *SMALL, "--out", folder / "chest.mha").stdout.splitlines()
    return folder, dicom + volume[1:]


def scores_in(folder):
    return json.loads((folder / "scores.json").read_text())["detectors"]


def test_scans_score_as_the_marks_that_they_leave(cadnode, phantoms, tmp_path):
    folder, lines = phantoms
    (tmp_path / "nodules.csv").write_text("\n".join(lines))
    common = ["evaluate", "--nodules", tmp_path / "nodules.csv", "--out"]
    cadnode(*common, tmp_path / "scans", folder, "--backend", "cpu")
    cadnode(*common, tmp_path / "file", "--candidates", f"cadnode={tmp_path / 'scans' / 'marks.csv'}")

    (analysed,), (read,) = scores_in(tmp_path / "scans"), scores_in(tmp_path / "file")
    assert (analysed["scans"], analysed["luna16"]["nodules"]) == (2, len(lines) - 1)
    assert analysed["luna16"]["score"] > 0.5
    assert analysed["luna16"] == read["luna16"]


def test_a_scan_that_is_broken_or_absent_stays_in_the_score(cadnode, phantoms, tmp_path):
    (tmp_path / "broken.mha").write_bytes((phantoms[0] / "chest.mha").read_bytes()[:5000])
    (tmp_path / "nodules.csv").write_text("seriesuid,coordX,coordY,coordZ,diameter_mm\nbroken,0,0,0,8\nabsent,0,0,0,8")
    common = ["evaluate", "--nodules", tmp_path / "nodules.csv", "--out", tmp_path, tmp_path / "broken.mha"]

    assert "broken was not analysed, because" in cadnode(*common, status=1).stderr
    assert [scores_in(tmp_path)[0]["luna16"][key] for key in ("nodules", "score")] == [1, 0]
    assert "absent is not under" in cadnode(*common, "--scans", tmp_path / "nodules.csv", status=1).stderr
    assert scores_in(tmp_path)[0]["luna16"]["nodules"] == 2


def test_only_the_crops_that_the_table_names_are_analysed(cadnode, tmp_path):
    crops = tmp_path / "crops"
    crops.mkdir()
    header = "NDims = 3\nDimSize = 40 40 40\nOffset = -20 -20 -20\nElementType = MET_SHORT\nElementDataFile = LOCAL\n"
    distance = np.linalg.norm(np.indices((40, 40, 40)) - 20, axis=0)
    ball = np.interp(distance, [4, 6], [30, -850]) + np.random.default_rng(0).normal(0, 20, distance.shape)
    (crops / "a_0.mha").write_bytes(header.encode() + ball.astype("<i2").tobytes())
    (crops / "a_mask.mha").write_text("not a volume")
    (tmp_path / "nodules.csv").write_text("seriesuid,coordX,coordY,coordZ,diameter_mm,cube\na,0,0,0,10,a_0.mha")
    (tmp_path / "whole.csv").write_text("seriesuid,coordX,coordY,coordZ,probability\nclear,0,0,0,0")

    tables = ["--nodules", tmp_path / "nodules.csv", "--candidates", tmp_path / "whole.csv"]
    cadnode("evaluate", *tables, "--crops", crops, "--out", tmp_path)
    assert scores_in(tmp_path)[0]["pooled"]["score"] == 1
    assert "a_0," in (tmp_path / "crop-marks.csv").read_text()


def test_two_files_of_one_name_are_refused(cadnode, tmp_path):
    for name in ("a.mha", "a.nii"):
        (tmp_path / name).touch()
    (tmp_path / "nodules.csv").write_text("seriesuid,coordX,coordY,coordZ,diameter_mm\na,0,0,0,8")
    done = cadnode("evaluate", "--nodules", tmp_path / "nodules.csv", tmp_path, status=1)
    assert "two scans are named a" in done.stderr
