"""Times the start of a node that has very many studies, queries to it, and its commands. Use a quiet machine:

PYTHONPATH=tests build/venv/bin/python -m bench.query
"""

import argparse
import contextlib
import datetime
import json
import os
import random
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.retrieve import processor_seconds
from support.memory import peak_bytes
from support.ports import LOOPBACK, free_port
from support.program import PROGRAM_PATH
from support.servers import serving

CONFIGURATION = """\
node = {{ bind = "{host}"; port = {port}; spool = "spool"; keep_days = 36500; min_free_mb = 1; }};
viewers = ( {{ ae_title = "WS1"; host = "{host}"; port = 104; }} );
analysis = {{ backend = "cpu"; }};
"""
STUDIES_PER_PATIENT = 4
IDLE_SECONDS = 10
RETURNED = ["PatientName", "PatientID", "AccessionNumber", "StudyDate", "StudyInstanceUID", "ModalitiesInStudy"]

# Each gives a key that study N matches, and has the number of studies that match it.
QUERIES: dict[str, tuple[Callable[[int], str], int]] = {
    "Accession number": (lambda n: f"AccessionNumber=A{n:07}", 1),
    "Patient ID": (lambda n: f"PatientID=P{n // STUDIES_PER_PATIENT:07}", STUDIES_PER_PATIENT),
    "Start of a name": (lambda n: f"PatientName=family{n // STUDIES_PER_PATIENT}^*", STUDIES_PER_PATIENT),
    "Part of a patient ID": (lambda n: f"PatientID=*{n // STUDIES_PER_PATIENT:07}*", STUDIES_PER_PATIENT),
    "Study description": (lambda n: "StudyDescription=*head*", 0),
}


@contextlib.contextmanager
def running_node(folder: Path) -> Iterator[tuple[int, int]]:
    """Yields its port and its process ID."""
    port = free_port()
    (folder / "node.conf").write_text(CONFIGURATION.format(host=LOOPBACK, port=port))
    with serving([PROGRAM_PATH, "serve", "--config", "node.conf"], [port], folder, folder / "node.log") as process:
        yield port, process.pid


def add_study(database: sqlite3.Connection, n: int) -> None:
    """The rows of a CT with a report and pictures. A query above the image level opens no file."""
    patient, uid = n // STUDIES_PER_PATIENT, f"2.25.{n}"
    date = f"{datetime.date(2020, 1, 1) + datetime.timedelta(n % 2000):%Y%m%d}"
    texts = {"PatientID": f"P{patient:07}", "PatientName": f"Family{patient}^Given", "AccessionNumber": f"A{n:07}"}
    texts |= {"StudyInstanceUID": uid, "StudyDate": date, "StudyTime": "120000", "StudyDescription": "CT chest"}
    database.execute(
        "INSERT INTO studies (id, uid, patient_id, accession_number, state, folder, received)"
        " VALUES (?, ?, ?, ?, 'settled', ?, ?)",
        [n, uid, texts["PatientID"], texts["AccessionNumber"], f"images/{n}", time.time()],
    )
    database.execute("INSERT INTO series (id, study, uid) VALUES (?, ?, ?)", [n, n, f"{uid}.CT"])
    database.execute(
        "INSERT INTO jobs (id, study, series, revision, instances, analysis, state, status, published, folder)"
        " VALUES (?, ?, ?, 0, 300, 'lung-nodules', 'done', 'analysed', 1, ?)",
        [n, n, n, f"results/{n}"],
    )
    database.execute("INSERT INTO deliveries (job, destination, state) VALUES (?, 'PACS', 'delivered')", [n])
    for number, (modality, series, job) in enumerate((("CT", n, None), ("SR", None, n), ("OT", None, n))):
        own = texts | {"Modality": modality, "SeriesInstanceUID": f"{uid}.{number}", "SeriesDescription": "Chest"}
        keys = [own["PatientID"], own["PatientName"].lower(), own["AccessionNumber"], date, own["SeriesInstanceUID"]]
        database.execute(
            "INSERT INTO catalogue (study, series, job, kind, instances, returned, patient_id, patient_name,"
            " accession_number, study_date, series_uid, texts, bytes)"
            " VALUES (?, ?, ?, ?, 1, 0, ?, ?, ?, ?, ?, ?, '{}')",
            [n, series, job, modality, *keys, json.dumps(own)],
        )


def milliseconds_per_query(port: int, key: str, matches: int, repeats: int) -> float:
    """With the share of findscu's start and of the association."""
    keys = [word for each in ("QueryRetrieveLevel=STUDY", *RETURNED, key) for word in ("-k", each)]
    command = ["findscu", "-S", "--repeat", str(repeats), "-aet", "WS1", "-aec", "CADNODE", *keys, LOOPBACK, str(port)]
    began = time.monotonic()
    done = subprocess.run(command, check=True, capture_output=True, text=True, env=os.environ | {"TCP_NODELAY": "1"})
    seconds = time.monotonic() - began
    assert done.stderr.count("(Pending)") == matches * repeats, done.stderr
    return 1000 * seconds / repeats


def report_node(pid: int, start_seconds: float) -> None:
    started = processor_seconds(pid)
    time.sleep(IDLE_SECONDS)
    peak_kb = int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0])
    print(f"Listening after {start_seconds:.2f} s ({started:.2f} processor seconds), in {peak_kb / 1024:.0f} MiB")
    print(f"Idle for {IDLE_SECONDS} s: {processor_seconds(pid) - started:.2f} processor seconds")


def report_commands(folder: Path) -> None:
    for words in (["status"], ["status", "A0000005"], ["retry"]):
        began = time.monotonic()
        peak = peak_bytes(
            "/bin/sh", "-c", 'exec "$@" >/dev/null', "-", PROGRAM_PATH, *words, "--config", folder / "node.conf"
        )
        print(f"cadnode {' '.join(words)}: {time.monotonic() - began:.2f} s, {peak / 2**20:.0f} MiB", flush=True)


def report_queries(port: int, arguments: argparse.Namespace) -> None:
    print(f"| Among {arguments.studies:,} studies, by | Matches | Median | Slowest run |\n|---|---|---|---|")
    for title, (key_of, matches) in QUERIES.items():
        studies = random.Random(1).sample(range(STUDIES_PER_PATIENT, arguments.studies), arguments.runs)
        times = [milliseconds_per_query(port, key_of(n), matches, arguments.repeats if matches else 1) for n in studies]
        print(f"| {title} | {matches} | {statistics.median(times):.1f} ms | {max(times):.1f} ms |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=9, help="of each query, each for another study")
    parser.add_argument("--repeats", type=int, default=20, help="of a query in one run of findscu")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=PROGRAM_PATH.parent) as name:
        folder = Path(name)
        with running_node(folder):
            pass
        with contextlib.closing(sqlite3.connect(folder / "spool" / "cadnode.db")) as database, database:
            for n in range(STUDIES_PER_PATIENT, arguments.studies + STUDIES_PER_PATIENT):
                add_study(database, n)
        began = time.monotonic()
        with running_node(folder) as (port, pid):
            report_node(pid, time.monotonic() - began)
            report_queries(port, arguments)
            report_commands(folder)


if __name__ == "__main__":
    main()
