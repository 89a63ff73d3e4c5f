"""Sends a CT through the node into a PACS, all on loopback, and shows what arrived there."""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from demo.report import summarise
from support.ports import LOOPBACK, free_port
from support.program import PROGRAM_PATH
from support.servers import ServerError, confine_to_loopback, serving

WAIT_SECONDS = 1800
FINAL_STATES = {"analysed", "skipped", "failed", "replaced", "delivered"}

NODE_CONFIGURATION = """\
node = {{ ae_title = "CADNODE"; bind = "{host}"; port = {node_port}; spool = "spool"; quiet_seconds = 1; }};
console = {{ port = {console_port}; }};
sources = ( {{ ae_title = "SCANNER"; host = "{host}"; }} );
destinations = ( {{ ae_title = "PACS"; host = "{host}"; port = {pacs_port}; }} );
analysis = {{ programme = "screening"; }};
"""

# Only the node may call.
PACS_CONFIGURATION = """\
NetworkTCPPort = {pacs_port}
MaxPDUSize = 131072
MaxAssociations = 4
HostTable BEGIN
node = (CADNODE, {host}, {node_port})
HostTable END
VendorTable BEGIN
VendorTable END
AETable BEGIN
PACS pacs RW (500, 1024mb) node
AETable END
"""


class DemoError(Exception):
    pass


def run(*command: str | int | Path) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise DemoError(f"{Path(str(command[0])).name} failed:\n{done.stderr}")
    return done.stdout


def send(ct: Path, port: int) -> None:
    """Unlike storescu, dcmsend offers each file in the encoding that it has."""
    print(f"Sending {ct}. The demo declares every scan as screening, so nodules get a Lung-RADS category.")
    run(
        "dcmsend",
        "-aet",
        "SCANNER",
        "-aec",
        "CADNODE",
        "--no-halt",
        "--scan-directories",
        "--recurse",
        LOOPBACK,
        port,
        ct,
    )


def is_busy(configuration: Path) -> bool:
    """Fails on a delivery that goes wrong, which the node would retry for ever."""
    series = json.loads(run(PROGRAM_PATH, "status", "--json", "--config", configuration))["series"]
    deliveries = [delivery for one in series for job in one["jobs"] for delivery in job["deliveries"]]
    for delivery in deliveries:
        if delivery["error"]:
            raise DemoError(delivery["error"])
    return any(one["state"] not in FINAL_STATES for one in series + deliveries)


def wait_until_delivered(node: subprocess.Popen[bytes], configuration: Path) -> None:
    deadline = time.monotonic() + WAIT_SECONDS
    while is_busy(configuration):
        if node.poll() is not None or time.monotonic() > deadline:
            raise DemoError("the node did not finish")
        time.sleep(0.2)


def offer_console(configuration: Path, port: int, stay: bool) -> None:
    password = run(PROGRAM_PATH, "password", "--config", configuration, "--radiologist", "--generate", "demo").strip()
    print(f"\nThe console:\n  http://{LOOPBACK}:{port}/\n  user      demo\n  password  {password}", flush=True)
    if not stay:
        print("It stops now, with the demo. At a terminal it stays until you press Enter.")
        return
    print("Press Enter to stop the node and the PACS.", flush=True)
    with contextlib.suppress(KeyboardInterrupt):
        sys.stdin.readline()


def pass_through_node(ct: Path, out: Path, scratch: Path, stay: bool) -> None:
    node_port, pacs_port, console_port = free_port(), free_port(), free_port()
    values = {"host": LOOPBACK, "node_port": node_port, "pacs_port": pacs_port, "console_port": console_port}
    (out / "pacs").mkdir()
    (out / "pacs.cfg").write_text(PACS_CONFIGURATION.format(**values))
    configuration = scratch / "cadnode.conf"
    configuration.write_text(NODE_CONFIGURATION.format(**values))
    with (
        serving(
            [*confine_to_loopback(out), "dcmqrscp", "--disable-host-lookup", "-c", "pacs.cfg"],
            [pacs_port],
            out,
            out / "pacs.log",
        ),
        serving([PROGRAM_PATH, "serve", "--config", configuration], [node_port], scratch, out / "node.log") as node,
    ):
        print(f"The node listens on {LOOPBACK}:{node_port}, and the PACS on {LOOPBACK}:{pacs_port}")
        send(ct, node_port)
        wait_until_delivered(node, configuration)
        print("\n" + run(PROGRAM_PATH, "status", "--config", configuration))
        show_results(out)
        offer_console(configuration, console_port, stay)


def attribute(path: Path, keyword: str) -> str:
    return run("dcmdump", "--search-first", "--search", keyword, path).partition("[")[2].partition("]")[0]


def show_results(out: Path) -> None:
    """dcmqrscp begins a file's name with its kind."""
    reports, pictures = sorted(out.glob("pacs/SR*.dcm")), sorted(out.glob("pacs/SC*.dcm"))
    if not reports:
        raise DemoError("the PACS got no report")
    for report in reports:
        print("The report in the PACS says:\n")
        print("\n".join(f"  {line}".rstrip() for line in summarise(report)) + "\n")
    series: dict[str, int] = {}
    pngs = []
    for picture in pictures:
        number = series.setdefault(attribute(picture, "SeriesInstanceUID"), len(series) + 1)
        pngs.append(out / f"series{number}-page{int(attribute(picture, 'InstanceNumber')):02}.png")
        run("dcm2pnm", "--write-png", "--nointerlace", picture, pngs[-1])
    print("Pictures:", *sorted(pngs), sep="\n  ")
    print(f"DICOM files in the PACS:\n  {out / 'pacs'}")


def demonstrate(ct: Path | None, out: Path, stay: bool) -> None:
    with tempfile.TemporaryDirectory(dir=out) as name:
        scratch = Path(name)
        if ct is None:
            ct = scratch / "phantom"
            count = len(run(PROGRAM_PATH, "phantom", "--out", ct).splitlines()) - 1
            print(f"Made a chest phantom with {count} nodules")
        pass_through_node(ct, out, scratch, stay)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ct", type=lambda text: Path(text).expanduser().resolve(), help="in place of the phantom")
    parser.add_argument("--out", type=Path, required=True, help="each run makes a new folder here")
    parser.add_argument("--stay", action="store_true", help="keep the console until Enter, as at a terminal")
    arguments = parser.parse_args()
    if arguments.ct and not arguments.ct.is_dir():
        parser.error(f"{arguments.ct} is not a folder")
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    os.environ["TCP_NODELAY"] = "1"  # DCMTK's tools otherwise wait 40 ms after each image.
    arguments.out.mkdir(parents=True, exist_ok=True)
    out = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=arguments.out)).resolve()
    try:
        demonstrate(arguments.ct, out, arguments.stay or (sys.stdin.isatty() and sys.stdout.isatty()))
    except (DemoError, ServerError) as error:
        print(f"demo: {error}\nThe logs are in {out}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("demo: stopped", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
