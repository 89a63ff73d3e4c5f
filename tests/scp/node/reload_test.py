"""SIGHUP."""

import os
import signal

from pynetdicom.sop_class import Verification

from support.node import Pacs
from support.ports import LOOPBACK


def test_a_reload_changes_sources_and_destinations_and_breaks_no_association(node, pacs, scout):
    association = node.start().connect_for(scout)
    workers = node.workers()
    os.kill(workers[0], signal.SIGHUP)  # As a signal to the whole group does.
    other = Pacs("OTHER").start()
    node.running.callback(other.stop)
    node.settings.update(sources=[{"ae_title": "CT2", "host": LOOPBACK}], destinations=[other.entry()])
    assert "reloaded" in node.reload()
    assert node.rejection() == (1, 3)
    assert node.connect([Verification], calling="CT2").is_established
    assert association.send_c_store(scout[0]).Status == 0
    association.release()
    node.settle()
    assert (len(pacs.reports), len(other.reports), node.workers()) == (0, 1, workers)


def test_a_corrected_address_gets_the_queue_at_once(node, pacs, scout, free_port):
    node.settings["destinations"] = [pacs.entry(port=free_port())]
    node.start(retry_seconds=3600).send(scout)
    node.wait_for(lambda: "not delivered" in node.log)
    node.settings["destinations"] = [pacs.entry()]
    node.reload()
    node.settle()
    assert len(pacs.reports) == 1


def test_a_wrong_configuration_leaves_the_old_one_in_force(node, free_port):
    node.start().settings["sources"] = [{"ae_title": "CT2", "host": LOOPBACK}]
    assert "node.quiet_seconds: must be from 0" in node.reload(quiet_seconds=-1)
    assert "node.port needs a restart" in node.reload(quiet_seconds=0, port=free_port())
    assert node.connect([Verification]).is_established
