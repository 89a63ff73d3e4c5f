"""Timings, for a quiet machine: CADNODE_TIMINGS=1 pytest -s tests/scp/node/speed_test.py"""

import datetime
import os
import statistics
import subprocess
import time

import pytest

from support.orthanc import running_orthanc
from support.phantoms import write_phantom
from support.ports import LOOPBACK

pytestmark = [pytest.mark.slow, pytest.mark.skipif("CADNODE_TIMINGS" not in os.environ, reason="set CADNODE_TIMINGS")]


def seconds_to_store(files, title, port, nagle):
    os.sync()
    began = time.monotonic()
    command = ["storescu", "-aet", "CT1", "-aec", title, LOOPBACK, str(port), *files]
    subprocess.run(command, check=True, env=os.environ | {"TCP_NODELAY": str(int(not nagle))})
    return time.monotonic() - began


@pytest.mark.parametrize("nagle", [False, True])
def test_300_slices_are_stored_in_half_of_orthancs_time(node, cadnode, tmp_path, nagle):
    node.start(quiet_seconds=3600)
    ours, theirs = [], []
    with running_orthanc(tmp_path, ["CT1"], durable=True) as orthanc:
        for number in range(3):
            files = write_phantom(cadnode, tmp_path / str(number), "--slice-mm", 0.9).files[:300]
            ours.append(seconds_to_store(files, "CADNODE", node.port, nagle))
            theirs.append(seconds_to_store(files, orthanc.ae_title, orthanc.port, nagle))
    print(f"\nNagle {nagle}: node {statistics.median(ours):.2f} s, Orthanc {statistics.median(theirs):.2f} s")
    assert statistics.median(ours) < statistics.median(theirs) / 2


def test_results_follow_the_quiet_time_without_a_pause(node, tmp_path, least_phantom):
    with running_orthanc(tmp_path, ["CADNODE"]) as orthanc:
        node.settings["destinations"] = [{"ae_title": "PACS", "host": LOOPBACK, "port": orthanc.port}]
        seconds_to_store(least_phantom.files, "CADNODE", node.start(quiet_seconds=1).port, nagle=False)
        quiet = time.time() + 1
        time.sleep(2)
        node.settle()
    lines = [line for line in node.log.splitlines() if "study 1" in line][1:]
    delays = [datetime.datetime.fromisoformat(line[:23]).timestamp() - quiet for line in lines]
    print("\nqueued, analysed and delivered at", ", ".join(f"{delay:.3f} s" for delay in delays))
    assert delays[-1] < 0.5
