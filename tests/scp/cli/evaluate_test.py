"""`cadnode evaluate` on files of marks."""

import csv
import json

import numpy as np
import pytest
from PIL import Image

RATES = [0.125, 0.25, 0.5, 1, 2, 4, 8]
PLACE = ["seriesuid", "coordX", "coordY", "coordZ"]


def write_table(path, columns, rows):
    """A row is a name, an x coordinate, and the cells of `columns`."""
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([PLACE + columns] + [[name, x, 0, 0, *rest] for name, x, *rest in rows])
    return path


def read_table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def marks(tmp_path):
    return lambda name, *rows: write_table(tmp_path / name, ["probability"], rows)


@pytest.fixture
def nodules(tmp_path):
    rows = [
        ("a", 0, 5, "P1", "a_0.mha", 5),
        ("a", 20, 12, "P1", "a_1.mha", 1),
        ("b", 0, 8, "P2", "b_0.mha", 5),
        ("c", 0, 8, "P3", "c_0.mha", 5),
    ]
    return write_table(tmp_path / "nodules.csv", ["diameter_mm", "patient", "cube", "texture"], rows)


@pytest.fixture
def evaluate(cadnode, tmp_path):
    """Runs the command, and returns the detectors of scores.json."""

    def run(*arguments):
        cadnode("evaluate", *arguments, "--out", tmp_path / "out")
        return json.loads((tmp_path / "out" / "scores.json").read_text())["detectors"]

    return run


def sensitivities(score):
    return [point["sensitivity"] for point in score["froc"]]


def test_the_scans_that_count_are_those_marked_unless_they_are_listed(cadnode, evaluate, marks, nodules, tmp_path):
    arguments = ["--nodules", nodules, "--candidates", marks("m.csv", ("a", 0, 0.9), ("a", 50, 0.8), ("a", 20, 0.7))]
    (named,) = evaluate(*arguments)
    assert sensitivities(named["luna16"]) == [0.5] * 3 + [1] * 4
    assert "do not count, because no mark names them: 2" in cadnode("evaluate", *arguments).stdout

    (tmp_path / "scans.csv").write_text("a\nb\nc\nclear\n")
    (listed,) = evaluate(*arguments, "--scans", tmp_path / "scans.csv")
    assert sensitivities(listed["luna16"]) == [0.25] + [0.5] * 6
    assert "No mark at all in 3 of 4 scans" in cadnode("evaluate", *arguments, "--scans", tmp_path / "scans.csv").stdout


def test_the_listings_put_the_worst_first_and_keep_a_label_as_text(evaluate, marks, nodules, tmp_path):
    found = marks("m.csv", ("a", 0, 0.9), ("a", 50, 0.6), ("b", 60, 0.8), ("a", 70, 0.5), ("b", 0, 0.4))
    (scores,) = evaluate("--nodules", nodules, "--candidates", f"+C=1={found}")

    outcomes = read_table(tmp_path / "out" / "nodule-outcomes.csv")
    assert [(row["cube"], row["outcome"], row["false_positives_per_scan"]) for row in outcomes] == [
        ("a_1", "unmarked", ""),
        ("b_0", "below threshold", "1.5"),
        ("a_0", "found", "0"),
    ]
    false_marks = read_table(tmp_path / "out" / "false-marks.csv")
    assert [(row["detector"], float(row["coordX"])) for row in false_marks] == [("'+C=1", x) for x in (60, 50, 70)]
    groups = {group["range"]: (group["found"], group["nodules"]) for group in scores["luna16"]["subgroups"]}
    assert groups == {
        "under 6 mm": (1, 1),
        "6 to 10 mm": (0, 1),
        "10 to 20 mm": (0, 1),
        "ground glass": (0, 1),
        "solid": (1, 2),
    }


def test_a_mark_in_a_crop_counts_only_for_that_crops_nodule(evaluate, marks, nodules):
    whole = marks("whole.csv", ("clear", 0, 0.6))
    crops = marks("crops.csv", ("a_0", 0, 0.9), ("a_0", 20, 0.9), ("b_0", 0, 0.5), ("b_0", 30, 0.99))
    (scores,) = evaluate("--nodules", nodules, "--candidates", whole, "--crop-candidates", crops)
    assert "luna16" not in scores
    assert sensitivities(scores["pooled"]) == [0.25] * 3 + [0.5] * 4


def test_the_pooled_interval_resamples_patients_and_not_nodules(evaluate, marks, tmp_path):
    rows = [(f"s{i}", 0, 8, f"P{i % 2}") for i in range(40)]
    table = write_table(tmp_path / "two-patients.csv", ["diameter_mm", "patient"], rows)
    found = marks("m.csv", *[(f"s{i}", 0, 0.9) for i in range(0, 40, 2)])
    (scores,) = evaluate("--nodules", table, "--candidates", found, "--pooled")
    assert (scores["pooled"]["score"], scores["pooled"]["interval"]) == (0.5, [0, 1])


