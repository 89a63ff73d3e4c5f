"""Three servers, two listeners and three workers, joined by relays on loopback, while one after another is killed or
cut off. It runs only if CADNODE_CLUSTER_SERIES is set. CADNODE_SEED changes the faults; -s shows them."""

import collections
import contextlib
import http.client
import json
import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydicom.uid import generate_uid

from scp.node.endurance_test import SEED, Ledger, rows
from support.cluster import Server, Worker, client_guard, make_keys, server_guard
from support.network import Network
from support.node import Node, as_new_series, read_series, wait_for
from support.ports import LOOPBACK, free_port

SERIES = int(os.environ.get("CADNODE_CLUSTER_SERIES", "0"))
SERVERS, LISTENERS, WORKERS = ("nats1", "nats2", "nats3"), ("north", "south"), ("gpu1", "gpu2", "gpu3")
CLAIM_SECONDS, CUT_SECONDS, SERIES_PER_FAULT = 5, 12, 11
# More than anything else that passes, and a small part of a large series.
TRANSFER_BYTES = 6_000_000


class Listener(Node):
    """With its own scanner and PACS."""

    def __init__(self, cadnode, folder, cluster):
        folder.mkdir()
        self.pacs, self.receiving, self.studies = Ledger(), threading.Lock(), []
        super().__init__(cadnode, folder, [self.pacs.entry()])
        self.settings["cluster"] = {**cluster, "name": folder.name, "claim_seconds": CLAIM_SECONDS}
        self.settings["priors"] = {"compare": False}

    def receive(self, images):
        """As a new study."""
        self.studies.append(generate_uid())
        with self.receiving:
            self.send(as_new_series(images, StudyInstanceUID=self.studies[-1]))

    def assert_one_set_each(self):
        jobs = rows(self, "SELECT uid, status FROM jobs j JOIN studies s ON s.id = j.study")
        assert sorted(jobs) == sorted((study, "analysed") for study in self.studies)
        stored = [(study, modality, uid) for study, each in self.pacs.objects.items() for modality, uid, _ in each]
        assert sorted(study for study, modality, _ in stored if modality == "SR") == sorted(self.studies)
        assert sorted((uid,) for _, _, uid in stored) == sorted(rows(self, "SELECT uid FROM results"))


class Site:
    def __init__(self, cadnode, folder, network):
        self.network, self.random = network, random.Random(SEED)
        self.keys = make_keys(folder, {"nats": LOOPBACK})
        self.servers = {name: Server(folder / name) for name in SERVERS}
        for name in SERVERS:
            self.wire_server(name)
        self.workers = [Worker(cadnode, folder / name, self.wire_client(name)) for name in WORKERS]
        self.listeners = [Listener(cadnode, folder / name, self.wire_client(name)) for name in LISTENERS]

    def wire_server(self, name):
        """It advertises a port where nothing listens, or the others would find a way round the relays."""
        server = self.servers[name]
        server.settings |= server_guard(self.keys, "nats") | {"http": f"{LOOPBACK}:{free_port()}"}
        server.join(self.servers.values(), self.keys, "nats")
        ports = [self.network.cable(name, each, self.servers[each].route_port) for each in SERVERS if each != name]
        server.settings["cluster"] |= {
            "authorization": {"user": "route", "password": "SECRET"},
            "routes": [f"nats://route:SECRET@{LOOPBACK}:{port}" for port in ports],
            "advertise": f"{LOOPBACK}:{free_port()}",
        }

    def wire_client(self, name):
        ports = [self.network.cable(name, each, self.servers[each].port) for each in SERVERS]
        return {"servers": [{"host": LOOPBACK, "port": port} for port in ports], **client_guard(self.keys)}

    def daemons(self):
        return [*self.servers.values(), *self.workers, *self.listeners]

    def streams(self, name):
        """As that server has them."""
        with contextlib.closing(http.client.HTTPConnection(self.servers[name].settings["http"])) as connection:
            connection.request("GET", "/jsz?streams=true")
            accounts = json.load(connection.getresponse()).get("account_details", ())
        return [stream for account in accounts for stream in account.get("stream_detail", ())]

    def copies(self):
        """For each stream, how many messages each server has."""
        counts = collections.defaultdict(list)
        for stream in (stream for name in SERVERS for stream in self.streams(name)):
            counts[stream["name"]].append(stream["state"]["messages"])
        return dict(counts)

    def is_clean(self):
        """A replica of the queue can miss an acknowledgement. Its messages are empty."""
        copies = self.copies()
        return copies["CADNODE_FILES"] == [0, 0, 0] and 0 in copies["CADNODE_JOBS"]

    def leaders(self, asked):
        return [name for stream in self.streams(asked) if (name := stream.get("cluster", {}).get("leader"))]

    def leader(self):
        """Of one of the streams."""
        return self.random.choice(wait_for(lambda: self.leaders(SERVERS[0])))

    def busy_worker(self):
        """One that has a job's files, and is stalled so that it still has when the fault comes."""
        for worker in self.workers:
            worker.stall()
        busy = self.random.choice(wait_for(lambda: [each for each in self.workers if each.files()], self.explain))
        for worker in self.workers:
            if worker is not busy:
                worker.resume()
        return busy

    def restart(self, daemons, seconds):
        for daemon in daemons:
            daemon.kill()
        time.sleep(seconds)
        for daemon in daemons:
            daemon.start()

    def mend_later(self, name):
        time.sleep(CUT_SECONDS)
        if name in SERVERS:
            other = next(each for each in SERVERS if each != name)
            wait_for(lambda: name not in self.leaders(other), lambda: "the others still hear the server")
        self.network.mend(name, reset=self.random.choice([False, True]))

    def kill_a_busy_worker(self):
        self.restart([self.busy_worker()], 2)

    def kill_a_leading_server(self):
        self.restart([self.servers[self.leader()]], 8)

    def kill_all_servers(self):
        self.restart(self.servers.values(), 3)

    def kill_a_listener(self):
        listener = self.random.choice(self.listeners)
        with listener.receiving:
            self.restart([listener], 1)

    def cut_off_a_busy_worker(self):
        worker = self.busy_worker()
        self.network.cut(worker.folder.name)
        worker.resume()
        self.mend_later(worker.folder.name)

    def cut_off_a_leading_server(self):
        self.network.cut(name := self.leader())
        self.mend_later(name)

    def cut_off_a_worker_in_transfer(self):
        self.mend_later(self.network.cut_in_transfer(WORKERS, TRANSFER_BYTES))

    def cut_off_a_server_in_transfer(self):
        self.mend_later(self.network.cut_in_transfer(SERVERS, TRANSFER_BYTES))

    def cut_off_a_listener_in_transfer(self):
        self.mend_later(self.network.cut_in_transfer(LISTENERS, TRANSFER_BYTES))

    def rounds_of_faults(self):
        faults = [getattr(self, name) for name in dir(self) if name.startswith(("kill_", "cut_off_"))]
        while True:
            yield from self.random.sample(faults, len(faults))

    def runs_begun(self):
        logs = (path for worker in self.workers for path in worker.folder.glob("*.log"))
        return sum(path.read_text().count("took job") for path in logs)

    def is_idle(self):
        return all(listener.is_idle(True) for listener in self.listeners)

    def explain(self):
        return "\n".join(f"{daemon.folder}:\n{daemon.log[-1500:]}" for daemon in self.daemons())


