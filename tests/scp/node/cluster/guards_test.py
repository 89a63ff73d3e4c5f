"""Who may take part, over what connection, and what a worker makes of a damaged job."""

import base64
import json
import socket
import struct

import numpy
import pytest

from support.cluster import Server, client_guard, make_keys, server_guard, thorough
from support.ports import LOOPBACK


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    return make_keys(tmp_path_factory.mktemp("keys"), {"nats": LOOPBACK, "elsewhere": "127.0.0.2"})


@pytest.mark.slow
def test_a_worker_with_another_model_is_refused_by_name(server, node, worker, least):
    server.start()
    old = worker("old")
    old.settings["analysis"]["model"] = "voxel-svm"
    old.start()
    node.start().send(least)
    refusal = "worker old is refused: it has the lung-nodules model voxel-svm"
    node.wait_for(lambda: refusal in node.log and refusal in node.run("status").stdout)
    old.wait_for(lambda: "listener listener is refused: it has the lung-nodules model network" in old.log)
    assert [series["state"] for series in node.status()] == ["queued"]
    worker("new").start()
    assert [series["state"] for series in node.settle()] == ["analysed"]
    assert "took job" not in old.log


@pytest.mark.parametrize(
    ("cluster", "complaint"),
    [
        (None, "needs --config FILE with the group cluster"),
        ({"servers": []}, "at least one"),
        ({"servers": [{"host": "nats.invalid"}]}, "only with TLS and credentials"),
        ({"servers": [{"host": LOOPBACK}], "credentials": "worker.conf"}, "one line: USER:PASSWORD"),
        ({"servers": [{"host": LOOPBACK}], "scratch": "worker.conf/below"}, "cluster.scratch: cannot make a folder"),
    ],
)
def test_a_worker_does_not_start_with_a_wrong_configuration(cadnode, worker, cluster, complaint):
    gpu = worker("gpu1")
    gpu.settings = {"analysis": {"backend": "cpu"}} | ({"cluster": cluster} if cluster else {})
    gpu.configure()
    assert complaint in cadnode("worker", "--config", gpu.file, status=2).stderr


@pytest.mark.parametrize("line", ["", "cadnode:", ":password"])
def test_half_a_login_does_not_pass_for_credentials(cadnode, worker, line):
    gpu = worker("gpu1", servers=[{"host": "nats.invalid"}], credentials="nats.secret")
    (gpu.folder / "nats.secret").write_text(line + "\n")
    gpu.configure()
    assert "USER:PASSWORD" in cadnode("check-config", "--config", gpu.file, status=2).stderr


def test_a_server_elsewhere_means_tls(cadnode, worker, keys):
    gpu = worker("gpu1", servers=[{"host": "nats.invalid"}], credentials=str(keys / "nats.secret"))
    gpu.configure()
    assert "nats.invalid:4222, over TLS" in cadnode("check-config", "--config", gpu.file).stdout


@pytest.mark.slow
@pytest.mark.parametrize("proof", ["password", pytest.param("certificate", marks=thorough)])
def test_jobs_pass_over_tls(server, node, worker, keys, least, proof):
    guard = client_guard(keys)
    server.settings |= server_guard(keys, "nats")
    if proof == "certificate":
        del server.settings["authorization"], guard["credentials"]
        server.settings["tls"]["verify"] = True
        guard |= {"certificate": str(keys / "elsewhere.pem"), "key": str(keys / "elsewhere.key")}
    server.start()
    gpu = worker("gpu1", **guard).start()
    node.settings["cluster"] |= guard
    node.start().send(least)
    assert [series["state"] for series in node.settle()] == ["analysed"]
    assert f"{server.port}: it answers" in gpu.cadnode("check-config", "--live", "--config", gpu.file).stdout


@thorough
@pytest.mark.parametrize(
    ("flaw", "complaint"),
    [
        ("password", "Authorization Violation"),
        ("authority", "SSL handshake error"),
        ("host", "mismatch"),
        ("plain", "Secure Connection not available"),
        ("no JetStream", "JetStream, which the server must have enabled"),
    ],
)
def test_a_connection_that_is_refused_says_why(server, node, keys, tmp_path, flaw, complaint):
    guard = client_guard(keys)
    server.settings |= server_guard(keys, "elsewhere" if flaw == "host" else "nats")
    if flaw == "password":
        server.settings["authorization"]["password"] = "another"
    elif flaw == "authority":
        guard["trusted"] = str(keys / "stranger.pem")
    elif flaw != "host":
        del server.settings["tls" if flaw == "plain" else "jetstream"]
    server.start()
    node.settings["cluster"] |= guard
    node.start().wait_for(lambda: "jobs wait in the spool" in node.log)
    assert complaint in node.log
    assert "secret" not in node.log
    assert complaint in node.run("check-config", "--live", status=1).stdout


