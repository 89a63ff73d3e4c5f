"""The secondary captures, judged by their pixels."""

from dataclasses import replace

import numpy as np
import pydicom
import pytest

from support import validators
from support.rendering import ORIENTATIONS, SLICES, Ball, document, write_series

BALL = Ball((20, -12, 6), 8)
YELLOW = (0xFF, 0xD6, 0x33)
# Parts of a nodule's page, without the lettering at their edges.
SLICE = np.s_[170:920, 60:810]
TOPS = {"axial": 128, "soft tissue": 339, "coronal": 550, "sagittal": 761}
ENLARGED = {name: np.s_[top + 28 : top + 175, 890:1150] for name, top in TOPS.items()}
TITLE, BANNER, SIGN, TABLE = np.s_[60:120], np.s_[60:164], np.s_[60:164, :110], np.s_[180:740, :810]


def pixels(path):
    return pydicom.dcmread(path).pixel_array


def places(mask):
    """The columns and rows of a mask's pixels."""
    return np.argwhere(mask)[:, ::-1]


def tissue(picture):
    return places((picture > 230).all(axis=-1))


def marked(picture):
    return places((np.abs(picture.astype(int) - YELLOW) < 40).all(axis=-1))


def assert_encloses_without_hiding(picture):
    nodule, mark = tissue(picture), marked(picture)
    assert (mark.min(axis=0) < nodule.min(axis=0)).all()
    assert (mark.max(axis=0) > nodule.max(axis=0)).all()
    centre = nodule.mean(axis=0)
    assert np.linalg.norm(mark - centre, axis=1).min() > 0.95 * np.sqrt(len(nodule) / np.pi)


@pytest.mark.parametrize("position", ORIENTATIONS)
def test_a_nodule_is_outlined_and_shown_the_radiological_way_up(render, tmp_path, position):
    orientation = ORIENTATIONS[position]
    ball = Ball((20, -12 * np.cos(0.2), 6 + 12 * np.sin(0.2)), 8) if position == "tilted" else BALL
    sources = write_series(tmp_path / "ct", [ball], orientation)
    page = pixels(render(document([ball], orientation), sources, "pictures")[1])
    right_of_middle, below_middle = tissue(page[SLICE]).mean(axis=0) - (374, 376)
    assert right_of_middle > 100, "the patient's left is on the right"
    assert below_middle / right_of_middle == pytest.approx(-12 / 20, abs=0.03), "the front is at the top"
    for part in (SLICE, ENLARGED["axial"], ENLARGED["coronal"], ENLARGED["sagittal"]):
        assert_encloses_without_hiding(page[part])


def test_enlarged_views_have_the_head_up_and_the_front_to_the_left(render, tmp_path):
    found, left_behind_above = Ball((0, 0, 0), 3), (Ball((10, 0, 6), 4), Ball((0, 10, 6), 4))
    page = pixels(render(document([found]), write_series(tmp_path / "ct", left_behind_above), "pictures")[1])
    for name in ("coronal", "sagittal"):
        view = page[ENLARGED[name]]
        offset_mm = (tissue(view).mean(axis=0) - marked(view).mean(axis=0)) * 32 / 203
        assert offset_mm == pytest.approx([10, -6], abs=0.7)


def test_the_soft_tissue_view_is_unmarked_and_in_its_own_window(render, tmp_path):
    view = pixels(render(document([BALL]), write_series(tmp_path / "ct", [BALL]), "pictures")[1])[
        ENLARGED["soft tissue"]
    ]
    assert len(marked(view)) == 0
    assert view[73, 170, 0] == pytest.approx(255 * (100 + 160) / 400, abs=1)
    assert view[73, 50, 0] == 0


def test_each_type_shows_in_the_table_and_on_the_page(render, tmp_path):
    sources = write_series(tmp_path / "ct")
    balls = [BALL, replace(BALL, calcified=True), replace(BALL, type="part-solid"), replace(BALL, type="ground-glass")]
    summaries, pages = zip(*(render(document([ball]), sources, "pictures") for ball in balls), strict=True)
    assert len({pixels(path)[TABLE].tobytes() for path in summaries}) == len(balls)
    assert len({pixels(path)[TITLE].tobytes() for path in pages}) == len(balls)


def test_an_opacity_alone_looks_like_a_finding(render, tmp_path):
    sources = write_series(tmp_path / "ct")
    summary, page = render(document(opacities=[(-20, 0, 0)]), sources, "pictures")
    with_nodule = render(document([BALL]), sources, "pictures")[0]
    assert np.array_equal(pixels(summary)[SIGN], pixels(with_nodule)[SIGN])
    assert pydicom.dcmread(summary).SeriesDescription == "CAD pictures: 1 large opacity"
    assert pydicom.dcmread(page).ImageComments == "Opacity A"


def test_the_outcomes_look_different_even_without_colour(render, tmp_path):
    sources = write_series(tmp_path / "ct")
    outcomes = (document(), document(cuts=2), document(status="failed", reason="slices are missing"), document([BALL]))
    summaries = [render(findings, sources, "pictures")[0] for findings in outcomes]
    assert len({pydicom.dcmread(path).SeriesDescription for path in summaries}) == len(outcomes)
    brightness = sorted(np.median(pixels(path)[BANNER] @ (0.299, 0.587, 0.114)) for path in summaries)
    assert np.diff(brightness).min() > 30


def test_thirty_nodules_get_two_summaries_and_a_page_each_of_one_size(render, tmp_path):
    balls = [Ball((x, y, 0), 3) for x in range(-40, 41, 16) for y in range(-32, 33, 16)]
    pages = [pydicom.dcmread(path) for path in render(document(balls), write_series(tmp_path / "ct"), "pictures")]
    assert [page.ImageComments for page in pages] == ["30 nodules"] * 2 + [f"Nodule {n}" for n in range(1, 31)]
    assert [page.InstanceNumber for page in pages] == list(range(1, 33))
    assert len({(page.Rows, page.Columns, page.SeriesInstanceUID) for page in pages}) == 1
    assert not np.array_equal(pages[0].pixel_array[TABLE], pages[1].pixel_array[TABLE])


def test_the_stack_runs_from_the_head_and_marks_the_slices_of_the_nodule(render, tmp_path):
    sources = write_series(tmp_path / "ct", [BALL])
    stack = render(document([BALL]), sources, "stack")
    cited = [pydicom.dcmread(path).SourceImageSequence[0].ReferencedSOPInstanceUID for path in stack]
    assert cited == [pydicom.dcmread(path).SOPInstanceUID for path in reversed(sources)]
    assert [index for index in range(SLICES) if len(marked(pixels(stack[index])))] == [2, 3, 4, 5, 6]
    assert validators.object_errors(stack[0]) == []


def test_a_stack_alone_still_says_that_a_series_was_not_analysed(render, tmp_path):
    (page,) = render(document(status="failed", reason="slices are missing"), write_series(tmp_path / "ct"), "stack")
    assert pydicom.dcmread(page).ImageComments == "Not analysed, because slices are missing"


def test_markup_in_a_name_is_shown_as_text(render, tmp_path):
    def ink(name):
        sources = write_series(tmp_path / str(len(name)), PatientName=name)
        return len(tissue(pixels(render(document(), sources, "pictures")[0])[:32]))

    assert ink(b"<span>A</span>%s%n") > ink(b"A%s%n") + 100


def test_rendering_twice_gives_the_same_bytes(render, tmp_path):
    sources = write_series(tmp_path / "ct", [BALL])
    first, second = ([path.read_bytes() for path in render(document([BALL]), sources)] for _ in range(2))
    assert len(first) == 3
    assert first == second
