"""Lobes, lungs, change and guidance in the structured report."""

import highdicom
import pydicom
import pytest
from pydicom.sr._concepts_dict import concepts
from pydicom.sr.codedict import codes

from support.follow_up_findings import GUIDANCE, follow_up
from support.rendering import Ball, document, write_series


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    return write_series(tmp_path_factory.mktemp("ct") / "series")


@pytest.fixture
def report(render, sources):
    return highdicom.sr.srread(render(follow_up(review="Reviewed by kim."), sources, "report")[0])


def groups(report):
    return {group.tracking_identifier: group for group in report.content.get_planar_roi_measurement_groups()}


def named(parent, meaning):
    return [item for item in parent.ContentSequence if item.ConceptNameCodeSequence[0].CodeMeaning == meaning]


def test_nodules_keep_their_numbers_and_uids_and_absent_ones_are_no_findings(report):
    assert {name: group.tracking_uid for name, group in groups(report).items()} == {
        f"Nodule {number}": f"2.25.700{number}" for number in (2, 4, 5, 8, 9)
    }
    (prior,) = named(report, "Comparison with Prior Study Done")
    assert (str(named(prior, "Study Date")[0].Date), named(prior, "Series Instance UID")[0].UID) == (
        "20230102",
        "2.25.52",
    )
    assert [[item.value for item in one.ContentSequence[1::2]] for one in named(prior, "Previous Finding")] == [
        ["2.25.7001", "Gone: was 5.9 mm on 2023-01-02; its place is now clear."],
        ["2.25.7003", "Uncertain: was 5.9 mm on 2023-01-02; now out of view or not measurable."],
    ]


def test_each_change_is_given_as_a_code_in_figures_and_in_words(report):
    found = groups(report).values()
    coded = [named(group[0], "Qualitative Difference")[0].value.value for group in found]
    assert coded == ["129723006", "15454001", "19776001", "129721008", "UNCERTAIN"]
    figures = [[one.value for one in group.get_measurements() if "99" in one.name.scheme_designator] for group in found]
    assert figures == [[0, 0], [6, 310, 179], [-2, -49, -378], [], []]
    assert [named(group[0], "Description of Change")[0].value for group in found] == [
        "Stable: was 7.9 mm on 2023-01-02; diameter +0.0 mm, volume +0%.",
        "Grown: was 9.9 mm on 2023-01-02; diameter +6.0 mm, volume +310%, doubling time 179 days.",
        "Shrunk: was 9.9 mm on 2023-01-02; diameter -2.0 mm, tissue -49%, halving time 378 days.",
        "New: its place was clear on 2023-01-02.",
        "Uncertain: out of view or not measurable on 2023-01-02.",
    ]


def test_a_site_is_the_lobe_or_else_the_zone(report):
    sites = {name: [site.value for site in group.finding_sites] for name, group in groups(report).items()}
    assert sites["Nodule 4"] == [codes.SCT.Lung, codes.SCT.UpperLobeOfLung]
    assert sites["Nodule 8"] == [codes.SCT.Lung, codes.SCT.MiddleZoneOfLung]
    assert sites["Nodule 2"] == [codes.SCT.Lung]
    assert groups(report)["Nodule 8"].finding_sites[1].laterality == codes.SCT.Right


def test_the_lungs_and_the_category_are_coded(report):
    def by_side(meaning):
        return {item.ContentSequence[0].ContentSequence[0].value.meaning: item.value for item in named(report, meaning)}

    assert by_side("Volume of lung scanned") == {"Right": 2710, "Left": 2301}
    assert by_side("Share of lung below -950 HU") == {"Right": 5.2, "Left": 1.1}
    category, next_step = named(report, "Qualitative Evaluations")[0].ContentSequence
    assert (category.name.value, category.value.value, next_step.value) == ("RID50134", "RID50140", "Tissue sampling.")


def test_the_comments_say_it_all_in_words(report):
    _, scope, *comments = (item.value for item in named(report, "Comment"))
    assert scope.startswith("Only aerated lung is searched.")
    assert comments[:-2] == [
        "Lung-RADS 4B (suggested, by Lung-RADS v2022)",
        "No. 4 decides. Solid nodule of 15.9 mm, growing.",
        "Next step: Tissue sampling.",
        "Reviewed by kim.",
        "Compared with the CT of 2023-01-02, 365 days earlier: "
        "1 grown, 1 new, 2 uncertain, 1 stable, 1 shrunk, 1 gone.",
        "The prior has slices of 1.25 mm, which makes sizes harder to compare.",
        "The slices or a vessel alter the outline: the change is that in the amount of tissue, not the ratio of the "
        "two volumes, for no. 5.",
        "Detected in only one scan, and measured at the same place in the other: no. 2.",
        "Infection is not assessed.",
        "Right lung: 2710 ml, emphysema index 5.2%.",
        "Left lung: 2301 ml, emphysema index 1.1%.",
    ]


def test_a_missing_prior_is_explained_and_fleischner_advice_has_no_category(render, sources):
    advice = {**GUIDANCE, "guideline": "fleischner-2017", "category": "none", "headline": "Fleischner: CT at 3 months"}
    findings = follow_up(guidance=advice)
    findings["comparison"].update(compared=False, reason="the PACS did not answer", absent=[])
    for track in findings["comparison"]["tracks"]:
        track.update(change="not-compared", history=[], doubling_days=0)
    (path,) = render(findings, sources, "report")
    assert b"No prior was compared, because the PACS did not answer." in path.read_bytes()
    assert b"Fleischner: CT at 3 months (suggested, by Fleischner 2017)" in path.read_bytes()
    for absent in (b"Lung-RADS", b"2023", b"Qualitative Difference", b"Change in"):
        assert absent not in path.read_bytes()


def test_standard_codes_have_their_meanings_in_pydicoms_tables(render, sources):
    standard = {
        (scheme, value, meaning.lower())
        for scheme in ("DCM", "SCT")
        for concept in concepts[scheme].values()
        for value, (meaning, _) in concept.items()
    }
    findings = document([Ball((0, 0, 0), 4)] * 6, format_version=2, cuts=1)
    places = [{part: level} for part in ("lobe", "zone") for level in ("upper", "middle", "lower")]
    for nodule, place in zip(findings["lung"]["nodules"], places, strict=True):
        nodule.update(place)
    results = render(findings, sources, "seg,chestcad") + render(follow_up(), sources, "report3d,chestcad")
    items = [
        one for path in results for element in pydicom.dcmread(path).iterall() if element.VR == "SQ" for one in element
    ]
    used = {(one.CodingSchemeDesignator, one.CodeValue, one.CodeMeaning.lower()) for one in items if "CodeValue" in one}
    used = {code for code in used if code[0] in ("DCM", "SCT")}
    assert len(used) > 70
    assert used - standard == set()
