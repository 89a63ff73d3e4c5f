"""Times the console's requests on spools of many studies, all kept, and its viewer on long series:

PYTHONPATH=tests build/venv/bin/python -m bench.console
"""

import argparse
import contextlib
import http.client
import json
import os
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from bench.cluster import cpu_seconds
from bench.sustained import PATIENCE_SECONDS
from bench.timing import seconds_of
from support.browser import open_browser
from support.console import PASSWORD, Console
from support.node import Node, wait_for
from support.ports import LOOPBACK, free_port
from support.program import PROGRAM_PATH, Program

PHANTOM_HEIGHT_MM = 288

# Each study has three series and a result. One in a hundred waits for a review, and the rest have two decisions.
FILL = """
BEGIN IMMEDIATE;
INSERT INTO studies (id, uid, patient_id, accession_number, state, folder, received, suspicion)
  WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})
  SELECT i, '1.2.' || i, printf('P%07d', i), printf('A%08d', i * 7), 'settled', 'images/' || i, unixepoch() - i,
    iif(i % 3, abs(random() % 3000) / 100.0 + 1, -2) FROM n;
INSERT INTO series (id, study, uid, modality, calling_title)
  SELECT s.id * 3 - value, s.id, uid || '.' || value, 'CT', 'CT1' FROM studies s, json_each('[2, 1, 0]');
INSERT INTO catalogue (study, series, revision, instances, returned, patient_id, accession_number, study_date,
    series_uid, patient_name, texts, bytes)
  SELECT study, r.id, r.id, 300, 0, patient_id, accession_number, '20270101', r.uid, name,
    json_object('PatientName', name, 'StudyDescription', hex(zeroblob(200))), '{{}}'
  FROM series r JOIN (SELECT *, 'family' || id || '^given' || (id % 97) AS name FROM studies) s ON s.id = study;
INSERT INTO searched SELECT DISTINCT study, lower(printf('%s %s %s', patient_name, patient_id, accession_number))
  FROM catalogue;
INSERT INTO jobs (id, study, series, revision, instances, analysis, state, status, headline, published, suspicion)
  SELECT id, id, id * 3, 1, 300, 'lung-nodules', 'done', 'analysed', '1 nodule', 1, suspicion FROM studies;
INSERT INTO deliveries (job, destination, state) SELECT id, 'PACS', iif(id % 100, 'delivered', 'held') FROM jobs;
INSERT INTO reviews (job, reviewer, time, findings_uid, headline, rendered)
  SELECT id, 'kim', unixepoch(), '2.25.' || id, headline, 1 FROM jobs WHERE id % 100;
INSERT INTO decisions SELECT job, value, value = 1, -78.5, 22.25, 46, 8.5 FROM reviews, json_each('[1, 2]');
UPDATE deliveries SET state = 'declined' WHERE job % 100 = 1;
COMMIT;
"""

REQUESTS = (
    "/api/studies",
    "/api/studies?order=newest",
    "/api/studies?offset={half}",
    "/api/studies?show=review",
    "/api/studies?show=not-analysed",
    "/api/studies?search=A00000700",
    "/api/studies?search=P0000432",
    "/api/studies?search=family432+given44",
    "/api/studies?search=given",
    "/api/studies/432",
    "/api/destinations",
    "/api/session",
    "/api/exports/decisions.csv",
    "/api/exports/nodules.csv",
    "/api/exports/ignored.csv",
    "/api/exports/scans.csv",
    "/metrics",
    "/healthz",
    "/",
)

# Both run in the page, and give milliseconds.
UNTIL_SHOWN = """
const caption = () => document.querySelector(".corner.slice")?.textContent;
async function untilShown(act) {
    const [before, began] = [caption(), performance.now()];
    act();
    while (!caption() || caption() === before) await new Promise((go) => scheduler.postTask(go, { delay: 1 }));
    return performance.now() - began;
}
"""
OPEN = UNTIL_SHOWN + "return untilShown(() => (location.hash = arguments[0]));"
SCROLL = f"""{UNTIL_SHOWN}
const press = (key) => untilShown(() => dispatchEvent(new KeyboardEvent("keydown", {{ key }})));
let sum = 0;
await press("Home");
for (let step = 0; step < 60; step++) sum += await press("ArrowDown");
return sum / 60;
"""