@pytest.fixture
def site(cadnode, tmp_path):
    with contextlib.closing(Network()) as network, contextlib.ExitStack() as running:
        site = Site(cadnode, tmp_path, network)
        for listener in site.listeners:
            running.callback(listener.pacs.start().stop)
        for daemon in site.daemons():
            running.callback(daemon.running.close)
            daemon.start()
        wait_for(lambda: all("NATS is there" in listener.log for listener in site.listeners), site.explain)
        yield site


@pytest.mark.skipif(not SERIES, reason="set CADNODE_CLUSTER_SERIES")
def test_every_series_gets_one_set_of_results_through_kills_and_cuts(site, least, phantom):
    large = read_series(phantom)
    faults, began = collections.Counter(), time.monotonic()

    def send(numbers, large_first):
        for number in numbers:
            site.listeners[number % len(LISTENERS)].receive(large if large_first and number == numbers[0] else least)
            time.sleep(0.3)

    with ThreadPoolExecutor(1) as scanner:
        for first, fault in zip(range(0, SERIES, SERIES_PER_FAULT), site.rounds_of_faults(), strict=False):
            in_transfer = fault.__name__.endswith("in_transfer")
            sent = scanner.submit(send, range(first, min(first + SERIES_PER_FAULT, SERIES)), in_transfer)
            time.sleep(0 if in_transfer else site.random.uniform(0.5, 2))
            print(f"{time.strftime('%T')} {fault.__name__}", flush=True)
            fault()
            faults[fault.__name__] += 1
            sent.result()
            # So that the next fault meets a site at work.
            wait_for(site.is_idle, site.explain, seconds=180)
            print(f"    then {site.copies()}", flush=True)

    for listener in site.listeners:
        listener.assert_one_set_each()
    assert sum(len(listener.studies) for listener in site.listeners) == SERIES
    wait_for(site.is_clean, site.copies)
    wait_for(lambda: not any(worker.files() for worker in site.workers), site.explain)
    tries = sum(rows(listener, "SELECT sum(tries) FROM jobs")[0][0] for listener in site.listeners)
    print(f"{SERIES} series in {time.monotonic() - began:.0f} s: {site.runs_begun()} runs begun,", end=" ")
    print(f"{tries} tries used up; {dict(faults)}")
