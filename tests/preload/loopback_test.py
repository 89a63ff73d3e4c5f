import pytest

from support.orthanc import running_orthanc
from support.servers import listening_addresses


@pytest.mark.slow
def test_orthanc_listens_on_loopback_alone_and_only_while_it_is_needed(tmp_path):
    with running_orthanc(tmp_path, senders=[]) as orthanc:
        assert orthanc.get("/studies") == []
        assert listening_addresses(orthanc.port) == listening_addresses(orthanc.http_port) == {"127.0.0.1"}
    assert listening_addresses(orthanc.port) == listening_addresses(orthanc.http_port) == set()
