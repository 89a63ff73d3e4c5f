import pytest

from support.node import Node, Pacs, read_series
from support.phantoms import write_phantom


@pytest.fixture(scope="session")
def tiny_phantom(cadnode, tmp_path_factory):
    """128 x 128 x 72 voxels of a very small body, since these tests analyse it dozens of times."""
    options = ("--scale", 0.35, "--matrix", 128, "--slice-mm", 1.4)
    return write_phantom(cadnode, tmp_path_factory.mktemp("phantom"), *options)


@pytest.fixture(scope="session")
def least_phantom(cadnode, tmp_path_factory):
    """64 x 64 x 18 voxels: about the least that is analysed."""
    options = ("--scale", 0.3, "--matrix", 64, "--slice-mm", 5, "--no-nodules")
    return write_phantom(cadnode, tmp_path_factory.mktemp("phantom"), *options)


@pytest.fixture
def pacs():
    pacs = Pacs().start()
    yield pacs
    pacs.stop()


@pytest.fixture
def node(cadnode, tmp_path, pacs):
    """Not started yet."""
    node = Node(cadnode, tmp_path, [pacs.entry()])
    yield node
    node.stop()


@pytest.fixture
def chest(tiny_phantom):
    """The data sets of a chest CT with three nodules, for the test to change."""
    return read_series(tiny_phantom)


@pytest.fixture
def scout(chest):
    """Too little of a chest CT to analyse. It gets a result all the same, and quickly."""
    return chest[:1]
