import json
from pathlib import Path

import pytest

# As a site stored it. Every later release must read it, so it is never made anew.
VERSION_1 = Path(__file__).with_name("lung-model-version-1.safetensors")


@pytest.mark.slow
def test_a_model_of_format_version_1_still_finds_nodules(cadnode, small_phantom, tmp_path):
    cadnode("analyse", small_phantom.path, "--model", VERSION_1, "--out", tmp_path)
    (result,) = json.loads((tmp_path / "findings.json").read_text())["results"]
    assert result["model"].startswith("voxel-svm")
    for nodule in small_phantom.nodules:
        assert any(nodule.is_hit_by(found["centre_mm"]) for found in result["nodules"])
