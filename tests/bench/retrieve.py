"""Times C-STORE, C-FIND, C-GET and C-MOVE of one study, beside Orthanc and dcmqrscp. Use a quiet machine:

PYTHONPATH=tests build/venv/bin/python -m bench.retrieve

The clients are DCMTK's, and throw away what they get. Each has one thread, so no server can be faster than the
processor time that the client needs.
"""

import argparse
import contextlib
import os
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pydicom
from pydicom.uid import generate_uid

from support.orthanc import running_orthanc
from support.ports import LOOPBACK, free_port
from support.program import PROGRAM_PATH, Program
from support.servers import confine_to_loopback, serving

SLICES = 300
NODE = """\
node = {{ bind = "{host}"; port = {port}; spool = "spool"; quiet_seconds = 3600; }};
viewers = ( {{ ae_title = "WS1"; host = "{host}"; port = {viewer_port}; }} );
analysis = {{ backend = "cpu"; }};
"""
DCMQRSCP = """\
NetworkTCPPort = {port}
MaxPDUSize = 131072
MaxAssociations = 16
HostTable BEGIN
viewer = (WS1, {host}, {viewer_port})
HostTable END
VendorTable BEGIN
VendorTable END
AETable BEGIN
PACS . RW (9, 4000mb) ANY
AETable END
"""


@dataclass(frozen=True)
class Case:
    slices: int
    compressed: bool = False
    decompressed: bool = False  # The viewer takes no JPEG-LS.


