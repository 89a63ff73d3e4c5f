"""Times a 300-slice series in the node and through NATS on one host, and shows where the CPU's time goes:

PYTHONPATH=tests build/venv/bin/python -m bench.cluster
"""

import argparse
import contextlib
import ctypes
import os
import re
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.sustained import SLICE_MM, Node
from bench.timing import seconds_of
from support.cluster import Server, Worker, client_guard, make_keys, server_guard
from support.node import Node as Listener
from support.ports import LOOPBACK, free_port
from support.program import PROGRAM_PATH, Program
from support.servers import confine_to_loopback, serving

# Name: how many servers, and whether with TLS and a password.
SETUPS = {
    "in the node": (0, False),
    "one server": (1, False),
    "one server, TLS": (1, True),
    "three servers, TLS": (3, True),
}


def cpu_seconds(pids: list[int]) -> float:
    fields = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids)
    return sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


@dataclass
class Site:
    node: Node
    processes: dict[str, list[int]]
    worker: Worker | None
    seconds: list[float] = field(default_factory=list)
    costs: list[dict[str, float]] = field(default_factory=list)

    def run(self, scan: Path) -> None:
        before = {name: cpu_seconds(pids) for name, pids in self.processes.items()}
        self.node.send(scan)
        count = len(self.seconds) + 1
        self.seconds.append(self.node.times_of(": delivered", count)[-1] - self.node.times_of(": queued", count)[-1])
        time.sleep(0.3)  # The servers are still freeing memory.
        self.costs.append({name: cpu_seconds(pids) - before[name] for name, pids in self.processes.items()})


def copy_through_loopback(scan: Path, folder: Path) -> float:
    """The limit: the seconds that the files take over one bare TCP connection, into new files."""
    files = sorted(path for path in scan.rglob("*") if path.is_file())

    def send(address: tuple[str, int]) -> None:
        with socket.create_connection(address) as connection:
            for path in files:
                with path.open("rb") as file:
                    connection.sendfile(file)

    def receive(listening: socket.socket, copies: Path) -> None:
        with listening.accept()[0] as connection, connection.makefile("rb") as stream:
            for number, path in enumerate(files):
                (copies / str(number)).write_bytes(stream.read(path.stat().st_size))

    with (
        socket.create_server((LOOPBACK, 0)) as listening,
        tempfile.TemporaryDirectory(dir=folder) as copies,
        ThreadPoolExecutor(1) as sender,
    ):
        sender.submit(send, listening.getsockname())
        return seconds_of(lambda: receive(listening, Path(copies)))


def take_own_loopback() -> None:
    """A network namespace for this process and its children, so that nobody else is slowed."""
    new_network = 0x40000000
    if ctypes.CDLL(None).unshare(new_network) != 0:
        raise SystemExit("--mbit needs root")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["tc", "qdisc", "add", "dev", "lo", "root", "handle", "1:", "htb"], check=True)


def slow_down(port: int, mbit: int) -> None:
    """Each direction has that rate to itself, as on a cable."""
    for direction, number in (("dport", port), ("sport", port ^ 0x8000)):
        lane = f"1:{number:x}"
        for words in (
            f"class add dev lo classid {lane} htb rate {mbit}mbit burst 128k cburst 128k quantum 65536",
            f"filter add dev lo protocol ip prio 1 u32 match ip {direction} {port} 0xffff flowid {lane}",
        ):
            subprocess.run(["tc", *words.split()], check=True)


