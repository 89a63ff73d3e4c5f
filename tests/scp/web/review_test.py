"""Results that wait for a radiologist."""

import csv
import io
import time

import pytest
from pydicom.uid import generate_uid

from support.node import Pacs, as_new_series, changed, read_series


@pytest.fixture
def node(node, pacs):
    node.settings["destinations"] = [pacs.entry(review=True)]
    node.settings["analysis"]["programme"] = "screening"
    return node


@pytest.fixture
def research(node):
    """A second destination, which takes results as they come."""
    research = Pacs("RESEARCH").start()
    node.settings["destinations"].append(research.entry())
    yield research
    research.stop()


def texts(report):
    return [element.value for element in report.iterall() if element.keyword == "TextValue"]


def predecessor(report):
    cited = report.get("PredecessorDocumentsSequence")
    return cited and cited[0].ReferencedSeriesSequence[0].ReferencedSOPSequence[0].ReferencedSOPInstanceUID


def offered_series(node):
    """The UIDs of the results that a viewer's query would find."""
    with node.database() as database:
        return {uid for (uid,) in database.execute("SELECT series_uid FROM offered WHERE job")}


def table(console, name):
    return list(csv.DictReader(io.StringIO(console.request("GET", f"/api/exports/{name}").body.decode())))


def wait_for_reports(node, pacs, count):
    node.wait_for(lambda: len(pacs.reports) == count)
    node.settle()
    return pacs.reports[-1]


def test_only_accepted_nodules_leave_with_the_guidance_that_fits_them(node, console, pacs, research, chest):
    node.start().send(changed(chest, AccessionNumber="=1+1"))
    node.settle()
    assert (len(research.reports), pacs.stored, offered_series(node)) == (1, [], set())
    result = console.log_in("root").result(show="review")
    assert (result["headline"], result["review"]) == ("3 nodules", {"state": "waiting", "destinations": ["PACS"]})
    small, *large = sorted(result["findings"], key=lambda finding: finding["diameter_mm"])
    rejected = [finding["key"] for finding in large]
    console.review(result, rejected, status=403)
    console.log_in().post(f"jobs/{result['job']}/resend", 409, destination="PACS")
    console.review(result | {"findings": large}, status=400)
    console.review(result | {"findings": [*result["findings"], {"key": "9"}]}, status=400)
    console.review(result | {"findings_uid": "1.2"}, status=409)
    decisions = {small["key"]: True} | dict.fromkeys(rejected, False)
    preview = console.post(f"jobs/{result['job']}/preview", decisions=decisions)
    console.review(result, rejected)
    console.review(result, status=409)

    report = wait_for_reports(node, pacs, 1)
    assert "1 nodule" in report.SeriesDescription
    assert [text for text in texts(report) if text in ("Nodule 1", "Nodule 2", "Nodule 3")] == [small["name"]]
    assert not set(pacs.uids) & set(research.uids)
    assert offered_series(node) == {dataset.SeriesInstanceUID for dataset in pacs.stored}
    assert not predecessor(report)
    assert any(text.startswith("Reviewed by kim") for text in texts(report))
    assert len(research.reports) == 1
    after = console.result()
    assert (after["headline"], after["reviewer"]) == ("1 nodule", "kim")
    assert "lung-nodules: 1 nodule\n                as reviewed by kim" in node.run("status").stdout
    assert preview.items() <= after.items()
    assert after["suspicion"] < result["suspicion"]
    assert f"{small['diameter_mm']:.1f} mm" in after["guidance"]["reason"] != result["guidance"]["reason"]
    assert any(after["guidance"]["reason"] in text for text in texts(report))
    (line,) = node.audit("reviewed")
    assert (line["user"], line["accepted"], sorted(line["rejected"])) == ("kim", [small["key"]], sorted(rejected))

    decisions = {(row["finding"], row["decision"], row["accession_number"]) for row in table(console, "decisions.csv")}
    assert decisions == {(small["key"], "accepted", "'=1+1"), *((key, "rejected", "'=1+1") for key in rejected)}
    assert table(console, "scans.csv") == [{"seriesuid": chest[0].SeriesInstanceUID}]
    assert table(console, "ignored.csv") == []
    check_that_training_reads(node, console, chest[0].SeriesInstanceUID, small["centre_mm"])


