"""Runs a server that only this machine can reach, for the length of a `with` block. The demo uses it too."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from support.ports import LOOPBACK

PRELOAD_SOURCE = Path(__file__).resolve().parents[1] / "preload" / "loopback.c"
START_SECONDS = 60
STOP_SECONDS = 10


class ServerError(Exception):
    pass


def listening_addresses(port: int) -> set[str]:
    """The IPv4 addresses on which something listens at the port."""
    rows = (line.split() for line in Path("/proc/net/tcp").read_text().splitlines())
    listeners = (local for _, local, _, state, *_ in rows if state == "0A" and local.endswith(f":{port:04X}"))
    return {socket.inet_ntoa(int(local[:8], 16).to_bytes(4, sys.byteorder)) for local in listeners}


def confine_to_loopback(folder: Path) -> list[str]:
    """The words to put before a command that runs in `folder` and cannot be told where to listen."""
    subprocess.run(
        ["gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", folder / "loopback.so", PRELOAD_SOURCE], check=True
    )
    return ["env", "LD_PRELOAD=./loopback.so"]  # Relative, because LD_PRELOAD cannot hold a space.


def wait_until_listening(server: subprocess.Popen[bytes], port: int, log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not (addresses := listening_addresses(port)):
        if server.poll() is not None or time.monotonic() > deadline:
            raise ServerError(f"{log.stem} did not start:\n{log.read_text(errors='replace')}")
        time.sleep(0.02)
    if addresses != {LOOPBACK}:
        raise ServerError(f"{log.stem} was stopped because it listened on {', '.join(addresses)}")


def stop(server: subprocess.Popen[bytes]) -> None:
    server.terminate()
    try:
        with contextlib.suppress(subprocess.TimeoutExpired):
            server.wait(STOP_SECONDS)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)  # Its children too.
        server.wait()


@contextlib.contextmanager
def serving(
    command: Sequence[str | Path], ports: Sequence[int], folder: Path, log: Path
) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("wb") as output:
        server = subprocess.Popen(
            # setpriv ends the server even when this process is killed outright.
            ["setpriv", "--pdeathsig", "TERM", *command],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        for port in ports:
            wait_until_listening(server, port, log)
        yield server
    finally:
        stop(server)
