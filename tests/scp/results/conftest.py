import pytest

from support.rendering import Renderer


@pytest.fixture
def render(cadnode, tmp_path):
    """`render(findings, sources, kinds)`, through tests/tools/render_findings.c, which is built beside cadnode."""
    return Renderer(cadnode.path.with_name("render_findings"), tmp_path)