def check_that_training_reads(node, console, series_uid, centre_mm):
    """`evaluate` reads its tables as `train` does, and needs no scans."""
    for name in ("nodules.csv", "ignored.csv"):
        (node.folder / name).write_bytes(console.request("GET", f"/api/exports/{name}").body)
    marks = f"seriesuid,coordX,coordY,coordZ,probability\n{series_uid},{','.join(map(str, centre_mm))},1\n"
    (node.folder / "marks.csv").write_text(marks)
    options = "--nodules nodules.csv --ignored ignored.csv --candidates marks.csv --out scores"
    assert "1 of 1" in node.cadnode("evaluate", *options.split(), cwd=node.folder).stdout


def test_a_held_study_outlasts_retention_and_a_signature_outlasts_a_kill(node, console, pacs, chest):
    node.start(keep_days=0, retry_seconds=0.05).send(chest)
    node.settle()
    node.run("retry", "--resend", chest[0].StudyInstanceUID)
    time.sleep(0.2)
    assert (len(node.files("images")), pacs.stored) == (len(chest), [])
    (node.spool / "results" / "scratch").write_text("in the way of rendering")
    result = console.log_in().result()
    console.review(result, reject="123")
    node.wait_for(lambda: console.result()["review"]["error"])
    node.kill()
    assert pacs.stored == []
    (node.spool / "results" / "scratch").unlink()
    node.start()
    report = wait_for_reports(node, pacs, 1)
    assert "no nodules" in report.SeriesDescription
    node.wait_for(lambda: not node.files("images") and not node.files("results"))
    assert [row["decision"] for row in table(console.log_in(), "decisions.csv")] == ["rejected"] * 3
    with node.database() as database:
        assert database.execute("SELECT document -> '$.lung.nodules' FROM findings").fetchall() == [("[]",)]


def test_a_later_result_names_what_the_destination_really_has(node, console, pacs, least_phantom):
    images = read_series(least_phantom)
    node.start().send(images)
    node.settle()

    def rerun():
        node.run("retry", "--rerun", images[0].StudyInstanceUID)
        node.settle()
        return console.result()

    outdated = console.log_in().result()
    current = rerun()
    console.review(outdated, status=409)
    console.review(current)
    first = wait_for_reports(node, pacs, 1)
    rerun()
    console.review(rerun())
    second = wait_for_reports(node, pacs, 2)
    assert (predecessor(first), predecessor(second)) == (None, first.SOPInstanceUID)

    images[9].PixelData = images[9].PixelData[:100]
    node.send([images[9]])
    refusal = wait_for_reports(node, pacs, 3)
    assert ("NOT ANALYSED" in refusal.SeriesDescription, predecessor(refusal)) == (True, second.SOPInstanceUID)
    assert {delivery["state"] for delivery in node.deliveries()} == {"delivered"}


def test_not_analysed_is_not_held_and_the_rest_goes_once_review_is_turned_off(node, pacs, scout, least_phantom):
    node.start().send(scout)
    wait_for_reports(node, pacs, 1)
    node.send(read_series(least_phantom))
    node.settle()
    assert len(pacs.reports) == 1
    node.settings["destinations"] = [pacs.entry()]
    node.reload()
    assert "NOT ANALYSED" not in wait_for_reports(node, pacs, 2).SeriesDescription


@pytest.mark.slow
def test_the_next_study_is_compared_with_what_was_accepted(node, console, pacs, small_phantom, clear_phantom):
    def study(scan, year):
        dates = dict.fromkeys(("StudyDate", "SeriesDate", "AcquisitionDate", "ContentDate"), f"{year}0101")
        return as_new_series(read_series(scan), StudyInstanceUID=generate_uid(), AccessionNumber=f"Y{year}", **dates)

    node.start().send(study(small_phantom, 2025))
    node.settle()
    console.log_in().review(console.result(), reject="13")
    node.send(study(clear_phantom, 2026))
    node.settle()
    assert console.result(search="Y2026")["comparison"] == "compared with the study of 2025-01-01; its nodule 2 is gone"