@pytest.mark.parametrize("strangers", ["share our account", pytest.param("have their own", marks=thorough)])
def test_no_job_goes_through_a_server_where_strangers_could_read_it(server, node, keys, strangers):
    server.settings |= server_guard(keys, "nats")
    login, is_open = server.settings.pop("authorization"), strangers == "share our account"
    if not is_open:
        accounts = {"ours": {"users": [login], "jetstream": "enabled"}, "guests": {"users": [{"user": "guest"}]}}
        server.settings |= {"accounts": accounts, "no_auth_user": "guest"}
    server.start()
    node.settings["cluster"] |= client_guard(keys)
    node.start().wait_for(lambda: "NATS" in node.log)
    assert ("asks for no login" in node.log, "NATS is there" in node.log) == (is_open, not is_open)
    assert ("asks for no login" in node.run("check-config", "--live", status=1).stdout) == is_open


@thorough
def test_one_server_of_three_without_a_login_holds_jobs_up(node, keys, tmp_path, request):
    servers = [Server(tmp_path / f"nats{number}") for number in range(3)]
    for each in servers:
        request.addfinalizer(each.kill)
        each.settings |= server_guard(keys, "nats")
        each.join(servers, keys, "nats")
    del servers[2].settings["authorization"]
    node.settings["cluster"] |= {"servers": [each.start().entry() for each in servers], **client_guard(keys)}
    # A listener picks its server at random.
    for _ in range(5):
        node.start().wait_for(lambda: "asks for no login" in node.log or "NATS is there" in node.log)
        assert f":{servers[2].port} asks for no login" in node.log
        node.stop()


@thorough
def test_a_server_that_falls_silent_in_the_handshake_is_given_up(server, node, keys):
    node.settings["cluster"] |= client_guard(keys)
    with socket.create_server((server.host, server.port)) as listening:
        node.start()
        with listening.accept()[0] as connection:
            connection.sendall(b'INFO {"tls_required": true}\r\n')
            node.wait_for(lambda: "cannot connect: SSL handshake error" in node.log)


def packed(content):
    """As press.h describes it: a Zstandard frame with one block, which is stored as it is (RFC 8878 3.1.1)."""
    samples = numpy.frombuffer(content + b" " * (len(content) % 2), "<u2")
    planes = (numpy.diff(samples, prepend=0) + 128).astype("<u2").view("u1").reshape(-1, 2).T.tobytes()
    return struct.pack("<IBI", 0xFD2FB528, 0xA0, len(planes)) + (len(planes) << 3 | 1).to_bytes(3, "little") + planes


def bundle(letter, *files):
    head = b'{"letter": %s, "sizes": %s}' % (letter, json.dumps([len(each) for each in files]).encode())
    return packed(struct.pack("<Q", len(head)) + head + b"".join(files))


def answer_to(server, gpu, number, chunk):
    """Queues a job of our own making, for the edition that the listener has set up. Nobody supplies None."""
    (edition,) = server.ask("$JS.API.CONSUMER.NAMES.CADNODE_JOBS")["consumers"]
    files = f"cadnode.files.abc.{number}"
    with server.client(f"cadnode.trips.abc.{number}" if chunk else "nothing") as listener:
        listener.send(f"cadnode.jobs.abc.{number}.{edition}")
        if chunk:
            listener.send(listener.hear()[0], chunk)
        gpu.wait_for(lambda: f"{files}.answer" in server.subjects("FILES"))
    stored = server.ask(
        "$JS.API.STREAM.MSG.GET.CADNODE_FILES", json.dumps({"last_by_subj": f"{files}.answer"}).encode()
    )
    return json.loads(base64.b64decode(stored["message"]["data"]))


@thorough
def test_a_worker_survives_damaged_jobs_and_uses_no_path_that_one_names(server, node, worker, least_phantom, tmp_path):
    server.start()
    node.settings["cluster"]["claim_seconds"] = 3600
    node.start()
    gpu = worker("gpu1").start()
    node.wait_for(lambda: "NATS is there" in node.log)

    def job(paths, shapes):
        inputs = [{"role": "current", "series_instance_uid": "1.2", "paths": list(map(str, paths))}]
        manifest = {"analysis": "lung-nodules", "settings": {}, "inputs": inputs}
        return json.dumps({"manifest": manifest, "shapes": shapes, "folder": str(tmp_path / "out")}).encode()

    assert "damaged" in answer_to(server, gpu, 1, bundle(b"{"))["error"]
    assert "too long" in answer_to(server, gpu, 2, packed(b"\xff" * 8))["error"]
    assert "no manifest" in answer_to(server, gpu, 3, bundle(b"[]"))["error"]
    # The files are there on the worker's machine, and were not sent.
    assert "No such file" in answer_to(server, gpu, 4, bundle(job(least_phantom.files, [])))["error"]
    written = [tmp_path / "written.dcm", "../../../written.dcm"]
    assert "bundle" in answer_to(server, gpu, 5, bundle(job(written, [True, True]), b"text", b"text"))
    assert "damaged" in answer_to(server, gpu, 6, b"not packed")["error"]
    assert "lacks a file" in answer_to(server, gpu, 7, bundle(job(written, [True, True]), b"text"))["error"]
    assert "did not come from the listener" in answer_to(server, gpu, 8, None)["again"]
    assert list(tmp_path.rglob("written.dcm")) == []
    gpu.wait_for(lambda: not gpu.files())
