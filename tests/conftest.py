"""The fixtures that every Python test may use."""

import os
from pathlib import Path

import pytest

from support import ports
from support.program import PROJECT, Program


@pytest.fixture(scope="session")
def cadnode():
    """The program under test: `cadnode("analyse", folder, status=1).stderr`, or `cadnode.path`."""
    path = Path(os.environ.get("CADNODE", PROJECT / "build" / "cadnode")).resolve()
    assert path.is_file(), f"{path} is not built; run make, or set CADNODE"
    return Program(path)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real scans and their annotations, which are not part of the project."""
    folder = Path(os.environ.get("CADNODE_DATA", PROJECT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no real scans in {folder}; set CADNODE_DATA")
    return folder


@pytest.fixture(scope="session")
def free_port():
    """A function that returns a port on which nothing listens."""
    return ports.free_port
