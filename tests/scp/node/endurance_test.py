"""Kills at random instants, and a soak. CADNODE_KILLS, CADNODE_SOAK and CADNODE_SEED set them; -s shows the figures."""

import collections
import contextlib
import hashlib
import os
import random
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pydicom
import pytest

from support.node import Pacs, read_series, wait_for
from support.ports import LOOPBACK

KILLS = int(os.environ.get("CADNODE_KILLS", "6"))
SOAK_SERIES = int(os.environ.get("CADNODE_SOAK", "32"))
SEED = int(os.environ.get("CADNODE_SEED", "1"))
SCANNERS = 16


class Ledger(Pacs):
    """Keeps a digest of each object, by study."""

    def __init__(self):
        super().__init__()
        self.objects = collections.defaultdict(set)
        self.transfers = 0

    def on_store(self, event):
        dataset, digest = event.dataset, hashlib.sha1(event.request.DataSet.getbuffer()).digest()
        self.objects[dataset.StudyInstanceUID].add((dataset.Modality, dataset.SOPInstanceUID, digest))
        self.transfers += 1
        return 0


@pytest.fixture
def pacs():
    pacs = Ledger().start()
    yield pacs
    pacs.stop()


@pytest.fixture
def write_study(least_phantom, tmp_path):
    """A function that writes the phantom as study number N, and returns its UID and its files."""
    originals = [(each, Path(each.filename).read_bytes()) for each in read_series(least_phantom)]

    def write(number):
        def renamed(uid):
            return f"{uid[:-6]}{number:06}"

        paths = [tmp_path / f"{number}-{index}.dcm" for index in range(len(originals))]
        for path, (dataset, content) in zip(paths, originals, strict=True):
            for uid in (dataset.StudyInstanceUID, dataset.SeriesInstanceUID, dataset.SOPInstanceUID):
                content = content.replace(uid.encode(), renamed(uid).encode())
            path.write_bytes(content)
        return renamed(originals[0][0].StudyInstanceUID), paths

    return write


def storescu(node, paths):
    command = ["storescu", "-v", "-R", "-aet", "CT1", "-aec", "CADNODE", LOOPBACK, str(node.port), *paths]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def acknowledged(scanner):
    return scanner.communicate()[0].count("Received Store Response (Success)")


def rows(node, query, *values):
    with node.database() as database:
        return database.execute(query, values).fetchall()


def assert_one_set_each(node, pacs, studies, instances):
    wait_for(lambda: node.is_idle(sending_too=True), lambda: node.log[-4000:])
    jobs = rows(node, "SELECT uid, status, instances FROM jobs j JOIN studies s ON s.id = j.study")
    assert sorted(jobs) == sorted((study, "analysed", instances) for study in studies)
    for study in studies:
        query = "SELECT r.uid FROM results r JOIN jobs j ON j.id = job JOIN studies s ON s.id = study WHERE s.uid = ?"
        assert sorted((uid,) for _, uid, _ in pacs.objects[study]) == sorted(rows(node, query, study))
        assert [modality for modality, _, _ in pacs.objects[study]].count("SR") == 1


def stage_of(node, study):
    (row,) = rows(
        node,
        "SELECT max(s.state), max(j.state), max(d.state) FROM studies s LEFT JOIN jobs j ON j.study = s.id"
        " LEFT JOIN deliveries d ON d.job = j.id WHERE s.uid = ?",
        study,
    )
    study_state, job, delivery = row
    if delivery:
        return "sending" if delivery == "pending" else "finished"
    return "analysing" if job else "receiving" if study_state else "connecting"