CASES = {
    "small": Case(SLICES // 10),
    "usual": Case(SLICES),
    "large": Case(SLICES * 10),
    "jpeg-ls": Case(SLICES, compressed=True),
    "decompressed": Case(SLICES, compressed=True, decompressed=True),
}


@dataclass(frozen=True)
class Server:
    name: str
    title: str
    port: int
    pid: int


@dataclass(frozen=True)
class Timing:
    seconds: float
    server_seconds: float
    client_seconds: float


def processor_seconds(pid: int) -> float:
    """With those of the children that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def write_study(case: Case, phantom: Path, folder: Path) -> str:
    """Returns its UID."""
    folder.mkdir()
    study = generate_uid()
    sources = sorted(phantom.iterdir())[:SLICES]
    for number in range(case.slices):
        image, path = pydicom.dcmread(sources[number % SLICES]), folder / f"{number}.dcm"
        image.StudyInstanceUID, image.SeriesInstanceUID = study, f"{study[:50]}.1"
        image.SOPInstanceUID, image.InstanceNumber = generate_uid(), number
        image.save_as(path, enforce_file_format=True)
        if case.compressed:
            subprocess.run(["dcmcjpls", path, path], check=True)
    return study


def start_servers(
    stack: contextlib.ExitStack, folder: Path, programs: Sequence[Path], case: Case, viewer_port: int
) -> list[Server]:
    def start(name: str, title: str, configuration: str, *command: str | Path) -> Server:
        port, home = free_port(), Path(tempfile.mkdtemp(dir=folder))
        (home / "conf").write_text(configuration.format(host=LOOPBACK, port=port, viewer_port=viewer_port))
        confined = ["env", "TCP_NODELAY=1", *confine_to_loopback(home), *command, "conf"]
        return Server(name, title, port, stack.enter_context(serving(confined, [port], home, home / "log")).pid)

    servers = [start(program.name, "CADNODE", NODE, program.resolve(), "serve", "--config") for program in programs]
    rights = ["Find", "Get", "Move"]
    orthanc = stack.enter_context(running_orthanc(folder, ["CT1", "WS1"], viewer_port, durable=True, allowed=rights))
    servers.append(Server("Orthanc", orthanc.ae_title, orthanc.port, orthanc.pid))
    # It neither decompresses nor keeps more than 1 GB of a study.
    if not case.compressed and case.slices <= SLICES:
        servers.append(start("dcmqrscp", "PACS", DCMQRSCP, "dcmqrscp", "--disable-host-lookup", "--config"))
    return servers


def time_client(server: Server, words: Sequence[str], receiver: int, expected: tuple[str, int]) -> Timing:
    """The client's log must have a text so many times. `receiver` is the process that is sent what is moved."""
    command = [words[0], "-v", "-aec", server.title, LOOPBACK, str(server.port), *words[1:]]
    before = time.monotonic(), processor_seconds(server.pid), children_seconds(), processor_seconds(receiver)
    done = subprocess.run(command, check=True, capture_output=True, text=True, env=os.environ | {"TCP_NODELAY": "1"})
    after = time.monotonic(), processor_seconds(server.pid), children_seconds(), processor_seconds(receiver)
    assert (done.stdout + done.stderr).count(expected[0]) == expected[1], f"{server.name}: {done.stderr[-2000:]}"
    seconds, server_seconds, *clients = (end - start for start, end in zip(before, after, strict=True))
    return Timing(seconds, server_seconds, max(clients))


def describe(timings: Sequence[Timing]) -> str:
    seconds = statistics.median(timing.seconds for timing in timings)
    return f"{seconds:.2f} ({statistics.median(timing.server_seconds for timing in timings):.2f})"


def time_case(name: str, phantom: Path, folder: Path, programs: Sequence[Path], runs: int) -> None:
    case, viewer_port = CASES[name], free_port()
    study = write_study(case, phantom, folder / "study")
    takes = ["+xt"] if case.compressed and not case.decompressed else []
    viewer = ["-S", "-aet", "WS1", "-k", f"StudyInstanceUID={study}", "-k"]
    images = ["QueryRetrieveLevel=IMAGE", "-k", f"SeriesInstanceUID={study[:50]}.1", "-k", "SOPInstanceUID"]
    store = ["storescu", "-aet", "CT1", "+sd", str(folder / "study"), *(["-xt"] if case.compressed else [])]
    services = {
        "C-STORE": (store, ("Store Response (Success)", case.slices)),
        "C-FIND": (["findscu", *viewer, *images, "-k", "InstanceNumber"], ("(Pending)", case.slices)),
        "C-GET": (
            ["getscu", *viewer, "QueryRetrieveLevel=STUDY", "--ignore", *takes],
            (f"Completed Suboperations : {case.slices}\n", 1),
        ),
        "C-MOVE": (
            ["movescu", *viewer, "QueryRetrieveLevel=STUDY", "-aem", "WS1"],
            ("Final Move Response (Success)", 1),
        ),
    }
    with contextlib.ExitStack() as stack:
        storescp = [
            "env",
            "TCP_NODELAY=1",
            *confine_to_loopback(folder),
            "storescp",
            "--ignore",
            *takes,
            str(viewer_port),
        ]
        receiver = stack.enter_context(serving(storescp, [viewer_port], folder, folder / "storescp.log"))
        servers = start_servers(stack, folder, programs, case, viewer_port)
        print(f"\n| {name}: {case.slices} slices |", *(f"{server.name} |" for server in servers), "The client |")
        print("|---" * (len(servers) + 2) + "|")
        for service, (words, expected) in services.items():
            timings: list[list[Timing]] = [[] for _ in servers]
            for _ in range(1 if service == "C-STORE" else runs):
                for server, own in zip(servers, timings, strict=True):
                    if service == "C-STORE":
                        os.sync()
                    own.append(time_client(server, words, receiver.pid, expected))
            client = statistics.median(timing.client_seconds for timing in timings[0])
            print(f"| {service} |", *(f"{describe(each)} |" for each in timings), f"({client:.2f}) |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--runs", type=int, default=5, help="of each query and retrieval; the median is shown")
    parser.add_argument("--beside", type=Path, action="append", default=[], help="another build of cadnode")
    arguments = parser.parse_args()
    print("Seconds, and in brackets processor seconds. dcmqrscp syncs nothing, and its children are not counted.")
    with tempfile.TemporaryDirectory(dir=PROGRAM_PATH.parent) as name:
        phantom = Path(name) / "phantom"
        Program(PROGRAM_PATH)("phantom", "--out", phantom, "--slice-mm", 0.9)
        for case in arguments.cases:
            with tempfile.TemporaryDirectory(dir=name) as folder:
                time_case(case, phantom, Path(folder), [PROGRAM_PATH, *arguments.beside], arguments.runs)


if __name__ == "__main__":
    main()