def test_each_detector_gets_a_curve_of_its_own_colour(evaluate, marks, nodules, tmp_path):
    good, poor = marks("good.csv", ("a", 0, 0.9), ("a", 20, 0.9)), marks("poor.csv", ("a", 0, 0.9))
    scores = evaluate("--nodules", nodules, "--candidates", good, "--candidates", f"Older & poorer={poor}")
    assert [(each["label"], each["luna16"]["score"]) for each in scores] == [("good", 1), ("Older & poorer", 0.5)]

    pixels = np.asarray(Image.open(tmp_path / "out" / "froc.png").convert("RGB")).astype(int)
    redness = pixels[: len(pixels) * 3 // 4, :, 0] - pixels[: len(pixels) * 3 // 4, :, 2]
    assert np.nonzero(redness < -150)[0].max() < np.nonzero(redness > 150)[0].min()


def random_case(generator, tmp_path, scans):
    """Coarse probabilities make many ties, and some scans have over 100 marks."""
    truth = [(f"s{scan}", 30 * i, 10) for scan in range(scans) for i in range(generator.integers(4))]
    found = [
        (f"s{scan}", x, round(generator.beta(1 + 3 * (x < 70), 4), 2))
        for scan in range(scans)
        for x in generator.uniform(0, 2000, generator.integers(1, 160))
    ]
    write_table(tmp_path / "truth.csv", ["diameter_mm"], truth)
    write_table(tmp_path / "found.csv", ["probability"], found)
    return truth, found


def reference_sensitivities(truth, found, scans):
    kept = []
    for name in {mark[0] for mark in found}:
        own = sorted((mark for mark in found if mark[0] == name), key=lambda mark: -mark[2])
        kept += [mark for mark in own if len(own) <= 100 or mark[2] > own[100][2]]
    on = np.array([[m[0] == n[0] and abs(m[1] - n[1]) < n[2] / 2 for m in kept] for n in truth])
    probabilities = np.array([mark[2] for mark in kept])
    hits, false = np.where(on, probabilities, -1).max(axis=1), probabilities[~on.any(axis=0)]
    levels = [np.inf, *np.unique(probabilities)[::-1]]
    return np.interp(RATES, [(false >= p).sum() / scans for p in levels], [(hits >= p).mean() for p in levels])


@pytest.mark.parametrize("seed", range(3))
def test_random_marks_score_as_the_definition_says_in_any_order(evaluate, marks, tmp_path, seed):
    truth, found = random_case(np.random.default_rng(seed), tmp_path, scans=30)
    backwards = marks("backwards.csv", *found[::-1])
    first, second = evaluate(
        "--nodules", tmp_path / "truth.csv", "--candidates", tmp_path / "found.csv", "--candidates", backwards
    )
    assert sensitivities(first["luna16"]) == pytest.approx(reference_sensitivities(truth, found, 30))
    assert first["luna16"] == second["luna16"]
    low, high = first["luna16"]["interval"]
    assert low < first["luna16"]["score"] < high


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--candidates a.csv", 2, "--nodules"),
        ("--nodules nodules.csv", 2, "--candidates"),
        ("--nodules nodules.csv --candidates a.csv --model m", 2, "need scans or crops"),
        ("--nodules nodules.csv --candidates a.csv --candidates z.csv", 2, "a and z mark different scans"),
        ("--nodules nodules.csv --candidates x=a.csv --candidates x=a.csv", 2, 'labelled "x"'),
        ("--nodules nodules.csv --candidates a.csv --candidates x=a.csv --crop-candidates z.csv", 2, "whose crop"),
        ("--nodules nodules.csv --candidates a.csv --crop-candidates x=z.csv", 2, 'no detector is labelled "x"'),
        ("--nodules nodules.csv --candidates a.csv --crop-candidates z.csv", 1, 'name "z" and the like'),
        ("--nodules nodules.csv --candidates z.csv", 1, 'no nodule in the scans that count, such as "z"'),
        ("--nodules nodules.csv --candidates absent.csv", 1, "absent.csv"),
        ("--nodules a.csv --candidates a.csv", 1, 'a.csv has no column "diameter_mm"'),
    ],
)
def test_a_mistake_gets_a_message_and_no_score(cadnode, marks, nodules, arguments, status, message):
    marks("a.csv", ("a", 0, 0.5))
    marks("z.csv", ("z", 0, 0.5))
    done = cadnode("evaluate", *arguments.split(), status=status, cwd=nodules.parent)
    assert message in done.stderr
    assert not done.stdout


def test_deeplung_gets_its_known_score(evaluate, shared_data):
    tables = ["--nodules", shared_data / "nodules.csv", "--ignored", shared_data / "ignored.csv"]
    (scores,) = evaluate(*tables, "--candidates", shared_data / "deeplung.csv", "--pooled")
    assert scores["scans"] == 439
    assert round(scores["luna16"]["score"], 3) == 0.828
    assert scores["pooled"]["score"] == scores["luna16"]["score"]
