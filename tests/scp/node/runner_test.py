"""Workers that crash or hang."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.node import as_new_series, wait_for
from support.program import Program
from support.servers import listening_addresses


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


def freeze_worker(node):
    (worker,) = node.workers()
    os.kill(worker, signal.SIGSTOP)
    return worker


def wait_until_analysing(node):
    node.wait_for(lambda: [series["state"] for series in node.status()] == ["analysing"])


@pytest.mark.slow
def test_a_crash_costs_one_try_and_the_next_is_on_the_cpu(node, pacs, chest):
    node.settings["analysis"]["backend"] = "auto"
    worker = freeze_worker(node.start())
    node.send(chest)
    wait_until_analysing(node)
    os.kill(worker, signal.SIGKILL)
    ((job,),) = [series["jobs"] for series in node.settle()]
    assert (job["status"], job["tries"], job["backend"]) == ("analysed", 1, "cpu")
    assert "the worker died" in job["error"]
    assert len(pacs.reports) == 1


@pytest.mark.slow
def test_a_worker_that_hangs_is_ended(node, pacs, scout):
    node.settings["analysis"]["timeout_seconds"] = 4
    worker = freeze_worker(node.start())
    node.send(scout)
    ((job,),) = [series["jobs"] for series in node.settle()]
    assert "timeout_seconds" in job["error"]
    assert has_ended(worker)
    assert len(pacs.reports) == 1


def test_a_worker_that_died_while_idle_costs_no_try(node, scout):
    (worker,) = node.start().workers()
    os.kill(worker, signal.SIGKILL)
    node.wait_for(lambda: not node.workers())
    node.send(scout)
    assert node.settle()[0]["jobs"][0]["tries"] == 0


def test_three_failures_give_a_result_that_says_so_and_retry_replaces_it(node, pacs, chest, cadnode, tmp_path):
    shipped = cadnode.path.parent / "models" / "lung-network.safetensors"
    model = Path(shutil.copy(shipped, tmp_path))
    node.settings["analysis"]["model"] = model.name
    (worker,) = node.start().workers()
    model.unlink()
    os.kill(worker, signal.SIGKILL)
    node.send(chest)
    (series,) = node.settle()
    assert (series["state"], series["jobs"][0]["tries"]) == ("failed", 3)
    assert series["jobs"][0]["headline"].startswith("not analysed")

    node.run("retry")
    node.settle()
    assert len(pacs.reports) == 1, "the same failure is not sent twice"

    shutil.copy(shipped, model)
    node.run("retry")
    failed, analysed = node.settle()[0]["jobs"]
    assert (analysed["status"], analysed["replaces_uid"]) == ("analysed", failed["findings_uid"])
    assert len(pacs.reports) == 2


@pytest.mark.slow
def test_rerun_replaces_a_result(node, pacs, chest):
    node.start().send(chest)
    node.settle()
    node.run("retry", "--rerun", chest[0].SeriesInstanceUID)
    first, second = node.settle()[0]["jobs"]
    assert second["replaces_uid"] == first["findings_uid"]
    assert len(pacs.reports) == 2


def test_workers_die_with_the_node(node):
    worker = freeze_worker(node.start())
    node.process.kill()
    wait_for(lambda: has_ended(worker))
    node.kill()


@pytest.mark.slow
def test_the_end_of_the_drain_ends_a_job_and_an_open_association_at_no_cost(node, pacs, chest):
    freeze_worker(node.start(drain_seconds=0.3))
    node.send(chest)
    wait_until_analysing(node)
    node.connect_for(chest)
    node.process.terminate()
    assert node.process.wait(5) == 0
    node.stop()
    assert [series["state"] for series in node.status()] == ["queued"]
    assert node.start().settle()[0]["jobs"][0]["tries"] == 0
    assert len(pacs.reports) == 1


def test_sigterm_lets_a_job_its_delivery_and_an_open_association_finish(node, pacs, chest):
    worker = freeze_worker(node.start(drain_seconds=60))
    node.send(chest)
    wait_until_analysing(node)
    association = node.connect_for(chest)
    node.process.terminate()
    node.wait_for(lambda: not listening_addresses(node.port))
    os.kill(worker, signal.SIGCONT)
    node.wait_for(lambda: pacs.reports)
    assert association.send_c_store(as_new_series(chest[:1], StudyInstanceUID="2.25.1")[0]).Status == 0
    association.release()
    assert node.process.wait(30) == 0
    assert [series["state"] for series in node.status()] == ["analysed", "receiving"]
    assert [delivery["state"] for delivery in node.deliveries()] == ["delivered"]


def test_a_second_signal_ends_the_drain(node, scout):
    node.start(drain_seconds=3600).connect_for(scout)
    node.process.terminate()
    node.wait_for(lambda: "draining" in node.log)
    node.process.terminate()
    assert node.process.wait(10) == 0


@pytest.mark.slow
def test_a_driver_that_kills_the_worker_means_the_cpu_under_auto_and_an_error_under_cuda(node, chest, tmp_path):
    (tmp_path / "models").symlink_to(node.cadnode.path.parent / "models")
    node.cadnode = Program(Path(shutil.copy(node.cadnode.path, tmp_path)))
    driver = "#include <signal.h>\n__attribute__((constructor)) static void load(void) { raise(SIGKILL); }"
    command = ["gcc", "-shared", "-fPIC", "-o", tmp_path / "libcadnode-cuda.so", "-x", "c", "-"]
    subprocess.run(command, input=driver, text=True, check=True)
    node.settings["analysis"]["backend"] = "cuda"
    node.configure()
    assert "the worker died" in node.run("serve", status=1, timeout=30).stderr

    node.settings["analysis"]["backend"] = "auto"
    (worker,) = node.start().workers()
    assert "taking the CPU" in node.log
    os.kill(worker, signal.SIGKILL)
    node.wait_for(lambda: not node.workers())
    node.send(chest)
    ((job,),) = [series["jobs"] for series in node.settle()]
    assert (job["status"], job["tries"], job["backend"]) == ("analysed", 0, "cpu")


def test_a_missing_model_stops_the_node_at_its_start(node):
    node.settings["analysis"]["model"] = "absent.model"
    node.configure()
    assert "absent.model" in node.run("serve", status=2, timeout=30).stderr
    assert "analysis.model" in node.run("check-config", status=2).stderr
