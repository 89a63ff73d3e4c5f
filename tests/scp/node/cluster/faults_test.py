"""Workers, servers and listeners that die or are away."""

import contextlib
import json
import os
import signal
import time

import pytest

from support.cluster import Server, client_guard, make_keys, server_guard, thorough
from support.network import Network
from support.node import read_series
from support.ports import LOOPBACK


def job_of(node):
    ((job,),) = (series["jobs"] for series in node.settle())
    return job["status"], job["tries"]


def cluster_of(node):
    return json.loads(node.run("status", "--json").stdout)["cluster"]


def holding(node, gpu, scan):
    """Returns once the worker has all of the scan, and is stuck on it."""
    gpu.start().stall()
    node.start().send(scan)
    node.wait_for(lambda: len(gpu.files()) == len(scan))
    return gpu


@pytest.mark.slow
def test_a_long_job_stays_with_its_worker_and_goes_to_another_when_that_dies(server, node, worker, pacs, least):
    server.start()
    first = holding(node, worker("gpu1"), least)
    assert {path.stat().st_mode & 0o777 for path in [*first.files(), *(first.folder / "scratch").iterdir()]} == {
        0o600,
        0o700,
    }
    assert server.subjects("FILES") == []
    second = worker("gpu2").start()
    time.sleep(3)  # Longer than a claim lasts by itself.
    assert "took job" not in second.log
    first.kill()
    assert job_of(node) == ("analysed", 0)
    assert len(pacs.reports) == 1
    assert first.files()
    assert first.start().files() == []


@thorough
def test_a_job_that_ran_twice_gives_one_set_of_results(server, node, worker, pacs, least):
    server.start()
    first = holding(node, worker("gpu1"), least)
    first.process.send_signal(signal.SIGSTOP)
    second = worker("gpu2").start().stall()
    node.wait_for(second.files)
    node.process.send_signal(signal.SIGSTOP)
    first.process.send_signal(signal.SIGCONT)
    for each in (first, second):
        each.resume()
    node.wait_for(lambda: not first.files() and not second.files())
    node.process.send_signal(signal.SIGCONT)
    assert job_of(node) == ("analysed", 0)
    assert (len(pacs.reports), len(pacs.uids)) == (1, len(set(pacs.uids)))
    node.wait_for(server.is_empty)


@pytest.mark.slow
def test_jobs_wait_in_the_spool_for_nats_and_for_a_worker(server, node, worker, least):
    node.start().send(least)
    node.wait_for(lambda: "cannot connect" in cluster_of(node)["trouble"] and cluster_of(node)["queued"] == 1)
    server.start()
    node.wait_for(lambda: "no worker" in cluster_of(node)["trouble"])
    assert server.is_empty()
    worker("gpu1").start()
    assert job_of(node) == ("analysed", 0)


@thorough
def test_a_server_that_dies_with_jobs_costs_no_try(server, node, worker, pacs, study):
    server.start()
    gpu = holding(node, worker("gpu1"), study())
    node.send(study())
    node.wait_for(lambda: len(server.subjects("JOBS")) == 2)
    server.kill()
    server.start()
    gpu.resume()
    assert [job["tries"] for series in node.settle() for job in series["jobs"]] == [0, 0]
    assert len(pacs.reports) == 2


@thorough
@pytest.mark.parametrize("end", ["kill", "stop"])
def test_a_restarted_listener_gets_one_result_and_removes_what_it_left(server, node, worker, pacs, least, end):
    server.start()
    gpu = holding(node, worker("gpu1"), least)
    getattr(node, end)()
    assert server.is_empty() == (end == "stop")
    node.start()
    gpu.resume()
    assert job_of(node) == ("analysed", 0)
    assert (len(pacs.reports), len(pacs.uids)) == (1, len(set(pacs.uids)))
    node.wait_for(server.is_empty)


@contextlib.contextmanager
def halfway(node, gpu, scan):
    """Stops the worker while it fetches the scan, for the length of the block."""
    node.start().send(scan)
    gpu.start()
    deadline = time.monotonic() + 60
    while not gpu.files():
        assert time.monotonic() < deadline
    gpu.process.send_signal(signal.SIGSTOP)
    try:
        assert len(gpu.files()) < len(scan) / 2
        yield
    finally:
        gpu.process.send_signal(signal.SIGCONT)


@thorough
@pytest.mark.parametrize("victim", ["server", "listener"])
def test_a_death_while_the_files_are_on_their_way_costs_no_try(server, node, worker, pacs, phantom, victim):
    server.start()
    gpu, victim = worker("gpu1"), server if victim == "server" else node
    with halfway(node, gpu, read_series(phantom)):
        victim.kill()
        victim.start()
    assert job_of(node) == ("analysed", 0)
    assert (gpu.log.count("took job") > 1, gpu.log.count("did job")) == (True, 1)
    assert (len(pacs.reports), len(pacs.uids)) == (1, len(set(pacs.uids)))
    node.wait_for(server.is_empty)


