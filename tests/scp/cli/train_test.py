"""`cadnode train` on phantoms. A script that copies the shipped networks stands in for PyTorch's trainer."""

import csv
import json
import subprocess
import sys

import pytest

from support.phantoms import SMALL, write_phantom
from support.program import PROGRAM_PATH

pytestmark = pytest.mark.slow

COPYING_TRAINER = f"""#!{sys.executable}
import json, sys
from pathlib import Path

def split(path):
    data = Path(path).read_bytes()
    end = 8 + int.from_bytes(data[:8], "little")
    return json.loads(data[8:end]), data[end:]

if "--help" in sys.argv:
    sys.exit()
trainer, _, examples, out = map(Path, sys.argv[-4:])
assert (trainer / "__main__.py").is_file()
tile, _ = split(min(examples.iterdir()))
assert set(tile) == {{"__metadata__", "level0", "level1", "candidates", "nodules"}}
assert tile["nodules"]["shape"] == [3, 4]
header, data = split(trainer.parent / "models" / "lung-network.safetensors")
text = json.dumps(header | {{"__metadata__": tile["__metadata__"]}}).encode()
out.mkdir()
for name in ("without-0", "without-1", "all"):
    (out / f"{{name}}.safetensors").write_bytes(len(text).to_bytes(8, "little") + text + data)
"""


@pytest.fixture(scope="module")
def corpus(cadnode, tmp_path_factory):
    """Four chests and their nodules."""
    folder = tmp_path_factory.mktemp("corpus")
    (folder / "scans").mkdir()
    header, rows = "", []
    for seed in range(4):
        scan = write_phantom(cadnode, folder / "scans" / f"chest{seed}.mha", *SMALL, "--seed", seed, "--noise-hu", 60)
        header, *nodules = scan.table.splitlines(keepends=True)
        rows += nodules
    (folder / "nodules.csv").write_text(header + "".join(rows))
    return folder


@pytest.fixture
def trainer(tmp_path):
    path = tmp_path / "python"
    path.write_text(COPYING_TRAINER)
    path.chmod(0o755)
    return path


def train(cadnode, corpus, out, *options, table="nodules.csv", status=0):
    arguments = ("--nodules", corpus / table, "--folds", 2, "--out", out, *options)
    return cadnode("train", "lung-nodules", corpus / "scans", *arguments, status=status)


def nodules_found(cadnode, scan, model, out):
    cadnode("analyse", scan.path, "--model", model, "--out", out)
    (result,) = json.loads((out / "findings.json").read_text())["results"]
    hits = [any(true.is_hit_by(found["centre_mm"]) for found in result["nodules"]) for true in scan.nodules]
    return result["model"].split()[0], hits


def test_a_trained_voxel_classifier_finds_the_nodules_of_another_chest(cadnode, corpus, small_phantom, tmp_path):
    assert "12 of 12 nodules have a candidate" in train(cadnode, corpus, tmp_path).stdout
    model = tmp_path / "lung-voxel-svm.safetensors"
    assert nodules_found(cadnode, small_phantom, model, tmp_path / "out") == ("voxel-svm", [True] * 3)
    with (tmp_path / "voxel-svm-held-out.csv").open() as marks:
        assert {row["seriesuid"] for row in csv.DictReader(marks)} == {f"chest{seed}" for seed in range(4)}


def test_networks_are_fused_and_refused_for_another_corpus(cadnode, corpus, trainer, small_phantom, tmp_path):
    train(cadnode, corpus, tmp_path, "--python", trainer)
    model = tmp_path / "lung-network.safetensors"
    assert nodules_found(cadnode, small_phantom, model, tmp_path / "out") == ("network", [True] * 3)

    (corpus / "fewer.csv").write_text("".join((corpus / "nodules.csv").read_text().splitlines(keepends=True)[:-1]))
    refusal = train(cadnode, corpus, tmp_path, "--python", trainer, table="fewer.csv", status=2).stderr
    assert "trained on other scans, nodules or folds" in refusal


def test_networks_trained_elsewhere_are_used_without_a_python(cadnode, corpus, trainer, tmp_path):
    train(cadnode, corpus, tmp_path, "--export-only")
    assert not list(tmp_path.glob("*.safetensors"))
    folders = (PROGRAM_PATH.parent / "network-trainer", "--", tmp_path / "examples", tmp_path / "networks")
    subprocess.run([trainer, *folders], check=True)
    train(cadnode, corpus, tmp_path)
    assert (tmp_path / "lung-network.safetensors").is_file()


def test_a_python_that_fails_is_named_before_any_scan_is_exported(cadnode, corpus, tmp_path):
    assert "false, which needs PyTorch" in train(cadnode, corpus, tmp_path, "--python", "false", status=2).stderr
    assert not (tmp_path / "examples").exists()


def test_too_few_patients_for_the_folds_are_refused(cadnode, corpus, tmp_path):
    assert "5 folds need whole scans of 5 patients" in train(cadnode, corpus, tmp_path, "--folds", 5, status=1).stderr


def test_a_table_of_other_scans_is_refused(cadnode, corpus, tmp_path):
    (corpus / "others.csv").write_text((corpus / "nodules.csv").read_text().replace("chest", "other"))
    assert "names none of the scans" in train(cadnode, corpus, tmp_path, table="others.csv", status=1).stderr
