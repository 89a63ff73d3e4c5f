"""Orthanc as the PACS."""

import contextlib
import http.client
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from support.ports import LOOPBACK, free_port
from support.program import PROJECT
from support.servers import confine_to_loopback, serving

PROGRAM = PROJECT / "build" / "orthanc" / "usr" / "sbin" / "Orthanc"
DICOMWEB_PLUGINS = PROJECT / "build" / "orthanc-dicomweb" / "usr" / "share" / "orthanc" / "plugins"


@dataclass(frozen=True)
class Orthanc:
    port: int
    http_port: int
    pid: int = 0
    ae_title = "PACS"

    def fetch(self, path: str, body: bytes | None = None) -> bytes:
        with contextlib.closing(http.client.HTTPConnection(LOOPBACK, self.http_port, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", path, body)
            response = connection.getresponse()
            assert response.status == 200, f"Orthanc answered {response.status} to {path}"
            return response.read()

    def get(self, path: str) -> Any:
        return json.loads(self.fetch(path))

    def post(self, path: str, body: bytes | dict[str, Any]) -> Any:
        return json.loads(self.fetch(path, body if isinstance(body, bytes) else json.dumps(body).encode()))

    def download(self, series: dict[str, Any], folder: Path) -> list[Path]:
        """Saves the instances of a series, as `get` describes it, and returns their paths."""
        paths = [folder / f"{instance}.dcm" for instance in series["Instances"]]
        for path in paths:
            path.write_bytes(self.fetch(f"/instances/{path.stem}/file"))
        return paths


@contextlib.contextmanager
def running_orthanc(
    folder: Path,
    senders: Sequence[str],
    sender_port: int = 104,
    durable: bool = False,
    allowed: Sequence[str] = (),
    dicomweb: bool = False,
) -> Iterator[Orthanc]:
    """An empty Orthanc on loopback that lets the AE titles in `senders` store, and Find, Get or Move if `allowed`."""
    assert PROGRAM.is_file(), f"{PROGRAM} is missing; run .ci/install test"
    assert not dicomweb or DICOMWEB_PLUGINS.is_dir(), f"{DICOMWEB_PLUGINS} is missing; run .ci/install test"
    orthanc = Orthanc(free_port(), free_port())
    settings = {
        "StorageDirectory": "storage",
        "SyncStorageArea": durable,
        "HttpPort": orthanc.http_port,
        "HttpThreadsCount": 2,
        "RemoteAccessAllowed": False,
        "Plugins": [str(DICOMWEB_PLUGINS)] if dicomweb else [],
        "WebDavEnabled": False,
        "DicomAet": orthanc.ae_title,
        "DicomPort": orthanc.port,
        "DicomCheckCalledAet": True,
        "DicomCheckModalityHost": True,
        "DicomAlwaysAllowEcho": False,
        "DicomAlwaysAllowStore": False,
        "DicomModalities": {
            title: {
                "AET": title,
                "Host": LOOPBACK,
                "Port": sender_port,
                "AllowFind": "Find" in allowed,
                "AllowGet": "Get" in allowed,
                "AllowMove": "Move" in allowed,
            }
            for title in senders
        },
    }
    (folder / "orthanc.json").write_text(json.dumps(settings))
    command: list[str | Path] = ["env", "TCP_NODELAY=1", *confine_to_loopback(folder), PROGRAM, "orthanc.json"]
    with serving(command, [orthanc.port, orthanc.http_port], folder, folder / "Orthanc.log") as process:
        yield replace(orthanc, pid=process.pid)
