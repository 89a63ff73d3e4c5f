"""Workers that crash or hang."""

import os
import shutil
import signal
from pathlib import Path

from support.node import wait_for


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
    (shipped,) = (cadnode.path.parent / "models").glob("lung*")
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


def test_sigterm_ends_a_job_and_an_open_association_at_no_cost(node, pacs, chest):
    freeze_worker(node.start())
    node.send(chest)
    wait_until_analysing(node)
    node.connect_for(chest)
    node.process.terminate()
    assert node.process.wait(5) == 0
    node.stop()
    assert [series["state"] for series in node.status()] == ["queued"]
    assert node.start().settle()[0]["jobs"][0]["tries"] == 0
    assert len(pacs.reports) == 1


def test_a_missing_model_stops_the_node_at_its_start(node):
    node.settings["analysis"]["model"] = "absent.model"
    node.configure()
    assert "absent.model" in node.run("serve", status=2, timeout=30).stderr
    assert "analysis.model" in node.run("check-config", status=2).stderr