class Bench:
    """A running node, and one connection to its console."""

    def __init__(self, node: Node) -> None:
        self.node, self.console = node, Console(node.settings["console"]["port"]).log_in()
        self.connection = http.client.HTTPConnection(LOOPBACK, self.console.port)

    def ask(self, path: str, body: Any = None) -> bytes:
        headers = {"Content-Type": "application/json", **self.console.cookie}
        self.connection.request("POST" if body else "GET", path, json.dumps(body).encode() if body else None, headers)
        reply = self.connection.getresponse()
        content = reply.read()
        assert reply.status == 200, content
        return content

    def time(self, name: str, work: Callable[[], object], runs: int = 5) -> None:
        """The median, the node's CPU time with that of its workers, and the most memory of the node meanwhile."""
        self.connection.close()  # The node may have hung up.
        Path(f"/proc/{self.node.process.pid}/clear_refs").write_text("5")
        before = cpu_seconds([self.node.process.pid, *self.node.workers()])
        seconds = statistics.median(seconds_of(work) for _ in range(runs))
        cpu = (cpu_seconds([self.node.process.pid, *self.node.workers()]) - before) / runs
        print(f"{1000 * seconds:8.1f} ms {1000 * cpu:7.1f} ms of CPU {self.node.memory_mb('VmHWM'):5.0f} MB  {name}")

    def time_request(self, path: str, body: Any = None, runs: int = 5) -> None:
        self.time(path, lambda: self.ask(path, body), runs)


@contextlib.contextmanager
def running_node(parent: Path) -> Iterator[Node]:
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        pacs = {"ae_title": "PACS", "host": LOOPBACK, "port": free_port(), "review": True}
        node = Node(Program(PROGRAM_PATH), Path(folder), [pacs])
        node.settings |= {"console": {"port": free_port()}, "sources": [], "priors": {"compare": False}}
        node.configure()
        node.run("password", "kim", "--radiologist", input=PASSWORD)
        with node.running:
            yield node.start()


def time_worklist(node: Node, count: int) -> None:
    print(f"{count} studies")
    with node.database() as database:
        database.executescript(FILL.format(count=count))
    bench = Bench(node)
    for path in REQUESTS:
        bench.time_request(path.format(half=count // 2))
    bench.time_request("/api/session", {"user": "kim", "password": PASSWORD})
    bench.time_request("/api/destinations/resend", {"destination": "PACS"}, runs=1)


def time_viewer(node: Node, scan: Path) -> None:
    command = [
        "dcmsend",
        "--quiet",
        "--decompress-never",
        "-aec",
        "CADNODE",
        "+sd",
        "+r",
        LOOPBACK,
        str(node.port),
        str(scan),
    ]
    subprocess.run(command, check=True)
    wait_for(lambda: node.is_idle(False), seconds=PATIENCE_SECONDS)
    bench = Bench(node)
    study = bench.console.study()
    (result,) = study["results"]
    listing = f"/api/studies/{study['id']}/series/{result['series_instance_uid']}/slices?job={result['job']}"
    slices = json.loads(bench.ask(listing))["slices"]
    print(f"{scan.name}: {len(slices)} slices, {result['headline']}")
    pixels = (f"/api/instances/{each['instance']}/pixels?frame={each['frame']}" for each in slices)
    bench.time_request(f"/api/studies/{study['id']}")
    bench.time("the list of slices, with all outlines", lambda: bench.ask(listing))
    bench.time("the same without", lambda: bench.ask(listing + "&outlines=none"))
    marked = next(each for each in slices if each["marks"])
    bench.time_request(f"/api/instances/{marked['instance']}/outlines?frame={marked['frame']}&job={result['job']}")
    bench.time("the first pixels", lambda: bench.ask(next(pixels)), runs=1)
    bench.time("further pixels", lambda: bench.ask(next(pixels)), runs=60)
    signature = {
        "findings_uid": result["findings_uid"],
        "decisions": {each["key"]: True for each in result["findings"]},
    }
    bench.time_request(f"/api/jobs/{result['job']}/preview", signature)
    with open_browser(node, node.folder) as browser:
        browser.log_in()
        browser.wait_for(".range", "1 to 1")
        first = browser.driver.execute_script(OPEN, f"#/studies/{study['id']}")
        print(f"    in Chromium: the first slice {first:.0f} ms, each next {browser.driver.execute_script(SCROLL):.1f}")
    bench.time_request(f"/api/jobs/{result['job']}/review", signature, runs=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--studies", type=int, nargs="*", default=[1000, 10_000, 100_000])
    parser.add_argument("--slices", type=int, nargs="*", default=[70, 700, 3000], help="of phantoms")
    parser.add_argument("--scans", type=Path, nargs="*", default=[], help="more folders, each a chest CT with a nodule")
    arguments = parser.parse_args()
    os.environ["TCP_NODELAY"] = "1"
    with tempfile.TemporaryDirectory(dir=PROGRAM_PATH.parent) as name:
        folder = Path(name)
        for count in arguments.studies:
            with running_node(folder) as node:
                time_worklist(node, count)
        phantoms = {folder / f"phantom-{count}": PHANTOM_HEIGHT_MM / count for count in arguments.slices}
        for scan, slice_mm in phantoms.items():
            Program(PROGRAM_PATH)("phantom", "--out", scan, "--slice-mm", slice_mm)
        for scan in [*phantoms, *arguments.scans]:
            with running_node(folder) as node:
                time_viewer(node, scan)
    print(f"Load: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
