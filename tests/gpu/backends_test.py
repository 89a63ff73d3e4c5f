"""The whole analysis on CUDA against the CPU."""

import json
import math

import pytest


def analyse(cadnode, scan, out, *options):
    cadnode("analyse", scan.path, "--out", out, *options)
    (result,) = json.loads((out / "findings.json").read_text())["results"]
    return result


@pytest.fixture(scope="module")
def gpu(cadnode, small_phantom, tmp_path_factory):
    done = cadnode("analyse", small_phantom.path, "--out", tmp_path_factory.mktemp("gpu"))
    if "Back end: cuda" not in done.stdout:
        pytest.skip(done.stdout.splitlines()[0])


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("memory_mb", [0, 150])
@pytest.mark.parametrize("name", ["phantom", "real_scan"])
def test_cuda_finds_the_nodules_that_the_cpu_finds(cadnode, request, tmp_path, name, memory_mb):
    scan = request.getfixturevalue(name)
    config = tmp_path / "cadnode.conf"
    config.write_text(f'analysis = {{ backend = "cuda"; device_memory_mb = {memory_mb}; }};')
    cpu = analyse(cadnode, scan, tmp_path / "cpu", "--backend", "cpu")
    cuda = analyse(cadnode, scan, tmp_path / "cuda", "--config", config)
    assert cuda["backend"] == "cuda"
    assert len(cuda["nodules"]) == len(cpu["nodules"]) >= len(scan.nodules)
    for expected in cpu["nodules"]:
        (same,) = (found for found in cuda["nodules"] if math.dist(found["centre_mm"], expected["centre_mm"]) < 0.1)
        assert same["probability"] == pytest.approx(expected["probability"], abs=0.01)
        assert same["volume_mm3"] == pytest.approx(expected["volume_mm3"], rel=0.01)


def test_asking_for_cuda_where_no_gpu_is_visible_fails_with_the_cause(cadnode, small_phantom, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    refusal = cadnode("analyse", small_phantom.path, "--backend", "cuda", "--out", tmp_path, status=1).stderr
    assert any(cause in refusal for cause in ("CUDA module", "no NVIDIA driver", "no GPU"))
    assert not list(tmp_path.iterdir())