@contextlib.contextmanager
def running_site(
    program: Program, folder: Path, pacs_port: int, mbit: int, count: int, guarded: bool
) -> Iterator[Site]:
    folder.mkdir()
    keys = make_keys(folder, {"nats": LOOPBACK})
    servers = [Server(folder / f"nats{number}") for number in range(count)]
    cluster: dict[str, Any] = {"servers": [each.entry() for each in servers], **(client_guard(keys) if guarded else {})}
    listener = Listener(program, folder, [{"ae_title": "PACS", "host": LOOPBACK, "port": pacs_port}])
    listener.settings |= {"sources": [], "priors": {"compare": False}, "analysis": {}}
    with contextlib.ExitStack() as running:
        running.callback(lambda: [server.kill() for server in servers])
        for server in servers:
            server.settings |= server_guard(keys, "nats") if guarded else {}
            server.join(servers, keys, "nats")
            for port in (server.port, server.route_port) if mbit else ():
                slow_down(port, mbit)
            server.start()
        worker = None
        if servers:
            listener.settings["cluster"] = cluster
            worker = Worker(program, folder / "worker", cluster)
            worker.settings["analysis"] = {}
            running.callback(worker.start().stop)
        running.callback(listener.start().stop)
        processes = {"listener": [listener.process.pid], "analysis": listener.workers()}
        if worker:
            listener.wait_for(lambda: "NATS is there" in listener.log and "worker worker is there" in listener.log)
            processes |= {"analysis": worker.children(), "worker": [worker.process.pid]}
            processes["servers"] = [server.process.pid for server in servers]
        yield Site(Node(listener.port, folder / "node.log"), processes, worker)


def print_site(name: str, site: Site, alone: Site) -> None:
    """The first run does not count."""
    added = sorted(ours - theirs for ours, theirs in zip(site.seconds[1:], alone.seconds[1:], strict=True))
    costs = (f"{key} {statistics.median(cost[key] for cost in site.costs[1:]):.2f}" for key in site.processes)
    print(f"{name}: {statistics.median(site.seconds[1:]):.2f} s, ", end="")
    print(f"added {statistics.median(added):.2f} ({added[0]:.2f} to {added[-1]:.2f}); CPU seconds: {', '.join(costs)}")
    print("    most MB:", *(f"{key} {max(map(peak_megabytes, pids)):.0f}" for key, pids in site.processes.items()))
    if site.worker and (ways := re.findall(r"took (\S+) s to come", site.worker.log)[1:]):
        print(f"    the files' way: {statistics.median(map(float, ways)):.3f} s, at best {min(ways, key=float)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--scan", type=Path, help="a folder with one uncompressed series, in place of the phantom")
    parser.add_argument("--folder", type=Path, default=PROGRAM_PATH.parent, help="on the disk that is to be timed")
    parser.add_argument("--mbit", type=int, default=0, help="the rate of each port of a server; needs root")
    parser.add_argument("--beside", type=Path, help="another build of cadnode, to be timed in the same run")
    arguments = parser.parse_args()
    if arguments.mbit:
        take_own_loopback()
    os.environ["TCP_NODELAY"] = "1"
    print(f"Load before: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory(dir=arguments.folder.resolve()) as name, contextlib.ExitStack() as running:
        folder, port = Path(name), free_port()
        scan = arguments.scan or folder / "ct"
        if not arguments.scan:
            Program(PROGRAM_PATH)("phantom", "--out", scan, "--slice-mm", SLICE_MM)
        pacs = [*confine_to_loopback(folder), "storescp", "--ignore", str(port)]
        running.enter_context(serving(pacs, [port], folder, folder / "pacs.log"))
        setups = {name: (PROGRAM_PATH, setup) for name, setup in SETUPS.items()}
        if arguments.beside:
            setups |= {f"{name}, beside": (arguments.beside, setup) for name, setup in SETUPS.items() if setup[0]}
        sites = {
            name: running.enter_context(running_site(Program(path), folder / str(number), port, arguments.mbit, *rest))
            for number, (name, (path, rest)) in enumerate(setups.items())
        }
        limits = []
        for _ in range(arguments.runs + 1):  # In turns, so that a change of load falls on all alike.
            for site in sites.values():
                site.run(scan)
            limits.append(copy_through_loopback(scan, folder))
        print("From the end of the quiet time to the last result in the PACS:")
        for name, site in sites.items():
            print_site(name, site, sites["in the node"])
        print(f"The files over bare TCP on loopback: {statistics.median(limits):.3f} s, at best {min(limits):.3f}")
    print(f"Load after: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