@pytest.mark.slow
def test_kills_lose_nothing_and_double_nothing(node, pacs, write_study):
    stages = ("connecting", "receiving", "analysing", "sending", "finished")
    plans = [("node", 1, 0.03), ("node", 2, 0.1), ("node", 3, 0.05), ("worker", 2, 0.1)]  # Stage, and seconds into it.
    chance, studies, hits = random.Random(SEED), [], collections.Counter()
    node.start()
    for number in range(KILLS):
        victim, stage, seconds = plans[number % len(plans)]
        study, paths = write_study(number)
        studies.append(study)
        scanner = storescu(node, paths)
        deadline = time.monotonic() + 60
        while stages.index(stage_of(node, study)) < stage:
            assert time.monotonic() < deadline, node.log
            time.sleep(0.003)
        time.sleep(chance.uniform(0, seconds))
        if victim == "worker":
            os.kill(node.wait_for(node.workers)[0], signal.SIGKILL)
        else:
            node.kill()
        hits[victim, stage_of(node, study)] += 1
        count = acknowledged(scanner)
        if victim == "node":
            # The quiet time must outlast the scanner's retry, or the part gets a result of its own.
            node.start(quiet_seconds=3600)
            query = "SELECT file FROM instances i JOIN series r ON r.id = series JOIN studies s ON s.id = study"
            kept = [pydicom.dcmread(node.spool / file) for (file,) in rows(node, query + " WHERE s.uid = ?", study)]
            assert all(pydicom.dcmread(path) in kept for path in paths[:count])
            count += acknowledged(storescu(node, paths[count:])) if paths[count:] else 0
            node.reload(quiet_seconds=0)
        assert count == len(paths)
    assert_one_set_each(node, pacs, studies, len(paths))
    assert rows(node, "PRAGMA integrity_check") == [("ok",)]
    objects = sum(map(len, pacs.objects.values()))
    print(f"\n{sorted(hits.items())}\n{objects} objects in {pacs.transfers} transfers")


@contextlib.contextmanager
def coming_and_going(pacs, seconds):
    over, outages = threading.Event(), []

    def flap():
        chance = random.Random(SEED)
        while not over.wait(chance.uniform(0, 2 * seconds)):
            pacs.stop()
            outages.append(over.wait(chance.uniform(0, seconds)))
            pacs.start()

    with ThreadPoolExecutor(1) as pool:
        flapping = pool.submit(flap)
        try:
            yield outages
        finally:
            over.set()
            flapping.result()


def footprint(node):
    """Megabytes and descriptors of the node, and then of its worker."""
    (worker,) = node.workers()
    pids = (node.process.pid, worker)
    return [each for pid in pids for each in (round(node.memory_mb(pid=pid)), len(os.listdir(f"/proc/{pid}/fd")))]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")  # pynetdicom, as it is stopped.
def test_a_soak_loses_nothing_doubles_nothing_and_leaks_nothing(node, pacs, write_study):
    def scan(number):
        study, paths = write_study(number)
        assert acknowledged(storescu(node, paths)) == len(paths)
        for path in paths:
            path.unlink()
        return study, len(paths)

    node.start()
    studies, footprints, began = [], [], time.monotonic()
    rounds = max(2, SOAK_SERIES // 100)
    for first in range(rounds):
        with coming_and_going(pacs, seconds=1) as outages, ThreadPoolExecutor(SCANNERS) as scanners:
            sent = list(scanners.map(scan, range(first, SOAK_SERIES, rounds)))
            studies += [study for study, _ in sent]
            wait_for(lambda: node.is_idle(sending_too=False), seconds=600)
        assert_one_set_each(node, pacs, studies, sent[0][1])
        footprints.append(footprint(node))
        print(f"\n{len(studies)} series, {time.monotonic() - began:.0f} s, {len(outages)} outages: {footprints[-1]}")
    print(f"{sum(map(len, pacs.objects.values()))} objects in {pacs.transfers} transfers")
    node_mb, node_files, worker_mb, worker_files = (
        last - first for first, last in zip(footprints[0], footprints[-1], strict=True)
    )
    assert max(node_files, worker_files) <= 1  # Retention may have one open.
    assert node.is_sanitized or max(node_mb, worker_mb) < 10
