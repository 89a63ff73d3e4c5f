"""NATS servers and `cadnode worker` processes, for the length of a test."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from support.node import Node, to_libconfig, wait_for
from support.ports import LOOPBACK, free_port
from support.program import PROJECT
from support.servers import serving

PASSWORD = 'a "secret": \\ ü'

# For tests that spend most of their time waiting for a claim to lapse, or for servers to start.
thorough = pytest.mark.skipif(not os.environ.get("CADNODE_CLUSTER"), reason="set CADNODE_CLUSTER=1")


def nats_server():
    program = shutil.which("nats-server", path=f"{PROJECT / 'build/nats-server/usr/sbin'}:{os.environ['PATH']}")
    assert program, "nats-server is missing; run .ci/install test"
    return program


def make_keys(folder, addresses):
    """Writes an authority, a stranger, NAME.pem and NAME.key for each name with its address, and nats.secret."""
    for name, address in {"authority": None, "stranger": None, **addresses}.items():
        signed = f"-CA authority.pem -CAkey authority.key -addext subjectAltName=IP:{address}" if address else ""
        command = (
            f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN={name}"
            f" -keyout {name}.key -out {name}.pem {signed}"
        )
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    (folder / "nats.secret").write_text(f"\ufeffcadnode:{PASSWORD}\r\n")
    return folder


def server_tls(keys, name):
    files = {"cert_file": f"{name}.pem", "key_file": f"{name}.key", "ca_file": "authority.pem"}
    return {key: str(keys / file) for key, file in files.items()}


def server_guard(keys, name):
    """The settings of a server that wants TLS and a password."""
    return {"tls": server_tls(keys, name), "authorization": {"user": "cadnode", "password": PASSWORD}}


def client_guard(keys):
    return {"trusted": str(keys / "authority.pem"), "credentials": str(keys / "nats.secret")}


class Daemon:
    """A process in a folder of its own. `prefix` goes before its command."""

    def __init__(self, folder):
        self.folder, self.prefix = folder, ()
        self.running, self.process, self.starts = contextlib.ExitStack(), None, 0
        folder.mkdir()

    def launch(self, command, last_words):
        self.starts += 1
        log = self.folder / f"{self.starts}.log"
        self.process = self.running.enter_context(serving([*self.prefix, *command], [], self.folder, log))
        self.wait_for(lambda: last_words in self.log)
        return self

    @property
    def log(self):
        return (self.folder / f"{self.starts}.log").read_text()

    def wait_for(self, condition):
        return wait_for(condition, lambda: self.log)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        self.process = None
        self.running.close()


class Client:
    def __init__(self, connection, lines):
        self.connection, self.lines = connection, lines

    def send(self, subject, body=b"", reply=""):
        self.connection.sendall(f"PUB {subject} {reply} {len(body)}\r\n".encode() + body + b"\r\n")

    def hear(self):
        """The next message's reply subject, if it has one, and its body."""
        _, _, _, *reply, size = next(line for line in self.lines if line.startswith(b"MSG")).decode().split()
        return "".join(reply), self.lines.read(int(size))


class Server(Daemon):
    def __init__(self, folder):
        super().__init__(folder)
        self.host, self.port, self.route_port = LOOPBACK, free_port(), free_port()
        self.settings = {
            "listen": f"{self.host}:{self.port}",
            "server_name": folder.name,
            "jetstream": {"store_dir": "."},
        }

    def join(self, servers, keys, name):
        """Makes it one of a cluster, unless it is alone."""
        routes = [f"nats://{each.host}:{each.route_port}" for each in servers if each is not self]
        if routes:
            listen = f"{self.host}:{self.route_port}"
            self.settings["cluster"] = {
                "name": "site",
                "listen": listen,
                "routes": routes,
                "tls": server_tls(keys, name),
            }

    def start(self):
        (self.folder / "nats.conf").write_text(json.dumps(self.settings, indent=1, ensure_ascii=False))
        return self.launch([nats_server(), "--config", "nats.conf"], "Server is ready")

    def entry(self):
        return {"host": self.host, "port": self.port}

    @contextlib.contextmanager
    def client(self, subject):
        """Of a server without TLS. It listens to the subject."""
        with socket.create_connection((self.host, self.port), 10) as connection, connection.makefile("rb") as lines:
            connection.sendall(f'CONNECT {{"verbose": false}}\r\nSUB {subject} 1\r\n'.encode())
            yield Client(connection, lines)

    def ask(self, subject, body=b""):
        """One request, and its JSON answer."""
        with self.client("_INBOX.test") as client:
            client.send(subject, body, "_INBOX.test")
            return json.loads(client.hear()[1])

    def subjects(self, stream):
        """Those that have messages in CADNODE_JOBS or CADNODE_FILES."""
        answer = self.ask(f"$JS.API.STREAM.INFO.CADNODE_{stream}", b'{"subjects_filter": ">"}')
        return list(answer["state"].get("subjects", ()))

    def is_empty(self):
        return not self.subjects("JOBS") and not self.subjects("FILES")


class Worker(Daemon):
    def __init__(self, cadnode, folder, cluster):
        super().__init__(folder)
        self.cadnode, self.file = cadnode, folder / "worker.conf"
        self.settings = {
            "cluster": {**cluster, "name": folder.name, "scratch": "scratch"},
            "analysis": {"backend": "cpu"},
        }

    def configure(self):
        self.file.write_text("".join(f"{key} = {to_libconfig(value)};\n" for key, value in self.settings.items()))

    def start(self):
        self.configure()
        return self.launch([self.cadnode.path, "worker", "--config", self.file], "waits for listeners")

    def stop(self):
        """With SIGTERM. A sanitizer's report shows in the exit status."""
        process, self.process = self.process, None
        self.running.close()
        assert not process or process.returncode == 0, self.log

    children = Node.workers

    def signal_children(self, number):
        for child in self.children():
            with contextlib.suppress(ProcessLookupError):
                os.kill(child, number)

    def stall(self):
        """It goes on taking a job, whose analysis then does not end."""
        self.signal_children(signal.SIGSTOP)
        return self

    def resume(self):
        self.signal_children(signal.SIGCONT)

    def files(self):
        return [Path(parent, name) for parent, _, names in os.walk(self.folder / "scratch") for name in names]
