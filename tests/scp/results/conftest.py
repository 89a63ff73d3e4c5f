import pytest

from support.rendering import Renderer


@pytest.fixture
def render(cadnode, tmp_path):
    """`render(findings, sources, kinds)`, through the C test program that is built beside cadnode."""
    return Renderer(cadnode.path.with_name("scp_results_results_test"), tmp_path)
