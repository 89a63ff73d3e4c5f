import pytest

from support.node import Node, Pacs, read_series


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
def chest(small_phantom):
    """The data sets of a chest CT with three nodules, for the test to change."""
    return read_series(small_phantom)


@pytest.fixture
def scout(chest):
    """Too little of a chest CT to analyse. It gets a result all the same, and quickly."""
    return chest[:1]