@thorough
def test_files_reach_a_worker_at_the_end_of_a_slow_line(server, node, worker, least):
    for image in least:
        image.private_block(0x0011, "NOISE", create=True).add_new(1, "OB", os.urandom(700_000))
    server.start()
    with contextlib.closing(Network(mbit=5)) as network:
        gpu = worker("gpu1", servers=[{"host": LOOPBACK, "port": network.cable("gpu1", "nats", server.port)}]).start()
        node.start().send(least)
        node.wait_for(lambda: "did job" in gpu.log or "sent again" in node.log)
        assert gpu.log.count("did job") == gpu.log.count("took job") == 1
        assert job_of(node) == ("analysed", 0)


@thorough
def test_a_worker_that_is_stopped_gives_its_job_back(server, node, worker, least):
    server.start()
    node.settings["cluster"]["claim_seconds"] = 3600
    first = holding(node, worker("gpu1"), least)
    first.process.terminate()
    first.wait_for(lambda: "draining" in first.log)
    first.stop()
    assert first.files() == []
    worker("gpu2").start()
    assert job_of(node) == ("analysed", 0)


@thorough
def test_a_crash_of_the_analysis_costs_a_try_and_not_the_worker(server, node, worker, least):
    server.start()
    holding(node, worker("gpu1"), least).signal_children(signal.SIGKILL)
    assert job_of(node) == ("analysed", 1)
    assert "worker gpu1: the worker died" in node.log


@thorough
def test_a_job_that_kills_every_worker_ends_as_failed(server, node, worker, pacs, least):
    server.start()
    gpu, deaths = holding(node, worker("gpu1"), least), 0
    while True:
        node.wait_for(lambda: gpu.files() or node.is_idle(True))
        if not gpu.files():
            break
        gpu.kill()
        deaths += 1
        gpu.start().stall()
    assert (job_of(node), deaths) == (("failed", 3), 6)
    assert "NOT ANALYSED" in pacs.reports[0].SeriesDescription
    assert server.is_empty()


@thorough
def test_a_server_with_too_little_memory_holds_jobs_up_and_says_so(server, node, worker, chest):
    server.settings["jetstream"]["max_memory_store"] = 100_000
    server.start()
    worker("gpu1").start()
    node.start().send(chest)
    node.wait_for(lambda: "resource" in (cluster_of(node)["trouble"] or ""))
    server.kill()
    del server.settings["jetstream"]["max_memory_store"]
    server.start()
    assert job_of(node) == ("analysed", 0)


@thorough
@pytest.mark.skipif(os.geteuid() != 0, reason="mounting needs root")
def test_a_worker_whose_disk_is_full_gives_the_job_back(server, node, worker, least):
    server.start()
    small = worker("small")
    (small.folder / "scratch").mkdir()
    small.prefix = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o size=16k none scratch && exec "$@"', "sh"]
    small.start()
    node.start().send(least)
    node.wait_for(lambda: "worker small: cannot write" in (cluster_of(node)["trouble"] or ""))
    worker("gpu1").start()
    assert job_of(node) == ("analysed", 0)


@thorough
def test_jobs_go_on_while_each_of_three_servers_dies_in_turn(node, worker, pacs, study, tmp_path):
    keys = make_keys(tmp_path, {"nats": LOOPBACK})
    servers = [Server(tmp_path / f"nats{number}") for number in range(3)]
    for each in servers:
        node.running.callback(each.kill)
        each.settings |= server_guard(keys, "nats")
        each.join(servers, keys, "nats")
        each.start()
    cluster = {"servers": [each.entry() for each in servers], **client_guard(keys)}
    node.settings["cluster"] |= cluster | {"claim_seconds": 5}
    node.settings["priors"] = {"compare": False}
    workers = [worker(name, **cluster).start() for name in ("gpu1", "gpu2")]
    node.start()
    studies = []
    for victim in servers:
        for each in workers:
            each.stall()
        for _ in range(4):
            node.send(images := study())
            studies.append(images[0].StudyInstanceUID)
        node.wait_for(lambda: any(each.files() for each in workers))
        victim.kill()
        for each in workers:
            each.resume()
        node.settle()
        victim.start()
    assert [(job["status"], job["tries"]) for each in node.settle() for job in each["jobs"]] == [("analysed", 0)] * 12
    assert sorted(report.StudyInstanceUID for report in pacs.reports) == sorted(studies)
