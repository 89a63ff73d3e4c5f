"""A disk that is really full, and input beyond the limits."""

import contextlib
import os
import resource
import signal
import socket
import struct
import subprocess
import time
from pathlib import Path

import pytest
from pynetdicom.pdu_primitives import P_DATA
from pynetdicom.sop_class import Verification

from support.node import as_new_series, read_series
from support.ports import LOOPBACK

MB = 1 << 20
OWN_DISK = ["unshare", "-rm", "sh", "-c", 'mkdir -p spool && mount -t tmpfs -o size=40m none spool && exec "$@"', "sh"]


@pytest.fixture
def small_disk(node):
    """Starts the node on a disk of 40 MB that only it has mounted, and returns the way to its spool."""
    if subprocess.run([*OWN_DISK, "true"], cwd=node.folder, capture_output=True).returncode:
        pytest.skip("cannot mount a tmpfs in a user namespace")
    node.start(prefix=OWN_DISK, min_free_mb=0)
    return Path(f"/proc/{node.process.pid}/root{node.spool}")


def fill(disk):
    with (disk / "filler").open("ab", buffering=0) as filler, contextlib.suppress(OSError):
        while filler.write(bytes(MB)):
            pass
    return disk / "filler"


def test_a_full_disk_gives_a700_and_the_node_makes_room_by_itself(node, pacs, small_disk, least_phantom):
    node.send(read_series(least_phantom))
    node.wait_for(lambda: "delivered" in node.log)
    fill(small_disk)
    second = as_new_series(read_series(least_phantom), StudyInstanceUID="2.25.2")
    assert node.offer(second[:1]) == [0xA700]
    assert "No space left" in node.log
    node.wait_for(lambda: "study 1: deleted" in node.log)
    node.send(second)
    node.wait_for(lambda: len(pacs.reports) == 2)


@pytest.mark.slow
def test_a_job_waits_for_room_and_loses_no_try(node, pacs, small_disk, chest):
    (worker,) = node.workers()
    os.kill(worker, signal.SIGSTOP)
    node.send(chest)
    node.wait_for(lambda: "queued" in node.log)
    (small_disk / "reserve").unlink()
    filler = fill(small_disk)
    os.truncate(filler, filler.stat().st_size - MB // 2)  # Enough for the database, and not for the pictures.
    os.kill(worker, signal.SIGCONT)
    node.wait_for(lambda: node.log.count("waits for room") >= 2)
    filler.unlink()
    node.wait_for(lambda: "delivered" in node.log)
    assert "try 1 of" not in node.log
    assert len(pacs.reports) == 1
    node.wait_for((small_disk / "reserve").exists)


@pytest.fixture
def capped(node):
    """A node that can get 64 MB more than it has, and that stays within a few of them for a test of 20 s at most."""
    node.start(max_instance_mb=1, max_associations=2)
    if not node.is_sanitized:
        resource.prlimit(node.process.pid, resource.RLIMIT_DATA, (int(node.memory_mb("VmData") + 64) * MB,) * 2)
    before, began = node.memory_mb("VmHWM"), time.monotonic()
    yield node
    node.wait_for(lambda: node.connect([Verification]).is_established)
    assert time.monotonic() - began < 20
    assert node.is_sanitized or node.memory_mb("VmHWM") - before < 16


def test_an_instance_beyond_the_limit_is_refused_and_leaves_nothing(capped, chest):
    chest[0].PixelData = bytes(80 * MB)
    assert capped.offer(chest[:2]) == [0xC000, 0]
    assert "larger than max_instance_mb, 1" in capped.log
    assert (len(capped.files("images")), capped.files("incoming")) == (1, [])


def test_a_request_that_announces_gigabytes_is_refused(capped):
    with socket.create_connection((LOOPBACK, capped.port), timeout=10) as connection:
        connection.sendall(struct.pack(">BBI", 1, 0, 0xFFFFFFF0))
        capped.wait_for(lambda: "too large" in capped.log)


def test_a_command_of_endless_nesting_is_refused(capped):
    association = capped.connect([Verification])
    level = struct.pack("<HHIHHI", 0x0008, 0x1199, 0xFFFFFFFF, 0xFFFE, 0xE000, 0xFFFFFFFF)
    for _ in range(200):
        fragment = P_DATA()
        fragment.presentation_data_value_list = [[1, b"\x01" + level * 1000]]
        association.dul.send_pdu(fragment)
    capped.wait_for(lambda: "absurd length" in capped.log)


def test_a_crowd_of_silent_connections_gets_a_bounded_number_of_threads(node):
    node.start(max_associations=2)
    tasks = Path(f"/proc/{node.process.pid}/task")
    before = len(list(tasks.iterdir()))
    with contextlib.ExitStack() as crowd:
        for _ in range(200):
            last = crowd.enter_context(socket.create_connection((LOOPBACK, node.port), timeout=10))
        assert last.recv(1) == b""
        assert len(list(tasks.iterdir())) <= before + 2 + 64
    node.wait_for(lambda: node.connect([Verification]).is_established)
