import pytest


@pytest.mark.slow
def test_bench_lists_each_step_and_their_total(cadnode, small_phantom):
    lines = cadnode("bench", small_phantom.path, "--backend", "cpu").stdout.splitlines()
    first_ms = {words[0]: float(words[1]) for words in map(str.split, lines[3:])}
    assert list(first_ms) == ["lungs", "resample", "dots", "pleura", "classify", "measure", "total"]
    assert first_ms.pop("total") == pytest.approx(sum(first_ms.values()), abs=0.5)


def test_bench_needs_a_scan(cadnode, tmp_path):
    assert "name a scan" in cadnode("bench", status=2).stderr
    assert "holds no DICOM series" in cadnode("bench", tmp_path, status=1).stderr
